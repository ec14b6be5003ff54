"""Who owns a body's pose: teleports, the scene graph and nesting."""

import math

import numpy as np
import pytest
from support import (
    BODY_TYPES,
    SCENE_LED,
    SOLVER_LED,
    ZERO,
    X,
    Y,
    Z,
    angular,
    box,
    heading,
    linear,
    near,
    run,
    turn,
)

from drawcall_physics import Group, PhysicsError, Pose, StateError, ValidationError, split_transform

QUARTER = turn(Z, math.pi / 2)  # takes +X to +Y
POSE = Pose((4, 8, 12), QUARTER)


def frame():
    return Group(position=(3, 4, 5), quaternion=turn(Y, 0.4), scale=2)


def world_scale(node):
    return split_transform(node.matrix_world).scale


@pytest.mark.parametrize("type", BODY_TYPES)
@pytest.mark.parametrize(
    "arguments",
    [{"pose": POSE}, {"pose": POSE.matrix}, {"position": (4, 8, 12), "quaternion": QUARTER}],
    ids=["pose", "matrix", "parts"],
)
def test_teleport_shows_at_once_in_world_space_and_keeps_scale(
    space, maybe_prepare, type, arguments
):
    body = box(type=type, scale=(1, 2, 3))
    frame().add(body)
    maybe_prepare()
    body.teleport(**arguments)
    for _ in range(2):
        assert body.world_position == near((4, 8, 12))
        assert heading(body) == near(Y)
        assert body.scale == near((1, 2, 3))
        assert linear(body) == near(ZERO)
        space.step()


@pytest.mark.parametrize("type", SOLVER_LED)
def test_teleport_keeps_velocity(space, maybe_prepare, type):
    body = box(type=type, velocity=X, spin=Y)
    maybe_prepare()
    body.teleport(POSE)
    run(space, 1)
    assert (*body.position, *linear(body), *angular(body)) == near((5, 8, 12, *X, *Y))


@pytest.mark.parametrize("type", BODY_TYPES)
def test_teleport_keeps_the_part_that_is_omitted(space, maybe_prepare, type):
    body = box(type=type, quaternion=QUARTER)
    maybe_prepare()
    body.teleport(position=Z)
    assert heading(body) == near(Y)
    body.teleport(quaternion=(0, 0, 0, 1))
    assert (*body.position, *heading(body)) == near((*Z, *X))


def test_teleport_refuses_scale_and_a_pose_given_twice(space, maybe_prepare):
    body = box()
    maybe_prepare()
    with pytest.raises(ValidationError, match="scale"):
        body.teleport(frame().matrix)
    with pytest.raises((TypeError, ValidationError), match="pose"):
        body.teleport(POSE, position=X)
    assert body.position == near(ZERO)


def test_teleport_under_uneven_scale_works_unless_it_would_shear(space, maybe_prepare):
    body = box(type="static")
    Group(scale=(2, 3, 4)).add(body)
    maybe_prepare()
    body.teleport(position=X, quaternion=QUARTER)
    assert world_scale(body) == near((2, 3, 4))
    with pytest.raises(PhysicsError, match="shear"):
        body.teleport(position=Y, quaternion=turn(Z, math.pi / 4))
    space.step()
    assert (*body.world_position, *heading(body)) == near((*X, *Y))


@pytest.mark.parametrize("type", BODY_TYPES)
def test_unprepared_body_is_placed_like_any_node(space, type):
    body = box(type=type)
    parent = Group().add(body)
    body.position = X
    body.quaternion = QUARTER
    parent.position.y = 2
    space.step()
    assert (*body.world_position, *heading(body), *linear(body)) == near((1, 2, 0, *Y, *ZERO))


@pytest.mark.parametrize("type", SOLVER_LED)
@pytest.mark.parametrize(
    "edit",
    [
        lambda body: setattr(body, "position", X),
        lambda body: setattr(body, "quaternion", QUARTER),
        lambda body: setattr(body.position, "x", 1),
    ],
    ids=["position", "quaternion", "component"],
)
def test_assigning_a_pose_that_the_solver_owns_points_to_teleport(space, type, edit):
    body = box(type=type)
    space.update(0)
    with pytest.raises(StateError, match="teleport"):
        edit(body)
    assert np.array_equal(body.matrix, np.eye(4))


@pytest.mark.parametrize("type", SOLVER_LED)
def test_moving_or_changing_a_parent_leaves_a_solver_led_body_alone(space, type):
    body = box(type=type, velocity=X)
    parent = Group().add(body)
    run(space, 1)
    parent.position, parent.quaternion = (0, 5, 0), QUARTER
    assert body.world_position == near(X)
    assert body.position == near((-5, -1, 0))
    Group(position=(0, 0, 7)).add(body)
    assert body.position == near((1, 0, -7))
    run(space, 1)
    assert (*body.world_position, *heading(body)) == near((2, 0, 0, *X))


