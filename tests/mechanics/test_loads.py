"""Small things stack, and light things bear heavy ones, on the default settings."""

import numpy as np
import pytest
from mechanics.rigs import record, stack
from support import ball, box, floor, linear, near, run
from sweeps import sweep


@sweep(8)
def test_small_cubes_keep_their_height(earth, draw):
    size, count = draw(0.0015, 0.0015, 0.05), draw.count(6, 3, 6)
    at = (draw(0, -1, 1), 0, draw(0, -1, 1))
    cubes = stack(size, [None] * count, at, quaternion=draw.heading())
    run(earth, 3)
    assert cubes[-1].position.y + size / 2 == pytest.approx(count * size, rel=0.01)
    assert all(cube.is_sleeping for cube in cubes)


@sweep(8)
def test_light_cube_bears_a_heavy_one(earth, draw):
    size, mass = draw(0.6, 0.3, 2), draw(1, 0.01, 100)
    _, top = stack(size, [mass, mass * draw(1200, 10, 1200)], quaternion=draw.heading())
    run(earth, 4)
    assert top.position == near((0, 1.5 * size, 0), 0.01 * size)
    assert top.is_sleeping


@sweep(3)
def test_tall_tower_stands(earth, draw):
    size, count = draw(0.3, 0.2, 1), draw.count(24, 16, 24)
    offsets = draw.rng.uniform(-0.03, 0.03, (count, 2)) * size
    cubes = [
        box((size,) * 3, position=(x, (level + 0.5) * size, z))
        for level, (x, z) in enumerate(offsets)
    ]
    run(earth, 18)
    top = record(earth, 2, lambda: cubes[-1].position)
    assert top[-1, 1] + size / 2 == pytest.approx(count * size, rel=0.005)
    assert np.linalg.norm(top[-1, ::2] - offsets[-1]) < 0.1 * size
    assert np.ptp(top, axis=0).max() < 0.001


@sweep(10)
def test_weight_dropped_on_a_light_cube_stays_on_it(earth, draw):
    size, ratio, height = draw(0.5, 0.3, 1), draw(100, 10, 1000), draw(1, 0.05, 2)
    light = box((size,) * 3, position=(0, size / 2, 0))
    x, z = draw(0, -0.1, 0.1) * size, draw(0, -0.1, 0.1) * size
    heavy = box((size,) * 3, mass=ratio, position=(x, 1.5 * size + height, z))
    speeds = record(earth, 4, lambda: linear(heavy).y)
    assert speeds.max() < -0.2 * speeds.min()
    assert heavy.position == near((x, 1.5 * size, z), 0.05 * size)
    assert light.position == near((0, size / 2, 0), 0.05 * size)


def crowd(count):
    """Bodies that lie awake, far from the origin and from each other."""
    for index in range(count):
        position = (5 + index % 40 * 1.1, 0.5, 5 + index // 40 * 1.1)
        box(position=position, can_sleep=False)


@pytest.mark.parametrize(("size", "masses"), [(1, [1, 100]), (1, [1, 500]), (0.01, [1] * 5)])
def test_stack_in_a_large_awake_world_is_stiffened_by_itself(earth, size, masses):
    crowd(1500)
    cubes = stack(size, masses)
    run(earth, 3)
    # With ordinary stiffness each contact sags by a third of a millimetre for each weight on it.
    ordinary = 0.000335 * np.cumsum(masses[::-1])[:-1].sum() / masses[0]
    assert 0 < len(masses) * size - cubes[-1].position.y - size / 2 < ordinary / 4


def test_given_solver_iterations_win(make_world):
    sags = []
    for iterations in (4, 8, 16):
        world, _ = make_world(solver_iterations=iterations), floor()
        _, top = stack(1, [1, 100])
        run(world, 3)
        sags.append(1.5 - top.position.y)
    assert sags[0] > 0.03
    assert np.divide(sags[:-1], sags[1:]) == pytest.approx([4, 4], rel=0.1)


def test_world_goes_back_to_ordinary_steps_when_the_load_has_gone(make_world):
    def fall(world):
        stone = ball(position=(20, 50, 0))
        world.step(30)
        return stone.position.y

    ordinary = fall(make_world())
    world, _ = make_world(sleep=False), floor()
    _, top = stack(1, [1, 1000])
    run(world, 1)
    assert fall(world) > ordinary + 0.005
    top.dispose()
    run(world, 3)
    assert fall(world) == ordinary


@sweep(4)
def test_blow_elsewhere_does_not_stir_a_stack(make_world, draw):
    world, _ = make_world(sleep=False), floor()
    cubes = stack(draw(0.5, 0.3, 1), [1] * 5)
    run(world, 3)
    stack(1, [1, draw(1000, 100, 1000)], (10, 0, 0))
    ball(0.03, position=(-10, 5, 0), velocity=(-8, 0, 0)), ball(0.03, position=(-11, 5, 0))
    speeds = record(world, 2, lambda: linear(cubes[-1]).length)
    assert speeds.max() < 0.05
