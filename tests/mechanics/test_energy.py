"""What swings or springs with no damping keeps its energy, and gains none."""

import math
from itertools import pairwise

import numpy as np
import pytest
from mechanics.rigs import energy, four_bar, pendulum, place, record, slider_crank, spring
from support import G, ball, box, linear, near, point_mass, run
from sweeps import Draw, sweep

from drawcall_physics import (
    DistanceJoint,
    JointDrive,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)


def exact_period(length, angle):
    """By the arithmetic-geometric mean."""
    a, b = 1, math.cos(angle / 2)
    for _ in range(8):
        a, b = (a + b) / 2, math.sqrt(a * b)
    return math.tau * math.sqrt(length / G) / a


def rising_zeros(values, dt):
    before = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return (before + values[before] / (values[before] - values[before + 1])) * dt


@sweep(6)
def test_pendulum_keeps_its_period_and_its_energy(gravity, draw):
    length, angle, mass = draw(0.9, 0.1, 5), draw(1.1, 0.1, 2.5), draw(1, 0.01, 100)
    radius = length * draw(0.05, 0.01, 0.3)
    bob, hinge = pendulum(length, angle, radius, mass=mass)
    place([bob, hinge], quaternion=draw.heading())
    lowest, swing = -mass * G * length, mass * G * length * (1 - math.cos(angle))
    values = record(gravity, 60, lambda: (hinge.get_state().position + angle, energy(gravity)))
    periods = np.diff(rising_zeros(values[:, 0], gravity.fixed_delta))
    period = exact_period(length + 0.4 * radius**2 / length, angle)
    assert periods == pytest.approx(period, rel=0.005)
    lag = math.pi / period / 240  # velocities are half a substep behind positions
    assert values[:, 1] - lowest == pytest.approx(swing, rel=0.01 + lag)


@sweep(4)
@pytest.mark.parametrize("kind", ["rod", "rope", "ball and socket"])
def test_other_pendulums_keep_their_energy(gravity, draw, kind):
    length, angle = draw(0.9, 0.2, 3), draw(1.1, 0.2, 1.4)
    offset = length * np.array([math.sin(angle), -math.cos(angle), 0])
    bob = ball(length / 20, position=offset, velocity=(0, 0, draw(0, -0.3, 0.3) * length))
    if kind == "ball and socket":
        SphericalJoint(None, bob, position=(0, 0, 0))
    else:
        limits = (0, length) if kind == "rope" else None
        DistanceJoint(None, bob, position=(0, 0, 0), limits=limits)
    swing = energy(gravity) + G * length
    energies = record(gravity, 60, lambda: energy(gravity)) + G * length
    assert 0.95 * swing < energies.min() < energies.max() < 1.02 * swing


@sweep(6)
@pytest.mark.parametrize("kind", [PrismaticJoint, RevoluteJoint])
def test_spring_keeps_its_energy_and_its_pitch(void, draw, kind):
    hertz, mass, amplitude = draw(5, 0.3, 14), draw(1, 0.01, 100), draw(0.3, 0.05, 1)
    speed = (0, math.tau * hertz * amplitude, 0)
    launch = {"velocity" if kind is PrismaticJoint else "spin": speed}
    joint = kind(None, point_mass(mass=mass, inertia=mass, **launch))
    stiffness = spring(joint, mass, hertz)
    values = record(void, 10, lambda: (joint.get_state().position, energy(void)))
    energies = values[:, 1] + stiffness * values[:, 0] ** 2 / 2
    assert energies == pytest.approx(stiffness * amplitude**2 / 2, rel=0.05)
    assert energies[-60:].mean() < 1.005 * stiffness * amplitude**2 / 2
    zeros = rising_zeros(values[:, 0], void.fixed_delta)
    assert np.diff(zeros).mean() == pytest.approx(1 / hertz, rel=0.005)


@sweep(6)
def test_damped_spring_dies_down_at_its_own_rate(void, draw):
    hertz, ratio = draw(2, 0.5, 5), draw(0.02, 0.005, 0.05)
    joint = PrismaticJoint(None, point_mass(velocity=(0, math.tau * hertz, 0)))
    stiffness = spring(joint, 1, hertz, ratio)
    run(void, 1 / (ratio * math.tau * hertz))
    left = math.sqrt(joint.get_state().position ** 2 + 2 * energy(void) / stiffness)
    assert left == pytest.approx(math.exp(-ratio * math.tau * hertz * void.time), rel=0.06)


