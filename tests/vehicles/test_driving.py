"""Controls, the drivetrain, steering and air."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import G, X, Y, Z, angular, linear, near, run, turn
from vehicles.track import HALF_AIR, PRESETS, deck, loads, road, rolling

from drawcall_physics import (
    BoxCollider,
    PhysicsMaterial,
    RigidBody,
    Vehicle,
    VehicleDefinition,
)

RPM = 60 / math.tau


def spins(car):
    return [wheel.angular_velocity for wheel in car.wheels]


def test_a_car_has_its_definitions_mass_and_inertia(gravity, maybe_prepare):
    y_car, z_car = Vehicle(), Vehicle(up="z")
    maybe_prepare()
    y, z = y_car.get_mass_properties(), z_car.get_mass_properties()
    assert (y.mass, z.mass) == (1220, 1220)
    assert (y.center_of_mass, z.center_of_mass) == (near((0, 0.52, 0)), near((0, 0, 0.52)))
    assert (y.inertia, z.inertia) == (near((1500, 1700, 420)), near((420, 1500, 1700)))


def test_a_new_car_idles_in_first_gear(gravity, maybe_prepare):
    car = Vehicle()
    maybe_prepare()
    assert (car.speed, car.rpm, car.gear) == (0, pytest.approx(800), 1)
    wheel = car.wheels[0]
    assert (wheel.in_contact, wheel.load, wheel.surface) == (False, 0, None)
    for asked, shown in [("reverse", -1), ("neutral", 0), (4, 4), ("auto", 1)]:
        car.set_gear(asked)
        assert car.gear == shown


def test_setting_the_velocity_spins_the_wheels_and_the_engine(gravity, maybe_prepare):
    road()
    car = Vehicle(quaternion=turn(Y, math.pi / 2))
    car.set_gear(3)
    maybe_prepare()
    car.set_velocity(linear=(15, 0, 0))
    assert car.speed == pytest.approx(15)
    assert spins(car) == pytest.approx([15 / 0.3] * 4)
    assert car.rpm == pytest.approx(15 / 0.3 * 1.28 * 4.1 * RPM)
    gravity.batch([car]).set_velocities(linear=[(-3, 0, 0)])
    assert spins(car) == pytest.approx([-10] * 4)


def test_the_wheels_match_a_velocity_to_moving_ground(gravity):
    deck(type="kinematic_velocity").set_velocity(linear=(0, 0, 10))
    car = rolling(10)
    gravity.step()
    assert spins(car) == near([0] * 4, 0.01)


def test_set_input_replaces_all_four(gravity):
    road()
    car = Vehicle()
    car.set_input(brake=1, handbrake=1, steering=1)
    car.set_input(throttle=1)
    run(gravity, 2)
    assert car.speed > 4
    assert car.position.x == near(0)


@pytest.mark.parametrize("steering", [0.5, -1])
def test_a_slow_turn_follows_ackermanns_circle(gravity, steering):
    road()
    car = rolling(1.5)
    car.set_gear("neutral")
    car.set_input(steering=steering)
    run(gravity, 2)
    radius = 2.55 / math.tan(0.6 * steering)
    assert car.speed / angular(car).y == pytest.approx(radius, rel=0.02)
    assert car.position.x * steering > 0  # left is +X
    for wheel, offset in zip(car.wheels, (0.75, -0.75), strict=False):
        axle = np.asarray(wheel.matrix)[0, :3]
        assert -axle[2] / axle[0] == pytest.approx(2.55 / (radius - offset), rel=1e-4)


def test_a_left_turn_loads_the_right_wheels_and_slips_leftwards(gravity):
    road()
    car = rolling(15)
    car.set_input(throttle=0.15, steering=0.08)
    run(gravity, 4)
    left_front, right_front, left_rear, right_rear = loads(car)
    moment = (right_front + right_rear - left_front - left_rear) * 1.5 / 2
    # Body roll moves the centre of mass outwards, which adds a few per cent.
    assert moment == pytest.approx(car.mass * car.speed * angular(car).y * 0.52, rel=0.08)
    assert all(wheel.slip_angle > 0.005 for wheel in car.wheels)


def test_anti_roll_bars_stiffen_roll(make_world):
    def roll(bars):
        world = make_world()
        road()
        car = Vehicle(VehicleDefinition(spring_rate=30_000, anti_roll_rate=bars), can_sleep=False)
        car.set_constant_force(torque=(0, 0, 1000))
        run(world, 5)
        return 2 * car.quaternion[2]

    def expected(bars):
        # Tyres roll over their crowns, so the weight leans out from the height of the hubs.
        return 1000 / ((30_000 + 2 * bars) * 1.5**2 - 1220 * G * (0.52 - 0.3))

    assert [roll(0), roll(20_000)] == pytest.approx([expected(0), expected(20_000)], rel=0.03)


def test_reverse_drives_backwards(gravity):
    road()
    car = Vehicle()
    car.set_gear("reverse")
    car.set_input(throttle=1)
    run(gravity, 10)
    assert car.speed == pytest.approx(-6500 / RPM / (3.2 * 4.1) * 0.3, rel=0.03)


def test_a_held_gear_runs_into_the_redline(gravity):
    road()
    car = Vehicle()
    car.set_gear(2)
    car.set_input(throttle=1)
    run(gravity, 20)
    assert car.gear == 2
    assert 0.98 * 6500 < car.rpm <= 6500
    assert car.rpm == pytest.approx(spins(car)[0] * 1.95 * 4.1 * RPM)


def test_neutral_revs_without_driving_and_falls_back_to_idle(gravity):
    road()
    car = Vehicle()
    car.set_gear("neutral")
    car.set_input(throttle=1)
    run(gravity, 2)
    assert (car.speed, car.rpm) == (near(0), pytest.approx(6500, rel=0.02))
    car.set_input()
    run(gravity, 8)
    assert car.rpm == pytest.approx(800, rel=0.01)


@pytest.mark.parametrize("throttle", [1, 0.5])
def test_the_gearbox_shifts_up_in_order_and_earlier_on_a_light_pedal(gravity, throttle):
    road()
    car = Vehicle()
    car.set_input(throttle=throttle)
    for gear, ratio in [(2, 3.55), (3, 1.95)]:
        gravity.run_until(lambda gear=gear: car.gear != gear - 1, timeout=30)
        revs = car.speed / 0.3 * ratio * 4.1 * RPM / 6500
        assert (car.gear, revs) == (gear, pytest.approx(0.92 * (0.55 + 0.45 * throttle), rel=0.01))


@pytest.mark.parametrize("preset", PRESETS)
def test_stopping_shifts_down_and_never_stalls(gravity, preset):
    road()
    car = rolling(30, preset)
    assert car.gear > 2
    car.set_input(brake=0.5)
    run(gravity, 10)
    assert (car.speed, car.gear, car.rpm) == (near(0), 1, pytest.approx(800, rel=0.01))


def test_traction_control_curbs_wheelspin(gravity):
    road("snow")
    aided, bare = Vehicle("sports"), Vehicle("sports", traction_control=False, position=(9, 0, 0))
    for car in (aided, bare):
        car.set_input(throttle=1)
    run(gravity, 4)
    assert 0 < aided.wheels[2].slip_ratio < 2.5 * 0.12 * 0.3
    assert bare.wheels[2].slip_ratio > 1
    assert aided.speed > bare.speed


def test_the_handbrake_locks_only_the_rear_wheels(gravity):
    road()
    car = rolling(15)
    car.set_input(handbrake=1)
    run(gravity, 1)
    assert [wheel.slip_ratio for wheel in car.wheels] == near([0, 0, -1, -1], 0.02)


def test_differentials_on_split_friction(make_world):
    def launch(left="ice", **fields):
        world = make_world()
        for x, surface in ((5, left), (-5, None)):
            lane = RigidBody(type="static", material=PhysicsMaterial(surface=surface))
            lane.add(BoxCollider((10, 1, 100), position=(x, -0.5, 0)))
        car = Vehicle(VehicleDefinition(**fields), traction_control=False)
        car.set_gear(1)
        car.set_input(throttle=0.6)
        run(world, 1.5)
        speed, spin = car.speed, spins(car)[0]
        run(world, 0.5)
        return (car.speed - speed) / 0.5 * car.mass, (spins(car)[0] - spin) / 0.5, car

    pull, spin_up, car = launch()
    # An open differential gives the other wheel only the torque that the one on ice takes.
    on_ice = 1.1 * 0.95 * 0.12 * 0.8 * loads(car)[0]
    on_road = on_ice + 1.4 * spin_up / 0.3
    assert pull == pytest.approx(on_ice + on_road - 0.012 * 2 * loads(car)[2], rel=0.1)
    assert launch(differential="limited_slip", bias_ratio=3)[0] > 1.8 * pull
    locked_pull, _, car = launch(differential="locked")
    assert locked_pull == pytest.approx(launch(left=None)[0], rel=0.05)  # as if there were no ice
    assert spins(car)[0] == pytest.approx(spins(car)[1], rel=1e-3)


def test_a_locked_centre_turns_both_axles_alike(gravity):
    road("ice")
    pickup = replace(VehicleDefinition.preset("pickup"), front_torque_share=0.1)
    free = Vehicle(pickup, traction_control=False)
    locked = Vehicle(
        replace(pickup, center_differential="locked"), traction_control=False, position=(9, 0, 0)
    )
    for car in (free, locked):
        car.set_input(throttle=0.7)
    run(gravity, 2)
    assert spins(free)[2] > 2 * spins(free)[0]
    assert spins(locked)[2] == pytest.approx(spins(locked)[0], rel=1e-3)


def test_downforce_loads_each_axle(gravity):
    road()
    shapes = [VehicleDefinition(downforce_area=area, drag_area=0) for area in (0, (0.5, 1))]
    plain, winged = (
        rolling(40, shape, position=(9 * index, 0, 0)) for index, shape in enumerate(shapes)
    )
    for car in (plain, winged):
        car.set_gear("neutral")
    run(gravity, 3)
    expected = HALF_AIR * winged.speed**2 * np.array([0.5, 0.5, 1, 1]) / 2
    assert np.subtract(loads(winged), loads(plain)) == pytest.approx(expected, rel=0.05)


def test_an_airborne_car_falls_freely_with_its_wheels_at_full_droop(gravity):
    car = Vehicle(VehicleDefinition(drag_area=0))
    run(gravity, 1)
    assert linear(car) == near((0, -G, 0))
    assert not any(wheel.in_contact for wheel in car.wheels)
    assert car.wheels[0].position.y == near(0.3 - 0.1, 1e-5)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(4))
def test_rolled_airborne_and_crashed_cars_stay_finite(gravity, preset, seed):
    random = np.random.default_rng(seed)
    road()
    RigidBody(type="static", position=(0, 0, 25)).add(BoxCollider((200, 20, 2)))
    cars = [
        Vehicle(preset, position=(0, 3, 7 * index - 20), quaternion=pose)
        for index, pose in enumerate(
            [turn(Z, math.pi), turn(Z, math.pi / 2), turn(X, 1.4), *random.normal(size=(2, 4))]
        )
    ]
    for car in cars:
        car.set_velocity(linear=(0, -10, random.uniform(0, 60)), angular=random.normal(0, 5, 3))
    for _ in range(40):
        for car in cars:
            car.set_input(random.random(), random.random() ** 4, random.uniform(-1, 1))
        gravity.step(15)
        for car in cars:
            reads = [(w.load, w.slip_ratio, w.slip_angle, *w.position) for w in car.wheels]
            assert np.isfinite([*np.ravel(reads), *spins(car), car.rpm, *car.position]).all()
            assert np.linalg.norm(linear(car)) < 80


def test_a_model_car_drives_like_a_large_one(gravity):
    road()
    car = Vehicle(
        VehicleDefinition(
            mass=2,
            inertia=(0.01, 0.025, 0.03),
            wheelbase=0.26,
            track=0.18,
            front_axle_distance=0.13,
            center_of_mass_height=0.04,
            chassis_size=(0.4, 0.18, 0.08),
            ground_clearance=0.02,
            wheel_radius=0.03,
            wheel_inertia=2e-5,
            spring_rate=400,
            anti_roll_rate=100,
            bump_damping=10,
            rebound_damping=14,
            suspension_travel=0.012,
            brake_torque=0.2,
            drag_area=0.01,
            peak_torque=0.03,
            engine_inertia=2e-6,
            gear_ratios=[1.5],
        )
    )
    car.set_input(throttle=1)
    run(gravity, 5)
    assert car.speed == pytest.approx(6500 / RPM / (1.5 * 4.1) * 0.03, rel=0.03)
    car.set_input(brake=1)
    run(gravity, 4)
    assert car.is_sleeping
    assert loads(car) == pytest.approx([2 * G / 4] * 4, rel=0.02)
