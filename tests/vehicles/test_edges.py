"""A tyre has a shape: gaps, kerbs and slots."""

import math
from dataclasses import replace

import numpy as np
import pytest
from gauntlet.cars import check_clear, scaled
from support import G, box, cube_mesh, linear, near, run, settle
from sweeps import sweep
from vehicles.track import loads, road, world_for

from drawcall_physics import (
    BoxCollider,
    CylinderCollider,
    MeshCollider,
    MeshGeometry,
    Quaternion,
    RigidBody,
    Vehicle,
)


def lossless(size):
    return replace(scaled("hatchback", size), drag_area=0, rolling_resistance=0)


def banks(kind, gap, **options):
    """Ground at y = 0, but for a gap along X at z = 0."""
    middles = [(0, -30, side * (30 + gap / 2)) for side in (-1, 1)]
    if kind == "two bodies":
        for middle in middles:
            RigidBody(type="static", **options).add(BoxCollider((60, 60, 60), position=middle))
        return
    cubes = cube_mesh(*np.divide(middles, 60))
    mesh = MeshCollider(MeshGeometry(cubes.vertices * 60, cubes.indices), "trimesh")
    boxes = [BoxCollider((60, 60, 60), position=middle) for middle in middles]
    RigidBody(type="static", **options).add(*([mesh] if kind == "mesh" else boxes))


def sagitta(radius, gap):
    return radius - math.sqrt(radius**2 - gap**2 / 4)


def hub_heights(world, car):
    heights = []
    world.on_after_step(lambda dt: heights.extend(wheel.world_position.y for wheel in car.wheels))
    return heights


@sweep(8)
@pytest.mark.parametrize("kind", ["two bodies", "compound", "mesh"])
def test_a_wheel_rolls_over_a_narrow_gap(make_world, draw, kind):
    world, size, heading = world_for(make_world, draw), draw(1, 0.2, 3), draw.heading()
    gap, speed = draw(0.1, 0.01, 0.15) * size, draw(1, 1, 40) * size**0.5
    place = np.array((draw(0, -2000, 2000), 0, 0))
    banks(kind, gap, quaternion=heading, position=place)
    start = place + heading * (0, 0, -2 * size)
    car = Vehicle(lossless(size), position=start, quaternion=heading)
    car.set_gear("neutral")
    car.set_velocity(linear=car.forward * speed)
    heights, radius = hub_heights(world, car), 0.3 * size
    run(world, 4.5 * size / speed)
    assert min(heights) > radius - sagitta(radius, gap) - 0.001 * size
    assert max(heights) < radius + 0.001 * size
    assert car.speed == pytest.approx(speed, rel=0.03)


@sweep(6)
@pytest.mark.parametrize("kind", ["two bodies", "mesh"])
def test_a_wheel_rests_in_a_gap_as_deep_as_geometry_says_and_drives_out(make_world, draw, kind):
    world, size = world_for(make_world, draw), draw(1, 0.3, 3)
    gap = draw(0.3, 0.1, 0.35) * size
    banks(kind, gap)
    car = Vehicle(scaled("hatchback", size), position=(0, 0, -1.02 * size))
    world.run_until(lambda: car.is_sleeping, 30)
    radius = 0.3 * size
    assert car.wheels[0].world_position.y == near(radius - sagitta(radius, gap), 0.003 * size)
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.02)
    car.set_input(throttle=1)
    world.run_until(lambda: car.position.z > 3 * size, 8)


@sweep(6)
def test_a_wheel_runs_along_a_narrow_slot_and_falls_into_a_wide_one(make_world, draw):
    size, speed = draw(1, 0.3, 3), draw(5, 1, 20)

    def lowest(width):
        world = world_for(make_world, draw)
        banks("compound", width * size)
        along = Quaternion.from_y_rotation(math.pi / 2)
        car = Vehicle(lossless(size), position=(0, 0, 0.75 * size), quaternion=along)
        car.set_velocity(linear=(speed, 0, 0))
        heights = hub_heights(world, car)
        run(world, 0.5)
        return min(heights) / size

    narrow = draw(0.05, 0.01, 0.12)
    assert lowest(narrow) > 0.3 - sagitta(0.3, narrow) - 0.001
    assert lowest(0.4) < 0.21


@sweep(6)
def test_a_car_drives_over_a_grid_of_round_bars(make_world, draw):
    world, pitch, bar = world_for(make_world, draw), draw(0.15, 0.08, 0.2), draw(0.03, 0.01, 0.04)
    across = Quaternion.from_z_rotation(math.pi / 2)
    RigidBody(type="static").add(
        *(
            CylinderCollider(bar, 6, position=(0, -bar, z), quaternion=across)
            for z in np.arange(-3, 12, pitch)
        )
    )
    car = Vehicle()
    car.set_input(throttle=1)
    heights = hub_heights(world, car)
    world.run_until(lambda: car.position.z > 8, 10)
    assert min(heights) > 0.3 - sagitta(0.3 + bar, pitch) - 0.001


@sweep(8)
@pytest.mark.parametrize("preset", ["hatchback", "sports", "pickup"])
def test_a_car_climbs_a_kerb_from_rest_and_its_tyres_stay_out_of_it(make_world, draw, preset):
    world, size = world_for(make_world, draw), draw(1, 0.3, 3)
    definition = scaled(preset, size)
    height = draw(0.7, 0.2, 0.7) * min(definition.ground_clearance, definition.wheel_radius / 2)
    road()
    edge = definition.front_axle_distance + definition.wheel_radius
    box((100, 2 * height, 100), type="static", position=(0, 0, 50 + edge))
    car = Vehicle(definition, quaternion=Quaternion.from_y_rotation(draw(0, -0.05, 0.05)))
    car.set_input(throttle=1)
    world.on_after_step(lambda dt: check_clear(car))
    world.run_until(lambda: car.position.z > 2 * edge + definition.wheelbase, 10)


@sweep(6)
def test_a_car_that_is_too_slow_for_a_kerb_rolls_back(make_world, draw):
    world, height = world_for(make_world, draw), draw(0.1, 0.04, 0.12)
    road()
    box((10, 2 * height, 10), type="static", position=(0, 0, 6.5))
    car = Vehicle(lossless(1))
    car.set_gear("neutral")
    # The front axle bears 60% of the weight. This is half the energy that would lift it.
    speed = math.sqrt(0.6 * G * height)
    car.set_velocity(linear=(0, 0, speed))
    run(world, 3)
    assert -speed < linear(car).z < 0


def test_a_car_asleep_in_a_gap_wakes_when_either_bank_goes(make_world):
    for bank in range(2):
        world = make_world()
        banks("two bodies", 0.3)
        car = Vehicle(position=(0, 0, -1.02))
        settle(world, car)
        world.bodies[bank].dispose()
        world.step()
        assert not car.is_sleeping
