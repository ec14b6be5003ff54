"""What load_gltf cannot take as it is gets one warning, which names the nodes."""

import pytest
from formats.gltf_files import BALL, TETRAHEDRON, sample
from support import ball, near, run

from drawcall_physics import PhysicsWarning, load_gltf

CARD = TETRAHEDRON[[0, 3, 1]], None


def mesh_of(draft, *arrays, **fields):
    return {"geometry": {"mesh": draft.mesh(*arrays), **fields}}


def joined_to_itself(draft, name):
    index = len(draft.json.get("nodes", ()))
    joint = {"connectedNode": index, "joint": draft.add("physicsJoints", {})}
    draft.node(name, motion={}, collider=BALL, joint=joint)


APPROXIMATIONS = {
    "dynamic bodies.*decomposed": lambda d, name: d.node(name, motion={}, collider=mesh_of(d)),
    "triggers are decomposed": lambda d, name: d.node(name, trigger=mesh_of(d)),
    "stretched.*hulls": lambda d, name: d.node(name, collider=BALL, scale=(1, 2, 1)),
    "tapered.*hulls": lambda d, name: d.node(name, collider=d.shape("capsule", radiusTop=0.1)),
    "thin solids": lambda d, name: d.node(name, collider=mesh_of(d, *CARD, convexHull=True)),
    "endless planes": lambda d, name: d.node(name, collider=d.shape("plane", doubleSided=True)),
    "without colliders": lambda d, name: d.node(name, motion={}),
    "zero scale": lambda d, name: d.node(name, motion={}, collider=BALL, scale=(0, 0, 0)),
    "below uneven scale": lambda d, name: d.node(
        "shelf", scale=(1, 2, 1), children=[d.node(name, motion={}, collider=d.shape("box"))]
    ),
    "both frames on one body": joined_to_itself,
    "animations": lambda d, name: d.add("animations", {"name": name}),
}


@pytest.mark.parametrize("what", APPROXIMATIONS)
def test_each_approximation_gets_one_warning_that_names_the_nodes(draft, gravity, what):
    for name in ("Anna", "Bert"):
        APPROXIMATIONS[what](draft, name)

    with pytest.warns(PhysicsWarning, match=f"scene.gltf.*{what}.*Anna, Bert") as caught:
        load_gltf(draft.write())

    assert [warning.filename for warning in caught] == [__file__]
    gravity.step()


@pytest.mark.parametrize("name", ["drives.gltf", "filters.gltf", "joints.gltf", "triggers.gltf"])
def test_a_scene_that_needs_no_approximation_gets_no_warning(gravity, recwarn, name):
    load_gltf(sample(name))

    assert not recwarn


def test_a_loaded_scene_can_be_placed_and_loaded_again(draft, gravity):
    draft.node("block", collider=draft.shape("box"))
    load_gltf(draft.write())
    second = load_gltf(draft.write())
    second.position, second.scale = (10, 0, 0), 3
    balls = [ball(position=(x, 2.5, 0)) for x in (0, 10)]

    run(gravity, 2)

    assert [each.position.y for each in balls] == near([1, 2])
