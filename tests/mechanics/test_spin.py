"""Bodies turn, tumble and roll as mechanics says."""

import math

import numpy as np
import pytest
from gauntlet.things import rotation
from mechanics.rigs import energy, record
from support import G, angular, ball, box, heading, linear, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    CylinderCollider,
    PhysicsMaterial,
    PlaneCollider,
    Quaternion,
    RevoluteJoint,
    RigidBody,
)


@sweep(8)
@pytest.mark.parametrize("bystanders", [0, 150])
def test_tumbling_box_keeps_its_momentum_and_energy(void, draw, bystanders):
    for index in range(bystanders):
        ball(position=(5 + 2 * (index % 20), 2 * (index // 20), 0), can_sleep=False)
    size = [draw(side, 0.05, 0.5) for side in (0.2, 0.4, 0.08)]
    spin = np.array([draw(6, -6, 6) for _ in range(3)]) * draw(1, 0.3, 200)
    box(size, spin=spin, quaternion=draw.turn())
    start, momentum = energy(void), void.get_momentum().angular
    energies = record(void, 30, lambda: energy(void))
    assert (void.get_momentum().angular - momentum).length < 0.02 * momentum.length
    assert energies == pytest.approx(start, rel=0.005)


def euler_flips(moments, spin, seconds, dt=1e-3):
    """When the spin about X changes its sign, by Runge-Kutta on Euler's equations."""

    def slope(w):
        return -np.cross(w, moments * w) / moments

    times = []
    for step in range(round(seconds / dt)):
        a = slope(spin)
        b = slope(spin + a * dt / 2)
        c = slope(spin + b * dt / 2)
        old, spin = spin, spin + (a + 2 * b + 2 * c + slope(spin + c * dt)) * dt / 6
        times += [(step + 0.5) * dt] * bool(old[0] * spin[0] < 0)
    return times


@sweep(3)
def test_spin_near_the_middle_axis_flips_on_time(void, draw):
    spin = np.array([draw(10, 8, 20), draw(0.2, 0.1, 0.5), 0.1])
    body = box((0.2, 0.4, 0.08), spin=spin)
    expected = euler_flips(np.array(body.get_mass_properties().inertia), spin, 8, 4e-3)[:4]
    own = record(void, 8, lambda: (rotation(body.quaternion).T @ angular(body))[0])
    before = np.flatnonzero(own[:-1] * own[1:] < 0)
    flips = (before + 1 + own[before] / (own[before] - own[before + 1])) * void.fixed_delta
    assert flips[:4] == pytest.approx(expected, rel=0.02)


@sweep(6)
@pytest.mark.parametrize("kind", ["hinged", "free", "kinematic_velocity"])
def test_fast_wheel_turns_as_far_as_it_should(void, draw, kind):
    spin = draw(314, 20, 628)
    wheel = RigidBody(type="dynamic" if kind != "kinematic_velocity" else kind)
    wheel.add(CylinderCollider(0.3, 0.1)).set_velocity(angular=(0, spin, 0))
    hinge = RevoluteJoint(None, wheel) if kind == "hinged" else None
    run(void, 1)
    x, _, z = heading(wheel)
    missed = math.remainder(math.atan2(-z, x) - spin, math.tau)
    assert abs(missed) < 0.002 * spin
    assert hinge is None or hinge.get_state().position == pytest.approx(spin, rel=0.002)


def leaning_bar(draw, locks):
    lean = draw(math.pi / 4, 0.2, 1.3)
    bar = box((2, 0.2, 0.2), mass=3, quaternion=turn((0, 0, 1), lean), lock_rotation=locks)
    along, across = 3 * 0.08 / 12, 3 * 4.04 / 12
    return bar, along * math.sin(lean) ** 2 + across * math.cos(lean) ** 2


@sweep(4)
def test_locked_body_turns_by_its_moment_about_the_free_axis(void, draw, maybe_prepare):
    bar, moment = leaning_bar(draw, "xz")
    maybe_prepare()
    bar.apply_angular_impulse((0, 3 * moment, 0))
    assert record(void, 5, lambda: angular(bar)) == near(np.tile((0, 3, 0), (300, 1)), 0.003)
    assert energy(void) == pytest.approx(moment * 9 / 2, rel=0.002)


def test_lock_follows_a_teleport_and_ends_with_it(void):
    bar = box((2, 0.2, 0.2), mass=3, lock_rotation="xz")
    void.step()
    bar.teleport(quaternion=turn((0, 0, 1), math.pi / 2))
    bar.apply_angular_impulse((0, 0.02, 0))
    assert angular(bar) == near((0, 1, 0), 1e-4)
    bar.set_locks(rotation="")
    bar.apply_angular_impulse((1.01, 0, 0))
    assert angular(bar) == near((1, 1, 0), 1e-4)


@sweep(6)
def test_body_with_one_locked_axis_keeps_its_free_momentum(void, draw):
    spin = (draw(2, -3, 3), draw(3, -3, 3), 0)
    body = box((1, 0.4, 0.2), quaternion=draw.turn(), lock_rotation="z", spin=spin)
    start, momentum = energy(void), void.get_momentum().angular
    energies = record(void, 5, lambda: energy(void))
    assert angular(body).z == 0
    assert void.get_momentum().angular[:2] == near(momentum[:2], 0.001 * momentum.length)
    assert 0.9 * start < energies.min() < energies.max() < 1.02 * start


@sweep(5)
@pytest.mark.parametrize(("shape", "share"), [("ball", 5 / 7), ("cylinder", 2 / 3)])
def test_round_thing_rolls_down_a_slope(gravity, draw, shape, share):
    slope, radius = math.radians(draw(20, 5, 25)), draw(0.25, 0.1, 0.6)
    tilt = Quaternion.from_z_rotation(-slope)
    RigidBody(type="static", quaternion=tilt).add(PlaneCollider())
    downhill, up, _ = rotation(tilt).T
    if shape == "ball":
        body = ball(radius, position=up * radius)
    else:
        body = RigidBody(position=up * radius, quaternion=turn((1, 0, 0), math.pi / 2))
        body.add(CylinderCollider(radius, radius * draw(2, 1, 3)))
    run(gravity, 3)
    gain = share * G * math.sin(slope)
    assert (body.position - (up * radius + downhill * gain * 4.5)).length < 0.01 * gain * 4.5
    assert linear(body).length == pytest.approx(3 * gain, rel=0.02)


@sweep(6)
def test_sliding_box_stops_where_friction_says(gravity, draw):
    speed, way = draw(7, 4, 12), rotation(draw.heading())[:, 0]
    rough = PhysicsMaterial(friction=0.4)
    RigidBody(type="static", material=rough).add(PlaneCollider())
    body = box((1, 0.3, 1), position=(0, 0.15, 0), velocity=speed * way, material=rough)
    run(gravity, 4)
    distance = speed**2 / (2 * 0.4 * G)
    assert body.position == near(distance * way + (0, 0.15, 0), 0.01 * distance)


@sweep(6)
@pytest.mark.parametrize("kind", ["kinematic_velocity", "kinematic"])
def test_crate_stays_on_its_spot_of_a_turntable(gravity, draw, kind):
    reach, spin, size = draw(2, 0.5, 3), draw(0.5, 0.05, 0.8), draw(0.5, 0.2, 1)
    table = RigidBody(type=kind).add(BoxCollider((10, 0.2, 10), position=(0, -0.1, 0)))
    if kind == "kinematic":
        aim = table.set_kinematic_target
        gravity.on_before_step(
            lambda dt: aim(quaternion=turn((0, 1, 0), spin * (gravity.time + dt)))
        )
    else:
        table.set_velocity(angular=(0, spin, 0))
    start = (reach, size / 2, 0)
    crate = box((size,) * 3, position=start, velocity=(0, 0, -spin * reach), spin=(0, spin, 0))
    run(gravity, 10)
    assert math.hypot(crate.position.x, crate.position.z) == pytest.approx(reach, rel=0.03)
