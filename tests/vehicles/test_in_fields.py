"""Cars in force fields, wind and water."""

import math
from dataclasses import replace

import numpy as np
import pytest
from gauntlet.cars import scaled
from support import G, X, linear, near, run, settle, turn
from sweeps import sweep
from vehicles.track import HALF_AIR, loads, road, rolling, slalom, world_for

from drawcall_physics import (
    BoxCollider,
    ForceField,
    RigidBody,
    SphereCollider,
    Vehicle,
    VehicleDefinition,
    Water,
)


def tyre_force(car):
    return sum(loads(car))


@sweep(6)
@pytest.mark.parametrize("replaces", [False, True])
def test_a_fields_gravity_is_the_same_to_a_car_as_the_worlds(make_world, draw, replaces):
    gravity = np.array((draw(1, -1, 1), -draw(6, 4, 14), draw(0, -1, 1)))
    delta, scale = 1 / draw.count(60, 30, 144), draw(1, 0.8, 1.2)

    def lap(by_field):
        world = make_world(gravity=(0, -G, 0) if by_field else gravity, fixed_delta=delta)
        if by_field:
            ForceField(gravity=gravity + (0, G * (not replaces), 0), replace_gravity=replaces)
        road()
        car = rolling(5)
        car.set_gravity_scale(scale)
        slalom(world, [car], 4)
        return *car.position, *linear(car)

    assert lap(True) == near(lap(False), 0.005)


@sweep(6)
def test_in_weak_gravity_a_car_keeps_all_wheels_on_the_ground(make_world, draw):
    world, pull, tilt = world_for(make_world, draw), draw(1.62, 0.5, 4), turn(X, 0.2)
    ForceField(gravity=(0, -pull, 0), replace_gravity=True)
    road(quaternion=tilt)
    car = Vehicle(scaled("hatchback", draw(1, 0.3, 3)), quaternion=tilt, can_sleep=False)
    car.set_input(brake=1)
    run(world, 20)
    start = car.position
    for _ in range(300):
        world.step()
        assert all(wheel.in_contact for wheel in car.wheels)
        assert tyre_force(car) == pytest.approx(car.mass * pull * math.cos(0.2), rel=0.01)
    assert car.position == near(start, 1e-4)


@sweep(5)
def test_a_car_drives_round_a_planet(make_world, draw):
    world, radius = world_for(make_world, draw, gravity=(0, 0, 0)), draw(20, 10, 40)
    RigidBody(type="static").add(SphereCollider(radius))
    ForceField(pull=G)
    car = Vehicle(VehicleDefinition(drag_area=0, rolling_resistance=0), position=(0, radius, 0))
    car.set_gear("neutral")
    speed = draw(0.5, 0.3, 0.7) * math.sqrt(G * radius)
    car.set_velocity(linear=(0, 0, speed), angular=(speed / radius, 0, 0))
    run(world, 2)
    speed, start = car.speed, world.time
    for _ in range(round(math.tau * radius / speed)):
        run(world, 1)
        pressure = G - car.speed**2 / car.world_center_of_mass.length
        assert tyre_force(car) == pytest.approx(car.mass * pressure, rel=0.02)
    # Gravity keeps its direction through each step, which acts like a slope of up to 0.2%.
    assert car.speed == near(speed, 0.002 * G * (world.time - start))


def test_a_parked_car_sleeps_in_a_field_and_an_edit_wakes_it(gravity):
    road()
    field, car = ForceField(gravity=(0, 3, 0), wind=(5, 0, 5)), Vehicle()
    car.set_input(brake=1)
    settle(gravity, car)
    assert tyre_force(car) == pytest.approx(car.mass * (G - 3), rel=0.01)
    field.set_field(gravity=(0, -3, 0))
    run(gravity, 3)
    assert tyre_force(car) == pytest.approx(car.mass * (G + 3), rel=0.01)


@sweep(6)
def test_along_its_heading_a_car_meets_the_wind_with_its_drag_area(make_world, draw):
    world, size, heading = world_for(make_world, draw), draw(1, 0.3, 3), draw.heading()
    speed, wind = draw(20, 5, 40), draw(0, -30, 50)
    road()
    ForceField(wind=heading * (0, 0, wind))
    definition = replace(scaled("hatchback", size), rolling_resistance=0, downforce_area=size**2)
    car = Vehicle(definition, quaternion=heading)
    car.set_gear("neutral")
    car.set_velocity(linear=car.forward * speed)
    run(world, 2)
    before = car.speed
    run(world, 1)
    air = wind - (before + car.speed) / 2
    mass = car.mass + 4 * definition.wheel_inertia / definition.wheel_radius**2
    drag = HALF_AIR * definition.drag_area * air * abs(air)
    assert mass * (car.speed - before) == pytest.approx(drag, rel=0.02, abs=1e-3 * mass)
    downforce = 2 * HALF_AIR * size**2 * (wind - car.speed) ** 2
    assert tyre_force(car) == pytest.approx(car.mass * G + downforce, rel=0.01)


