"""What exporters write that a plain reading would get wrong, or refuse."""

import math

import numpy as np
import pytest
from formats.figures import Figure, exported, flesh, human, matrix, moved, snake
from formats.gltf_files import BALL, FACES, TETRAHEDRON, quietly
from measures import area, area_vectors, triangles, volume
from support import X, Y, Z, ball, cube_mesh, linear, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    FormatError,
    Mesh,
    MeshCollider,
    PhysicsWarning,
    RevoluteJoint,
    RigidBody,
    load_geometry,
    load_gltf,
)

INSTANCING = "EXT_mesh_gpu_instancing"
SQUARE = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)], "f4") / 2
SQUARE_FACES = np.array([(0, 1, 2), (0, 2, 3)], "u2")


def meshes(root):
    return [node for node in root.traverse() if isinstance(node, Mesh)]


def test_a_hull_wraps_only_the_vertices_that_triangles_use(draft, void):
    cubes = cube_mesh((5, 0, 0), (0, 0, 0))
    mesh = draft.mesh(cubes.vertices, cubes.indices[12:])
    draft.node("drawn", mesh=mesh)
    merged = MeshCollider(load_geometry(draft.write()), "convex_hull")
    model = load_gltf(draft.write())
    draft.node("own", motion={}, collider={"geometry": {"mesh": mesh, "convexHull": True}})

    bodies = RigidBody().add(merged), RigidBody(colliders="convex_hull").add(model)
    masses = [body.mass for body in (*bodies, load_gltf(draft.write()).find("own"))]

    assert masses == pytest.approx([1000] * 3)


@sweep(8)
def test_a_skinned_mesh_is_where_its_bones_are(tmp_path, draw):
    bones = human(draw)
    figure = exported(tmp_path, bones, draw)
    wanted = np.vstack([flesh(bone, 24)[0] for bone in figure.bones if bone.radius])

    drawn = meshes(load_gltf(figure.write()))
    merged = load_geometry(figure.write())

    placed = np.vstack([moved(triangles(m.geometry), np.array(m.matrix_world)) for m in drawn])
    assert merged.vertices == near(wanted, 1e-3)
    assert placed == near(triangles(merged), 1e-4)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 1, 3), (0, 0, 0)])
def test_a_skin_turns_normals_and_ignores_its_nodes_transform(draft, scale):
    normals = np.tile(np.float32((0, 1, 0)), (4, 1))
    pulls = {"JOINTS_0": np.uint8([(0, 1, 0, 0)] * 4), "WEIGHTS_0": np.float32([(1, 3, 0, 0)] * 4)}
    attributes = {
        name: draft.accessor(rows) for name, rows in (pulls | {"NORMAL": normals}).items()
    }
    bones = [
        draft.node("bone", translation=[x, 0, 0], rotation=turn(X, math.pi / 2)) for x in (0, 4)
    ]
    mesh, skin = draft.mesh(SQUARE, SQUARE_FACES, attributes), draft.add("skins", {"joints": bones})
    draft.node(
        "card", mesh=mesh, skin=skin, scale=scale, rotation=turn(Y, 1), translation=[7, 7, 7]
    )

    card = load_geometry(draft.write())

    corners = np.array([(2.5, -0.5, 0), (3.5, 0.5, 0)])
    assert np.array(meshes(load_gltf(draft.write()))[0].get_bounds()) == near(corners, 1e-5)
    assert area_vectors(card).sum(axis=0) == near(Z, 1e-5)
    assert card.normals == near(np.tile(Z, (4, 1)), 1e-5)


def test_a_collider_made_of_a_skinned_node_is_posed(tmp_path, void):
    figure = Figure(tmp_path, snake(3), bent=True)
    skinned = len(figure.draft.json["nodes"]) - 1
    figure.draft.node("solid", collider={"geometry": {"node": skinned}})

    solid = load_gltf(figure.write()).find("solid")

    assert np.array(solid.get_bounds()) == near(np.array([(0, -0.03, -0.03), (0.6, 0.03, 0.03)]))


