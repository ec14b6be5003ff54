"""A character whose surroundings change under it."""

import math
from itertools import product

import numpy as np
import pytest
from characters.rigs import ICE, any_character, any_way, any_world, track
from support import G, box, floor, linear, near, run
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    DistanceJoint,
    JointDrive,
    PlaneCollider,
    PrismaticJoint,
    RigidBody,
    SphereCollider,
    ValidationError,
    Vehicle,
    Water,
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


@sweep(8)
@pytest.mark.parametrize("kind", ["kinematic_velocity", "dynamic"])
def test_crew_and_cargo_keep_their_places_on_a_fast_deck(make_world, draw, kind):
    world, velocity = any_world(make_world, draw), any_way(draw) * draw(30, 2, 60)
    RigidBody(type="static", position=(0, -1, 0), material=ICE).add(PlaneCollider())
    deck = box((12, 1, 12), type=kind, mass=1e5, position=(0, -0.5, 0), velocity=velocity)
    crew = [Character(position=(x, 0, 0)) for x in (0, 0.61, -0.61)]
    cargo = [
        box(mass=mass, position=(0, 0.5, z), velocity=velocity)
        for mass, z in ((5, 0.81), (500, -0.81))
    ]
    places = [deck.world_to_local(body.position) for body in crew + cargo]
    for jumper in crew:
        run(world, 1)
        assert jumper.jump(4)
    run(world, 1)
    for body, place in zip(crew + cargo, places, strict=True):
        assert deck.world_to_local(body.position) == near(place, 0.03)


@sweep(8)
def test_pushes_a_crate_along_a_fast_deck(make_world, draw):
    world, velocity = any_world(make_world, draw), any_way(draw) * draw(30, 2, 60)
    deck = box((20, 1, 20), type="kinematic_velocity", position=(0, -0.5, 0), velocity=velocity)
    crate = box(mass=draw(10, 2, 50), position=(1, 0.5, 0), velocity=velocity)
    hero = Character(strength=100 * crate.mass)
    hero.move((2, 0, 0))
    run(world, 2)
    # Friction takes μ·g·dt off the crate's speed between pushes.
    assert crate.position - deck.position == near((4.8, 1, 0), 0.15 + G * world.fixed_delta)
    assert hero.position - crate.position == near((-0.8, -0.5, 0), 0.1)


@sweep(8)
def test_raft_carries_it_down_a_river_and_displaces_its_weight(make_world, draw):
    world, flow = any_world(make_world, draw), draw(1, 0.5, 5)
    river, own = Water(flow=(flow, 0, 0), drag=3), draw(300, 100, 2000)
    raft, hero = box((4, 0.5, 4), mass=own), any_character(draw, position=(0, 0.25, 0))
    run(world, 10)
    assert (hero.ground_body, linear(hero)) == (raft, near((flow, 0, 0), 0.05))
    assert 1000 * river.get_submerged_volume(raft) == pytest.approx(own + hero.mass, rel=0.03)


@sweep(6)
def test_wades_through_a_heap_and_flings_nothing(make_world, draw):
    world, _, speed = any_world(make_world, draw), floor(), draw(2, 1, 4)
    mass, side = draw(5, 0.2, 40), draw(0.5, 0.25, 0.6)
    heap = [
        box((side,) * 3, mass=mass, position=((2 + x) * side, (0.5 + y) * side, (z - 1.2) * side))
        for x, y, z in product(range(3), range(2), range(3))
    ]
    hero, batch = Character(strength=200 * mass), world.batch(heap)
    hero.move((speed, 0, 0))
    speeds = track(world, 3, lambda: np.linalg.norm(batch.get_linear_velocities(), axis=1).max())
    assert speeds.max() < 2 * speed + math.sqrt(2 * G * 2 * side)
    assert batch.get_positions()[:, 1].min() > side / 2 - 0.02
    assert hero.position.x + hero.radius > 1.5 * side + 0.1  # where the heap began


@sweep(8)
def test_is_carried_far_enough_for_the_engine_to_move_its_origin(make_world, draw):
    world, velocity = any_world(make_world, draw), any_way(draw) * draw(300, 200, 500)
    deck = box((20, 1, 20), type="kinematic_velocity", position=(0, -0.5, 0), velocity=velocity)
    board = box((2, 0.2, 2), mass=20, position=(0, 0.1, 0), velocity=velocity)
    hero = Character(position=(0.3, 0.2, 0))
    run(world, 10)
    assert (hero.ground_body, hero.position - board.position) == (board, near((0.3, 0.1, 0), 0.05))
    assert board.position.y - deck.position.y == near(0.6)
