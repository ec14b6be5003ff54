"""Where a joint's frames sit, and when they are captured."""

import math

import pytest
from joints.rigs import anchors, every_kind, gap, hang
from support import ZERO, X, Y, Z, angular, box, heading, linear, near, point_mass, run, turn

from drawcall_physics import (
    BoxCollider,
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Group,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    SphericalJoint,
)

QUARTER = math.pi / 2


def frame_positions(joint):
    first, second = joint.get_frames()
    return (*first.position, *second.position)


@pytest.mark.parametrize(
    "Kind", [FixedJoint, RevoluteJoint, PrismaticJoint, SphericalJoint, DistanceJoint, GenericJoint]
)
@pytest.mark.parametrize("scale", [1, 2, (1, 2, 3), (-1, 1, 1)], ids=str)
def test_making_a_joint_moves_nothing(space, maybe_prepare, Kind, scale):
    first = box(position=(1, 2, 3), quaternion=turn((0.6, 0, 0.8), 1), scale=scale)
    second = box(position=(-4, 0, 1), quaternion=turn(Y, 2.5), scale=scale)
    maybe_prepare()
    before = [(*body.position, *heading(body)) for body in (first, second)]
    Kind(first, second, position=(0, 1, 0), quaternion=turn(X, 0.7))
    run(space, 0.3)
    for body, pose in zip((first, second), before, strict=True):
        assert (*body.position, *heading(body)) == near(pose, 1e-4)


def test_frames_sit_at_the_joint_nodes_world_pose(space, maybe_prepare):
    first, second = point_mass(position=X), point_mass(position=Y, quaternion=turn(Z, QUARTER))
    joint = FixedJoint(first, second, position=X)
    Group(position=(0, 0, 5), scale=2).add(joint)
    maybe_prepare()
    assert frame_positions(joint) == near((1, 0, 5, -1, -2, 5))
    assert joint.get_frames()[1].quaternion * X == near((0, -1, 0))


def test_joint_never_given_a_position_sits_at_the_second_bodys_origin(space, maybe_prepare):
    joint = SphericalJoint(point_mass(position=X), point_mass(position=(3, 4, 0)))
    Group(position=(9, 9, 9)).add(joint)
    maybe_prepare()
    assert frame_positions(joint) == near((2, 4, 0, *ZERO))


@pytest.mark.parametrize("given", ["keyword", "assignment"])
def test_position_of_zero_counts_as_given(space, maybe_prepare, given):
    options = {"position": (0.0, 0.0, 0.0)} if given == "keyword" else {}
    joint = SphericalJoint(None, point_mass(position=X), **options)
    if given == "assignment":
        joint.position = ZERO
    maybe_prepare()
    assert frame_positions(joint) == near((*ZERO, -1, 0, 0))


def test_axis_is_in_the_joints_frame_and_not_the_bodys(space):
    body = point_mass(quaternion=turn(X, 1), velocity=(1, 2, 3))
    Group(quaternion=turn(Z, QUARTER)).add(PrismaticJoint(None, body, axis="x"))
    space.step()
    assert linear(body) == near((0, 2, 0))


def test_distance_joint_joins_the_bodies_origins(space, maybe_prepare):
    joint = DistanceJoint(point_mass(position=X), point_mass(position=(4, 4, 0)), position=Z)
    maybe_prepare()
    assert frame_positions(joint) == near((*ZERO, *ZERO))
    assert joint.get_state().distance == near(5)


def test_distance_joint_to_the_world_starts_at_the_joint_node(space, maybe_prepare):
    joint = DistanceJoint(None, point_mass(position=(3, 0, 0)), position=(0, 4, 0))
    maybe_prepare()
    assert frame_positions(joint) == near((0, 4, 0, *ZERO))
    assert joint.get_state().distance == near(5)


def test_explicit_frames_are_local_and_pull_the_bodies_together(space):
    post = box(type="static", position=(5, 0, 0), quaternion=turn(Z, QUARTER))
    body = point_mass(position=(5, 2.5, 0), quaternion=turn(Z, 1.2))
    FixedJoint(post, body, frame0=Pose(X), frame1=Pose((-1, 0, 0)))
    run(space, 1)
    assert (*body.position, *heading(body)) == near((5, 2, 0, *Y))


