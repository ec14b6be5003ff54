"""Limits: ranges, ropes and rods, cones, twist, and soft stops."""

import math

import numpy as np
import pytest
from joints.rigs import drive, hinge_and_slider, launch, positions, swing_and_twist, trace
from support import ZERO, G, X, Y, Z, angular, linear, near, point_mass, run, settle, turn

from drawcall_physics import (
    DistanceJoint,
    GenericJoint,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    SoftLimits,
    SphericalJoint,
)


def distances(world, seconds, joint):
    return trace(world, seconds, lambda: joint.get_state().distance)


def angles(world, seconds, joint):
    """The swings and the twists of a ball joint over that time, in degrees."""
    return trace(world, seconds, lambda: swing_and_twist(joint)).T


@hinge_and_slider
@pytest.mark.parametrize(("speed", "stop"), [(1, 0.5), (-1, -0.25)])
def test_limits_stop_the_motion_at_either_end(space, Kind, speed, stop):
    joint = Kind(None, point_mass(), limits=(-0.25, 0.5))
    launch(joint, speed)
    path = positions(space, 0.7, joint)
    assert path[19] == near(speed * 0.2)
    assert np.abs(path).max() == near(abs(stop))
    assert path[-1] == near(stop, 0.02)


@pytest.mark.parametrize("dof", ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"])
def test_generic_limits_hold_each_dof_and_can_be_changed(space, dof):
    joint = GenericJoint(None, point_mass(), dofs={dof: (-0.1, 0.3)})
    joint.body1.set_constant_force(force=(2, 2, 2), torque=(2, 2, 2))
    assert positions(space, 1.5, joint, dof)[-1] == near(0.3)
    joint.set_limits(dof, (0, 0.6))
    assert joint.dofs[dof] == (0, 0.6)
    assert positions(space, 1.5, joint, dof)[-1] == near(0.6)
    joint.set_limits(dof, "locked")
    assert positions(space, 1, joint, dof)[-1] == near(0)
    joint.set_limits(dof, "free")
    assert positions(space, 1, joint, dof)[-1] == near(1, 0.02)


@hinge_and_slider
def test_drive_stops_at_a_limit_until_it_is_widened(space, Kind):
    joint = Kind(None, point_mass(), limits=(-0.25, 0.25))
    drive(joint, stiffness=100, damping=10, position=1)
    assert positions(space, 3, joint)[-1] == near(0.25)
    joint.set_limits((-2, 2))
    assert joint.limits == (-2, 2)
    assert positions(space, 3, joint)[-1] == near(1)


def test_clearing_the_limits_wakes_the_load_and_lets_it_fall(gravity):
    slider = PrismaticJoint(None, point_mass(), limits=(0, 1))
    settle(gravity, slider.body1)
    slider.set_limits(None)
    run(gravity, 1)
    assert slider.limits is None
    assert slider.get_state().velocity == near(-G)


@hinge_and_slider
def test_narrowed_limits_bring_the_body_back_inside(space, Kind):
    joint = Kind(None, point_mass())
    launch(joint, 1)
    run(space, 1)
    joint.set_limits((-0.5, 0.5))
    assert abs(positions(space, 0.5, joint)[-1]) < 0.505


@hinge_and_slider
def test_equal_limits_lock_the_joint_there(space, Kind):
    joint = Kind(None, point_mass(), limits=(0.3, 0.3))
    run(space, 1)
    for speed in (1, -1):
        launch(joint, speed)
        assert positions(space, 0.3, joint) == near([0.3] * 30)


@pytest.mark.parametrize("sense", [1, -1])
def test_linear_limits_may_be_open_on_either_side(space, sense):
    slider = PrismaticJoint(None, point_mass(), limits=sorted((-sense, sense * math.inf)))
    launch(slider, -2 * sense)
    assert (positions(space, 1, slider) * sense).min() == near(-1)
    launch(slider, 100 * sense)
    assert positions(space, 1, slider)[-1] * sense == near(99, 0.05)


@pytest.mark.parametrize("upper", [270, 360])
@pytest.mark.parametrize("sense", [1, -1])
def test_motor_turns_smoothly_to_a_limit_beyond_half_a_turn(space, sense, upper):
    hinge = RevoluteJoint(None, point_mass(), limits=sorted((0, sense * math.radians(upper))))
    drive(hinge, damping=100, velocity=sense)
    path = positions(space, 8, hinge) * sense
    assert np.diff(path).min() > -1e-3
    assert np.diff(path).max() < 0.0101
    assert math.degrees(path[-1]) == near(upper, 1)


def test_swinging_rod_keeps_its_length_and_its_energy(gravity):
    rod = DistanceJoint(None, point_mass(position=X), position=ZERO)
    assert distances(gravity, 5, rod) == near([1] * 300, 0.002)
    bob = rod.body1
    energy = linear(bob).squared_length / 2 + G * (bob.position.y + 1)
    assert energy == pytest.approx(G, rel=0.03)


@pytest.mark.parametrize("limits", [None, (2, 2)], ids=str)
def test_rod_props_a_load_up(gravity, limits):
    rod = DistanceJoint(None, point_mass(position=(0, 2, 0)), limits=limits, position=ZERO)
    assert distances(gravity, 1, rod) == near([2] * 60, 0.002)


def test_rod_made_at_another_length_comes_to_it_without_flying_off(space):
    rod = DistanceJoint(None, point_mass(position=X), limits=(1.5, 1.5), position=ZERO)
    assert distances(space, 1, rod).max() < 1.51
    assert (*rod.body1.position, *linear(rod.body1)) == near((1.5, 0, 0, *ZERO))


@pytest.mark.parametrize("sideways", [0, 0.3])
def test_range_holds_both_ways(gravity, sideways):
    bob = point_mass(position=(sideways, 1.5, 0), velocity=(0, 3, 0))
    bob.apply_impulse((0, 2, 0))
    lengths = distances(gravity, 4, DistanceJoint(None, bob, limits=(1, 2), position=ZERO))
    assert (lengths.min(), lengths.max()) == near((1, 2), 0.01)


def test_rope_is_slack_until_its_length(gravity):
    rope = DistanceJoint(None, point_mass(position=Y), limits=(0, 2), position=ZERO)
    run(gravity, 0.5)
    assert linear(rope.body1).y == near(-G / 2)
    assert distances(gravity, 2, rope).max() == near(2, 0.01)
    rope.set_limits((0, 3))
    assert distances(gravity, 2, rope)[-1] == near(3)


def test_range_with_no_upper_limit_only_keeps_bodies_apart(space):
    body = point_mass(position=(2, 0, 0), velocity=(-2, 0, 0))
    strut = DistanceJoint(None, body, limits=(1, math.inf), position=ZERO)
    assert distances(space, 1, strut).min() == near(1, 0.01)
    body.set_velocity(linear=(100, 0, 0))
    assert distances(space, 1, strut)[-1] == near(101, 0.1)


@pytest.mark.parametrize("cone", [30, 90, 150])
@pytest.mark.parametrize(
    ("axis", "push"),
    [("x", (0, 1, 1)), ("y", (1, 0, 1)), ("y", X), ("z", (1, -1, 0)), ((1, 1, 0), (1, -1, 1))],
    ids=str,
)
def test_cone_is_round(space, cone, axis, push):
    joint = SphericalJoint(None, point_mass(), axis=axis, swing_limit=math.radians(cone))
    joint.body1.set_constant_force(torque=np.multiply(push, 2))
    swings, _ = angles(space, 2, joint)
    assert swings.max() == near(cone, 1)


def test_cone_leaves_twist_free_and_twist_limits_leave_swing_free(space):
    coned = SphericalJoint(None, point_mass(spin=(0, 5, 0)), swing_limit=0.3)
    untwisting = SphericalJoint(None, point_mass(spin=(2, 0, 0)), twist_limits=(-0.1, 0.1))
    run(space, 1)
    assert angular(coned.body1) == near((0, 5, 0))
    assert angular(untwisting.body1) == near((2, 0, 0))


@pytest.mark.parametrize(("torque", "stop"), [(2, 40), (-2, -10)])
def test_twist_limits_have_the_sense_of_the_axis(space, torque, stop):
    joint = SphericalJoint(None, point_mass(), twist_limits=np.radians((-10, 40)))
    joint.body1.set_constant_force(torque=(0, torque, 0))
    run(space, 2)
    assert swing_and_twist(joint) == near((0, stop), 0.5)


@pytest.mark.parametrize("cone", [30, 60, 90, 120])
def test_twist_limits_hold_in_a_wide_cone_under_random_torques(space, cone):
    limits = {"swing_limit": math.radians(cone), "twist_limits": np.radians((-20, 20))}
    joint = SphericalJoint(None, point_mass(), **limits)
    peaks = []
    for torque in np.random.default_rng(1).uniform(-10, 10, (30, 3)):
        joint.body1.set_constant_force(torque=torque)
        peaks.append(np.abs(angles(space, 0.5, joint)).max(axis=1))
    swing, twist = np.max(peaks, axis=0)
    assert swing == near(cone, 1)
    assert 19 < twist < 30


def test_ball_joints_limits_change_one_at_a_time(space):
    joint = SphericalJoint(None, point_mass(), swing_limit=0.2, twist_limits=(-0.1, 0.1))
    joint.body1.set_constant_force(torque=(2, 0, 0))
    run(space, 2)
    joint.set_limits(swing_limit=0.6)
    assert (joint.swing_limit, joint.twist_limits) == (0.6, (-0.1, 0.1))
    run(space, 2)
    assert swing_and_twist(joint)[0] == near(math.degrees(0.6), 0.5)
    joint.set_limits(twist_limits=None)
    assert (joint.swing_limit, joint.twist_limits) == (0.6, None)
    joint.set_limits(swing_limit=None)
    run(space, 1)
    assert angular(joint.body1).x == near(2, 0.02)


@hinge_and_slider
@pytest.mark.parametrize(("push", "rest"), [(10, 0.6), (-10, -0.3)])
def test_soft_limits_yield_by_load_over_stiffness(make_world, Kind, push, rest):
    world = make_world(gravity=ZERO, fixed_delta=0.01, sleep=False)
    joint = Kind(None, point_mass(), limits=SoftLimits(-0.2, 0.5, stiffness=100, damping=20))
    joint.body1.set_constant_force(force=(0, push, 0), torque=(0, push, 0))
    assert positions(world, 3, joint)[-1] == near(rest)


@hinge_and_slider
def test_soft_limits_do_nothing_inside_their_range(space, Kind):
    joint = Kind(None, point_mass(), limits=SoftLimits(-1, 1, stiffness=100, damping=20))
    launch(joint, 1)
    assert positions(space, 0.9, joint)[-1] == near(0.9)


def test_undamped_soft_limit_gives_the_speed_back(space):
    slider = PrismaticJoint(None, point_mass(velocity=Y), limits=SoftLimits(-9, 0.2, 25))
    # It goes v / ω deep. The solver's implicit spring loses about 2% in half a cycle.
    assert positions(space, 1.5, slider).max() == near(0.2 + 1 / 5)
    assert slider.get_state().velocity == near(-1, 0.03)


def test_bungee_cord_stretches_by_weight_over_stiffness(gravity):
    jumper = point_mass(mass=10, position=(0, -1, 0), can_sleep=False)
    cord = DistanceJoint(None, jumper, limits=SoftLimits(0, 2, 1000, 200), position=ZERO)
    assert distances(gravity, 4, cord)[-1] == near(2 + 10 * G / 1000)


@pytest.mark.parametrize(
    ("limits", "torque"),
    [
        ({"swing_limit": SoftLimits(0, 0.5, 100, 20)}, (6, 0, 8)),
        ({"twist_limits": SoftLimits(-0.5, 0.5, 100, 20)}, (0, 10, 0)),
    ],
    ids=["swing", "twist"],
)
def test_ball_joints_limits_may_be_soft(space, limits, torque):
    joint = SphericalJoint(None, point_mass(can_sleep=False), **limits)
    joint.body1.set_constant_force(torque=torque)
    run(space, 3)
    assert math.radians(max(swing_and_twist(joint))) == near(0.6)


def test_two_translations_limited_together_make_a_tube(space):
    body = point_mass()
    GenericJoint(None, body, dofs={("trans_x", "trans_z"): (0, 1), "trans_y": "free"})
    body.set_constant_force(force=(3, 1, 4))
    run(space, 2)
    assert body.position == near((0.6, 2, 0.8), 0.01)


def test_three_translations_limited_together_make_a_shell(space):
    body = point_mass(position=(0, 0.9, 1.2))
    GenericJoint(None, body, dofs={("trans_x", "trans_y", "trans_z"): (1, 2)}, frame0=Pose())
    for push, radius in ((5, 2), (-5, 1)):
        body.set_constant_force(force=(0, 0.6 * push, 0.8 * push))
        run(space, 0.9)
        assert body.position.length == near(radius, 0.01)


@pytest.mark.parametrize(
    ("key", "axis"),
    [
        (("rot_x", "rot_z"), (0.6, 0, 0.8)),
        (("rot_x", "rot_y"), (0.8, -0.6, 0)),
        (("rot_x", "rot_y", "rot_z"), (2 / 3, 1 / 3, 2 / 3)),
        (("rot_x", "rot_y", "rot_z"), Z),
    ],
    ids=str,
)
def test_rotations_limited_together_bound_the_angle(space, key, axis):
    body = point_mass()
    GenericJoint(None, body, dofs={key: (0, 0.5)})
    body.set_constant_force(torque=np.multiply(axis, 2))
    run(space, 2)
    assert body.quaternion == near(turn(axis, 0.5))
