"""Levels with no physics of their own: name endings, and plain meshes below a body."""

import itertools

import numpy as np
import pytest
from formats.gltf_files import BALL, FACES, TETRAHEDRON, quietly, sample
from samples import outside
from support import G, ball, count_work, cube_mesh, floor, near, run, settle
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    FormatError,
    Group,
    Mesh,
    PhysicsWarning,
    RigidBody,
    ValidationError,
    load_gltf,
    save_gltf,
)

DOWN = (0, -1, 0)


def cubes(draft, *centers, size=1.0):
    mesh = cube_mesh(*centers)
    return draft.mesh((mesh.vertices * size).astype("f4"), mesh.indices)


def posts(draft, size=1.0):
    """Two cubes with a gap between them, which only a hull spans."""
    return cubes(draft, (-2, 0, 0), (2, 0, 0), size=size)


def top_at(world, x, z=0):
    hit = world.raycast((x, 100, z), DOWN)
    return hit and hit.point.y


def meshes(root):
    return [node for node in root.traverse() if isinstance(node, Mesh)]


def kinds(world):
    return {body.name: body.type for body in world.bodies}


@sweep(3)
@pytest.mark.parametrize(
    ("ending", "type", "is_hull", "is_drawn"),
    [
        ("col", "static", False, True),
        ("convcol", "static", True, True),
        ("colonly", "static", False, False),
        ("convcolonly", "static", True, False),
        ("rigid", "dynamic", True, True),
    ],
)
def test_each_ending_makes_its_body(void, draft, draw, ending, type, is_hull, is_drawn):
    size, height, turn = draw(1, 0.05, 10), draw(1, 0.3, 3), draw.heading()
    mirror = 1 if draw.is_sample else draw.rng.choice([-1.0, 1.0])
    name, scale = f"gate-{ending}", [mirror, height, 1]
    gate = draft.node(name, mesh=posts(draft, size * 100), scale=scale, rotation=turn.tolist())
    draft.node("level", children=[gate], scale=[0.01] * 3, translation=[0, 2, 0])

    level = load_gltf(draft.write(), colliders="named")

    [body] = void.bodies
    assert (level.find(name), body.type, len(meshes(level))) == (body, type, is_drawn)
    x, _, z = turn * (2 * size, 0, 0)
    top = pytest.approx(2 + size * height / 2, rel=1e-4)
    assert (top_at(void, x, z), top_at(void, 0)) == (top, top if is_hull else None)
    if type == "dynamic":
        assert body.mass == pytest.approx(1000 * 5 * size**3 * height, rel=1e-4)


@sweep(4)
def test_rigid_crate_falls_on_a_col_floor_and_sleeps(make_world, draft, draw):
    world, side = make_world(fixed_delta=1 / draw(60, 30, 240)), draw(1, 0.2, 3)
    draft.node("floor-col", mesh=cubes(draft), scale=[40, 1, 40], translation=[0, -0.5, 0])
    draft.node("crate-rigid", mesh=cubes(draft, size=side), translation=[1, side + 1, 2])
    crate = load_gltf(draft.write("level.glb"), colliders="named").find("crate-rigid")

    run(world, 0.3)
    assert crate.get_velocity().linear.y == pytest.approx(-G * world.time, rel=1e-4)
    settle(world, crate)
    assert crate.position == near((1, side / 2, 2), 0.01)


@pytest.mark.parametrize(
    "name",
    "a-col a_col a$col A-COL a_Col.001 a-col_001 a-col2 a-col.001.002 -col a$col_east".split(),  # noqa: SIM905
)
def test_spellings_that_count(void, draft, name):
    draft.node(name, mesh=draft.mesh())
    load_gltf(draft.write(), colliders="named")
    assert kinds(void) == {name: "static"}


@pytest.mark.parametrize(
    "name", ["protocol", "col", "a col", "a.col", "a-column", "a$column", "a-col-b", "a-1col", ""]
)
def test_spellings_that_do_not(void, draft, name):
    draft.node(name, mesh=draft.mesh())
    assert len(meshes(load_gltf(draft.write(), colliders="named"))) == 1
    assert void.bodies == ()


def test_endings_are_only_read_when_asked_for(draft):
    for name in "a-col", "b-noimp", "c-colonly":
        draft.node(name, mesh=draft.mesh())
    assert len(meshes(load_gltf(draft.write()))) == 3  # and it needs no world


def test_the_name_of_a_mesh_counts_for_each_node_without_an_ending(void, draft):
    mesh = posts(draft)
    draft.json["meshes"][mesh]["name"] = "posts-convcol.004"
    draft.node("plain", mesh=mesh)
    draft.node("named-col", mesh=mesh, translation=[0, 0, 5])
    load_gltf(draft.write(), colliders="named")
    assert (top_at(void, 0), top_at(void, 0, 5), top_at(void, 2, 5)) == (near(0.5), None, near(0.5))


