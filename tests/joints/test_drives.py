"""Drives: springs, servos and motors on one coordinate."""

import math

import numpy as np
import pytest
from joints.rigs import both_models, drive, hinge_and_slider, launch, period, positions, trace
from support import ZERO, G, X, Y, angular, box, linear, near, point_mass, run, settle

from drawcall_physics import (
    DistanceJoint,
    GenericJoint,
    JointDrive,
    PrismaticJoint,
    RevoluteJoint,
)


def speed(joint):
    return joint.get_state().velocity


def target(motor):
    return motor.target.position, motor.target.velocity, motor.target.effort


def test_new_drive_has_no_gains_no_target_and_no_joint():
    motor = JointDrive()
    assert (motor.stiffness, motor.damping, motor.max_force) == (0, 0, math.inf)
    assert (motor.model, motor.target, motor.joint) == ("force", None, None)


def test_set_target_replaces_all_three_and_returns_the_drive():
    motor = JointDrive(stiffness=1, damping=1)
    assert motor.set_target(position=1, velocity=2, effort=3) is motor
    assert target(motor) == (1, 2, 3)
    motor.set_target(velocity=5)
    assert target(motor) == (0, 5, 0)
    motor.clear_target()
    assert motor.target is None


def test_set_gains_keeps_what_is_omitted():
    motor = JointDrive(stiffness=1, damping=2, max_force=3)
    motor.set_gains(damping=5)
    assert (motor.stiffness, motor.damping, motor.max_force) == (1, 5, 3)


@hinge_and_slider
@pytest.mark.parametrize("why", ["new", "cleared", "detached", "no gains", "no force"])
def test_passive_drive_lets_the_joint_coast(space, maybe_prepare, Kind, why):
    joint = Kind(None, point_mass())
    motor = JointDrive(stiffness=100, damping=10)
    joint.set_drive(motor)
    if why != "new":
        motor.set_target()
    maybe_prepare()
    {
        "new": lambda: None,
        "cleared": motor.clear_target,
        "detached": lambda: joint.set_drive(None),
        "no gains": lambda: motor.set_gains(stiffness=0, damping=0),
        "no force": lambda: motor.set_gains(max_force=0),
    }[why]()
    launch(joint, 1)
    run(space, 1)
    assert speed(joint) == near(1, 1e-4)


@hinge_and_slider
@both_models
def test_max_force_caps_a_motor(space, Kind, model):
    joint = Kind(None, point_mass(mass=2, inertia=2))
    drive(joint, damping=1000, max_force=2, model=model, velocity=100)
    space.step()
    assert speed(joint) == near(0.01, 1e-5)


@hinge_and_slider
@both_models
@pytest.mark.parametrize("limits", [None, (-1, 1)], ids=str)
@pytest.mark.parametrize(("cap", "expected"), [(math.inf, 0.1), (2, 0.02)])
def test_effort_alone_is_a_steady_push(space, Kind, model, limits, cap, expected):
    joint = Kind(None, point_mass(), limits=limits)
    drive(joint, max_force=cap, model=model, effort=10)
    space.step()
    assert speed(joint) == near(expected, 1e-4)
    space.step(19)
    assert speed(joint) == near(20 * expected, 1e-3)


@hinge_and_slider
def test_drive_exerts_the_sum_of_its_three_terms(make_world, Kind):
    world = make_world(gravity=ZERO, fixed_delta=1e-4)
    joint = Kind(None, point_mass(mass=2, inertia=2))
    launch(joint, 1)
    drive(joint, stiffness=30, damping=7, position=2, velocity=4, effort=-11)
    world.step()
    assert (speed(joint) - 1) * 2 / 1e-4 == pytest.approx(30 * 2 + 7 * 3 - 11, rel=0.002)


@pytest.mark.parametrize("goal", [4, 10, -10, 100])
def test_servo_reaches_a_target_many_turns_away(space, goal):
    hinge = RevoluteJoint(None, point_mass())
    drive(hinge, stiffness=20, damping=5, position=goal)
    assert positions(space, 8, hinge)[-1] == near(goal)


def test_servo_follows_the_damped_oscillators_curve(space):
    hinge = RevoluteJoint(None, point_mass())
    drive(hinge, stiffness=20, damping=5, position=10)
    time, rate = np.arange(1, 201) * 0.01, math.sqrt(20 - 2.5**2)
    decay = np.exp(-2.5 * time) * (np.cos(rate * time) + 2.5 / rate * np.sin(rate * time))
    assert positions(space, 2, hinge) == near(10 * (1 - decay), 0.07)


@both_models
def test_max_force_caps_the_sum_of_spring_and_effort(space, model):
    hinge = RevoluteJoint(None, point_mass())
    drive(hinge, stiffness=20, damping=5, max_force=8, model=model, position=10, effort=6)
    torques = np.diff(trace(space, 20, lambda: speed(hinge)), prepend=0) / 0.01
    assert hinge.get_state().position == near(10.3)
    assert np.abs(torques).max() == near(8, 0.01)


