"""Every name on a node belongs to its user, but for the public ones and `_drawcall`."""

import pickle

import pytest
from releases.everything import build
from support import G, box, near

import drawcall_physics
from drawcall_physics import BoxCollider, Node, RigidBody

NODES = [
    kind
    for kind in (getattr(drawcall_physics, name) for name in drawcall_physics.__all__)
    if isinstance(kind, type) and issubclass(kind, Node)
]


def private_names(thing):
    return {name for name in dir(thing) if name.startswith("_") and not name.endswith("__")}


@pytest.mark.parametrize("kind", NODES, ids=lambda kind: kind.__name__)
def test_classes_have_no_other_private_name(kind):
    assert private_names(kind) <= {"_drawcall"}


def test_nodes_have_no_other_private_name(gravity):
    scene = build()
    gravity.step(3)
    assert {name for node in scene.traverse() for name in private_names(node)} == {"_drawcall"}


class Drone(RigidBody):
    def __init__(self):
        self._id, self._speed, self._controls = "drone", 3, {"lift": 1}
        super().__init__(mass=1)
        self._parent = self._hull = BoxCollider()
        self.add(self._hull)

    def _move(self):
        self.set_velocity(linear=(self._speed, 0, 0))


def test_subclass_keeps_its_names_through_a_run_a_clone_and_a_pickle(gravity):
    box(position=(0, 100, 0))
    drone = Drone()
    drone._move()
    gravity.step(60)
    assert drone.position == near((3, -G / 2, 0), 0.03)
    for twin in drone.clone(), pickle.loads(pickle.dumps(drone)):
        assert (twin._id, twin._speed, twin._controls) == ("drone", 3, {"lift": 1})
        assert twin._controls is not drone._controls
        assert twin._hull is twin.children[0] is not drone._hull