@pytest.mark.parametrize("colliders", ["named", "all"])
def test_noimp_drops_all_below_it_unread(void, draft, colliders):
    below = [draft.node("wall-col", mesh=99), draft.node("ball", motion={}, collider=BALL)]
    draft.node("sketch-noimp.001", children=below)
    draft.node("kept")
    level = load_gltf(draft.write(), colliders=colliders)
    assert ([node.name for node in level.children], void.bodies) == (["kept"], ())


def test_what_refers_to_a_dropped_node_does_without(void, draft):
    parts = [draft.node(name, trigger=BALL) for name in ("in", "out-noimp")]
    draft.node("zone", trigger={"nodes": parts}, children=parts)
    joint = {"connectedNode": draft.node("hook-noimp"), "joint": draft.add("physicsJoints", {})}
    draft.node("lamp", motion={}, collider=BALL, children=[draft.node("cord", joint=joint)])
    with pytest.warns(PhysicsWarning, match="joints to a node that -noimp drops .*: cord"):
        level = load_gltf(draft.write(), colliders="named")
    assert ([node.name for node in level.find("zone").children], void.joints) == (["in"], ())


def test_all_takes_the_unskinned_meshes_outside_bodies(void, draft):
    mesh = draft.mesh()
    draft.node("house", mesh=mesh, children=[draft.node("roof", mesh=mesh)])
    draft.node("figure", mesh=mesh, skin=draft.add("skins", {"joints": [0]}))
    for name, physics in [
        ("proxy-colonly", {}),
        ("crate-rigid", {}),
        ("ball", {"motion": {}, "collider": BALL}),
        ("post", {"collider": BALL}),
        ("zone", {"trigger": BALL}),
    ]:
        look = draft.node("group", children=[draft.node("look", mesh=mesh)])
        draft.node(name, mesh=mesh, children=[look], **physics)
    draft.node("shaped", collider={"geometry": {"node": draft.node("shape", mesh=mesh)}})

    load_gltf(draft.write(), colliders="all")

    static = dict.fromkeys(("house", "roof", "proxy-colonly", "post", "shaped"), "static")
    assert kinds(void) == static | {"crate-rigid": "dynamic", "ball": "dynamic"}
    assert [len(body.get_colliders()) for body in void.bodies] == [1] * 7


@pytest.mark.parametrize("ending", ["col", "rigid", "colonly"])
def test_the_files_own_physics_wins(void, draft, ending):
    draft.node(f"post-{ending}", mesh=posts(draft), collider=BALL)
    fin = draft.node("fin-col", mesh=posts(draft))
    draft.node("ball", motion={}, collider=BALL, children=[fin], translation=[0, 0, 9])
    level = load_gltf(draft.write(), colliders="all")
    assert kinds(void) == {f"post-{ending}": "static", "ball": "dynamic"}
    assert (top_at(void, 0), top_at(void, 2), top_at(void, 2, 9)) == (near(0.5), None, None)
    assert len(meshes(level)) == 2


def test_static_endings_below_a_rigid_one_are_its_parts(earth, draft):
    leg = draft.node("leg-convcolonly", mesh=cubes(draft), translation=[0, -1, 0])
    draft.node("stool-rigid", mesh=cubes(draft), children=[leg], translation=[0, 3, 0])
    stool = load_gltf(draft.write(), colliders="named").find("stool-rigid")
    settle(earth, stool)
    assert (stool.mass, stool.position.y) == (pytest.approx(2000), near(1.5))


def test_all_primitives_make_one_shape_without_the_vertices_of_others(void, draft):
    row = cube_mesh((0, 0, 0), (1, 0, 0), (9, 0, 0))
    mesh = draft.mesh(row.vertices, row.indices[:12])
    primitives = draft.json["meshes"][mesh]["primitives"]
    primitives.append(primitives[0] | {"indices": draft.accessor(row.indices[12:24].ravel())})
    draft.node("bar-rigid", mesh=mesh)
    assert load_gltf(draft.write(), colliders="named").children[0].mass == pytest.approx(2000)


def test_the_shape_has_the_nodes_own_morph_weights(void, draft):
    cube = cube_mesh()
    rise = draft.accessor(np.tile(np.float32((0, 1, 0)), (len(cube.vertices), 1)))
    mesh = draft.mesh(cube.vertices, cube.indices, targets=[{"POSITION": rise}])
    for x in 0, 3:
        draft.node("lift-col", mesh=mesh, weights=[x], translation=[x, 0, 0])
    load_gltf(draft.write(), colliders="named")
    assert (top_at(void, 0), top_at(void, 3)) == (near(0.5), near(3.5))


@pytest.mark.parametrize("name", ["odd", "odd-rigid"])
@pytest.mark.parametrize(
    ("points", "scale"),
    [(TETRAHEDRON * np.float32((1, 0, 0)), 1), (TETRAHEDRON, 0)],
)
def test_a_mesh_that_cannot_collide_does_not_stop_the_level(void, draft, name, points, scale):
    draft.node(name, mesh=draft.mesh(points), scale=np.broadcast_to(scale, 3).tolist())
    draft.node("sound", mesh=draft.mesh())
    with pytest.warns(PhysicsWarning, match=f"get no collider: {name}"):
        load_gltf(draft.write(), colliders="all")
    void.step()
    assert kinds(void) == {"sound": "static"}


