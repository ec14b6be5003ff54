"""A character whose surroundings change under it."""

import pytest
from support import G, box, floor, linear, near, run
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    DistanceJoint,
    JointDrive,
    PrismaticJoint,
    RigidBody,
    SphereCollider,
    ValidationError,
    Vehicle,
)


def test_gravity_turned_by_a_right_angle_lets_it_fall_along_the_floor(gravity):
    floor()
    character = Character()
    gravity.step(18)
    gravity.set_gravity((0, 0, -G))
    gravity.step(30)
    assert not character.is_grounded
    # It now lies on its side, with its axis one radius above the floor.
    assert character.position == pytest.approx((0, 0.3, -G * 0.5**2 / 2), abs=0.01)
    assert linear(character)[2] == pytest.approx(-G * 0.5, rel=0.03)


def test_contact_follows_its_collider_when_others_are_removed(gravity):
    far, ground = SphereCollider(position=(9, 0, 0)), BoxCollider(position=(0, -0.5, 0))
    level = RigidBody(type="static").add(far, ground)
    character = Character()
    gravity.step(5)

    level.remove(far)
    gravity.update(0)
    assert [point.other_collider for point in character.get_contacts()[0].points] == [ground]

    level.remove(ground)
    gravity.update(0)
    assert list(character.get_contacts()) == []


def test_carried_body_has_its_speed_and_keeps_it_when_dropped(earth):
    character = Character()
    tray = box((2, 0.2, 2), type="kinematic", position=(0, 1, 2))
    cup = box((0.2, 0.2, 0.2), position=(0, 1.2, 2))
    character.attach(tray)
    character.move((1, 0, 0))
    earth.step(120)
    assert tray.world_position == pytest.approx((2, 1, 2), abs=0.01)
    assert linear(tray) == pytest.approx((1, 0, 0), abs=1e-3)
    # Friction of 0.5 brings the cup up to speed, while it slips by v² / (2 μ g).
    assert cup.position.x == pytest.approx(2 - 1 / G, abs=0.03)

    character.remove(tray)
    tray.set_type("dynamic")
    assert linear(tray) == pytest.approx((1, 0, 0), abs=1e-3)


def test_carried_body_stops_with_it(earth):
    character, crate = Character(), box(type="kinematic", position=(0, 1, 2))
    character.attach(crate)
    character.move((2, 0, 0))
    earth.step(30)
    character.move((0, 0, 0))
    earth.step(2)
    assert crate.world_position == pytest.approx((1, 1, 2), abs=0.01)
    assert linear(crate) == pytest.approx((0, 0, 0), abs=1e-3)


@sweep(8)
def test_its_whole_weight_and_inertia_are_on_a_light_sprung_plate(gravity, draw):
    own, stiffness = draw(1, 0.1, 10), draw(5000, 3000, 20000)
    plate = box((2, 0.2, 2), mass=own, position=(0, -0.1, 0))
    spring = PrismaticJoint(None, plate)
    spring.set_drive(JointDrive(stiffness=stiffness, damping=300).set_target())
    hero = Character(mass=70)
    run(gravity, 4)
    assert spring.get_state().position == pytest.approx(-(70 + own) * G / stiffness, rel=0.02)
    hero.dispose()
    run(gravity, 2)
    assert spring.get_state().position == near(-own * G / stiffness, 0.002)


def test_it_falls_with_a_board_that_nothing_holds(gravity):
    board, hero = box((2, 0.2, 2), position=(0, -0.1, 0)), Character()
    run(gravity, 1)
    assert (board.position.y, hero.position.y) == near((-0.1 - G / 2, -G / 2), 0.15)


@pytest.mark.parametrize("anchor", [None, "static", "kinematic"])
def test_joint_that_would_have_to_hold_it_is_refused(earth, anchor):
    post = anchor and box(type=anchor, position=(2, 1, 0))
    rope = DistanceJoint(post, Character(name="hero"), limits=(0, 2), name="rope")
    with pytest.raises(ValidationError, match=r"rope: no joint can hold the character hero"):
        earth.step()
    rope.dispose()
    earth.step()


def test_what_hangs_on_it_cannot_turn_into_an_anchor(earth):
    lantern = box(position=(2, 1, 0))
    DistanceJoint(Character(), lantern)
    earth.step()
    with pytest.raises(ValidationError, match="no joint can hold"):
        lantern.set_type("static")
    assert lantern.type == "dynamic"


def test_rope_of_links_to_the_scenery_is_refused(earth):
    knot = box(position=(2, 1, 0))
    DistanceJoint(knot, Character(), limits=(0, 2))
    earth.step()
    DistanceJoint(None, knot, name="peg")
    with pytest.raises(ValidationError, match="peg: no joint can hold"):
        earth.step()


@pytest.mark.parametrize("Rider", [Character, Vehicle])
@pytest.mark.parametrize("how", ["teleport", "dispose", "disable", "take the board"])
def test_board_is_as_light_as_ever_once_its_rider_has_left(earth, Rider, how):
    board, rider = box((4, 0.1, 6), mass=5, position=(0, 0.05, 0)), Rider(position=(0, 0.1, 0))
    run(earth, 0.4)
    {
        "teleport": lambda: rider.teleport(position=(9, 0, 0)),
        "dispose": rider.dispose,
        "disable": lambda: rider.set_enabled(False),
        "take the board": lambda: board.teleport(position=(9, 5, 0)),
    }[how]()
    board.apply_impulse((0, 25, 0))
    assert board.get_velocity().linear.y == near(5, 0.05)


@sweep(8)
def test_board_sleeps_under_an_idle_character(earth, draw):
    board = box((2, 0.1, 2), mass=draw(5, 1, 500), position=(0, 0.05, 0))
    Character(position=(draw(0, -0.6, 0.6), 0.1, 0))
    earth.run_until(lambda: board.is_sleeping, 5)
    assert board.position == near((0, 0.05, 0))
