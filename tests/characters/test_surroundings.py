"""A character whose surroundings change under it."""

import pytest
from support import G, box, floor, linear

from drawcall_physics import BoxCollider, Character, RigidBody, SphereCollider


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
