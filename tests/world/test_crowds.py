"""A floor that comes with a crowd is seated anew in the engine, which must not show."""

import numpy as np
import pytest
from support import ball

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody


@pytest.mark.parametrize("asleep", [False, True])
def test_crowd_rests_on_the_parts_of_the_floor_that_came_first(gravity, asleep):
    sticky = PhysicsMaterial(static_friction=1)
    low = BoxCollider((30, 1, 60), position=(-15, -0.5, 0))
    high = BoxCollider((30, 1, 60), position=(15, 0.5, 0), material=sticky)
    RigidBody(type="static", position=(0, 2, 0)).add(low, high)
    places = [(x, 2.5 + (x > 0), z) for x in range(-29, 30, 2) for z in range(-29, 30, 2)]
    balls = [ball(position=place) for place in places]
    for body in balls if asleep else ():
        body.sleep()

    gravity.step(10)

    assert np.allclose(gravity.batch(balls).get_positions(), places, atol=0.005)
    assert {body.is_sleeping for body in balls} == {asleep}
    hits = [gravity.raycast((x, 9, 0), (0, -1, 0)) for x in (-2, 2)]
    assert [(hit.collider, round(hit.distance, 4)) for hit in hits] == [(low, 7), (high, 6)]