def test_triangles_too_far_out_for_one_geometry_are_refused_with_their_offset(draft):
    draft.node("scan", mesh=draft.mesh(TETRAHEDRON / 10), translation=[500_000, 5_400_000, 0])

    with pytest.raises(FormatError, match=r"Subtract the offset \(500000(\.1)?, 5400000, 0\)"):
        load_geometry(draft.write())
    assert np.ptp(load_gltf(draft.write()).get_bounds(), axis=0) == near([0.1] * 3, 1e-6)

    draft.json["nodes"][0]["translation"] = [500, 5400, 0]
    assert area(load_geometry(draft.write())) == pytest.approx((3 + 3**0.5) / 200, rel=0.01)


def test_a_geometry_leaves_out_what_is_hidden(draft):
    hidden = {"KHR_node_visibility": {"visible": False}}
    draft.node("hidden", mesh=draft.mesh(), extensions=hidden, children=[1])
    draft.node("below it", mesh=0)
    draft.node("shown", mesh=0)

    assert len(load_geometry(draft.write()).indices) == 4


@pytest.mark.parametrize(("listed", "x"), [([0], 1), ([0, 2], 11), ([1, 0], 1)])
def test_a_scene_may_list_a_child(draft, listed, x):
    draft.node("model", mesh=draft.mesh(), translation=[1, 0, 0])
    draft.node("between", children=[0])
    draft.node("holder", children=[1], translation=[10, 0, 0])
    draft.json["scenes"] = [{"nodes": listed}]

    assert [mesh.world_position.x for mesh in meshes(load_gltf(draft.write()))] == [x]


def test_required_animation_pointers_are_left_out(draft):
    draft.json["extensionsRequired"] = ["KHR_animation_pointer"]
    draft.add("animations", {"name": "blink"})

    with pytest.warns(PhysicsWarning, match="animations are left out: blink"):
        load_gltf(draft.write())


def forest(draft, name="trees", **columns):
    attributes = {
        key: draft.accessor(rows, normalized=rows.dtype.kind == "i")
        for key, rows in columns.items()
    }
    draft.json["extensionsRequired"] = [INSTANCING]
    extensions = {INSTANCING: {"attributes": attributes}}
    draft.node(name, mesh=draft.mesh(), extensions=extensions, translation=[0, 9, 0], scale=[2] * 3)
    return draft.write()


@pytest.mark.parametrize("kind", ["f4", "i2"])
def test_each_instance_is_a_mesh(draft, kind):
    places = np.float32([(1, 0, 0), (0, 0, 5), (3, 3, 3)])
    turns = np.array([turn(axis, 1) for axis in (X, Y, Z)])
    scales = np.float32([(1, 1, 1), (1, 2, 3), (-1, 1, 1)])
    stored = (turns * (1 if kind == "f4" else 32767)).astype(kind)
    path = forest(draft, TRANSLATION=places, ROTATION=stored, SCALE=scales)

    trees = meshes(load_gltf(path).find("trees"))

    assert len({id(tree.geometry) for tree in trees}) == 1
    for tree, place, rotation, scale in zip(trees, places, turns, scales, strict=True):
        wanted = np.diag((*scale, 1)) @ matrix(place, rotation) @ matrix((0, 9, 0), scale=2)
        assert np.array(tree.matrix_world) == near(wanted, 1e-3)
    assert volume(load_geometry(path)) == pytest.approx(8 * (1 + 6 + 1) / 6, rel=1e-4)


@pytest.mark.parametrize("holder", ["island", "island-rigid"])
def test_each_instance_of_a_level_collides(draft, void, holder):
    forest(draft, "trees-convcol", TRANSLATION=np.float32([(2, 0, 0), (4, 0, 0)]))
    draft.node(holder, mesh=draft.mesh(TETRAHEDRON + 20), children=[0])
    load_gltf(draft.write(), colliders="named")

    hits = [void.raycast((x + 0.1, 0, 0.1), Y, 20) for x in (0, 4, 8)]

    assert [hit and hit.distance for hit in hits] == [None, near(9), near(9)]


