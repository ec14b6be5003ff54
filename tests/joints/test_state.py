"""`get_state`: frame 1 relative to frame 0, at any time."""

import math

import pytest
from joints.rigs import hinge_and_slider, launch
from support import ZERO, X, Y, Z, near, point_mass, run, turn

from drawcall_physics import (
    AxisState,
    BoxCollider,
    DistanceJoint,
    DistanceState,
    FixedJoint,
    GenericJoint,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    RotationState,
    SphericalJoint,
)


def reading(joint, *dof):
    state = joint.get_state(*dof)
    assert isinstance(state, AxisState)
    return state.position, state.velocity


@pytest.mark.parametrize(("offset", "scale", "expected"), [(1, 1, -2), (2, 2, -8)])
def test_slider_reads_the_speed_of_its_anchor(space, maybe_prepare, offset, scale, expected):
    body = RigidBody(mass=1, scale=scale).add(BoxCollider(position=(offset, 0, 0)))
    body.set_velocity(angular=(0, 0, 2))
    slider = PrismaticJoint(None, body)
    maybe_prepare()
    assert reading(slider) == near((0, expected))


def test_state_sees_queued_impulses(space, maybe_prepare):
    body = point_mass(mass=2, inertia=4)
    slider, hinge = PrismaticJoint(None, body), RevoluteJoint(None, body)
    maybe_prepare()
    body.apply_impulse(Y)
    body.apply_angular_impulse(Y)
    assert (*reading(slider), *reading(hinge)) == near((0, 0.5, 0, 0.25))


def test_state_is_of_the_second_frame_relative_to_the_first(space, maybe_prepare):
    first = point_mass(velocity=Y, spin=Y, quaternion=turn(Y, 0.25))
    second = point_mass(position=(0, 2, 0), velocity=(0, 4, 0), spin=(0, -1, 0))
    frames = {"frame0": Pose(), "frame1": Pose()}
    slider, hinge = PrismaticJoint(first, second, **frames), RevoluteJoint(first, second, **frames)
    generic = GenericJoint(first, second, dofs={"trans_y": "free", "rot_y": "free"}, **frames)
    maybe_prepare()
    assert reading(slider) == near((2, 3))
    assert reading(hinge) == near((-0.25, -2))
    assert (*reading(generic, "trans_y"), *reading(generic, "rot_y")) == near((2, 3, -0.25, -2))
    assert reading(generic, "trans_x") == near((0, 0))


def test_pair_that_turns_as_one_reads_no_relative_speed(space, maybe_prepare):
    first, second = point_mass(spin=Z), point_mass(position=X, velocity=Y, spin=Z)
    joint = GenericJoint(first, second, dofs={"trans_x": "free", "trans_y": "free"}, frame0=Pose())
    maybe_prepare()
    assert (*reading(joint, "trans_x"), *reading(joint, "trans_y")) == near((1, 0, 0, 0))


def test_distance_state_gives_the_length_and_its_rate(space, maybe_prepare):
    far = point_mass(position=(3, 4, 0), velocity=(5, 0, 7))
    joint = DistanceJoint(point_mass(velocity=Y), far, limits=(0, 9))
    maybe_prepare()
    state = joint.get_state()
    assert isinstance(state, DistanceState)
    assert (state.distance, state.velocity) == near((5, 5 * 0.6 - 0.8))


def test_rope_of_no_length_reads_finite_values(space, maybe_prepare):
    joint = DistanceJoint(point_mass(), point_mass(velocity=X), limits=(0, 1))
    maybe_prepare()
    assert joint.get_state().distance == 0
    assert abs(joint.get_state().velocity) <= 1
    run(space, 0.5)
    assert joint.get_state().distance == near(0.5)


@pytest.mark.parametrize("Kind", [SphericalJoint, FixedJoint])
def test_rotation_state_is_in_the_first_frames_axes(space, maybe_prepare, Kind):
    first = point_mass(quaternion=turn(Z, math.pi / 2), spin=Y)
    second = point_mass(quaternion=turn(Z, math.pi / 2 + 0.5), spin=(0, 3, 0))
    joint = Kind(first, second, frame0=Pose(), frame1=Pose())
    maybe_prepare()
    state = joint.get_state()
    assert isinstance(state, RotationState)
    assert state.rotation == near(turn(Z, 0.5))
    assert state.angular_velocity == near((2, 0, 0))