@hinge_and_slider
def test_effort_shifts_a_stiff_spring_by_effort_over_stiffness(space, Kind):
    joint = Kind(None, point_mass())
    drive(joint, stiffness=1e5, damping=100, position=1, effort=1e4)
    assert positions(space, 2, joint)[-1] == near(1.1)


@hinge_and_slider
@pytest.mark.parametrize(("model", "mass"), [("force", 4), ("acceleration", 1)])
def test_spring_has_the_period_of_its_stiffness_and_mass(space, Kind, model, mass):
    joint = Kind(None, point_mass(mass=4, inertia=4))
    drive(joint, stiffness=math.tau**2, model=model)
    launch(joint, 1)
    assert period(space, positions(space, 7, joint)) == pytest.approx(math.sqrt(mass), rel=0.002)


@pytest.mark.parametrize("iterations", [1, 4, 16])
@pytest.mark.parametrize("measure", [False, True])
@pytest.mark.parametrize(("model", "sag"), [("force", 10 * G / 1000), ("acceleration", G / 1000)])
def test_spring_sags_under_its_load(make_world, iterations, measure, model, sag):
    world = make_world(solver_iterations=iterations)
    slider = PrismaticJoint(None, box(mass=10), measure=measure)
    drive(slider, stiffness=1000, damping=100, model=model)
    assert positions(world, 3, slider)[-1] == pytest.approx(-sag, rel=0.01)


@pytest.mark.parametrize(("model", "scale"), [("force", 1), ("acceleration", 10.1)])
def test_servo_is_as_stiff_with_a_compact_mass_far_from_the_hinge(gravity, model, scale):
    hinge = RevoluteJoint(
        None, point_mass(mass=10, inertia=0.1, position=X), axis="z", position=ZERO
    )
    drive(hinge, stiffness=1000 / scale, damping=200 / scale, model=model)
    # 1000·q = 98.1·cos q
    assert positions(gravity, 4, hinge)[-1] == pytest.approx(-0.09763, rel=0.01)


def test_brake_creeps_at_torque_over_damping_with_a_mass_far_from_the_hinge(gravity):
    arm = point_mass(mass=10, inertia=0.1, position=X, can_sleep=False)
    hinge = RevoluteJoint(None, arm, axis="z", position=ZERO)
    drive(hinge, damping=1e4)
    assert positions(gravity, 2, hinge)[-1] == pytest.approx(-2 * 10 * G / 1e4, rel=0.05)


@pytest.mark.parametrize("cap", [math.inf, 50])
def test_hand_holds_a_load_on_a_driven_distance_joint_if_strong_enough(make_world, cap):
    world = make_world(fixed_delta=1 / 120)
    load = box(mass=10, position=(0, -0.3, 0))
    tether = DistanceJoint(point_mass(type="kinematic"), load, limits=(0, math.inf))
    drive(tether, stiffness=1000, damping=63, max_force=cap, model="acceleration", position=0.3)
    run(world, 2)
    if cap == 50:
        assert linear(load).y == pytest.approx(-2 * (G - 5), rel=0.02)
    else:
        assert tether.get_state().distance == near(0.3098, 2e-4)


def test_distance_drive_pushes_as_well_as_pulls(space):
    strut = DistanceJoint(point_mass(), point_mass(position=(0.6, 0.8, 0)), limits=(0, 9))
    drive(strut, stiffness=100, damping=15, position=3)
    run(space, 3)
    assert (*strut.body0.position, *strut.body1.position) == near((-0.6, -0.8, 0, 1.2, 1.6, 0))


@hinge_and_slider
@both_models
def test_driven_pair_keeps_its_momentum(space, Kind, model):
    light, heavy = point_mass(), point_mass(mass=3, inertia=3)
    drive(Kind(light, heavy), damping=20, model=model, velocity=4, effort=0)
    read = angular if Kind is RevoluteJoint else linear
    momenta = trace(space, 1, lambda: read(light).y + 3 * read(heavy).y)
    assert momenta == near([0] * 100, 1e-4)
    assert (read(light).y, read(heavy).y) == near((-3, 1))


def test_driven_pair_with_an_offset_hinge_keeps_its_angular_momentum(space):
    pair = point_mass(position=(-1, 0, 0)), point_mass(mass=2, position=X)
    hinge = RevoluteJoint(*pair, axis="z", position=ZERO)
    drive(hinge, damping=5, velocity=1, effort=1)
    run(space, 2)
    momenta = [body.mass * np.array(linear(body)) for body in pair]
    orbits = [np.cross(tuple(body.position), p) for body, p in zip(pair, momenta, strict=True)]
    assert sum(momenta) == near(ZERO)
    assert sum(orbits) + angular(pair[0]) + angular(pair[1]) == near(ZERO)
    assert speed(hinge) == near(1.2, 0.05)


