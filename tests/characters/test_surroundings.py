"""A character whose surroundings change under it."""

import pytest
from support import G, floor, linear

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