def test_an_ending_without_a_mesh_and_a_flat_hull_are_reported(void, draft):
    draft.node("walls-col")
    draft.node("card-rigid", mesh=draft.mesh(faces=FACES[:1]))
    with pytest.warns(PhysicsWarning) as caught:
        load_gltf(draft.write(), colliders="named")
    first, second = (str(warning.message) for warning in caught)
    assert "without a mesh: walls-col" in first
    assert "thin solids: card-rigid" in second


def test_refusals_leave_nothing(void, draft):
    draft.node("floor-col", mesh=draft.mesh())
    draft.node("wall-col", mesh=draft.mesh(faces=FACES + 1))
    with pytest.raises(FormatError, match="holds the index 4"):
        load_gltf(draft.write(), colliders="named")
    for wrong, error in (True, ValidationError), ("trimesh", ValidationError), (0, TypeError):
        with pytest.raises(error, match="colliders must be one of False, 'named', 'all'"):
            load_gltf(draft.write(), colliders=wrong)
    assert void.bodies == ()


def test_a_saved_level_loads_as_the_same_bodies(void, make_world, draft, file):
    for x, ending in enumerate(["col", "convcol", "colonly", "rigid", "plain"]):
        draft.node(f"a-{ending}", mesh=posts(draft), translation=[0, 0, 2 * x])
    save_gltf(load_gltf(draft.write(), colliders="all"), file)
    for colliders in False, "all":
        world = make_world()
        level = load_gltf(file, colliders=colliders)
        assert (kinds(world), len(meshes(level))) == (kinds(void), 4)
        for x, z in itertools.product((0, 2), range(0, 10, 2)):
            assert top_at(world, x, z) == top_at(void, x, z)


def test_copies_share_a_shape_and_cost_in_proportion(void, draft):
    mesh, work = posts(draft), []
    for count in 30, 270:
        for x in range(count):
            draft.node(f"post-col.{x:03}", mesh=mesh, translation=[5 * x, count, 0])
        path = draft.write()
        load_gltf(path, colliders="all")
        work.append(count_work(lambda: load_gltf(path, colliders="all")))  # noqa: B023
    assert work[1] < 10.5 * work[0]
    assert len({body.get_colliders()[0].geometry for body in void.bodies[-300:]}) == 1


@outside
@pytest.mark.parametrize("name", ["crater_terrain.glb", "van.glb", "CesiumMilkTruck.glb"])
def test_exported_models_collide_where_they_are_drawn(void, name):
    model = quietly(load_gltf, sample(name), colliders="all")
    low, high = model.get_bounds()
    origins = np.random.default_rng(0).uniform(low, high, (200, 3)) + (0, 2 * high.y - 2 * low.y, 0)
    drawn = void.raycast_many(origins, DOWN, against="meshes").distances
    assert np.isfinite(drawn).sum() > 100
    assert void.raycast_many(origins, DOWN).distances == pytest.approx(drawn, abs=1e-3)


@sweep(3)
def test_a_plain_file_collides_below_a_static_body(make_world, draft, draw):
    world, size = make_world(fixed_delta=1 / draw(60, 30, 240)), draw(1, 0.5, 5)
    draft.node("posts", mesh=posts(draft, size))
    RigidBody(type="static").add(load_gltf(draft.write()))
    on, between = (ball(0.2, position=(x, size + 0.5, 0)) for x in (2 * size, 0))
    run(world, 2)
    assert on.position.y == near(size / 2 + 0.2)
    assert between.position.y < -size


def test_a_plain_file_gives_a_dynamic_body_its_shape(gravity, draft):
    floor()
    draft.node("crate", mesh=cubes(draft), scale=[2, 1, 1])
    crate = RigidBody(position=(0, 2, 0)).add(load_gltf(draft.write()))
    settle(gravity, crate)
    assert (crate.mass, crate.position.y) == (pytest.approx(2000), near(0.5))


@pytest.mark.parametrize(("name", "physics"), [("a", {"collider": BALL}), ("a-col", {})])
def test_the_other_meshes_of_a_file_with_physics_never_collide(void, draft, name, physics):
    draft.node(name, mesh=draft.mesh(), translation=[0, 0, 9], **physics)
    draft.node("grass", mesh=cubes(draft))
    RigidBody(type="static").add(load_gltf(draft.write(), colliders="named"))
    assert top_at(void, 0) is None


def test_a_mesh_that_was_saved_as_not_colliding_stays_so(reload):
    cube = BoxGeometry()
    prop, world = reload(Group().add(Mesh(cube), Mesh(cube, collide=False, position=(3, 0, 0))))
    RigidBody(type="static").add(prop)
    assert (top_at(world, 0), top_at(world, 3)) == (near(0.5), None)
