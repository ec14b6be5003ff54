"""A car's run survives snapshots, resets, clones and pickles, bit for bit."""

import copy
import pickle

import pytest
from state.test_format import from_another_build
from support import near, run, settle, state
from vehicles.track import PRESETS, deck, road, rolling, slalom

from drawcall_physics import (
    PhysicsWarning,
    SnapshotError,
    Surface,
    Vehicle,
    VehicleDefinition,
)


def readings(car):
    wheels = [
        (w.in_contact, w.load, w.slip_ratio, w.slip_angle, w.angular_velocity, w.surface)
        + (w.steering_angle, w.in_contact and tuple(w.contact_point))
        for w in car.wheels
    ]
    return state([car]), car.rpm, car.gear, wheels


def drive_on(world, car):
    slalom(world, [car], 2)
    return readings(car), [wheel.matrix_world.tolist() for wheel in car.wheels]


def build(world):
    world.set_surfaces({"clay": Surface(grip=0.7, ploughing=0.01)})
    road("clay")
    car = rolling(5, "sports")
    car.set_input(throttle=1, steering=0.05)
    return car


@pytest.fixture
def car(gravity):
    """In the middle of a shift."""
    car = build(gravity)
    gravity.run_until(lambda: car.gear == 2, timeout=10)
    gravity.step(3)
    return car


def test_a_restore_brings_back_the_run_the_controls_and_the_surfaces(gravity, car):
    saved, table = gravity.snapshot(), dict(gravity.surfaces)
    run(gravity, 0.5)
    first = drive_on(gravity, car)
    car.set_gear("reverse")
    car.set_input(handbrake=1)
    gravity.set_surfaces({"clay": Surface()})
    Vehicle(position=(50, 0, 0))
    run(gravity, 1)
    gravity.restore(saved)
    assert gravity.surfaces == table
    run(gravity, 0.5)
    assert drive_on(gravity, car) == first


def test_a_snapshot_restores_into_a_world_that_never_stepped(gravity, car, make_world):
    other = make_world()
    road("clay")
    twin = Vehicle("sports")
    other.restore(gravity.snapshot())
    assert readings(twin) == readings(car)
    assert drive_on(other, twin) == drive_on(gravity, car)


def test_another_build_takes_up_the_run(gravity, car):
    saved, before = from_another_build(gravity.snapshot()), (car.rpm, car.gear, car.wheels[2].load)
    run(gravity, 1)
    end = tuple(car.position)
    with pytest.warns(PhysicsWarning, match="another build"):
        gravity.restore(saved)
    assert (car.rpm, car.gear, car.wheels[2].load) == before
    run(gravity, 1)
    assert car.position == near(end, 1e-4)


@pytest.mark.parametrize(
    "options",
    [{"definition": VehicleDefinition(peak_torque=200)}, {"anti_lock_brakes": False}, {"up": "z"}],
)
def test_a_snapshot_of_another_car_is_refused(make_world, options):
    world = make_world()
    Vehicle(name="taxi")
    saved, world = world.snapshot(), make_world()
    Vehicle(name="taxi", **options)
    world.step()
    with pytest.raises(SnapshotError, match="taxi: its definition"):
        world.restore(saved)


def test_a_reset_equals_a_fresh_world(gravity, car, make_world):
    fresh = make_world()
    twin = build(fresh)
    gravity.reset()
    assert readings(car) == readings(twin)
    assert drive_on(gravity, car) == drive_on(fresh, twin)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_world_drives_on_alike(gravity, car, duplicate):
    world, twin = duplicate((gravity, car))
    with world:
        assert world.surfaces == gravity.surfaces
        assert drive_on(world, twin) == drive_on(gravity, car)


@pytest.mark.parametrize("generations", [1, 2])
def test_a_clone_drives_on_alike(gravity, car, generations):
    twin = car.clone()
    if generations == 2:
        twin, between = twin.clone(), twin
        between.dispose()
    twin.ignore_collisions(car)
    assert readings(twin) == readings(car)
    assert all(wheel.parent is twin for wheel in twin.wheels)
    run(gravity, 2)
    assert readings(twin) == readings(car)
    assert twin.wheels[0].matrix_world.tolist() == car.wheels[0].matrix_world.tolist()


def test_a_restored_sleeper_still_notices_its_ground(gravity):
    ground, car = road(), Vehicle()
    settle(gravity, car)
    gravity.step(5)
    gravity.restore(gravity.snapshot())
    ground.set_enabled(False)
    run(gravity, 0.5)
    assert car.position.y < -1


def test_threads_and_reads_change_nothing(make_world):
    def play(threads, read):
        world = make_world(threads=threads)
        deck(mass=1e4, lock_translation="y", lock_rotation="xz")
        cars = [Vehicle(PRESETS[i % 3], position=(2.5 * i - 25, 0, 0)) for i in range(20)]
        if read:
            world.on_before_step(lambda dt: [readings(car) for car in cars[:2]])
        slalom(world, cars, 2)
        return world.checksum(), [readings(car) for car in cars]

    assert play(1, False) == play(3, True)
