"""Bodies that are locked to a plane, as in a side-on game, keep the laws within it."""

from itertools import combinations

import numpy as np
import pytest
from gauntlet import things
from support import G, Z, ball, box, floor, linear, near, run, settle, turn

FLAT = {"lock_translation": "z", "lock_rotation": "xy"}
seeds = pytest.mark.parametrize("seed", range(10))


def plates(rng, count, spacing):
    """A crooked column of thin squares. `spacing` gives the pitch for their side."""
    side, thickness = rng.uniform(0.3, 1), things.log_uniform(rng, 0.002, 0.03)
    places = [
        (rng.uniform(-0.05, 0.05) * side, side / 2 + i * spacing(side), 0) for i in range(count)
    ]
    return side, [box((side, side, thickness), position=place, **FLAT) for place in places]


@seeds
@pytest.mark.parametrize(("drop", "overlap"), [(0.5, 0), (0, 0.3)])
def test_thin_plates_never_merge(gravity, drop, overlap, seed):
    floor()
    side, column = plates(np.random.default_rng(seed), 6, lambda side: side * (1 - overlap) + drop)
    run(gravity, 6)
    for one, other in combinations(column, 2):
        assert (one.position - other.position).length > side - 0.01
    assert [plate.position.z for plate in column] == near([0] * 6, 1e-5)


@seeds
def test_tower_of_thin_plates_stands(gravity, seed):
    floor()
    side, tower = plates(np.random.default_rng(seed), 10, lambda side: side)
    settle(gravity, *tower)
    assert tower[-1].position.y == near(9.5 * side, 0.02)


@pytest.mark.parametrize("rotation", ["xy", "xyz"])
@pytest.mark.parametrize("slope", [0, 0.1, 0.3])
def test_crate_slides_as_far_as_friction_allows(gravity, rotation, slope):
    tilt = turn(Z, slope)
    uphill, up, _ = things.rotation(tilt).T
    floor(quaternion=tilt)
    locks = FLAT | {"lock_rotation": rotation}
    crate = box(position=up / 2, quaternion=tilt, velocity=3 * uphill, **locks)
    settle(gravity, crate)
    braking = G * (np.sin(slope) + 0.5 * np.cos(slope))
    assert crate.position.dot(uphill) == pytest.approx(9 / (2 * braking), rel=0.02)


@pytest.mark.parametrize("speed", [0.5, 5, 50])
@pytest.mark.parametrize("asleep", [False, True])
def test_heavy_blow_across_the_plane_moves_nothing(gravity, speed, asleep):
    floor()
    crate = box(position=(0, 0.5, 0), can_sleep=asleep, **FLAT)
    run(gravity, 1)
    start = (0, 0.5, 0.8 + speed / 20)
    boulder = ball(0.3, mass=500, position=start, velocity=(0, 0, -speed), gravity_scale=0)
    run(gravity, 0.5)
    assert crate.position.z == near(0, 1e-5)
    assert linear(boulder).z == near(0, 0.01)


def test_teleport_moves_the_plane(gravity):
    floor()
    crate = box(position=(0, 0.5, 0), can_sleep=False, **FLAT)
    run(gravity, 0.2)
    crate.teleport(position=(0, 1, 3))
    run(gravity, 1)
    assert crate.position == near((0, 0.5, 3))
