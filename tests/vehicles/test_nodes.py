"""Wheels in the scene graph, and what a car refuses."""

import dataclasses
import gc
import math
import weakref

import numpy as np
import pytest
from support import box, count_work, crossings, near, run, translation, zone
from vehicles.track import road, rolling

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Group,
    Mesh,
    StateError,
    Surface,
    ValidationError,
    Vehicle,
    VehicleDefinition,
)


def with_tyres(car):
    tyres = tuple(Mesh(BoxGeometry(0.2, 0.6, 0.6), position=(0.1, 0, 0)) for _ in car.wheels)
    for wheel, tyre in zip(car.wheels, tyres, strict=True):
        wheel.add(tyre)
    return tyres


def test_wheels_are_children_at_the_hubs(gravity, maybe_prepare):
    car, z_car = Vehicle(position=(1, 2, 3)), Vehicle(up="z")
    with_tyres(car)
    maybe_prepare()
    hubs = [(0.75, 0.3, 1.02), (-0.75, 0.3, 1.02), (0.75, 0.3, -1.53), (-0.75, 0.3, -1.53)]
    for wheel, z_wheel, (left, up, forward) in zip(car.wheels, z_car.wheels, hubs, strict=True):
        assert wheel.parent is car
        assert wheel.world_position == near((1 + left, 2 + up, 3 + forward), 1e-5)
        assert z_wheel.position == near((forward, left, up), 1e-5)
    assert [collider.name for collider in car.get_colliders()] == ["chassis"]


def test_a_wheel_rolls_as_far_as_the_car_goes(gravity):
    road()
    car = rolling(3)
    car.set_gear("neutral")
    run(gravity, 2)
    angle = car.position.z / 0.3
    top = np.asarray(car.wheels[3].matrix)[1, :3]
    assert top == near((0, math.cos(angle), math.sin(angle)), 0.02)


def test_wheels_are_drawn_between_steps(gravity):
    road()
    car = rolling(60)  # more than half a turn in a step
    car.set_gear("neutral")
    tyres = with_tyres(car)
    assert gravity.render_matrices(tyres) == near(np.array([t.matrix_world for t in tyres]), 1e-5)
    gravity.step(5)
    before = np.array(tyres[0].matrix_world)
    gravity.update(1.25 / 60)
    drawn = gravity.render_matrices(tyres)
    assert drawn == near(np.array([tyre.render_matrix for tyre in tyres]), 1e-4)
    travel = tyres[0].world_position - translation(before)
    assert translation(drawn[0]) == near(translation(before) + 0.25 * travel, 1e-3)
    turned = car.wheels[0].angular_velocity * 0.25 / 60
    assert (drawn[0, 1] @ before[1], drawn[0, 1] @ before[2]) == near(
        (math.cos(turned), math.sin(turned))
    )
    gravity.reset()
    assert translation(gravity.render_matrices(tyres)[0]) == near((0.85, 0.3, 1.02))


def test_stepping_and_drawing_run_no_python_per_car(make_world):
    def work(count):
        world = make_world()
        road()
        cars = [rolling(5, position=(5 * index, 0, 0)) for index in range(count)]
        tyres = tuple(tyre for car in cars for tyre in with_tyres(car))

        def frame():
            world.update(1 / 60)
            world.render_matrices(tyres)

        frame()
        return count_work(frame)

    assert work(1) == work(30)


def test_a_car_carries_colliders_and_triggers(gravity):
    road()
    car, cone = rolling(5), box(type="static", position=(3, 1, 6))
    sensor = zone(position=(3, 1, 0))
    car.add(sensor, BoxCollider((1, 1, 1), position=(0, 2, 0)))
    log = crossings(sensor)
    run(gravity, 3)
    assert [entry for entry in log if entry[1] is cone] == [("enter", cone), ("exit", cone)]
    assert (car.mass, car.position.y) == (1220, near(0))


def test_a_disposed_car_keeps_its_last_poses_and_is_freed(gravity):
    road()
    car = rolling(5)
    tyres = with_tyres(car)
    run(gravity, 1)
    drawn = np.array([tyre.matrix_world for tyre in tyres])
    gravity.render_matrices(tyres)
    car.dispose()
    gravity.step()
    assert np.array([tyre.matrix_world for tyre in tyres]) == near(drawn, 1e-5)
    for read in (lambda c: c.rpm, lambda c: c.wheels[0].load, lambda c: c.set_input()):
        with pytest.raises(StateError, match="disposed"):
            read(car)
    gone = weakref.ref(car)
    del car, tyres
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize(
    "edit",
    [
        lambda wheel: setattr(wheel, "position", (0, 0, 0)),
        lambda wheel: setattr(wheel, "scale", 2),
        lambda wheel: wheel.parent.remove(wheel),
        lambda wheel: Group().add(wheel),
        lambda wheel: wheel.clone(),
    ],
)
def test_a_wheel_stays_on_its_car(gravity, maybe_prepare, edit):
    car = Vehicle(name="taxi")
    maybe_prepare()
    with pytest.raises(StateError, match="taxi/front_left"):
        edit(car.wheels[0])
    assert car.wheels[0].parent is car


