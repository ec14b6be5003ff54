"""Cars of any row of axles, and what their wheels and controls read."""

import math
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from gauntlet.cars import lorry, scaled, standing_loads
from state.test_format import from_another_build
from support import G, X, angular, linear, near, run, settle, turn
from sweeps import sweep
from vehicles.test_replay import drive_on
from vehicles.track import loads, road, rolling, world_for

from drawcall_physics import (
    Axle,
    PhysicsWarning,
    SnapshotError,
    ValidationError,
    Vehicle,
    VehicleDefinition,
)
from drawcall_rapier import load_world

TRIKE = VehicleDefinition(axles=[Axle(1.5, 0, steering=1), Axle(-0.8, torque_share=1)])


def test_the_inputs_read_as_they_were_set_and_cannot_be_assigned(gravity, maybe_prepare):
    car = Vehicle()
    maybe_prepare()
    assert (car.throttle, car.brake, car.steering, car.handbrake) == (0, 0, 0, 0)
    car.set_input(0.1, 0.2, -0.3, True)
    saved = gravity.snapshot()
    car.set_input(brake=1)
    assert (car.throttle, car.brake, car.steering, car.handbrake) == (0, 1, 0, 0)
    gravity.restore(saved)
    for one in car, car.clone():
        assert (one.throttle, one.brake, one.steering, one.handbrake) == (0.1, 0.2, -0.3, 1)
    for name in "throttle", "brake", "steering", "handbrake":
        with pytest.raises(AttributeError, match="set_input"):
            setattr(car, name, 1)


@sweep(4)
def test_steering_angles_aim_all_wheels_round_one_point(gravity, draw):
    road()
    car, steering = Vehicle(), draw(0.8, -1, 1)
    car.set_input(steering=steering)
    gravity.step()
    radius = 2.55 / math.tan(steering * car.definition.max_steering_angle)
    expected = [math.atan(2.55 / (radius - left)) for left in (0.75, -0.75)]
    assert [wheel.steering_angle for wheel in car.wheels] == near([*expected, 0, 0], 1e-9)


@sweep(6)
@pytest.mark.parametrize("up", ["y", "z"])
def test_the_contact_point_is_on_the_ground_under_the_hub(make_world, draw, up):
    world, size = world_for(make_world, draw), draw(1, 0.2, 3)
    tilt, place = draw.heading() * turn(X, draw(0, -0.3, 0.3)), (draw(0, -3e4, 3e4), 7, 0)
    road(position=place, quaternion=tilt)
    stance = tilt * turn(X, -math.pi / 2 * (up == "z"))
    car = Vehicle(scaled("sports", size), up=up, position=place, quaternion=stance)
    assert [wheel.contact_point for wheel in car.wheels] == [None] * 4
    car.set_velocity(linear=car.forward * draw(10, 1, 30))
    run(world, 1)
    down = tilt * (0, -car.definition.wheel_radius, 0)
    for wheel in car.wheels:
        assert wheel.contact_point == near(np.add(wheel.world_position, down), 0.002 * size)
    car.teleport(position=car.position + (0, 50, 0))
    world.step()
    assert [wheel.contact_point for wheel in car.wheels] == [None] * 4


def test_six_wheels_on_equal_springs_share_the_weight_equally(gravity):
    road()
    axles = [Axle(2), Axle(0), Axle(-2)]
    car = Vehicle(VehicleDefinition(mass=3000, spring_rate=30_000, axles=axles))
    settle(gravity, car)
    assert loads(car) == pytest.approx([4905] * 6, rel=1e-3)
    assert [wheel.name for wheel in car.wheels] == [
        f"{axle}_{side}" for axle in ("front", "axle2", "rear") for side in ("left", "right")
    ]