def test_explicit_frames_turn_the_axis(space):
    frame = Pose(quaternion=turn(Z, QUARTER))
    body = point_mass(spin=(1, 2, 3))
    RevoluteJoint(None, body, axis="x", frame0=frame, frame1=frame)
    run(space, 0.1)
    assert angular(body) == near((0, 2, 0))


@pytest.mark.parametrize(("scale", "reach"), [(2, 2), ((3, 1, 1), 3), ((-1, 1, 1), -1)], ids=str)
def test_frame_positions_follow_the_bodys_scale(space, scale, reach):
    body = point_mass()
    joint = FixedJoint(box(type="static", scale=scale), body, frame0=Pose(X))
    body.position = (reach + 0.1, 0, 0)
    run(space, 1)
    assert body.position == near((reach, 0, 0))
    assert frame_positions(joint) == near((*X, *ZERO))


@pytest.mark.parametrize(
    ("given", "expected"), [("frame0", (*Y, *ZERO)), ("frame1", (*ZERO, *Y))], ids=["0", "1"]
)
def test_missing_frame_is_its_bodys_origin(space, maybe_prepare, given, expected):
    joint = SphericalJoint(point_mass(position=X), point_mass(position=Z), **{given: Pose(Y)})
    maybe_prepare()
    assert frame_positions(joint) == near(expected)


def test_rigid_matrix_serves_as_a_frame(space):
    joint = FixedJoint(None, point_mass(), frame0=Pose(X).matrix, frame1=Pose(Y).matrix)
    assert frame_positions(joint) == near((*X, *Y))


def test_frames_are_captured_at_preparation_and_not_by_a_read(space):
    body = point_mass()
    joint = SphericalJoint(None, body, position=X)
    joint.get_frames()
    joint.get_state()
    space.raycast(Y, X)
    joint.position = Y
    body.position = Z
    space.update(0)
    assert frame_positions(joint) == near((*Y, 0, 1, -1))


@every_kind
def test_moving_a_prepared_joint_node_leaves_its_frames(gravity, kind):
    joint = hang(kind)
    parent = Group().add(joint)
    gravity.update(0)
    joint.position = X
    parent.position = (0, 5, 0)
    joint.set_collide_connected(True)
    run(gravity, 0.5)
    assert anchors(joint)[0] == near(ZERO)
    assert joint.body1.position == near((0, -1, 0))


def test_joint_made_in_mid_run_holds_the_poses_of_that_moment(space):
    body = point_mass(velocity=X)
    run(space, 1)
    FixedJoint(None, body)
    run(space, 1)
    assert body.position == near(X)


def test_joint_made_disabled_captures_its_frames_at_once(space):
    joint = FixedJoint(None, point_mass(velocity=X), enabled=False)
    run(space, 0.5)
    joint.set_enabled(True)
    run(space, 1)
    assert joint.body1.position == near(ZERO)


def test_set_frames_moves_the_hold_and_wakes_the_body(gravity, maybe_prepare):
    joint = hang()
    maybe_prepare()
    for height in (0.5, 1):
        joint.set_frames(Pose((0, height, 0)), Pose(X))
        assert frame_positions(joint) == near((0, height, 0, *X))
        run(gravity, 3)
        assert joint.body1.position == near((-1, height, 0))
        assert joint.body1.is_sleeping


def test_frames_that_are_read_can_be_set_again_without_moving_anything(space):
    first, second = box(scale=(1, 2, 3)), box(position=(4, 1, 0), quaternion=turn(Y, 1), scale=2)
    joint = RevoluteJoint(first, second, axis="z", position=(2, 2, 2), quaternion=turn(X, 0.5))
    space.step()
    joint.set_frames(*joint.get_frames())
    run(space, 0.3)
    assert (*first.position, *second.position) == near((*ZERO, 4, 1, 0), 1e-4)
    assert joint.get_state().position == near(0, 1e-4)


def test_anchor_stays_put_when_the_centre_of_mass_moves(gravity):
    joint = hang("spherical")
    joint.body1.set_angular_damping(8)
    run(gravity, 0.2)
    joint.body1.add(BoxCollider(position=(2, 0, 0)))
    run(gravity, 8)
    assert gap(joint) < 1e-3
    assert joint.body1.world_center_of_mass == near((0, -math.sqrt(2), 0), 0.02)
