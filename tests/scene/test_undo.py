"""Deleting and undoing as the manual does it, in branches that are moved, turned and scaled."""

import pickle

import numpy as np
import pytest
from joints.rigs import gap
from support import BODY_TYPES, X, box, near, zone
from sweeps import sweep

from drawcall_physics import Group, Node, RevoluteJoint, Scene, ValidationError
from drawcall_rapier import load_world


def furnished(draw, type="dynamic"):
    case, door = box(type=type, position=X), box(position=(3, 0, 0))
    hinge = RevoluteJoint(case, door, position=(2, 0, 0))
    piece = Group(name="piece", position=(0, 1, 2), quaternion=draw.turn())
    piece.add(case, door, hinge, zone(position=(0, 5, 0)))
    room = Group(
        name="room",
        position=(draw(10, -50, 50), 0, 3),
        quaternion=draw.turn(),
        scale=draw(2, 0.5, 3),
    )
    Scene().add(room.add(Node(), piece, box(type="static", position=(0, -20, 0))))
    return room, piece


def placed(top):
    return np.array([(node.matrix, node.matrix_world) for node in top.traverse()])


@sweep(3)
@pytest.mark.parametrize("type", BODY_TYPES)
@pytest.mark.parametrize("what", ["group", "body"])
@pytest.mark.parametrize("meanwhile", ["nothing", "steps", "a play", "a reset"])
def test_undo_puts_all_back_where_it_was(space, maybe_prepare, draw, type, what, meanwhile):
    room, piece = furnished(draw, type)
    parent, node = (room, piece) if what == "group" else (piece, piece.children[0])
    maybe_prepare()
    before, index = placed(room), parent.children.index(node)

    parent.remove(node)
    node.set_enabled(False)
    if meanwhile == "a play":
        space.begin_play()
    if meanwhile != "nothing":
        space.step(3)
    if meanwhile == "a play":
        space.end_play()
    if meanwhile == "a reset":
        space.reset()
    parent.add(node, index=index)
    node.set_enabled(True)

    for act in (lambda: None), (lambda: space.step(10)), space.reset:
        act()
        assert placed(room) == near(before, 1e-3)
        assert gap(space.joints[0]) == near(0, 1e-3)


@sweep(2)
@pytest.mark.parametrize("how", ["save", "pickle"])
def test_deletion_can_be_undone_in_a_copy_of_the_world(space, draw, tmp_path, how):
    room, piece = furnished(draw, "static")
    space.step()
    before = placed(room)
    room.remove(piece)
    piece.set_enabled(False)
    space.save(tmp_path / "a.world")
    with (
        load_world(tmp_path / "a.world")
        if how == "save"
        else pickle.loads(pickle.dumps(space)) as other
    ):
        room = other.find("room").add(other.find("piece"), index=1)
        assert placed(room) == near(before, 1e-4)


def test_position_that_is_assigned_after_a_removal_is_local(space):
    shelf = Group(position=(10, 0, 0)).add(crate := box(type="static", position=X))
    space.step()
    shelf.remove(crate)
    crate.position = (2, 0, 0)
    shelf.add(crate)
    assert crate.world_position == near((12, 0, 0))


def test_attach_takes_an_index(space, maybe_prepare):
    shelf, crate = Group(position=(10, 0, 0)).add(Node(), Node()), box(type="static", position=X)
    maybe_prepare()
    with pytest.raises(ValidationError, match="index"):
        shelf.attach(crate, index=3)
    assert crate.parent is None
    shelf.attach(crate, index=1)
    assert (shelf.children[1], crate.world_position) == (crate, near(X))
