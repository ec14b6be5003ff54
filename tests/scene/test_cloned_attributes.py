"""What a clone makes of its user's attributes."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import numpy as np
import pytest
from support import X, box

from drawcall_physics import Group, JointDrive, Matrix44, Node, Quaternion, RevoluteJoint, Vector3

Pair = namedtuple("Pair", "first second")
HOLDERS = {
    "list": (lambda x: [x], lambda held: held[0]),
    "tuple": (lambda x: (1, (x,)), lambda held: held[1][0]),
    "named tuple": (lambda x: Pair(1, x), lambda held: held.second),
    "dict": (lambda x: {"a": [x]}, lambda held: held["a"][0]),
    "key": (lambda x: Counter([x]), lambda held: next(held.elements())),
    "ordered": (lambda x: OrderedDict(a=x), lambda held: held["a"]),
    "default": (lambda x: defaultdict(list, a=x), lambda held: held["b"] or held["a"]),
    "deque": (lambda x: deque([x], 3), lambda held: held[0]),
    "set": (lambda x: {x}, lambda held: next(iter(held))),
    "frozenset": (lambda x: frozenset([x]), lambda held: next(iter(held))),
    "array": (lambda x: np.array([[x]]), lambda held: held[0, 0]),
    "method": (lambda x: x.traverse, lambda held: next(held())),
}


@pytest.mark.parametrize(("hold", "take"), HOLDERS.values(), ids=HOLDERS)
def test_nodes_of_the_subtree_become_their_copies_and_others_stay(hold, take):
    table, outsider = Group().add(leg := Node()), Node()
    table.own, table.other = hold(leg), hold(outsider)
    twin = table.clone()
    assert (take(twin.own), take(twin.other)) == (twin.children[0], outsider)
    assert (take(table.own), type(twin.own)) == (leg, type(table.own))


@pytest.mark.parametrize(
    "make", [Vector3, Quaternion, Matrix44, lambda: np.zeros(3), lambda: bytearray(3)]
)
def test_vectors_and_arrays_are_not_shared(make):
    node = Node()
    node.plain, node.nested = make(), {"a": (make(),)}
    twin = node.clone()
    twin.plain[0] = twin.nested["a"][0][0] = 7
    assert np.array_equal(node.plain, make())
    assert np.array_equal(node.nested["a"][0], make())
    assert type(twin.plain) is type(node.plain)


def test_position_that_was_kept_does_not_reach_the_original():
    node = Node(position=X)
    node.home = node.position
    node.clone().home.x = 5
    assert node.position == node.home == X


def test_sharing_and_cycles_are_kept_at_any_depth():
    team = Group().add(one := Node(), two := Node())
    one.all = two.all = [one, two]
    one.all.append((one.all,))
    one.chain, one.brain, one.map = two, object(), np.zeros(3)
    one.map.flags.writeable = False
    for index in range(10_000):
        one.chain = (one.chain,) if index < 5000 else [one.chain]
    first, second = team.clone().children
    assert first.all is second.all is first.all[2][0] is not one.all
    assert (first.brain, id(first.map)) == (one.brain, id(one.map))
    link = first.chain
    for _ in range(10_000):
        link = link[0]
    assert link is second


def test_drive_becomes_that_of_the_cloned_joint(space):
    fan = Group().add(blade := box(), hinge := RevoluteJoint(None, blade))
    fan.motor = JointDrive()
    hinge.set_drive(fan.motor)
    twin = fan.clone()
    assert twin.motor is twin.children[1].drive is not fan.motor
