"""The standard manoeuvres, against closed forms and road-test figures."""

import math

import numpy as np
import pytest
from support import G, X, Y, Z, box, linear, near, run, turn
from vehicles import track
from vehicles.track import PRESETS, SLOPE, loads, road, rolling

from drawcall_physics import BoxCollider, PhysicsMaterial, RigidBody, Vehicle, VehicleDefinition

pytestmark = pytest.mark.slow

each_preset = pytest.mark.parametrize("preset", PRESETS)
each_surface = pytest.mark.parametrize(
    "surface", ["asphalt", "wet", "dirt", "gravel", "grass", "sand", "snow", "ice"]
)


@each_preset
def test_static_loads_follow_the_lever_rule_at_ride_height(gravity, preset):
    road()
    car = Vehicle(preset, position=(0, 0.05, 0), can_sleep=False)
    run(gravity, 5)
    assert loads(car) == pytest.approx(track.lever_loads(car.definition), rel=0.005)
    assert car.position.y == near(0, 0.001)


@each_preset
@pytest.mark.parametrize(
    ("control", "sideways"), [("brake", False), ("handbrake", False), ("brake", True)]
)
def test_a_parked_car_does_not_creep(gravity, preset, control, sideways):
    car = track.parked_on_slope(preset, sideways=sideways)
    car.set_input(**{control: 1})
    assert track.creep(car) < 0.001


@each_preset
def test_a_laden_car_does_not_creep(gravity, preset):
    car = track.parked_on_slope(preset)
    car.set_input(brake=1)
    roof = car.definition.ground_clearance + car.definition.chassis_size[2]
    cargo = box(
        (1, 0.2, 1),
        mass=200,
        position=car.local_to_world((0, roof + 0.1, 0)),
        quaternion=car.quaternion,
        material=PhysicsMaterial(friction=2),
    )
    assert track.creep(car) < 0.001
    assert sum(loads(car)) == pytest.approx(
        (car.mass + cargo.mass) * G * math.cos(SLOPE), rel=0.005
    )


def test_a_braked_car_slides_down_an_icy_slope(gravity):
    car = track.parked_on_slope("hatchback", "ice")
    car.set_input(brake=1)
    run(gravity, 0.4)
    before = car.speed
    run(gravity, 0.5)  # still too slow for the anti-lock brakes
    friction = 1.1 * 0.95 * 0.12 * 0.8
    expected = G * (math.sin(SLOPE) - friction * math.cos(SLOPE))
    assert (car.speed - before) / 0.5 == pytest.approx(expected, rel=0.03)


@each_preset
@each_surface
def test_braking_with_locked_wheels(gravity, preset, surface):
    locked = []

    def watch(car):
        locked.append([wheel.angular_velocity == 0 for wheel in car.wheels])

    distance = track.braking_distance(preset, surface, anti_lock=False, watch=watch)
    assert 0.94 < distance / track.ideal_braking_distance(preset, surface, 0.8) < 1.02
    assert all(locked[-1])
    assert np.diff(np.array(locked, int), axis=0).min() == 0  # none unlocks


@each_preset
@each_surface
def test_braking_with_anti_lock_brakes(gravity, preset, surface):
    distance = track.braking_distance(preset, surface, anti_lock=True)
    assert 1 < distance / track.ideal_braking_distance(preset, surface, 1) < 1.1


@pytest.mark.parametrize(("preset", "grip"), list(zip(PRESETS, (0.81, 0.91, 0.73), strict=True)))
def test_skidpad(gravity, preset, grip):
    held = track.skidpad_grip(preset)
    assert held == near(grip, 0.05)
    assert held < min(VehicleDefinition.preset(preset).tyre_friction)


@pytest.mark.parametrize(("preset", "seconds"), list(zip(PRESETS, (9.8, 4.9, 7.3), strict=True)))
def test_sprint_to_100(gravity, preset, seconds):
    assert track.sprint_time(preset) == pytest.approx(seconds, rel=0.1)


@each_preset
def test_coasting_down(gravity, preset):
    assert track.coasting_force(preset) == pytest.approx(
        track.ideal_coasting_force(preset), rel=0.02
    )


