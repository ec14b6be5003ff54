import copy
import math
import operator
import pickle

import numpy as np
import pytest

from drawcall_physics import Node, Pose, Quaternion, ValidationError, Vector3

EDITS = {
    "slice": lambda v: operator.setitem(v, slice(None), 0),
    "normalize": lambda v: v.normalize(),
    "length": lambda v: setattr(v, "length", 1),
    "fill": lambda v: v.fill(0),
    "sort": lambda v: v.sort(),
    "out": lambda v: np.add(v, 1, out=v),
    "at": lambda v: np.add.at(v, [0], 1),
    "power": lambda v: operator.ipow(v, 2),
    "copyto": lambda v: np.copyto(v, 0),
    "view": lambda v: operator.setitem(v[:2], 0, 9),
    "transpose": lambda v: operator.setitem(v.T, 0, 9),
    "swizzle": lambda v: operator.setitem(v.xz, 0, 9),
    "asarray": lambda v: operator.setitem(np.asarray(v), 0, 9),
}


@pytest.fixture
def node():
    return Node(name="crate", position=(3, 2, 1))


def test_assigning_a_component_reaches_the_node(node):
    node.position.y = 5
    assert node.position == (3, 5, 1)
    node.position.xz = 7, 8
    assert node.position == (7, 5, 8)
    node.position[-1] += 1
    assert node.position == (7, 5, 9)


def test_a_stale_snapshot_changes_only_its_one_component(node):
    snapshot = node.position
    node.position = (10, 20, 30)
    snapshot.x = 4
    assert node.position == (4, 20, 30)
    assert snapshot == (4, 2, 1)


def test_a_quaternion_component_reaches_the_node(node):
    node.quaternion.y = 1
    assert node.quaternion == pytest.approx(Quaternion.from_y_rotation(math.pi / 2))


@pytest.mark.parametrize(("value", "error"), [(math.nan, ValidationError), (None, TypeError)])
def test_a_refused_component_changes_nothing(node, value, error):
    snapshot = node.position
    with pytest.raises(error, match="crate"):
        snapshot.x = value
    assert snapshot == node.position == (3, 2, 1)


@pytest.mark.parametrize(
    "operate", [operator.iadd, operator.isub, operator.imul, operator.itruediv]
)
def test_augmented_assignment_makes_a_new_vector(node, operate):
    snapshot = node.position
    result = operate(snapshot, 2)
    assert result == [operate(part, 2) for part in (3, 2, 1)]
    result.x = 9
    assert snapshot == node.position == (3, 2, 1)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_no_other_edit_is_lost(node, edit):
    for value in node.position, Pose((3, 2, 1)).position:
        with pytest.raises(ValueError, match="read-only"):
            edit(value)
        assert value == node.position == (3, 2, 1)


def test_a_refusal_names_the_node_and_the_way_out(node):
    with pytest.raises(ValidationError, match=r"crate.*node\.position = ") as caught:
        node.position.normalize()
    assert caught.value.node is node


def test_a_misspelt_component_raises(node):
    with pytest.raises(AttributeError, match="'X'"):
        node.position.X = 1


@pytest.mark.parametrize(
    "duplicate",
    [Vector3, Vector3.copy, copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))],
)
def test_a_copy_is_writable_and_unbound(node, duplicate):
    twin = duplicate(node.position)
    twin.x = 0
    twin[1:] = 0
    assert twin == Vector3()
    assert node.position == (3, 2, 1)
