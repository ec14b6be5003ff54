"""An Imu against the mechanics of the body that carries it."""

import math

import numpy as np
import pytest
from robots import pendulum, rod_inertia
from scipy.spatial.transform import Rotation
from support import ZERO, G, Y, ball, box, near, point_mass, run, settle, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Character,
    ForceField,
    Group,
    Imu,
    RigidBody,
    Vehicle,
)


def mount(parent, **placement):
    parent.add(imu := Imu(**placement))
    return imu


def in_world_axes(imu):
    reading = imu.read()
    return reading.quaternion * reading.acceleration, reading.quaternion * reading.angular_velocity


@sweep(6)
def test_at_rest_it_feels_gravity_upwards_in_its_own_axes(make_world, draw, maybe_prepare):
    gravity = np.array([draw(0, -9, 9), draw(-G, -9, 9), draw(0, -9, 9)])
    make_world(gravity=gravity)
    outer, inner = draw.turn(), draw.turn()
    imu = mount(box(type="static", quaternion=outer), quaternion=inner, position=(1, 2, 3))
    maybe_prepare()

    turn = Rotation.from_quat(np.array(outer)) * Rotation.from_quat(np.array(inner))
    acceleration, spin, quaternion = imu.read()
    assert acceleration == near(turn.inv().apply(-gravity), 1e-5)
    assert spin == ZERO
    assert (Rotation.from_quat(np.array(quaternion)) * turn.inv()).magnitude() < 1e-6


def test_it_feels_nothing_in_free_fall_and_its_weight_once_it_has_landed(earth):
    crate = box(position=(0, 2, 0))
    imu = mount(crate)
    earth.step(10)
    assert imu.read().acceleration == near(ZERO, 1e-4)
    settle(earth, crate)
    earth.step()
    assert imu.read().acceleration == near((0, G, 0), 1e-3)


def test_its_readings_over_a_landing_add_up_to_the_change_of_velocity(earth):
    crate = ball(position=(0, 2, 0))
    imu, total = mount(crate), 0
    for _ in range(90):
        earth.step()
        total += (in_world_axes(imu)[0].y - G) * earth.fixed_delta
    assert total == near(crate.get_velocity().linear.y, 1e-3)


@sweep(5)
def test_force_gives_its_acceleration(space, draw):
    mass, force = draw(2, 0.1, 50), [draw(3, -20, 20) for _ in range(3)]
    body = point_mass(mass=mass, quaternion=draw.turn())
    imu = mount(body, quaternion=draw.turn())
    body.set_constant_force(force)
    space.step(3)
    assert in_world_axes(imu)[0] == pytest.approx(np.divide(force, mass), rel=1e-4, abs=1e-4)


def test_impulse_shows_in_the_step_that_follows_it(space):
    body = point_mass(velocity=(0, 0, 1))
    imu = mount(body)
    space.step(2)
    body.apply_impulse((1, 0, 0))
    assert imu.read().acceleration == near(ZERO, 1e-4)
    space.step()
    assert imu.read().acceleration == near((1 / space.fixed_delta, 0, 0), 1e-3)


@sweep(6)
def test_off_the_centre_of_a_spinning_body_it_feels_the_centripetal_pull(space, draw):
    rate, arm, scale = draw(3, 0.5, 6), draw(0.5, 0.1, 2), draw(1, 0.3, 3)
    body = ball(spin=(0, rate, 0), scale=scale, position=(draw(0, -1e4, 1e4), 0, 0))
    imu = mount(body, position=(arm, 0, 0))
    space.step(7)

    # It is the mean over the step, which points where the centre was half a step ago.
    lag = rate * space.fixed_delta / 2
    expected = rate**2 * arm * scale * np.array((-math.cos(lag), 0, -math.sin(lag)))
    assert imu.read().acceleration == near(expected, 1e-3 * rate**2 * arm * scale)
    assert imu.read().angular_velocity == near((0, rate, 0), 1e-5)