MOVES = {
    "itself": lambda body, root: setattr(body, "position", (0, 2, 0)),
    "component": lambda body, root: setattr(body.position, "y", 2),
    "ancestor": lambda body, root: setattr(root, "position", (0, 2, 0)),
    "new parent": lambda body, root: Group(position=(0, 2, 0)).add(body),
}


@pytest.mark.parametrize("type", SCENE_LED)
@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_static_body_jumps_and_kinematic_one_travels_with_the_scene_graph(space, type, move):
    body = box(type=type)
    root = Group().add(Group().add(body))
    space.step()
    move(body, root)
    assert body.world_position == near((0, 2, 0))
    space.step()
    assert linear(body).y == near(200 if type == "kinematic" else 0)
    probe = box(position=(-2, 2, 0), velocity=(4, 0, 0))
    run(space, 1)
    assert probe.position.x < -0.9
    assert body.world_position == near((0, 2, 0))


@pytest.mark.parametrize("type", BODY_TYPES)
def test_remove_keeps_a_prepared_bodys_world_transform(space, type):
    body = box(type=type, position=X, quaternion=QUARTER)
    parent = frame().add(body)
    space.step()
    before = np.array(body.matrix_world)
    parent.remove(body)
    for _ in range(2):
        np.testing.assert_allclose(body.matrix_world, before, atol=1e-5)  # float32, a few m out
        space.step()
    assert body.parent is None


@pytest.mark.parametrize("type", BODY_TYPES)
def test_attach_keeps_a_prepared_bodys_world_transform(space, type):
    body = box(type=type, position=X)
    space.step()
    frame().attach(body)
    space.step()
    assert (*body.world_position, *heading(body), *world_scale(body)) == near((*X, *X, 1, 1, 1))


def test_dynamic_body_inside_another_moves_on_its_own(space):
    inner = box(position=(0, 5, 0), velocity=Z)
    outer = box(mass=None, velocity=X).add(inner)
    run(space, 1)
    assert outer.mass == near(1000)
    assert inner.world_position == near((0, 5, 1))
    assert inner.position == near((-1, 5, 1))


@pytest.mark.parametrize("type", SOLVER_LED)
def test_held_crate_rides_along_and_does_not_push_its_holder(space, maybe_prepare, type):
    crate = box(type="kinematic", position=(0.5, 0, 0))
    holder = box(type=type, velocity=Z, spin=(0, 0, math.pi / 2)).add(Group().add(crate))
    maybe_prepare()
    run(space, 1)
    assert holder.position == near(Z)
    assert crate.position == near((0.5, 0, 0))
    assert crate.world_position == near((0, 0.5, 1))


def test_held_crate_pushes_other_bodies(space):
    box(type="kinematic_velocity", velocity=X).add(box(type="kinematic", position=(0, 5, 0)))
    other = box(position=(1.5, 5, 0))
    run(space, 2)
    assert other.position.x > 2.95


def test_crate_is_picked_up_and_collides_with_its_holder_once_put_down(space):
    holder, crate = box(velocity=X), box(position=(2, 0, 0))
    space.update(0)
    crate.set_type("kinematic")
    holder.attach(crate)
    run(space, 1)
    holder.remove(crate)
    assert crate.position == near((3, 0, 0))
    run(space, 2)
    assert holder.position.x < 2.05


@pytest.mark.parametrize("type", ["kinematic", *SOLVER_LED])
def test_static_body_under_a_moving_one_is_refused(space, maybe_prepare, type):
    mover, post = box(type=type), box(type="static", name="post", position=(5, 0, 0))
    maybe_prepare()

    def nest():
        mover.add(Group().add(post))
        space.update(0)

    with pytest.raises(ValidationError, match="post"):
        nest()


def test_body_above_a_static_one_cannot_start_moving(space):
    outer = box(type="static").add(box(type="static", name="post", position=(5, 0, 0)))
    space.update(0)

    def release():
        outer.set_type("dynamic")
        space.update(0)

    with pytest.raises(ValidationError, match="post"):
        release()


@pytest.mark.parametrize("type", BODY_TYPES)
def test_teleporting_a_static_body_takes_along_the_bodies_that_follow_the_scene(space, type):
    inner = box(type=type, position=(5, 0, 0))
    outer = box(type="static").add(inner)
    space.step()
    outer.teleport(position=Y)
    space.step()
    assert inner.world_position == near((5, 1 if type in SCENE_LED else 0, 0))