@sweep(6)
def test_ball_on_an_arm_keeps_its_speed(void, draw):
    arm, spin = draw(0.5, 0.05, 3), draw(10, 2, 60)
    bob, hinge = pendulum(arm, 0, arm / 10, velocity=(spin * arm, 0, 0), spin=(0, 0, spin))
    speeds = record(void, 10, lambda: linear(bob).length)
    assert 0.99 * spin * arm < speeds.min() < speeds.max() < 1.002 * spin * arm
    assert hinge.get_state().position == pytest.approx(10 * spin, rel=0.01)


@sweep(5)
def test_four_bar_keeps_its_energy(gravity, draw):
    four_bar(draw(1, 0.2, 3))
    start = energy(gravity)
    values = record(gravity, 10, lambda: tuple(gravity.get_energy()))
    assert values.sum(axis=1) == near(start, 0.05 * values[:, 0].max())


@sweep(5)
def test_slider_crank_keeps_its_energy(void, draw):
    radius = draw(0.1, 0.03, 0.5)
    slider_crank(radius, radius * draw(3, 2, 5), draw(10 * math.pi, 5, 60))
    start = energy(void)
    energies = record(void, 3, lambda: energy(void))
    assert 0.95 * start < energies.min() < energies.max() < 1.005 * start


@sweep(4)
def test_cart_and_pendulum_keep_their_momentum_and_their_swing(gravity, draw):
    speed, length = draw(5, 0.1, 10), draw(0.5, 0.3, 1)
    cart = box((0.2, 0.1, 0.1), mass=draw(2, 0.5, 5), velocity=(speed, 0, 0))
    bob = ball(0.03, position=(length, 0, 0), velocity=(speed, 0, 0))
    PrismaticJoint(None, cart, axis="x")
    RevoluteJoint(cart, bob, position=(0, 0, 0), axis="z")
    start, momentum = energy(gravity), gravity.get_momentum().linear.x
    run(gravity, 20)
    assert gravity.get_momentum().linear.x == pytest.approx(momentum, rel=0.001)
    assert energy(gravity) == near(start, 0.05 * G * length)


def any_mechanism(world, draw):
    """A few links on any joints, thrown anyhow. Returns what reads its kinetic and whole energy."""
    rng, bodies, joints, springs = draw.rng, [], [], []
    points = np.cumsum(rng.normal(size=(draw.count(2, 1, 4) + 1, 3)), axis=0) * draw(0.4, 0.1, 1)
    for start, end in pairwise(points):
        size = np.linalg.norm(end - start) * rng.uniform(0.05, 0.4, 3)
        body = box(size, mass=draw(1, 0.2, 5), position=(start + end) / 2, quaternion=draw.turn())
        body.set_velocity(rng.normal(size=3), rng.normal(size=3) * 3)
        body.set_angular_damping(rng.choice([0, 0, 0.1]))
        above, kind = bodies[-1] if bodies else None, rng.integers(5)
        place = {"position": start, "quaternion": draw.turn()}
        if kind == 0:
            joints.append(SphericalJoint(above, body, **place))
        elif kind == 1 and above:
            joints.append(DistanceJoint(above, body))
        else:
            limits = (-1, 1) if kind == 2 else None
            joints.append(RevoluteJoint(above, body, limits=limits, **place))
        if kind == 3:
            springs.append((joints[-1], body.mass * (end - start) @ (end - start) * 10))
            joints[-1].set_drive(JointDrive(springs[-1][1]).set_target(position=0))
        for other in bodies:
            body.ignore_collisions(other)
        bodies.append(body)

    def read():
        kinetic, potential = world.get_energy()
        stored = sum(k * joint.get_state().position ** 2 / 2 for joint, k in springs)
        return kinetic, kinetic + potential + stored

    return read


@sweep(40)
@pytest.mark.slow
def test_no_mechanism_gains_energy(gravity, draw):
    read = any_mechanism(gravity, draw)
    _, start = read()
    values = record(gravity, 20, read)
    assert values[:, 1].max() < start + 0.02 * values[:, 0].max()


def test_spring_that_rings_in_time_with_the_steps_is_not_pumped_up(gravity):
    energies = record(gravity, 20, any_mechanism(gravity, Draw(369)))[:, 1]
    assert energies[-300:].mean() <= energies[60:360].mean()