def test_on_a_released_rod_it_falls_faster_than_gravity_beyond_the_centre_of_percussion(make_world):
    world = make_world(fixed_delta=1 / 240)
    rod = pendulum().links["rod0"]
    imus = {x: mount(rod, position=(x - 0.5, 0, 0)) for x in (0, 0.4, 1)}
    world.step()
    gain = G * 0.5 / rod_inertia()
    for x, imu in imus.items():
        assert imu.read().acceleration.y == near(G - gain * x, 0.02)


@pytest.mark.parametrize("signs", [(-1, 1, 1), (1, -1, 1), (1, -1, -1), (-1, -1, -1)])
def test_mirror_image_of_a_motion_reads_as_the_motion_does(space, signs, maybe_prepare):
    readings = []
    for mirror in np.ones(3), np.array(signs):
        body = point_mass(quaternion=(0.1, 0.5, 0.3, 0.8))
        imu = mount(body, position=(0.3, 0.2, -0.1), quaternion=(0.4, -0.2, 0.1, 0.9))
        Group(scale=mirror).add(body)
        body.set_velocity(angular=mirror.prod() * mirror * (1, 2, 3))
        body.set_constant_force(mirror * (4, -5, 6))
        maybe_prepare()
        before = imu.read()
        space.step(5)
        readings.append(np.hstack([before.angular_velocity, *imu.read()[:2]]))
    assert readings[1] == near(readings[0], 1e-3)


def test_in_a_field_it_feels_the_bodys_own_gravity(space, maybe_prepare):
    ForceField(gravity=(0, -3, 0)).add(BoxCollider((50, 50, 50)))
    imu = mount(box())
    maybe_prepare()
    assert imu.read().acceleration == near((0, 3, 0), 1e-5)
    space.step(3)
    assert imu.read().acceleration == near(ZERO, 1e-4)


def test_below_a_trigger_it_is_on_the_body_above_that(space):
    body, region = point_mass(), zone()
    imu = mount(region)
    body.add(region).set_constant_force((2, 0, 0))
    space.step(2)
    assert imu.read().acceleration == near((2, 0, 0), 1e-4)


def test_on_a_kinematic_lift_it_feels_the_lift(gravity):
    lift = RigidBody(type="kinematic")
    imu = mount(lift)
    for step in range(1, 6):
        lift.set_kinematic_target(position=(0, 2 * (step / 60) ** 2 / 2, 0))
        gravity.step()
    assert imu.read().acceleration == near((0, G + 2, 0), 1e-2)


def test_on_a_character_it_feels_the_ground_and_then_the_fall(earth):
    hero = Character()
    imu = mount(hero, position=(0, 1.6, 0))
    assert imu.read().acceleration == near((0, G, 0), 1e-6)
    hero.move((1, 0, 0))
    run(earth, 1)
    assert imu.read().acceleration == near((0, G, 0), 0.01)
    hero.jump(5)
    earth.step(10)
    assert imu.read().acceleration == near(ZERO, 0.01)


@pytest.mark.parametrize("up", ["y", "z"])
def test_on_a_wheel_it_turns_with_the_wheel(make_world, up):
    world = make_world(gravity=ZERO)
    car, radius = Vehicle(up=up), 0.2
    forward, left = ((0, 0, 1), (1, 0, 0)) if up == "y" else ((1, 0, 0), Y)
    wheel = car.wheels[2]
    imu = mount(wheel, position=np.multiply(forward, radius))
    assert imu.read().angular_velocity == ZERO
    car.set_gear("neutral")
    car.set_velocity(linear=np.multiply(forward, 10))
    world.step(3)

    rate = 10 / car.definition.wheel_radius
    acceleration, spin, _ = imu.read()
    assert spin == near(np.multiply(left, rate), 0.02 * rate)
    assert acceleration == near(np.multiply(forward, -(rate**2) * radius), 0.04 * rate**2 * radius)


def test_restore_brings_back_its_reading(earth):
    imu = mount(box(position=(0, 0.8, 0), spin=(3, 2, 1)), position=(0.3, 0, 0))
    earth.step(14)
    saved, reading = earth.snapshot(), np.hstack(imu.read())
    earth.step(9)
    assert (np.hstack(imu.read()) != reading).any()
    earth.restore(saved)
    assert (np.hstack(imu.read()) == reading).all()
    earth.reset()
    assert imu.read().acceleration == near((0, G, 0), 1e-6)
