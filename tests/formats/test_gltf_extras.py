"""A file's `extras` and a node's `user_data`."""

import json
import math

import numpy as np
import pytest
from formats.gltf_files import BALL
from support import box, zone

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Group,
    Mesh,
    PhysicsWarning,
    RevoluteJoint,
    Scene,
    Vector3,
    load_gltf,
    save_gltf,
)

DATA = {"team": "röd", "health": 2**70, "speed": 0.1, "loot": [None, True, {"keys": []}], "": {}}


def labels(root):
    return {node.user_data["is"]: node for node in root.traverse() if hasattr(node, "user_data")}


def test_extras_go_to_the_node_that_has_the_name(void, draft):
    mesh = draft.mesh()
    for name, keys in {
        "spawn": {},
        "rock": {"mesh": mesh},
        "wall-col": {"mesh": mesh},
        "ball": {"mesh": mesh, "motion": {}, "collider": BALL},
        "zone": {"trigger": BALL},
    }.items():
        draft.node(name, extras=DATA | {"is": name}, **keys)
    draft.node("bare", mesh=mesh)
    draft.add("scenes", {"nodes": list(range(6)), "extras": {"is": "scene.gltf"}})

    level = load_gltf(draft.write(), colliders="named")

    assert [(key, node.name) for key, node in labels(level).items()] == [
        (name, name) for name in ("scene.gltf", "spawn", "rock", "wall-col", "ball", "zone")
    ]
    assert level.find("ball").user_data == DATA | {"is": "ball"}


@pytest.mark.parametrize("data", [DATA, {}, [1, "a"], "enemy", 0, False])
def test_any_json_comes_back(reload, data):
    marker = Group(name="marker")
    marker.user_data = data
    back = reload(Scene().add(marker))[0].find("marker").user_data
    assert (back, type(back)) == (data, type(data))


@pytest.mark.parametrize("position", [(0, 0, 0), (1, 0, 0)])
def test_every_kind_of_node_keeps_its_own_through_many_saves(void, reload, position):
    wall, door = box(type="static"), box(position=(2, 0, 0))
    nodes = {
        "root": Scene(position=position),
        "wall": wall,
        "door": door,
        "collider": door.children[0],
        "part": BoxCollider(position=(0, 1, 0)),
        "group": Group(),
        "mesh": Mesh(BoxGeometry()),
        "zone": zone(),
        "hinge": RevoluteJoint(wall, door),
    }
    door.add(nodes["part"], nodes["group"], nodes["mesh"])
    scene = nodes["root"].add(wall, door, nodes["zone"], nodes["hinge"])
    for label, node in nodes.items():
        node.user_data = {"is": label}
    for _ in range(3):
        scene, _ = reload(scene)
        found = labels(scene)
        assert sum(hasattr(node, "user_data") for node in scene.traverse()) == len(nodes)
        for label in nodes.keys() - {"root"}:
            assert type(found[label]) is type(nodes[label]), label


def test_users_keys_never_meet_ours(void, reload):
    ours = {"drawcallLedByPoses": True, "drawcallNeverCollides": True}
    lift, belt = box(name="lift", type="kinematic"), box(name="belt", type="kinematic_velocity")
    rock = Mesh(BoxGeometry(), name="rock")
    lift.user_data, belt.user_data, rock.user_data = {"drawcallLedByPoses": 0}, ours, ours
    scene, _ = reload(Scene().add(lift, belt))
    for old in lift, belt:
        new = scene.find(old.name)
        assert (new.type, new.user_data) == (old.type, old.user_data)
    new = reload(rock)[0].find("rock")
    assert (new.collide, new.user_data) == (True, ours)


def test_tuples_vectors_and_numpy_values_are_written_as_json(tmp_path):
    node = Group(name="path", position=(1, 0, 0))
    node.user_data = {"a": (1, (2,)), "b": Vector3((1, 2, 3)), "c": np.int8(4), "d": np.eye(2) > 0}
    save_gltf(node, tmp_path / "a.gltf")
    [entry] = json.loads((tmp_path / "a.gltf").read_bytes())["nodes"]
    truths = [[True, False], [False, True]]
    assert entry["extras"] == {"a": [1, [2]], "b": [1, 2, 3], "c": 4, "d": truths}


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def circle():
    value = []
    value += value, value
    return value


@pytest.mark.parametrize(
    "make",
    [
        *(object, Group, set, bytes, circle),
        *(lambda: [math.nan], lambda: math.inf, lambda: {1: 2}, lambda: 10**5000),
        *(lambda: nested(101), lambda: nested(5000), lambda: np.array([1j])),
        lambda: np.longdouble("inf"),
    ],
)
def test_what_json_cannot_hold_is_left_out_with_a_warning(reload, make):
    some, whole = Group(name="some"), Group(name="whole")
    some.user_data, whole.user_data = {"bad": make(), "good": nested(100)}, [make()]
    with pytest.warns(PhysicsWarning, match="not JSON is left out: Scene/some, Scene/whole"):
        scene, _ = reload(Scene().add(some, whole))
    assert scene.find("some").user_data == {"good": nested(100)}
    assert not hasattr(scene.find("whole"), "user_data")
    assert some.user_data.keys() == {"bad", "good"}