def test_instances_that_are_too_many_or_uneven_are_refused(draft):
    with pytest.raises(FormatError, match="must have one count, not 3 and 4"):
        load_gltf(forest(draft, TRANSLATION=TETRAHEDRON, SCALE=TETRAHEDRON[:3]))
    for accessor in draft.json["accessors"][:2]:
        accessor.update(count=900_000, bufferView=None)
    with pytest.raises(FormatError, match=r"instancing\.attributes takes the memory"):
        load_gltf(draft.write())


@pytest.mark.parametrize("restitution", [1.2, 2])
def test_a_bumper_gives_back_more_than_it_gets(draft, void, restitution):
    rubber = {"restitution": restitution, "restitutionCombine": "maximum"}
    draft.node("bumper", collider=BALL | {"physicsMaterial": draft.add("physicsMaterials", rubber)})
    load_gltf(draft.write())
    pinball = ball(position=(0, 2, 0), velocity=(0, -3, 0))

    run(void, 1)

    assert linear(pinball).y == pytest.approx(3 * restitution, rel=0.01)


def test_restitutions_average_and_give_way_to_a_third_materials_rule(draft, void):
    def solid(**material):
        return BALL | {"physicsMaterial": draft.add("physicsMaterials", material)}

    floors = solid(restitution=0), solid(restitution=0.25, restitutionCombine="multiply")
    for x, floor in zip((0, 5), floors, strict=True):
        draft.node("floor", collider=floor, translation=[x, 0, 0])
        motion = {"linearVelocity": [0, -5, 0]}
        draft.node("ball", collider=solid(restitution=0.8), motion=motion, translation=[x, 2, 0])
    load_gltf(draft.write())

    run(void, 1)

    assert [linear(body).y / 5 for body in void.bodies[1::2]] == near([0.4, 0.2], 0.02)


def jointed(draft, *limits, drives=(), spin=0):
    joint = draft.add("physicsJoints", {"limits": limits, "drives": drives})
    wheel = draft.node("wheel", motion={"angularVelocity": [0, spin, 0]}, collider=BALL)
    draft.node("axle", joint={"connectedNode": wheel, "joint": joint})
    return load_gltf(draft.write())


def locked(key, *axes):
    return {f"{key}Axes": axes, "min": 0, "max": 0}


def test_the_largest_float_is_a_hard_limit(draft, gravity):
    level = jointed(draft, locked("linear", 0, 1, 2) | {"stiffness": 3.4e38, "damping": 3.4e38})

    run(gravity, 1)

    assert level.find("wheel").position.y == near(0, 1e-3)


def test_the_largest_float_is_a_stiff_drive(draft, gravity):
    drive = {"type": "linear", "mode": "force", "axis": 1, "stiffness": 3.4e38, "damping": 3.4e38}
    level = jointed(draft, drives=[drive])

    run(gravity, 1)

    assert level.find("wheel").position.y == near(0, 1e-3)


@pytest.mark.parametrize(("lower", "upper"), [(-1, 7), (-1, 20), (-20, 0.5), (-7, 7)])
@pytest.mark.parametrize("spin", [-12, 12])
def test_a_hinge_of_more_than_a_turn_stops_at_both_ends(draft, void, lower, upper, spin):
    hinge = locked("linear", 0, 1, 2), locked("angular", 0, 2)
    level = jointed(draft, *hinge, {"angularAxes": [1], "min": lower, "max": upper}, spin=spin)
    axle = level.find("axle")
    assert (type(axle), axle.get_state().position) == (RevoluteJoint, near(0))

    for _ in range(2):
        run(void, 2)
        assert axle.get_state().position == near(upper if spin > 0 else lower, 0.02)
        void.reset()


def test_new_limits_of_many_turns_keep_the_hinges_angle(void):
    hinge = RevoluteJoint(None, ball(spin=(0, 4, 0)))
    run(void, 2)

    hinge.set_limits((-1.0, 40.0))

    assert hinge.get_state().position == near(8, 0.05)


def test_a_teleport_leaves_a_hinge_of_many_turns_on_the_turn_nearest_to_zero(void):
    wheel = ball()
    hinge = RevoluteJoint(None, wheel, limits=(-1.0, 40.0))
    void.step()

    wheel.teleport(quaternion=turn(Y, 0.5))
    void.step()

    assert hinge.get_state().position == near(0.5)