@each_preset
@pytest.mark.parametrize(
    "manoeuvre",
    [
        lambda preset: track.braking_distance(preset, anti_lock=True),
        lambda preset: track.braking_distance(preset, anti_lock=False),
        track.sprint_time,
        track.skidpad_grip,
    ],
    ids=["anti-lock", "locked", "sprint", "skidpad"],
)
def test_the_step_rate_does_not_matter(make_world, preset, manoeuvre):
    results = []
    for rate in (30, 60, 120, 240):
        make_world(fixed_delta=1 / rate)
        results.append(manoeuvre(preset))
    assert max(results) / min(results) < 1.01


@each_preset
@pytest.mark.parametrize("rate", [30, 120, 240])
def test_the_slope_holds_at_any_step_rate(make_world, preset, rate):
    make_world(fixed_delta=1 / rate)
    car = track.parked_on_slope(preset)
    car.set_input(brake=1)
    assert track.creep(car) < 0.001


@each_preset
@pytest.mark.parametrize("direction", [X, Z])
def test_a_braked_car_takes_on_its_platforms_speed(gravity, preset, direction):
    platform = track.deck(type="kinematic_velocity")
    platform.set_velocity(linear=np.multiply(direction, 2))
    car = Vehicle(preset)
    car.set_input(brake=1)
    run(gravity, 4)
    assert linear(car) == near(linear(platform), 0.001)


@each_preset
@pytest.mark.parametrize("speed", [1, -1])
def test_on_a_steady_lift_the_loads_sum_to_the_weight(gravity, preset, speed):
    track.deck(type="kinematic_velocity").set_velocity(linear=(0, speed, 0))
    car = Vehicle(preset)
    run(gravity, 4)
    assert sum(loads(car)) == pytest.approx(car.mass * G, rel=0.005)
    assert car.position.y == near(4 * speed, 0.002)


@each_preset
def test_a_dyno_spins_the_wheels_of_a_tethered_car(gravity, preset):
    track.deck(type="kinematic_velocity").set_velocity(linear=(0, 0, -10))
    car = Vehicle(preset)
    car.set_locks(translation="xz")
    car.set_gear("neutral")
    run(gravity, 4)
    treads = [wheel.angular_velocity * car.definition.wheel_radius for wheel in car.wheels]
    assert treads == pytest.approx([10] * 4, rel=0.005)


@pytest.mark.parametrize("mass", [20, 100, 2000])
def test_driving_on_a_free_raft_conserves_momentum(gravity, mass):
    raft = track.deck(mass=mass, lock_translation="y", lock_rotation="xyz")
    car = Vehicle()
    car.set_input(throttle=0.5)
    run(gravity, 2)
    assert car.speed - linear(raft).z > 2
    assert -raft.mass * linear(raft).z == pytest.approx(car.mass * car.speed, rel=0.01)
    # The undriven wheels roll with the raft, so nothing chatters.
    rear = car.wheels[2].angular_velocity * car.definition.wheel_radius
    assert rear == pytest.approx(car.speed - linear(raft).z, rel=0.02)


@each_preset
def test_climbing_a_kerb(gravity, preset):
    road()
    RigidBody(type="static", position=(0, 0.05, 54)).add(BoxCollider((10, 0.1, 100)))
    car, heaviest = rolling(20 / 3.6, preset), 0
    car.set_gear("neutral")
    for _ in range(180):
        gravity.step()
        heaviest = max(heaviest, *loads(car))
    assert car.position.y == near(0.1, 0.002)
    assert car.speed > 0.85 * 20 / 3.6
    assert 1.2 < heaviest / (car.mass * G / 4) < 3


@each_preset
def test_both_up_axes_drive_the_same_slalom(make_world, preset):
    y_world = make_world()
    road()
    y_car = Vehicle(preset)
    z_world = make_world(gravity=(0, 0, -G))
    road(quaternion=turn(X, math.pi / 2))
    z_car = Vehicle(preset, up="z")
    track.slalom(y_world, [y_car], 10)
    track.slalom(z_world, [z_car], 10)
    left, up, forward = y_car.position
    assert forward > 20
    assert abs(left) > 0.1
    assert z_car.position == near((forward, left, up), 0.01)


def test_separate_cars_each_match_their_solo_run(make_world):
    def build(index):
        return Vehicle(PRESETS[index % 3], position=(30 * index, 0, 0), quaternion=turn(Y, 0.1))

    world = make_world()
    road()
    cars = [build(index) for index in range(20)]
    track.slalom(world, cars, 5)
    for index, car in enumerate(cars):
        world = make_world()
        road()
        solo = build(index)
        track.slalom(world, [solo], 5)
        assert solo.position.z > 5
        assert solo.position == near(car.position, 0.001)