@pytest.mark.parametrize("make", [BoxCollider, zone, lambda: box(type="kinematic")])
def test_a_wheel_carries_nothing_physical(gravity, maybe_prepare, make):
    car, hubcap = Vehicle(), Group()
    car.wheels[0].add(hubcap)
    maybe_prepare()
    guest = make()
    with pytest.raises(ValidationError, match="to the car itself"):
        car.wheels[0].add(guest)
    hubcap.add(guest)
    with pytest.raises(ValidationError, match="to the car itself"):
        gravity.step()


def test_a_car_cannot_be_scaled(gravity):
    with pytest.raises(ValidationError, match="must be 1"):
        Vehicle(scale=2)
    assert gravity.bodies == ()
    Group(scale=2).add(Vehicle())
    with pytest.raises(ValidationError, match="must be 1"):
        gravity.step()


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"wheel_radius": -0.3}, ValidationError),
        ({"mass": math.nan}, ValidationError),
        ({"mass": "heavy"}, TypeError),
        ({"gear_ratios": ()}, ValidationError),
        ({"gear_ratios": (1, 2)}, ValidationError),
        ({"gear_ratios": 3}, TypeError),
        ({"spring_rate": (1, 2, 3)}, ValidationError),
        ({"spring_rate": (1e4, 0)}, ValidationError),
        ({"inertia": (1, 2)}, ValidationError),
        ({"front_axle_distance": 3}, ValidationError),
        ({"redline_rpm": 900}, ValidationError),
        ({"differential": "viscous"}, ValidationError),
        ({"center_differential": "locked"}, ValidationError),
    ],
)
def test_a_bad_definition_names_its_field(fields, error):
    with pytest.raises(error, match=next(iter(fields))):
        VehicleDefinition(**fields)


def test_definitions_and_surfaces_are_frozen_values():
    assert VehicleDefinition(spring_rate=9000) == VehicleDefinition(spring_rate=[9000, 9000])
    assert {VehicleDefinition(), VehicleDefinition.preset("hatchback")} == {VehicleDefinition()}
    for value, field in ((VehicleDefinition(), "mass"), (Surface(), "grip")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, field, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda car: car.set_input(throttle=1.1), ValidationError, "taxi: throttle.*1.1"),
        (lambda car: car.set_input(1, brake=-1), ValidationError, "brake must be from 0 to 1"),
        (lambda car: car.set_input(steering=math.nan), ValidationError, "steering.*-1 to 1"),
        (lambda car: car.set_input(handbrake="on"), TypeError, "handbrake"),
        (lambda car: car.set_gear(6), ValidationError, "from 1 to 5, got 6"),
        (lambda car: car.set_gear(0), ValidationError, "neutral"),
        (lambda car: car.set_gear("park"), ValidationError, "'reverse'; got 'park'"),
        (lambda car: car.set_gear(1.5), TypeError, "integer"),
        (lambda car: setattr(car, "throttle", 1), StateError, "set_input"),
        (lambda car: setattr(car, "gear", 1), StateError, "set_gear"),
        (lambda car: Vehicle("bus"), ValidationError, "'pickup'; got 'bus'"),
        (lambda car: Vehicle({"mass": 1}), TypeError, "VehicleDefinition"),
        (lambda car: Vehicle(up="x"), ValidationError, "up must be"),
        (lambda car: Vehicle(traction_control=1), TypeError, "traction_control"),
        (lambda car: Surface(grip=0), ValidationError, "grip"),
        (lambda car: car.world.set_surfaces({"mud": 0.3}), TypeError, "mud.*Surface"),
        (lambda car: car.world.set_surfaces([Surface()]), TypeError, "mapping"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(gravity, call, error, words):
    ground, car = road("asphalt"), Vehicle(name="taxi")
    with pytest.raises(error, match=words):
        call(car)
    run(gravity, 1)
    assert gravity.bodies == (ground, car)
    assert (car.speed, car.gear) == (near(0), 1)
