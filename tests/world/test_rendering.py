"""Poses interpolated between steps, for drawing."""

import math

import numpy as np
import pytest
from support import BODY_TYPES, ZERO, X, Y, Z, box, near, run, settle, translation, turn

from drawcall_physics import BoxGeometry, Group, Mesh, Node, ValidationError


def drawn_at(node):
    return translation(node.render_matrix)


def assert_drawn_as_one_by_one(world, nodes):
    matrices = world.render_matrices(nodes)
    assert (matrices.dtype, matrices.shape) == (np.float32, (len(nodes), 4, 4))
    expected = [np.asarray(node.render_matrix) for node in nodes]
    np.testing.assert_allclose(matrices, expected, atol=1e-5)  # float32, a few metres out


@pytest.mark.parametrize("fps", [144, 25])
def test_coasting_body_advances_evenly_at_any_frame_rate(make_world, fps):
    world, body, places = make_world(gravity=ZERO), box(velocity=(6, 0, 0)), []
    for _ in range(fps):
        world.update(1 / fps)
        if world.step_count:
            places.append(drawn_at(body)[0])
    assert len(places) >= fps - 2
    assert np.diff(places) == near(6 / fps, 1e-4)


def test_child_is_drawn_on_the_arc_between_two_steps(space):
    lamp = Node(position=X)
    body = box(type="kinematic", scale=2).add(lamp)
    body.set_kinematic_target(position=Z, quaternion=turn(Z, math.pi / 2))
    space.step()
    space.update(0.005)
    assert drawn_at(lamp) == near((math.sqrt(2), math.sqrt(2), 0.5))
    assert lamp.world_position == near((0, 2, 1))


def test_nodes_that_no_step_has_moved_are_drawn_where_they_are(space):
    space.update(0.015)
    for node in (Node(position=X, quaternion=turn(Y, 1), scale=2), box(position=X, velocity=Y)):
        np.testing.assert_allclose(node.render_matrix, node.matrix_world, atol=1e-6)


@pytest.mark.parametrize("type", BODY_TYPES)
def test_teleport_and_reset_show_at_once(space, type):
    body = box(type=type)
    space.update(0.015)
    body.teleport(position=(5, 0, 0))
    for _ in range(2):
        assert drawn_at(body) == near((5, 0, 0))
        assert translation(space.render_matrices((body,))[0]) == near((5, 0, 0))
        space.update(0.01)
    space.reset()
    assert drawn_at(body) == near(ZERO)


@pytest.mark.parametrize(
    "stop",
    [lambda body: body.sleep(), lambda body: body.set_enabled(False)],
    ids=["asleep", "disabled"],
)
def test_stopped_body_is_drawn_still(space, stop):
    body = box(velocity=(100, 0, 0))
    space.step()
    stop(body)
    space.step()
    for _ in range(3):
        space.update(0.003)
        assert drawn_at(body) == near(X)


def test_held_body_is_drawn_in_step_with_its_holder(space):
    crate = box(type="kinematic", position=(0, 2, 0))
    holder = box(velocity=(100, 0, 0)).add(crate)
    space.update(0.035)
    assert drawn_at(holder) == near((2.5, 0, 0))
    assert drawn_at(crate) == near((2.5, 2, 0))
    assert_drawn_as_one_by_one(space, (holder, crate))


EDITS = {
    "step": lambda world, mesh, free: world.update(0.013),
    "move mesh": lambda world, mesh, free: setattr(mesh.position, "y", 3),
    "scale mesh": lambda world, mesh, free: setattr(mesh, "scale", 3),
    "move group": lambda world, mesh, free: setattr(mesh.parent, "position", Z),
    "move free node": lambda world, mesh, free: setattr(free, "position", Z),
    "move its parent": lambda world, mesh, free: setattr(free.parent, "position", Z),
    "onto a body": lambda world, mesh, free: mesh.add(free),
    "off a body": lambda world, mesh, free: free.add(mesh),
    "teleport": lambda world, mesh, free: world.bodies[0].teleport(position=Z),
    "dispose": lambda world, mesh, free: world.bodies[0].dispose(),
    "reset": lambda world, mesh, free: world.reset(),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_matrices_for_the_same_tuple_follow_every_change(space, edit):
    mesh = Mesh(BoxGeometry(), position=X, quaternion=turn(X, 1), scale=(1, 2, 3))
    free = Mesh(BoxGeometry(), position=Y)
    Group().add(free)
    body = box(velocity=(10, 0, 0), spin=(0, 5, 0), scale=(-2, 2, 2)).add(Group().add(mesh))
    nodes = (mesh, free, body, mesh)
    assert_drawn_as_one_by_one(space, nodes)
    space.update(0.025)
    assert_drawn_as_one_by_one(space, nodes)
    edit(space, mesh, free)
    assert_drawn_as_one_by_one(space, nodes)


def test_list_of_nodes_may_change_between_calls(space):
    nodes = [Node(position=X)]
    assert_drawn_as_one_by_one(space, nodes)
    nodes[0] = Node(position=Y)
    assert_drawn_as_one_by_one(space, nodes)
    assert space.render_matrices(()).shape == (0, 4, 4)


def test_matrices_go_into_out_or_into_an_array_that_later_calls_leave_alone(space):
    nodes = (box(velocity=X),)
    first, out = space.render_matrices(nodes), np.zeros((1, 4, 4), np.float32)
    run(space, 1.01)
    assert space.render_matrices(nodes, out=out) is out
    assert (*translation(first[0]), *translation(out[0])) == near((*ZERO, *X))


def test_sleeping_body_is_written_into_a_new_out(space):
    nodes = (box(position=X),)
    settle(space, *nodes)
    for _ in range(2):
        out = space.render_matrices(nodes, out=np.zeros((1, 4, 4), np.float32))
        assert translation(out[0]) == near(X)


def test_bad_nodes_or_out_are_refused(space):
    with pytest.raises(ValidationError, match="out"):
        space.render_matrices((Node(),), out=np.zeros((2, 4, 4), np.float32))
    with pytest.raises(TypeError):
        space.render_matrices((Node(), "crate"))
