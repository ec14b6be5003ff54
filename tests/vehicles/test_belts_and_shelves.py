"""Tyres on ground that has a `surface_velocity`, or is `one_way`."""

from dataclasses import replace

import numpy as np
import pytest
from gauntlet.cars import scaled
from support import G, X, grid_mesh, linear, near, run, settle, turn
from sweeps import sweep
from vehicles.track import loads, road, rolling, world_for

from drawcall_physics import (
    BoxCollider,
    MeshCollider,
    PhysicsMaterial,
    PlaneCollider,
    Quaternion,
    RigidBody,
    Vehicle,
    VehicleDefinition,
)

SHELF = PhysicsMaterial(one_way=(0, 1, 0))


def belt(velocity, **options):
    material = PhysicsMaterial(surface_velocity=velocity)
    return RigidBody(type="static", material=material, **options).add(PlaneCollider())


def shelf(kind, height, thickness=0.1, **options):
    """Its top is at `height`."""
    slab = BoxCollider((60, thickness, 60), position=(0, -thickness / 2, 0))
    body = RigidBody(type="static", position=(0, height, 0), **{"material": SHELF} | options)
    return body.add(slab if kind == "box" else MeshCollider(grid_mesh(60), "trimesh"))


@sweep(8)
def test_a_braked_car_takes_on_a_belts_velocity_and_never_sleeps(make_world, draw):
    world, size, heading = world_for(make_world, draw), draw(1, 0.2, 3), draw.heading()
    along, across = draw(2, 0.005, 10), draw(0, -1, 1)
    belt((across, draw(0, -5, 5), along), quaternion=heading)
    car = Vehicle(scaled("hatchback", size), quaternion=heading)
    car.set_input(brake=1)
    run(world, 8)
    assert linear(car) == near(heading * (across, 0, along), 0.002)
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.005)
    assert not car.is_sleeping


@sweep(4)
def test_a_belt_is_the_same_to_a_car_as_ground_that_moves(make_world, draw):
    speed, seed = draw(8, 1, 30), draw.rng.integers(1000)

    def lap(belt_speed):
        world = make_world(fixed_delta=1 / (30, 60, 144)[seed % 3])
        belt((0, 0, belt_speed))
        car = rolling(5 + belt_speed, VehicleDefinition(drag_area=0))
        car.set_input(throttle=0.6, steering=0.1)
        run(world, 4)
        return *(car.position - (0, 0, 4 * belt_speed)), car.rpm / 1000, car.gear

    assert lap(-speed) == near(lap(0), 0.01)


def test_a_belt_spins_free_wheels_and_leaves_the_car_nearly_in_place(gravity):
    belt((0, 0, 3))
    car = Vehicle(VehicleDefinition(rolling_resistance=0))
    car.set_gear("neutral")
    run(gravity, 3)
    # The chassis gets only the impulse that spins the wheels up. Their spin is integrated
    # implicitly, which makes them 2% heavier in a jerk.
    wheels = 4 * 1.4 / 0.3**2
    assert car.speed == pytest.approx(3 * wheels / (1220 + wheels), rel=0.03)
    assert car.wheels[0].angular_velocity * 0.3 == near(car.speed - 3, 0.01)


def test_starting_a_belt_wakes_the_car_on_it(gravity):
    ground, car = belt((0, 0, 0)), Vehicle()
    car.set_input(brake=1)
    settle(gravity, car)
    run(gravity, 1)
    ground.set_material(PhysicsMaterial(surface_velocity=(1, 0, 0)))
    run(gravity, 4)
    assert linear(car) == near((1, 0, 0))
    ground.set_material(None)
    settle(gravity, car)


@sweep(8)
@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_car_thrown_up_through_a_shelf_lands_on_it(make_world, draw, kind):
    world, size = world_for(make_world, draw), draw(1, 0.3, 3)
    height, thickness = draw(3, 2, 5) * size, draw(0.1, 0.02, 0.5) * size
    shelf(kind, height, thickness)
    car = Vehicle(replace(scaled("hatchback", size), drag_area=0))
    car.set_input(brake=1)
    peak = height + draw(0.3, 0.15, 0.6) * size
    speed = (2 * G * peak) ** 0.5
    car.set_velocity(linear=(0, speed, draw(0, -3, 3)))
    while linear(car).y > (2 * G * (peak - height + 0.1 * size)) ** 0.5:
        world.step()
        assert linear(car).y == near(speed - G * world.time, 0.01)
    world.run_until(lambda: car.is_sleeping, 20)
    assert car.position.y == near(height, 0.003 * size)