def test_acceleration_model_scales_by_the_reduced_mass_of_a_free_pair(space):
    slider = PrismaticJoint(point_mass(mass=2), point_mass(mass=6, velocity=Y))
    drive(slider, stiffness=math.tau**2, model="acceleration")
    assert period(space, positions(space, 4, slider)) == pytest.approx(1, rel=0.002)


@hinge_and_slider
def test_slow_motor_does_not_fall_asleep(space, Kind):
    joint = Kind(None, box())
    drive(joint, damping=100, velocity=0.02)
    run(space, 10)
    assert joint.get_state().position == near(0.2, 0.001)


@hinge_and_slider
def test_creeping_servo_stays_awake_until_it_arrives_and_then_sleeps(space, Kind):
    joint = Kind(None, box())
    drive(joint, stiffness=50, damping=100, position=0.04)
    space.run_until(lambda: joint.body1.is_sleeping, timeout=60)
    assert joint.get_state().position == near(0.04, 0.002)


def test_spring_that_carries_a_load_lets_it_sleep(gravity):
    slider = PrismaticJoint(None, box(mass=10))
    drive(slider, stiffness=1000, damping=200)
    settle(gravity, slider.body1)
    assert slider.get_state().position == near(-10 * G / 1000, 0.002)


@pytest.mark.parametrize("change", ["target", "gains", "clear", "detach", "replace"])
def test_changing_a_drive_wakes_its_body(gravity, change):
    slider = PrismaticJoint(None, box(), limits=(-1, 1))
    motor = drive(slider, stiffness=1000, damping=60, effort=G)
    settle(gravity, slider.body1)
    action, rest = {
        "target": (lambda: motor.set_target(position=0.5, effort=G), 0.5),
        "gains": (lambda: motor.set_gains(max_force=1), -1),
        "clear": (motor.clear_target, -1),
        "detach": (lambda: slider.set_drive(None), -1),
        "replace": (lambda: drive(slider, effort=20), 1),
    }[change]
    action()
    assert positions(gravity, 2, slider)[-1] == near(rest)


def test_target_set_before_a_step_acts_in_that_step(space):
    slider = PrismaticJoint(None, point_mass())
    motor = drive(slider)
    space.on_before_step(lambda _: motor.set_target(effort=10))
    space.step()
    assert speed(slider) == near(0.1, 1e-4)


@pytest.mark.parametrize("freed", ["detached", "replaced", "disposed"])
def test_freed_drive_can_go_on_another_joint(space, freed):
    old, new = (PrismaticJoint(None, point_mass()) for _ in range(2))
    motor = drive(old, effort=1)
    space.update(0)
    assert (old.drive, motor.joint) == (motor, old)
    if freed == "disposed":
        old.dispose()
    else:
        old.set_drive(JointDrive() if freed == "replaced" else None)
    assert motor.joint is None
    new.set_drive(motor)
    run(space, 1)
    assert [linear(body).y for body in space.bodies] == near([0, 1])


def test_generic_joint_drives_each_dof_on_its_own(space):
    goals = {"trans_x": 0.5, "trans_z": -1, "rot_y": 7}
    joint = GenericJoint(None, point_mass(), dofs=dict.fromkeys(goals, "free"))
    motors = [drive(joint, dof, stiffness=100, damping=20, position=goals[dof]) for dof in goals]
    run(space, 3)
    assert [joint.get_drive(dof) for dof in goals] == motors
    assert {dof: joint.get_state(dof).position for dof in goals} == near(goals)
    assert joint.body1.position == near((0.5, 0, -1))
    joint.set_drive("trans_x", None)
    joint.body1.set_velocity(linear=(1, 0, 1))
    run(space, 2)
    assert joint.get_drive("trans_x") is None
    assert joint.body1.position == near((2.5, 0, -1))


def test_generic_joint_drives_three_rotations_at_once(space):
    goals = {"rot_x": 0.3, "rot_y": -0.5, "rot_z": 0.4}
    joint = GenericJoint(None, point_mass(), dofs=dict.fromkeys(goals, "free"))
    for dof, goal in goals.items():
        drive(joint, dof, stiffness=100, damping=20, position=goal)
    run(space, 3)
    assert {dof: joint.get_state(dof).position for dof in goals} == near(goals)


@hinge_and_slider
def test_drive_pauses_with_its_joint(space, Kind):
    joint = Kind(None, point_mass(), enabled=False)
    drive(joint, effort=1)
    run(space, 1)
    assert speed(joint) == 0
    joint.set_enabled(True)
    run(space, 1)
    assert speed(joint) == near(1)
