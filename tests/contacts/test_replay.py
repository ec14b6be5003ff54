"""Foreseen contacts are part of a run that repeats bit for bit."""

import numpy as np
import pytest
from assemblies.parts import PARTS, bin_geometry
from gauntlet import things
from support import collect

from drawcall_physics import BoxCollider, MeshCollider, PhysicsMaterial, RigidBody

pytestmark = pytest.mark.slow


def downpour(world):
    """Enough fast things of every kind to share among threads, over a mesh bin and tiles."""
    rng = np.random.default_rng(5)
    RigidBody(type="static").add(MeshCollider(bin_geometry(1, 0.5, 0.005), "trimesh"))
    for x, z in np.ndindex(6, 6):
        RigidBody(type="static", position=(x - 2.5, -0.505, z - 2.5)).add(BoxCollider())
    for index, cell in enumerate(np.ndindex(8, 6, 8)):
        part = MeshCollider(
            things.pick(rng, list(PARTS.values())), "convex_decomposition", scale=0.1
        )
        collider = things.any_thing(rng, low=0.04, high=0.1).collider if index % 4 else part
        position, turn = 0.25 * np.add(cell, (-3.5, 3, -3.5)), things.any_turn(rng)
        body = RigidBody(position=position, quaternion=turn, ccd=index % 50 == 0).add(collider)
        body.set_velocity(things.direction(rng) * 3 - (0, 5, 0), things.direction(rng) * 20)
    return collect(world.on_contact_begin)


def finish(world, begins):
    begins.clear()
    world.step(60 - world.step_count)
    return world.checksum(), [(event.body.id, event.impulse) for event in begins]


@pytest.mark.parametrize("cut", [0, 7, 15, 33])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_restored_run_is_the_same_on_any_number_of_threads(make_world, cut, threads):
    world = make_world(threads=1)
    begins = downpour(world)
    world.step(cut)
    saved = world.snapshot()
    ending = finish(world, begins)
    assert len(ending[1]) > 100

    other = make_world(threads=threads)
    begins = downpour(other)
    other.restore(saved)
    assert finish(other, begins) == ending


def test_slow_bounces_on_a_seam_replay_with_nothing_fast_around(gravity):
    for x in -1, 1:
        RigidBody(type="static", position=(x, -0.5, 0)).add(BoxCollider((2, 1, 2)))
    crate = RigidBody(position=(0.05, 0.55, 0), material=PhysicsMaterial(restitution=0.8))
    crate.add(BoxCollider((0.5, 0.5, 0.5)))
    gravity.step(66)
    saved = gravity.snapshot()
    gravity.step(8)
    ending = gravity.checksum()
    gravity.restore(saved)
    gravity.step(8)
    assert gravity.checksum() == ending