@sweep(4)
def test_a_side_wind_pushes_a_car_like_any_body(make_world, draw):
    world, wind = world_for(make_world, draw, gravity=(0, 0, 0)), draw(20, 2, 40)
    ForceField(wind=(wind, 0, 0))
    car = Vehicle()
    run(world, 2)
    rate = HALF_AIR * car.get_volume() ** (2 / 3) / car.mass
    assert linear(car) == near((wind - wind / (1 + rate * wind * 2), 0, 0), 0.002 * wind)


@sweep(4)
def test_a_parked_car_does_not_creep_in_a_gale(make_world, draw):
    world = world_for(make_world, draw)
    road()
    ForceField(wind=draw.heading() * (draw(30, 10, 35), 0, 0))
    car = Vehicle(can_sleep=False)
    car.set_input(brake=1)
    run(world, 5)
    start = car.position
    run(world, 20)
    assert car.position == near(start, 0.001)


@sweep(6)
def test_water_takes_what_a_car_displaces_off_its_wheels(make_world, draw):
    world, size = world_for(make_world, draw), draw(1, 0.2, 3)
    road()
    water = Water(position=(0, draw(0.3, 0.25, 0.36) * size, 0))
    car = Vehicle(scaled("hatchback", size))
    car.set_input(brake=1)
    world.run_until(lambda: car.is_sleeping, 20)
    displaced = 1000 * water.get_submerged_volume(car)
    assert displaced > 0.05 * car.mass
    assert tyre_force(car) == pytest.approx((car.mass - displaced) * G, rel=0.01)


@sweep(4)
def test_a_car_floats_in_deep_water(make_world, draw):
    world = world_for(make_world, draw)
    water = Water(density=draw(1000, 700, 1300))
    car = Vehicle(scaled("hatchback", draw(1, 0.1, 3)))
    world.run_until(lambda: car.is_sleeping, 60)
    assert water.density * water.get_submerged_volume(car) == pytest.approx(car.mass, rel=0.03)


@sweep(6)
def test_a_car_drives_on_the_bottom_against_the_waters_drag(make_world, draw):
    world, drag = world_for(make_world, draw), draw(1, 0.5, 200)
    tilt = turn(X, 0.1)
    road(quaternion=tilt)
    Water(position=(0, 100, 0), density=60, drag=drag)
    car = Vehicle(VehicleDefinition(drag_area=0, rolling_resistance=0), quaternion=tilt)
    car.set_gear("neutral")
    run(world, 30 / drag + 15)
    displaced = 60 * car.get_volume()
    terminal = (car.mass - displaced) * G * math.sin(0.1) / (displaced * drag)
    assert car.speed == pytest.approx(terminal, rel=0.02)
    assert tyre_force(car) == pytest.approx((car.mass - displaced) * G * math.cos(0.1), rel=0.01)


@sweep(4)
def test_a_raft_bears_a_car_and_sinks_by_its_weight(make_world, draw):
    world, mass = world_for(make_world, draw), draw(2000, 100, 10_000)
    water = Water()
    raft = RigidBody(mass=mass).add(BoxCollider((6, 1, 10)))
    raft.position = 0, 0.5 - mass / 60_000, 0
    car = Vehicle(position=raft.position + (0, 0.5, 0))
    car.set_input(brake=1)
    world.run_until(lambda: car.is_sleeping and raft.is_sleeping, 40)
    assert 1000 * water.get_submerged_volume(raft) == pytest.approx(mass + car.mass, rel=0.02)


@sweep(4)
def test_a_car_stays_on_a_raft_that_drifts_too_slowly_to_keep_it_awake(make_world, draw):
    world = world_for(make_world, draw)
    Water()
    raft = RigidBody(mass=28_780).add(BoxCollider((6, 1, 10)))
    car = Vehicle(position=(0, 0.5, 0))
    car.set_input(brake=1)
    world.run_until(lambda: car.is_sleeping, 30)
    raft.set_constant_force(force=draw.heading() * (30_000 * draw(0.01, 0.005, 0.02), 0, 0))
    run(world, 30)
    assert math.hypot(raft.position.x, raft.position.z) > 0.05
    assert raft.world_to_local(car.position) == near((0, 0.5, 0), 0.02)