def test_a_ball_joint_counts_no_turns(draft, void):
    pivot = locked("linear", 0, 1, 2)
    level = jointed(draft, pivot, {"angularAxes": [1], "min": -7, "max": 7})
    assert level.find("axle").twist_limits is None

    with pytest.raises(FormatError, match="wider than a turn, on a joint that is no hinge"):
        jointed(draft, pivot, {"angularAxes": [1], "min": -1, "max": 7})


def hull(draft, points=TETRAHEDRON, faces=FACES):
    return {"geometry": {"mesh": draft.mesh(points, faces), "convexHull": True}}


FLOORS = {
    "box": lambda d: {"collider": d.shape("box"), "scale": (4, 0, 4)},
    "ball": lambda d: {"collider": BALL, "scale": (4, 0, 4)},
    "cylinder": lambda d: {"collider": d.shape("cylinder", height=50), "scale": (9, 0, 9)},
    "triangles": lambda d: {"collider": {"geometry": {"mesh": d.mesh()}}, "scale": (4, 0, 4)},
    "wide hull": lambda d: {"collider": hull(d), "scale": (400, 0, 400)},
    "in mm": lambda d: {"collider": d.shape("box", size=[1e3] * 3), "scale": (4e-3, 0, 4e-3)},
    "above": lambda d: {"children": [d.node("a", collider=d.shape("box"))], "scale": (4, 0, 4)},
    "matrix": lambda d: {
        "collider": d.shape("box"),
        "matrix": np.diag((4, 0, 4, 1)).ravel().tolist(),
    },
    "by name": lambda d: {"mesh": d.mesh(), "scale": (4, 0, 4)},
    "flat hull": lambda d: {"collider": hull(d, SQUARE * 100, SQUARE_FACES)},
    "scaled flat hull": lambda d: {"collider": hull(d, SQUARE, SQUARE_FACES), "scale": [100] * 3},
    "flat hull of 2 km": lambda d: {"collider": hull(d, SQUARE * 2000, SQUARE_FACES)},
}


@pytest.mark.parametrize("floor", FLOORS.values(), ids=FLOORS)
def test_a_flat_floor_is_within_a_centimetre_of_its_plane(draft, gravity, floor):
    draft.node("floor", **floor(draft))
    quietly(load_gltf, draft.write(), colliders="all")
    stone = ball(0.1, position=(0.5, 2, 0.5))

    run(gravity, 1.5)

    assert stone.position.y == near(0.1, 0.01)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_an_endless_two_sided_plane_has_no_edge_and_no_depth(draft, gravity, scale):
    plane = draft.shape("plane", doubleSided=True)
    draft.node("floor", collider=plane, scale=[scale] * 3)
    draft.node("gate", trigger=plane, scale=[scale] * 3, translation=[0, 3, 0])
    gate = quietly(load_gltf, draft.write()).find("gate")
    stones = [ball(0.1, position=(x, 1, 0)) for x in (15, 5000)]
    probes = [ball(0.1, position=(y * 99, y, 0), gravity_scale=0) for y in (2.89, 3.09, 3.11)]

    run(gravity, 1)

    assert [stone.position.y for stone in stones] == near([0.1, 0.1])
    assert gate.get_overlapping_bodies() == [probes[1]]


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("scale", [(1, 1, 1), (1, -1, 1)])
@pytest.mark.parametrize("motion", [None, {"isKinematic": True}, {"mass": 0, "gravityFactor": 0}])
def test_a_finite_plane_with_one_side_is_passed_from_below(
    draft, gravity, two_sided, scale, motion
):
    plane = draft.shape("plane", sizeX=4, sizeZ=4, doubleSided=two_sided)
    plane["physicsMaterial"] = draft.add("physicsMaterials", {"dynamicFriction": 0.1})
    draft.node("ledge", collider=plane, scale=scale, motion=motion)
    (ledge,) = quietly(load_gltf, draft.write()).find("ledge").get_colliders()
    stone = ball(0.1, position=(0, -1, 0), velocity=(0, 6, 0))

    run(gravity, 1.5)

    assert stone.position.y < -1 if two_sided else stone.position.y == near(0.1, 0.01)
    assert ledge.material.friction == 0.1