@hinge_and_slider
def test_disabled_joint_goes_on_reading(space, Kind):
    joint = Kind(None, point_mass(), enabled=False)
    launch(joint, 5)
    run(space, 1)
    assert reading(joint) == near((5, 5))


def test_state_is_a_snapshot(space):
    joint = SphericalJoint(None, point_mass(spin=X))
    before = joint.get_state()
    joint.body1.set_velocity(angular=Y)
    run(space, 1)
    assert (*before.rotation, *before.angular_velocity) == near((*ZERO, 1, *X))


@pytest.mark.parametrize("sense", [1, -1])
def test_hinge_counts_turns_until_a_teleport_or_a_reset(space, sense):
    hinge = RevoluteJoint(None, point_mass(spin=(0, 0, 8 * sense)), axis="z")
    space.step(200)
    assert reading(hinge) == near((16 * sense, 8 * sense), 0.05)
    hinge.body1.teleport(quaternion=turn(Z, 0.25))
    assert hinge.get_state().position == near(0.25)
    space.step(100)
    assert hinge.get_state().position == near(0.25 + 8 * sense, 0.05)
    space.reset()
    assert hinge.get_state().position == near(0)


def test_hinge_counts_turns_of_more_than_half_a_turn_a_step(gravity):
    hinge = RevoluteJoint(None, point_mass(spin=(0, 200, 0)))
    run(gravity, 1)
    # The engine's small-angle integration loses about 5% of so fast a spin.
    assert hinge.get_state().position == pytest.approx(200, rel=0.06)


def test_generic_joint_counts_turns_of_its_one_free_axis(space):
    joint = GenericJoint(None, point_mass(spin=(8, 0, 0)), dofs={"rot_x": "free"})
    run(space, 2)
    assert joint.get_state("rot_x").position == near(16, 0.05)


@pytest.mark.parametrize("moved", ["first body", "batch"])
def test_any_teleport_of_either_body_drops_the_turns(space, moved):
    base = point_mass(type="static")
    hinge = RevoluteJoint(base, point_mass(spin=(0, 7, 0)))
    run(space, 1)
    if moved == "batch":
        space.batch([hinge.body1]).teleport([ZERO])
    else:
        base.teleport(position=ZERO)
    assert hinge.get_state().position == near(7 - math.tau)


EDITS = {
    "mass": lambda hinge: hinge.body1.set_mass(3),
    "collider": lambda hinge: hinge.body1.add(BoxCollider()),
    "collide_connected": lambda hinge: hinge.set_collide_connected(True),
    "threshold": lambda hinge: hinge.set_break_thresholds(force=1e6),
    "off and on": lambda hinge: (hinge.set_enabled(False), hinge.set_enabled(True)),
    "another joint": lambda hinge: FixedJoint(None, point_mass()),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_turns_survive_an_edit(space, edit):
    hinge = RevoluteJoint(None, point_mass(spin=(0, 8, 0)))
    run(space, 1)
    edit(hinge)
    assert hinge.get_state().position == near(8, 0.05)
    run(space, 1)
    assert hinge.get_state().position == near(16, 0.05)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [(None, 4 - math.tau), ((0, 5), 4), ((-5, 0), 4 - math.tau), ((7, 11), 4 + math.tau)],
    ids=str,
)
def test_angle_is_brought_inside_the_limits(space, maybe_prepare, limits, expected):
    body = point_mass(quaternion=turn(Y, 4))
    hinge = RevoluteJoint(None, body, limits=limits, frame0=Pose(), frame1=Pose())
    maybe_prepare()
    assert hinge.get_state().position == near(expected)
    run(space, 0.2)
    assert hinge.get_state().position == near(expected)
    body.teleport(quaternion=turn(Y, 4.5))
    assert hinge.get_state().position == near(expected + 0.5)
    space.reset()
    assert hinge.get_state().position == near(expected)
