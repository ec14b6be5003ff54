"""What is in the way, and only that, takes the blow."""

import math

import numpy as np
import pytest
from gauntlet import things
from support import ball, box, collect, floor, near, settle

from drawcall_physics import BoxCollider, MeshCollider, PhysicsMaterial, RigidBody

ICE = PhysicsMaterial(friction=0, friction_combine="min")
seeds = pytest.mark.parametrize("seed", range(12))


def barrier(kind):
    """Its near side is x = 0, and it is at most 10 cm thick."""
    if kind == "mesh":
        sheet = MeshCollider(things.grid(np.zeros((9, 9)), 8), "trimesh")
        return RigidBody(type="static", quaternion=(0, 0, 0.5**0.5, 0.5**0.5)).add(sheet)
    if kind == "railings":
        bars = [BoxCollider((0.1, 3, 0.03), position=(0.05, 1.5, z / 15)) for z in range(-20, 20)]
        return RigidBody(type="static").add(*bars)
    options = {"mass": 1e4} if kind == "dynamic" else {}
    wall = BoxCollider((0.1, 3, 8))
    return RigidBody(type=kind, position=(0.05, 1.5, 0), **options).add(wall)


@seeds
@pytest.mark.parametrize("kind", ["static", "mesh", "railings", "kinematic", "dynamic"])
def test_shot_that_a_wall_stops_does_nothing_to_what_is_behind(gravity, kind, seed):
    rng = np.random.default_rng(seed)
    floor()
    barrier(kind)
    make = things.pick(rng, (box, ball))
    target = make(position=(0.6 + things.log_uniform(rng, 0.03, 0.5), 0.5, 0))
    settle(gravity, target)
    begins, start = collect(target.on_contact_begin), target.position.copy()
    velocity = np.array([1, 0, rng.uniform(-0.5, 0.5)]) * things.log_uniform(rng, 20, 800)
    position = (0, 0.5, 0) - velocity * rng.uniform(1, 2) / 60
    shot = ball(0.05, mass=0.1, position=position, velocity=velocity, gravity_scale=0)
    gravity.step(2)
    assert shot.position.x < 0.05
    assert not begins
    assert target.position == near(start, 1e-4)


@seeds
def test_shot_that_skims_the_floor_still_hits_a_crate(gravity, seed):
    rng = np.random.default_rng(seed)
    floor()
    crate = box(position=(0.5, 0.5, 0), mass=100)
    velocity = np.array([1, -rng.uniform(0.02, 0.3), 0]) * rng.uniform(20, 100)
    position = (-rng.uniform(0.05, 0.3), 0.05, 0) - velocity * rng.uniform(1, 2) / 60
    shot = ball(0.05, mass=0.1, position=position, velocity=velocity, material=ICE)
    for _ in range(6):
        gravity.step()
        assert shot.position.x < crate.position.x - 0.53


@seeds
def test_sleeping_crate_takes_a_blow_from_above_as_a_waking_one_does(gravity, seed):
    rng = np.random.default_rng(seed)
    things.any_floor(rng, 20, ("box", "plane"))
    crates = [box(position=(x, 0.5, 0), can_sleep=x > 0) for x in (-2, 2)]
    settle(gravity, crates[1])
    speed = things.log_uniform(rng, 2, 30)
    height = 1.2 + speed * rng.uniform(0.5, 2) / 60
    for x in -2, 2:
        ball(0.2, position=(x, height, 0), velocity=(0, -speed, 0))
    for _ in range(3):
        gravity.step()
        assert crates[1].position.y == near(crates[0].position.y, 0.002)
        assert crates[1].position.y > 0.49


@seeds
def test_plate_that_falls_close_behind_another_lands_on_it(gravity, seed):
    rng = np.random.default_rng(seed)
    floor()
    height, gap = rng.uniform(1, 4), rng.uniform(0.025, 0.06)
    lower, upper = (box((0.2, 0.02, 0.2), position=(0, height + y, 0)) for y in (0, 0.02 + gap))
    for _ in range(90):
        gravity.step()
        assert upper.position.y - lower.position.y > 0.018
        assert upper.get_velocity().linear.y < 0.1 * math.sqrt(2 * 9.81 * height)


@pytest.mark.parametrize("seed", range(60))
def test_shot_never_squeezes_between_bars_that_are_closer_than_its_width(space, seed):
    rng = np.random.default_rng(seed)
    bar = things.log_uniform(rng, 0.005, 0.04)
    places = np.arange(-4, 4, bar + rng.uniform(0.02, 0.06))
    RigidBody(type="static").add(*(BoxCollider((bar, 50, bar), position=(0, 0, z)) for z in places))
    velocity = np.array([1, 0, rng.uniform(-0.3, 0.3)]) * rng.uniform(20, 150)
    start = (-0.1, 0, rng.uniform(0, 0.1)) - velocity * rng.uniform(1, 2) / 60
    shot = ball(0.05, position=start, velocity=velocity)
    space.step(4)
    assert shot.position.x < 0
