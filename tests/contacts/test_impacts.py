"""A blow comes when and where the bodies meet, at any speed."""

import math

import numpy as np
import pytest
from gauntlet import things
from support import ZERO, G, angular, ball, box, collect, floor, linear, near, run, settle

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody

seeds = pytest.mark.parametrize("seed", range(25))


@pytest.mark.parametrize("height", [*np.arange(0.6, 2, 0.1), *np.arange(2, 50, 1.75)])
def test_crate_lands_flat_from_any_height_and_stays_put(earth, height):
    crate, lowest = box(position=(0, height, 0)), []
    earth.on_after_step(lambda delta: lowest.append(crate.position.y))
    settle(earth, crate)
    assert crate.position == near((0, 0.5, 0), 0.002)
    assert min(lowest) > 0.499


@seeds
def test_contact_begins_in_the_step_of_touching_with_the_whole_blow(gravity, seed):
    rng = np.random.default_rng(seed)
    things.any_floor(rng, 20)
    thing = things.any_thing(rng, ("box", "ball", "cylinder"), high=0.5)
    rest = thing.reach(things.UNTURNED)
    body = RigidBody(position=(0.3, rest + rng.uniform(1, 30), 0.2)).add(thing.collider)
    begins = collect(body.on_contact_begin)
    while not begins:
        assert linear(body).y == near(-G * gravity.time, 0.001)
        assert body.position.y > rest
        gravity.step()
    assert body.position.y == near(rest, 0.001)
    assert begins[0].impulse / body.mass == near(G * gravity.time, 0.01)
    assert [point.position.y for point in begins[0].points] == near([0] * len(begins[0].points))


@pytest.mark.parametrize("restitution", [0.5, 0.8, 1])
@pytest.mark.parametrize("height", [0.5, 1.3, 2.9, 5, 17])
def test_ball_rebounds_to_the_square_of_its_restitution(earth, height, restitution):
    rubber = PhysicsMaterial(restitution=restitution)
    body = ball(0.1, position=(0, 0.1 + height, 0), material=rubber)
    earth.run_until(lambda: linear(body).y > 0, 5)
    earth.run_until(lambda: linear(body).y <= 0, 5)
    assert body.position.y - 0.1 == pytest.approx(restitution**2 * height, rel=0.01)


@seeds
def test_ball_that_passes_close_to_a_corner_flies_on(space, seed):
    rng = np.random.default_rng(seed)
    obstacle, turn = things.any_thing(rng, low=0.2, high=2), things.any_turn(rng, 0)
    RigidBody(type=things.pick(rng, ("static", "dynamic")), quaternion=turn).add(obstacle.collider)
    speed, height = rng.uniform(5, 200), obstacle.reach(turn, (0, 1, 0)) + rng.uniform(0.052, 0.1)
    body = ball(0.05, position=(-rng.uniform(3, 6), height, 0), velocity=(speed, 0, 0))
    run(space, 2)
    assert linear(body) == near((speed, 0, 0), 1e-4)


@seeds
def test_glancing_blow_on_a_static_ball_goes_off_at_the_mirror_angle(space, seed):
    rng = np.random.default_rng(seed)
    glass = PhysicsMaterial(friction=0, restitution=1)
    ball(0.4, type="static", material=glass)
    speed, angle = rng.uniform(5, 100), rng.uniform(0, 1.3)
    start = (-rng.uniform(1, 3), 0.5 * math.sin(angle), 0)
    body = ball(0.1, position=start, velocity=(speed, 0, 0), material=glass)
    run(space, 1)
    assert linear(body) / speed == near((-math.cos(2 * angle), math.sin(2 * angle), 0), 0.01)
    assert angular(body) == near(ZERO, 0.01 * speed)


@seeds
@pytest.mark.parametrize("shape", ["ball", "box"])
def test_slanting_landing_on_tiles_keeps_its_level_speed(gravity, seed, shape):
    rng, ice = np.random.default_rng(seed), PhysicsMaterial(friction=0, friction_combine="min")
    for x in np.arange(-1, 12, 0.5):
        RigidBody(type="static", position=(x, -0.5, 0)).add(BoxCollider((0.5, 1, 4)))
    velocity, size = (rng.uniform(5, 30), -rng.uniform(5, 30), 0), rng.uniform(0.05, 0.4)
    options = {"position": (0, rng.uniform(0.3, 1), 0), "velocity": velocity, "material": ice}
    body = ball(size / 2, **options) if shape == "ball" else box((size,) * 3, **options)
    run(gravity, 0.3)
    assert linear(body).x == pytest.approx(velocity[0], rel=0.02)


@seeds
def test_thin_bat_hits_a_sleeping_ball(gravity, seed):
    rng = np.random.default_rng(seed)
    floor()
    target = ball(0.03, position=(0, 0.03, 0))
    settle(gravity, target)
    speed = rng.uniform(3, 40)
    options = {"position": (-rng.uniform(0.5, 1.5), 0.05, 0), "velocity": (speed, 0, 0)}
    bat = box((0.03, 0.09, 0.5), type="kinematic_velocity", **options)
    gravity.run_until(lambda: bat.position.x > -0.045, 1)
    assert target.position.x - bat.position.x == near(0.045, 0.001)
    assert linear(target).x == pytest.approx(speed, rel=0.01)