@sweep(8)
@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_car_that_gets_only_part_way_through_falls_back(make_world, draw, kind):
    world, size = world_for(make_world, draw), draw(1, 0.3, 3)
    shelf(kind, 3 * size, draw(0.1, 0.02, 0.5) * size)
    car = Vehicle(replace(scaled("hatchback", size), drag_area=0))
    # At the peak, the shelf's top cuts through the chassis and the tyres.
    speed = (2 * G * (3 - draw(0.3, 0.27, 0.8)) * size) ** 0.5
    car.set_velocity(linear=(0, speed, 0))
    run(world, 2 * speed / G)
    assert linear(car) == near((0, speed - G * world.time, 0), 0.01)


@sweep(8)
@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_car_whose_chassis_gets_through_ends_on_its_wheels(make_world, draw, kind):
    world, size = world_for(make_world, draw), draw(1, 0.3, 3)
    shelf(kind, 3 * size, draw(0.1, 0.02, 0.5) * size)
    car = Vehicle(replace(scaled("hatchback", size), drag_area=0))
    car.set_velocity(linear=(0, (2 * G * (3 - draw(0.14, 0.02, 0.17)) * size) ** 0.5, 0))
    world.run_until(lambda: car.is_sleeping, 20)
    assert car.position.y == near(3 * size, 0.003 * size)


@sweep(6)
@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_car_drives_up_a_ramp_through_a_shelf_and_on_along_it(make_world, draw, kind):
    world, tilt = world_for(make_world, draw), Quaternion(turn(X, -draw(0.15, 0.08, 0.2)))
    shelf(kind, 0)
    ramp = BoxCollider((9, 1, 40), position=(0, -0.5, -20))
    RigidBody(type="static", quaternion=tilt).add(ramp)
    car = Vehicle("pickup", position=tilt * (0, 0, -draw(25, 6, 30)), quaternion=tilt)
    speed = draw(2, 1, 10)
    while car.position.z < 20:
        car.set_input(throttle=car.speed < speed)
        world.step()
        assert car.position.y > min(car.position.z, 0) * 0.21 - 0.3
        assert world.time < 70


@sweep(8)
def test_a_car_drives_through_a_shelfs_side(make_world, draw):
    world, speed = world_for(make_world, draw), draw(5, 1, 30)
    road()
    top = draw(0.3, 0.25, 1)
    RigidBody(type="static", material=SHELF).add(BoxCollider((9, top, 4), position=(0, top / 2, 5)))
    car = rolling(speed, VehicleDefinition(drag_area=0, rolling_resistance=0))
    car.set_gear("neutral")
    while car.position.z < 10:
        world.step()
        assert linear(car) == near((0, 0, speed), 0.01)


@sweep(6)
def test_a_car_drives_over_a_row_of_shelves_as_over_solid_ones(make_world, draw):
    tilt, speed, step = turn(X, draw(0, -0.2, 0.2)), draw(10, 3, 30), draw(0, -0.03, 0.03)

    def lap(material):
        world = make_world()
        for i in range(20):
            slab = BoxCollider((9, 0.1, 4), position=(0, i % 2 * step - 0.05, 4 * i))
            RigidBody(type="static", material=material, quaternion=tilt).add(slab)
        car = Vehicle(quaternion=tilt)
        car.set_velocity(linear=car.forward * speed)
        run(world, 1.5)
        return car.position

    assert lap(SHELF) == near(lap(None), 0.01)


def test_wheels_do_not_stand_on_the_open_side(gravity):
    shelf("box", 0, quaternion=turn(X, np.pi))
    car = Vehicle(VehicleDefinition(drag_area=0), position=(0, 0.1, 0))
    run(gravity, 1)
    assert linear(car) == near((0, -G, 0), 0.01)


def test_a_passage_survives_a_snapshot(gravity):
    shelf("box", 3)
    car = Vehicle(VehicleDefinition(drag_area=0))
    car.set_velocity(linear=(0, (2 * G * 2.7) ** 0.5, 0))
    gravity.run_until(lambda: linear(car).y < 0, 2)
    saved, fall = gravity.snapshot(), linear(car).y - G / 2
    gravity.step(30)
    gravity.restore(saved)
    gravity.step(30)
    assert linear(car).y == near(fall, 0.01)