@sweep(12)
def test_any_row_of_axles_stands_level_at_ride_height(make_world, draw):
    world, count = world_for(make_world, draw), draw.count(3, 2, 8)
    offsets = np.linspace(3, -3, count) + [draw(0.2, -0.3, 0.3) for _ in range(count)]
    tracks = [draw(1.5, 1, 2.5) * (i == 1 or draw.count(1, 0, 3) > 0) for i in range(count)]
    axles = list(map(Axle, offsets, tracks))
    springs = draw(40_000, 35_000, 50_000), draw(50_000, 35_000, 50_000)
    definition, size = lorry(count, axles=axles, spring_rate=springs), draw(1, 0.2, 3)
    road()
    car = Vehicle(scaled(replace(definition, center_of_mass_height=0.3), size), can_sleep=False)
    run(world, 2)
    hubs = [
        (side * axle.track / 2, definition.wheel_radius, axle.offset)
        for axle in axles
        for side in ((1, -1) if axle.track else (0,))
    ]
    hubs = np.array(hubs) * size
    assert np.array([wheel.world_position for wheel in car.wheels]) == near(hubs, 2e-4 * size)
    assert car.position == near((0, 0, 0), 2e-4 * size)
    assert loads(car) == pytest.approx(standing_loads(car.definition, hubs[:, 2])[1], rel=0.002)


def test_two_axles_drive_like_the_fields_that_they_replace(make_world):
    def lap(definition):
        world = make_world()
        road()
        return drive_on(world, rolling(5, definition))

    plain = VehicleDefinition(wheelbase=2.5, front_axle_distance=1, front_torque_share=0.25)
    axles = Axle(1, steering=1, torque_share=2), Axle(-1.5, torque_share=6)
    assert lap(plain) == lap(VehicleDefinition(axles=axles, track=3, wheelbase=0.5))


@sweep(6)
def test_a_slow_turn_follows_the_circle_of_its_steered_axles(make_world, draw):
    world, rear, pull = world_for(make_world, draw), draw(-1, -1, 0.5), draw(0.3, 0.1, 0.5)
    road()
    axles = Axle(1.5, steering=1), Axle(-1.5, steering=rear)
    car = rolling(1, VehicleDefinition(axles=axles, rolling_resistance=0))
    car.set_input(steering=pull)
    run(world, 4)
    lock = pull * car.definition.max_steering_angle
    curvature = (math.tan(lock) - math.tan(rear * lock)) / 3
    assert angular(car).y / car.speed == pytest.approx(curvature, rel=0.02)


@pytest.mark.parametrize("shares", [(1, 0, 0), (0, 2, 6), (1, 1, 1), (0, 0, 0)])
def test_the_drive_is_split_by_the_torque_shares(gravity, shares):
    road()
    axles = [Axle(x, torque_share=share) for x, share in zip((2, 0, -2), shares, strict=True)]
    car = Vehicle(lorry(3, axles=axles), position=(0, 100, 0), traction_control=False)
    car.set_input(throttle=1)
    run(gravity, 0.3)
    spins = np.array([wheel.angular_velocity for wheel in car.wheels])
    assert (spins.sum() > 10) == any(shares)
    assert spins * 2 * sum(shares) == pytest.approx(np.repeat(shares, 2) * spins.sum(), rel=1e-6)
    assert car.rpm > 1000


def test_a_locked_centre_joins_only_the_driven_axles(gravity):
    axles = Axle(2, 0, torque_share=1), Axle(0.5), Axle(-2, torque_share=5)
    car = Vehicle(lorry(3, axles=axles, center_differential="locked"))
    car.set_input(throttle=1)
    run(gravity, 0.5)
    front, *middle, left, right = (wheel.angular_velocity for wheel in car.wheels)
    assert front > 1
    assert [*middle, left, right] == near([0, 0, front, front], 1e-6)


def test_the_handbrake_and_the_rear_values_go_to_axles_that_are_not_ahead(gravity):
    axles = Axle(2), Axle(0.1), Axle(0), Axle(-2)
    definition = lorry(4, axles=axles, brake_torque=(1000, 0))
    for control, locked in ("handbrake", [0, 0, 1, 1]), ("brake", [1, 1, 0, 0]):
        car = rolling(10, definition, position=(20 * locked[0], 0, 0))
        car.set_input(**{control: 1})
        run(gravity, 0.5)
        assert [wheel.angular_velocity == 0 for wheel in car.wheels[::2]] == locked


