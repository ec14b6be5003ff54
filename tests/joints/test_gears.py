"""Joints that mimic others: gears and racks."""

import copy
import math
from itertools import pairwise

import numpy as np
import pytest
from mechanics.rigs import energy, record, slider_crank
from support import G, ball, box, floor, linear, near, point_mass, run, turn
from sweeps import sweep

from drawcall_physics import (
    DistanceJoint,
    FixedJoint,
    Group,
    JointDrive,
    PhysicsWarning,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    StateError,
    ValidationError,
    save_gltf,
)


def wheel(inertia, frame=None, **options):
    """Returns its hinge."""
    return RevoluteJoint(frame, point_mass(inertia=inertia, **options))


def position(joint):
    return joint.get_state().position


def speed(joint):
    return joint.get_state().velocity


def crowd(count):
    for index in range(count):
        ball(
            position=(9 + index % 40 * 2, 9 + index // 40 * 2, 0), gravity_scale=0, can_sleep=False
        )


@sweep(8)
@pytest.mark.parametrize("bystanders", [0, 600])
@pytest.mark.parametrize("pinion_leads", [True, False])
def test_torque_drives_both_gears(void, draw, pinion_leads, bystanders):
    crowd(bystanders)
    small, large, ratio = draw(0.005, 1e-4, 0.1), draw(0.405, 0.01, 100), draw(3, 0.5, 50)
    pinion, gear = wheel(small, quaternion=draw.turn()), wheel(large, quaternion=draw.turn())
    gear.set_mimic(pinion, -1 / ratio) if pinion_leads else pinion.set_mimic(gear, -ratio)
    gain = draw(2, 0.5, 30)
    pinion.set_drive(JointDrive().set_target(effort=gain * (small + large / ratio**2)))
    run(void, 2)
    assert (speed(pinion), speed(gear)) == pytest.approx((2 * gain, -2 * gain / ratio), rel=0.005)
    assert position(pinion) == pytest.approx(-ratio * position(gear), rel=2e-4)


@sweep(6)
def test_rack_falls_as_slowly_as_its_pinion_lets_it(gravity, draw):
    mass, radius, inertia = draw(1, 0.1, 100), draw(0.1, 0.02, 0.5), draw(0.01, 0.003, 0.1)
    rack, pinion = PrismaticJoint(None, point_mass(mass=mass), measure=True), wheel(inertia)
    rack.set_mimic(pinion, radius)
    run(gravity, 0.5)
    gain = G * mass / (mass + inertia / radius**2)
    assert speed(rack) == pytest.approx(-gain / 2, rel=0.005)
    assert rack.get_reaction().force == near((0, mass * (G - gain), 0), 0.005 * mass * G)


def test_gears_agree_over_many_turns_and_keep_their_energy(void):
    hinges = [wheel(0.1 * (index + 1)) for index in range(5)]
    for leader, follower in pairwise(hinges):
        follower.set_mimic(leader, -0.7, 0.1)
    hinges[0].body1.apply_angular_impulse((0, 30, 0))
    run(void, 1)
    start = energy(void)
    run(void, 60)
    assert position(hinges[0]) > 500 * math.tau
    for leader, follower in pairwise(hinges):
        assert position(follower) == near(-0.7 * position(leader) + 0.1, 0.002)
    assert 0.995 * start < energy(void) < 1.0001 * start


@sweep(5)
def test_servo_holds_a_load_through_a_high_ratio(gravity, draw):
    ratio, mass = draw(100, 5, 200), draw(5, 1, 20)
    motor = wheel(1e-5)
    arm = RevoluteJoint(
        None, ball(0.1, mass=mass, position=(1, 0, 0)), position=(0, 0, 0), axis="z"
    )
    arm.set_mimic(motor, 1 / ratio)
    torque = mass * G / ratio
    motor.set_drive(JointDrive(torque, torque / 5, 3 * torque).set_target(position=0))
    run(gravity, 4)
    assert position(motor) == pytest.approx(-math.cos(position(arm)), rel=0.01)
    assert position(arm) == near(position(motor) / ratio, 1e-4)


def test_weak_motor_is_turned_back_by_its_load(gravity):
    rack, pinion = PrismaticJoint(None, point_mass(mass=10)), wheel(0.01)
    rack.set_mimic(pinion, 0.1)
    pinion.set_drive(JointDrive(damping=1e4, max_force=5).set_target(velocity=1))
    run(gravity, 1)
    assert speed(rack) == pytest.approx((50 - 10 * G) / 11, rel=0.01)


@pytest.mark.parametrize("stop", ["limit", "floor"])
def test_what_stops_the_rack_stops_the_pinion(gravity, stop):
    floor(position=(0, -1 if stop == "floor" else -9, 0))
    rack = PrismaticJoint(None, box(), limits=(-0.5, 1) if stop == "limit" else None)
    pinion = wheel(0.01, position=(5, 0, 0))
    rack.set_mimic(pinion, 0.1)
    gravity.run_until(lambda: pinion.body1.is_sleeping, 4)
    assert (position(rack), position(pinion) / 10) == near((-0.5, -0.5), 0.002)
    rack.body1.apply_impulse((0, 2, 0))
    gravity.step()
    assert speed(pinion) == pytest.approx(10 * speed(rack), rel=0.02)
    assert speed(rack) == near(1 - G / 120, 0.05)


def test_gears_on_a_loose_frame_keep_its_momentum(void):
    frame = point_mass(mass=2, inertia=0.5)
    first, second = wheel(0.1, frame, position=(1, 0, 0)), wheel(0.3, frame, position=(-1, 0, 0))
    second.set_mimic(first, -2)
    first.set_drive(JointDrive(damping=10).set_target(velocity=10))
    run(void, 2)
    assert speed(second) == pytest.approx(-20, rel=0.005)
    assert void.get_momentum().angular == near((0, 0, 0), 0.01 * 0.3 * 20)


def test_geared_crank_keeps_turning(void):
    crank, flywheel = slider_crank(0.1, 0.3, 10), wheel(0.01, position=(0, 1, 0), spin=(0, 20, 0))
    flywheel.set_mimic(crank, 2)
    start = energy(void)
    energies = record(void, 5, lambda: energy(void))
    assert 0.95 * start < energies.min() < energies.max() < 1.01 * start


def test_kinematic_leader_drives_its_follower(void):
    leader, follower = wheel(1, type="kinematic_velocity", spin=(0, 3, 0)), wheel(1)
    follower.set_mimic(leader, 2)
    run(void, 3)
    assert position(follower) == near(18, 0.01)


def test_offset_pulls_the_gears_into_place_and_leaves_them_still(void):
    leader, follower = wheel(1), wheel(3)
    follower.set_mimic(leader, offset=1)
    run(void, 1.5)
    assert (position(leader), position(follower)) == near((-0.75, 0.25), 0.002)
    assert energy(void) < 1e-6


def geared_pair(**options):
    follower, leader = wheel(1, **options), wheel(1, spin=(0, 5, 0), **options)
    follower.set_mimic(leader, 2)
    return leader, follower


@pytest.mark.parametrize(
    "part",
    [
        lambda leader, follower: follower.set_mimic(None),
        lambda leader, follower: leader.dispose(),
        lambda leader, follower: leader.body1.dispose(),
        lambda leader, follower: leader.set_enabled(False),
        lambda leader, follower: leader.body1.set_enabled(False),
    ],
)
def test_parted_gears_turn_alone(void, part):
    leader, follower = geared_pair()
    leader.set_drive(JointDrive().set_target(effort=5))
    run(void, 1)
    before = speed(follower)
    part(leader, follower)
    run(void, 1)
    assert speed(follower) == pytest.approx(before, rel=1e-5)
    assert follower.mimic is None or not leader.disposed
    void.restore(void.snapshot())
    assert copy.deepcopy(void).checksum() == void.checksum()


def test_teleport_keeps_the_count_of_turns(void):
    frame = point_mass(type="static")
    leader, follower = geared_pair(frame=frame)
    run(void, 5)
    for body in (frame, leader.body1, follower.body1):
        body.teleport(position=(3, 0, 0))
    run(void, 1)
    assert (position(leader), speed(leader)) == near((6, 1), 0.03)


def test_restore_brings_back_the_gearing(void):
    leader, follower = geared_pair()
    void.step(10)
    saved = void.snapshot()
    void.step(10)
    ending = void.checksum()
    follower.set_mimic(wheel(1), 7, 1)
    void.restore(saved)
    assert follower.mimic == (leader, 2, 0)
    void.step(10)
    assert void.checksum() == ending


def test_clone_is_geared_to_its_own_leader(void):
    leader, follower = geared_pair()
    twin = Group().add(leader.body1, follower.body1, leader, follower).clone()
    *_, new_leader, new_follower = twin.children
    assert new_follower.mimic == (new_leader, 2, 0)
    assert follower.clone().mimic.leader is leader
    void.joints[-1].dispose()
    run(void, 1)
    assert speed(new_follower) == speed(follower) == pytest.approx(2, rel=0.005)


def test_gltf_says_that_it_loses_the_gearing(void, tmp_path):
    leader, follower = geared_pair()
    with pytest.warns(PhysicsWarning, match="no gears"):
        save_gltf(Group().add(leader.body1, follower.body1, leader, follower), tmp_path / "a.glb")


def test_bad_gearing_is_refused_and_changes_nothing(void, make_world):
    leader, follower = geared_pair()
    gone, rope = wheel(1), DistanceJoint(None, ball(), position=(0, 1, 0))
    gone.dispose()
    make_world()
    for error, words, joint, arguments in [
        (ValidationError, "itself", leader, (leader,)),
        (ValidationError, "itself", leader, (follower,)),
        (ValidationError, "multiplier", follower, (leader, math.nan)),
        (ValidationError, "offset", follower, (leader, 1, math.inf)),
        (TypeError, "RevoluteJoint", follower, (rope,)),
        (StateError, "disposed", follower, (gone,)),
        (StateError, "another world", follower, (wheel(1),)),
    ]:
        with pytest.raises(error, match=words):
            joint.set_mimic(*arguments)
    assert (leader.mimic, follower.mimic) == (None, (leader, 2, 0))


def test_gripper_fingers_close_alike_on_a_part(gravity):
    fingers = [box((0.02, 0.1, 0.1), mass=0.1, position=(x, 0, 0)) for x in (-0.1, 0.1)]
    left, right = (PrismaticJoint(None, finger, axis="x") for finger in fingers)
    right.set_mimic(left, -1)
    left.set_drive(JointDrive(damping=200, max_force=40).set_target(velocity=0.5))
    part = box((0.05,) * 3, mass=0.2, gravity_scale=0, quaternion=turn((1, 0, 0), 0.3))
    run(gravity, 1)
    part.set_gravity_scale(1)
    run(gravity, 2)
    assert part.position == near((0, 0, 0), 0.002)
    assert np.abs(linear(part)).max() < 0.002
    loads = [contact.impulse / gravity.fixed_delta for contact in part.get_contacts()]
    assert loads == pytest.approx([20, 20], rel=0.02)


@sweep(6)
def test_gears_hold_a_heavy_lever_that_is_welded_on(gravity, draw):
    mass, ratio, arm = draw(20, 2, 50), draw(2.3, 1, 5), draw(0.5, 0.2, 0.8)
    pinion, disc = (RigidBody(mass=2, inertia=0.05, position=(x, 0, 0)) for x in (-1, 0))
    shaft, axle = (RevoluteJoint(None, body, axis="z") for body in (pinion, disc))
    axle.set_mimic(shaft, multiplier=-1 / ratio)
    shaft.set_drive(JointDrive(stiffness=5000, damping=500).set_target(position=0))
    FixedJoint(disc, ball(0.1, mass=mass, position=(arm, 0, 0)))
    run(gravity, 4)
    assert shaft.get_state().position == pytest.approx(mass * G * arm / ratio / 5000, rel=0.03)
    assert shaft.get_state().velocity == near(0, 0.005)