@sweep(4)
def test_a_long_lorry_brakes_as_its_tyres_allow(make_world, draw):
    world, speed = world_for(make_world, draw), draw(20, 10, 25)
    road()
    definition = lorry(draw.count(8, 3, 8), drag_area=0, brake_torque=9000)
    car = rolling(speed, definition, anti_lock_brakes=False)
    car.set_input(brake=1)
    world.run_until(lambda: linear(car).z < 0.05, 20)
    # A locked tyre has 80% of its peak, which it passes on the way.
    assert car.position.z == pytest.approx(speed**2 / (2 * 0.8 * 1.1 * 0.85 * G), rel=0.06)


@pytest.mark.parametrize("definition", [TRIKE, lorry(8)], ids=["3 wheels", "16 wheels"])
def test_any_car_is_carried_by_snapshots_saves_and_copies(gravity, definition, tmp_path):
    road()
    car = rolling(5, definition, name="car")
    drive_on(gravity, car)
    saved, copy = gravity.snapshot(), pickle.loads(pickle.dumps(gravity))
    gravity.save(tmp_path / "world")
    expected = drive_on(gravity, car)
    end = tuple(car.position)
    gravity.restore(saved)
    assert drive_on(gravity, car) == expected
    with pytest.warns(PhysicsWarning, match="another build"):
        gravity.restore(from_another_build(saved))
    drive_on(gravity, car)
    assert car.position == near(end, 1e-3)
    for world in copy, load_world(tmp_path / "world"):
        with world:
            assert world.find("car").definition == definition
            assert drive_on(world, world.find("car")) == expected


def test_all_sixteen_wheels_are_drawn_where_they_are(gravity):
    road()
    car = rolling(5, lorry(8))
    car.set_input(steering=0.5)
    gravity.update(0.04)
    expected = np.array([wheel.render_matrix for wheel in car.wheels])
    assert gravity.render_matrices(car.wheels) == near(expected, 1e-5)
    assert len(np.unique(expected[:, 3].round(1), axis=0)) == 16


def test_a_snapshot_of_other_axles_is_refused(make_world):
    world = make_world()
    Vehicle(lorry(3), name="lorry")
    saved, world = world.snapshot(), make_world()
    Vehicle(lorry(3, axles=[Axle(2), Axle(0), Axle(-2)]), name="lorry")
    with pytest.raises(SnapshotError, match="lorry: its definition"):
        world.restore(saved)


@pytest.mark.parametrize(
    ("axles", "words"),
    [
        (lambda: [Axle(1)], "2 to 8"),
        (lambda: [Axle(4.5 - i) for i in range(9)], "2 to 8"),
        (lambda: [Axle(-1), Axle(1)], "front to rear"),
        (lambda: [Axle(1), Axle(1), Axle(-1)], "front to rear"),
        (lambda: [Axle(2), Axle(1)], "between the end axles"),
        (lambda: [Axle(0), Axle(-1)], "between the end axles"),
        (lambda: [Axle(1, 0), Axle(-1, 0)], "three wheels"),
        (lambda: [Axle(0.1), Axle(-1), Axle(-2)], "stand level"),
        (lambda: [Axle(1, -1), Axle(-1)], "track"),
        (lambda: [Axle(1, 1e-9), Axle(-1)], "track"),
        (lambda: [Axle(1, steering=1.1), Axle(-1)], "steering"),
        (lambda: [Axle(1, torque_share=-1), Axle(-1)], "torque_share"),
        (lambda: [Axle(math.nan), Axle(-1)], "offset"),
    ],
)
def test_bad_axles_are_refused(axles, words):
    with pytest.raises(ValidationError, match=words):
        VehicleDefinition(axles=axles())


@pytest.mark.parametrize("axles", [2, "ab", [(1, 1.5), (-1, 1.5)], Axle(1)])
def test_axles_of_the_wrong_type_are_refused(axles):
    with pytest.raises(TypeError, match="axles"):
        VehicleDefinition(axles=axles)


def test_axles_are_frozen_values():
    axles = [Axle(1), Axle(-1)]
    definition = VehicleDefinition(axles=axles)
    axles.pop()
    assert {definition} == {VehicleDefinition(axles=(Axle(1.0), Axle(-1.0)))}
    with pytest.raises(FrozenInstanceError):
        definition.axles[0].offset = 2
    with pytest.raises(ValidationError, match=r"center_differential.*torque_share"):
        replace(definition, center_differential="locked")
