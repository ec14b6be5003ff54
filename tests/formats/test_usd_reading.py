"""What load_usd makes of units, bodies, shapes, masses, materials, filters and instances."""

import math
from itertools import combinations

import numpy as np
import pytest
from formats.usd_files import (
    BODY,
    MASS,
    PAIRS,
    SOLID,
    assert_same_mass,
    axes,
    cube,
    ground,
    joint,
    mass_by_pixar,
    mesh,
    numbers,
    parsed,
    prim,
    write,
    wxyz,
    xyzw,
)
from PIL import Image
from pxr import Sdf, Usd, UsdPhysics
from support import G, X, Z, angular, cube_mesh, linear, near, run, turn
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    Mesh,
    MeshCollider,
    PhysicsWarning,
    Quaternion,
    RigidBody,
    load_usd,
)

BINDS, APPROXIMATED = "MaterialBindingAPI", "PhysicsMeshCollisionAPI"
SQUARE = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "modèle 1.usda"


def material(name, *lines, api=()):
    return prim(f"Material {name}", *lines, api=("PhysicsMaterialAPI", *api))


def test_unset_metadata_means_centimetres_and_y_up(gravity, file):
    body = load_usd(write(file, cube("a", size=50, at=(0, 200, 0)), header="")).find("a")
    assert body.world_position == near((0, 2, 0), 1e-9)
    assert body.mass == pytest.approx(125)


@pytest.mark.parametrize(
    ("axis", "pull", "up", "place"),
    [
        ("Z", (0, -G, 0), None, (1, 3, -2)),
        ("Z", (0, 0, -G), None, (1, 2, 3)),
        ("Y", (0, 0, -G), None, (1, -3, 2)),
        ("Z", (0, -G, 0), "z", (1, 2, 3)),
        ("Y", (0, 0, -G), "y", (1, 2, 3)),
    ],
)
def test_places_velocities_and_gravity_turn_alike(make_world, file, axis, pull, up, place):
    world = make_world(gravity=pull)
    scene = prim(
        "PhysicsScene scene",
        "vector3f physics:gravityDirection = (2, 4, 6)",
        f"float physics:gravityMagnitude = {math.sqrt(14)}",
    )
    body = cube("a", "vector3f physics:velocity = (1, 2, 3)", at=(1, 2, 3))
    write(file, scene, body, header=f'metersPerUnit = 1\nupAxis = "{axis}"')
    body = load_usd(file, up=up, apply_gravity=True).find("a")
    for vector in body.world_position, linear(body), world.gravity:
        assert vector == near(place, 1e-5)


def test_only_an_empty_world_without_a_gravity_of_its_own_takes_the_files(make_world, file):
    write(file, prim("PhysicsScene moon", "float physics:gravityMagnitude = 162"), header="")
    world = make_world()
    load_usd(file)
    assert world.gravity == near((0, -1.62, 0), 1e-6)
    world = make_world(gravity=(0, -5, 0))
    with pytest.warns(PhysicsWarning, match="keeps its own"):
        load_usd(file)
    assert world.gravity == near((0, -5, 0), 0)


@sweep(12)
def test_bodies_below_uneven_and_mirrored_scale_are_where_the_parser_has_them(void, file, draw):
    def scale():
        return [draw(size, 0.3, 3) * (1 if draw(1, -1, 2) > 0 else -1) for size in (1, 2, 3)]

    motion = (
        "vector3f physics:velocity = (1, 2, 3)",
        "vector3f physics:angularVelocity = (0, 90, 0)",
    )
    inner = cube("inner", *motion, at=(5, 1, 2), scale=scale())
    outer = cube("outer", inner, *motion, at=(1, 2, 3), scale=scale())
    scene = load_usd(write(file, prim("Xform top", outer, turn=draw.turn(), scale=scale())))
    stage = Usd.Stage.Open(str(file))
    shapes = parsed(stage, "Shape")
    for path, body in parsed(stage, "RigidBody").items():
        ours, frame = scene.find(path[1:]), axes(xyzw(body.rotation))
        assert ours.world_position == near(np.array(body.position), 1e-4)
        assert axes(ours.world_pose.quaternion) == near(frame, 1e-4)
        assert linear(ours) == near(frame @ (1, 2, 3), 1e-4)
        assert angular(ours) == near(frame @ (0, math.pi / 2, 0), 1e-4)
        assert ours.get_colliders()[0].size == near(2 * np.abs(shapes[path].halfExtents), 1e-4)
    void.step()


def test_body_flags_and_owners(gravity, file):
    lift = cube("lift", "bool physics:kinematicEnabled = 1", at=(0, 5, 0))
    off = cube("off", "bool physics:rigidBodyEnabled = 0", at=(2, 0, 0))
    physx = (
        *("float physxRigidBody:linearDamping = 0.5", "float physxRigidBody:angularDamping = 2"),
        *("bool physxRigidBody:disableGravity = 1", "bool physxRigidBody:enableCCD = 1"),
    )
    write(
        file,
        cube("falls", lift, off),
        cube("sleeps", "uniform bool physics:startsAsleep = 1", at=(9, 0, 0)),
        cube("floats", *physx, at=(-9, 0, 0)),
        cube("fixed", "bool physics:rigidBodyEnabled = 0", at=(0, 0, 9)),
    )
    find = load_usd(file).find
    run(gravity, 1)
    assert find("falls").mass == pytest.approx(2000)
    assert find("falls").world_position.y == near(-G / 2, 0.1)
    assert (find("lift").type, find("lift").world_position) == ("kinematic", near((0, 5, 0), 0))
    assert (find("sleeps").is_sleeping, find("fixed").type) == (True, "static")
    floats = find("floats")
    assert (floats.linear_damping, floats.angular_damping, floats.ccd) == (0.5, 2, "swept")
    assert floats.world_position.y == 0


@pytest.mark.parametrize("axis", ["X", "Y", "Z", None])
@pytest.mark.parametrize(
    ("kind", "reach", "radius", "volume"),
    [
        ("Capsule", 1, 0.5, math.pi * (1 / 4 + 1 / 6)),
        ("Cylinder", 1, 1, 2 * math.pi),
        ("Cylinder_1", 1, 1, 2 * math.pi),
        ("Cone", 1, 1, 2 * math.pi / 3),
    ],
)
def test_round_shapes_have_usds_sizes_and_axes(void, file, axis, kind, reach, radius, volume):
    lines = [f'uniform token axis = "{axis}"'] if axis else []
    body = load_usd(write(file, prim(f"{kind} a", *lines, api=(BODY, SOLID)))).find("a")
    along = np.identity(3)["XYZ".index(axis or "Z")]
    assert body.mass == pytest.approx(1000 * volume)
    assert body.world_center_of_mass == near(along * (-0.5 if kind == "Cone" else 0), 1e-6)
    assert body.get_bounds().max == near(np.where(along, reach, radius), 1e-6)


def test_a_sheared_plane_stays_a_plane(void, file):
    slope = prim("Plane slope", api=[SOLID], turn=turn(X, -math.pi / 4))
    load_usd(write(file, prim("Xform tall", slope, scale=(1, 3, 1))))
    assert void.raycast((7, 0, 2), (0, -1, 0)).distance == near(6, 1e-4)


def test_a_plane_is_endless_and_a_stretched_sphere_is_a_hull(void, file):
    write(
        file,
        prim("Plane floor", api=[SOLID], at=(0, 0, -9)),
        prim("Sphere egg", api=(BODY, SOLID), scale=(1, 2, 3)),
    )
    with pytest.warns(PhysicsWarning, match="convex hulls: /egg"):
        scene = load_usd(file)
    assert void.raycast((500, 500, 0), (0, 0, -1)).distance == near(9, 1e-4)
    # The hull's corners lie on the ellipsoid.
    assert 0.95 < scene.find("egg").mass / (1000 * 4 / 3 * math.pi * 6) < 1


@pytest.mark.parametrize(
    ("way", "volume", "is_hollow"),
    [
        ("none", 2, True),
        ("meshSimplification", 2, True),
        ("convexDecomposition", 2, True),
        ("convexHull", 5, False),
        ("boundingCube", 5, False),
        ("boundingSphere", 4 / 3 * math.pi * 6.75**1.5, False),
    ],
)
@pytest.mark.filterwarnings("ignore:.*are decomposed")
def test_approximations(void, file, way, volume, is_hollow):
    pair, line = cube_mesh((-2, 0, 0), (2, 0, 0)), f'uniform token physics:approximation = "{way}"'
    write(file, mesh("a", pair.vertices, pair.indices, line, api=(BODY, SOLID, APPROXIMATED)))
    assert load_usd(file).find("a").mass == pytest.approx(1000 * volume, rel=1e-3)
    assert (void.raycast((0, 9, 0), (0, -1, 0)) is None) == is_hollow


def test_a_flat_hull_stays_triangles_unless_it_must_have_a_mass(void, file):
    line, faces = 'uniform token physics:approximation = "convexHull"', [(0, 1, 2, 3)]
    write(
        file,
        mesh("floor", SQUARE, faces, line, api=(SOLID, APPROXIMATED)),
        mesh("card", SQUARE, faces, line, api=(BODY, SOLID, APPROXIMATED), at=(5, 0, 0)),
    )
    with pytest.warns(PhysicsWarning, match="thin solids: /card"):
        find = load_usd(file).find
    (floor,) = find("floor").get_colliders()
    assert isinstance(floor, MeshCollider)
    assert floor.approximation == "trimesh"
    assert find("card").mass > 0


@pytest.mark.parametrize(("orientation", "up"), [("rightHanded", 1), ("leftHanded", -1)])
def test_concave_polygons_are_split_and_wound_by_their_orientation(file, orientation, up):
    ell = [(0, 0, 0), (0, 0, 2), (1, 0, 2), (1, 0, 1), (2, 0, 1), (2, 0, 0)]
    lines = f'uniform token orientation = "{orientation}"', "int[] holeIndices = [0]"
    geometry = (
        load_usd(write(file, mesh("a", ell, [(0, 1, 2), range(6)], *lines))).find("a").geometry
    )
    a, b, c = geometry.vertices[geometry.indices].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)[:, 1] / 2 * up
    assert areas.min() >= 0
    assert areas.sum() == pytest.approx(3)


def test_looks(void, file):
    Image.new("RGB", (2, 2), "red").save(file.parent / "red.png")
    surface = 'uniform token info:id = "UsdPreviewSurface"', "token outputs:surface"

    def look(name, *inputs, shaders=()):
        output = f"token outputs:surface.connect = </{name}/s.outputs:surface>"
        return prim(f"Material {name}", output, prim("Shader s", *surface, *inputs), *shaders)

    picture = prim(
        "Shader t",
        *('uniform token info:id = "UsdUVTexture"', "asset inputs:file = @red.png@"),
        "float3 outputs:rgb",
    )
    uvs = 'texCoord2f[] primvars:st = [(0, 0), (1, 0.25)] (interpolation = "faceVarying")'
    write(
        file,
        look("glass", "color3f inputs:diffuseColor = (0, 0.214, 1)", "float inputs:opacity = 0.5"),
        look(
            "wood", "color3f inputs:diffuseColor.connect = </wood/t.outputs:rgb>", shaders=[picture]
        ),
        prim("Xform a", "color3f[] primvars:displayColor = [(1, 0.214, 0)]", prim("Cube orange")),
        prim("Cube pane", "rel material:binding = </glass>", api=[BINDS]),
        mesh(
            *("board", SQUARE, [(0, 1, 2)], "rel material:binding = </wood>", uvs),
            "int[] primvars:st:indices = [0, 1, 1]",
            api=[BINDS],
        ),
        prim("Cube helper", 'uniform token purpose = "guide"', api=[SOLID]),
        prim("Xform hidden", 'token visibility = "invisible"'),
        cube("crate", prim("Sphere halo")),
    )
    find = load_usd(file).find
    assert find("orange").color == near((1, 0.5, 0, 1), 1e-3)
    assert find("pane").color == near((0, 0.5, 1, 0.5), 1e-3)
    assert (file.parent / "red.png").samefile(find("board").texture)
    assert find("board").geometry.uvs.tolist() == [[0, 1], [1, 0.75], [1, 0.75]]
    assert (find("helper").visible, find("hidden").visible) == (False, False)
    assert find("crate").mass == pytest.approx(1000)


@sweep(40)
def test_mass_centre_and_inertia_are_pixars(void, file, draw):
    rng, length, unit = draw.rng, draw(1, 0.001, 1), draw(1, 0.001, 10)

    def given(share, *lines):
        return [line for line in lines if rng.random() < share]

    def masses(share):
        moments = numbers(rng.uniform(200, 300, 3) / unit / length**2)
        return given(
            share,
            f"float physics:mass = {rng.uniform(100, 3000) / unit}",
            f"float physics:density = {rng.uniform(100, 3000) / unit * length**3}",
            f"point3f physics:centerOfMass = {numbers(rng.uniform(-1, 1, 3) / length)}",
            f"float3 physics:diagonalInertia = {moments}\n"
            f"quatf physics:principalAxes = {wxyz(draw.turn())}",
        )

    def part(index):
        kind = rng.choice(["Cube", "Sphere", "Capsule", "Cylinder", "Cone"])
        sizes = [
            f"double {x} = {rng.uniform(0.3, 1) / length}" for x in ("size", "radius", "height")
        ]
        return prim(
            f"{kind} part{index}",
            *(*sizes, f'uniform token axis = "{rng.choice(list("XYZ"))}"', *masses(0.25)),
            *given(0.5, "rel material:binding:physics = </wood>"),
            api=(SOLID, MASS, BINDS),
            at=rng.uniform(-1, 1, 3) / length,
            turn=draw.turn(),
            scale=rng.uniform(0.5, 2, 3) if kind == "Cube" else [rng.uniform(0.5, 2)] * 3,
        )

    parts = map(part, range(draw.count(2, 1, 4)))
    body = prim("Xform a", *masses(0.3), *parts, api=(BODY, MASS), scale=[draw(1, 0.5, 2)] * 3)
    wood = material("wood", f"float physics:density = {600 / unit * length**3}")
    write(file, wood, body, header=f"metersPerUnit = {length}\nkilogramsPerUnit = {unit}")
    assert_same_mass(load_usd(file).find("a"), mass_by_pixar(Usd.Stage.Open(str(file)), "/a"))


def test_a_body_with_nothing_to_go_on_has_one_mass_unit(void, file):
    unset = "float physics:mass = 0", "point3f physics:centerOfMass = (-inf, -inf, -inf)"
    write(
        file,
        prim("Xform bare", *unset, api=(BODY, MASS)),
        prim("Xform point", "float physics:mass = 3000", api=(BODY, MASS)),
        header="kilogramsPerUnit = 0.001",
    )
    find = load_usd(file).find
    assert find("bare").mass == pytest.approx(0.001)
    assert_same_mass(find("point"), mass_by_pixar(Usd.Stage.Open(str(file)), "/point"))


def test_a_binding_without_its_schema_and_a_double_density_are_read(void, file):
    cork = material("cork", "double physics:density = 250")
    body = load_usd(write(file, cork, cube("a", "rel material:binding:physics = </cork>"))).find(
        "a"
    )
    assert body.mass == pytest.approx(250)
    assert body.get_colliders()[0].material.friction == 0


@pytest.mark.parametrize(("mode", "restitution"), [(None, 0.4), ("max", 0.8), ("min", 0)])
def test_restitution_averages_unless_physx_names_a_rule(gravity, file, mode, restitution):
    rule = [f'uniform token physxMaterial:restitutionCombineMode = "{mode}"'] if mode else []
    binding = "rel material:binding:physics = </rubber>"
    ball = prim("Sphere ball", api=(BODY, SOLID), at=(0, 3, 0))
    rubber = material("rubber", "float physics:restitution = 0.8", *rule)
    write(file, rubber, ground(), prim("Xform toys", binding, ball, api=[BINDS]))
    ball, speeds = load_usd(file).find("ball"), []
    for _ in range(60):
        gravity.step()
        speeds.append(linear(ball).y)
    assert max(*speeds, 0) / math.sqrt(2 * G * 2) == near(restitution, 0.03)


def touching(world):
    """The names of the colliders that meet, in a world whose bodies all overlap."""
    pairs = set()
    world.on_contact_begin(
        lambda event: pairs.update(
            frozenset((point.collider.name, point.other_collider.name)) for point in event.points
        )
    )
    world.step()
    return pairs


def blob(name, index, *parts, api=()):
    """A body at the origin, or nearly, with these children."""
    at = 0.1 * np.array((math.cos(index), index / 10, math.sin(index)))
    return prim(f"Xform {name}", *parts, api=(BODY, *api), at=at)


@sweep(20)
def test_collision_groups_filter_as_pixars_table_says(void, file, draw):
    rng, count = draw.rng, draw.count(3, 1, 4)

    def some(pattern, among):
        return f"[{', '.join(pattern.format(n) for n in range(among) if rng.random() < 0.35)}]"

    bodies = [blob(f"b{n}", n, prim(f"Sphere c{n}", api=[SOLID])) for n in range(7)]
    groups = [
        prim(
            f"PhysicsCollisionGroup g{n}",
            f"rel collection:colliders:includes = {some('</b{}>', 7)}",
            f"rel collection:colliders:excludes = {some('</b{0}/c{0}>', 2)}",
            f"rel physics:filteredGroups = {some('</g{}>', count)}",
            *["bool physics:invertFilteredGroups = 1"] * (rng.random() < 0.3),
            *['string physics:mergeGroup = "one"'] * (rng.random() < 0.3),
        )
        for n in range(count)
    ]
    load_usd(write(file, *bodies, *groups))
    stage = Usd.Stage.Open(str(file))
    table, shapes = (
        UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage),
        parsed(stage, "Shape"),
    )
    assert touching(void) == {
        frozenset((Sdf.Path(a).name, Sdf.Path(b).name))
        for a, b in combinations(shapes, 2)
        if all(
            table.IsCollisionEnabled(one, other)
            for one in shapes[a].collisionGroups
            for other in shapes[b].collisionGroups
        )
    }


def test_filtered_pairs_of_bodies_and_of_single_colliders(void, file):
    def ball(name, *lines, api=()):
        return prim(f"Sphere {name}", *lines, api=(SOLID, *api))

    write(
        file,
        blob("A", 0, ball("a"), "rel physics:filteredPairs = </B>", api=[PAIRS]),
        blob("B", 1, ball("b")),
        blob("C", 2, ball("c"), ball("d", "rel physics:filteredPairs = </A/a>", api=[PAIRS])),
    )
    assert load_usd(file).find("b").collision_groups is None
    assert touching(void) == set(map(frozenset, ("ac", "bc", "bd")))


def test_instances_share_geometry_and_have_their_own_joints_and_materials(gravity, file):
    shape = cube_mesh()
    line = 'uniform token physics:approximation = "convexHull"'
    bob = mesh("bob", shape.vertices, shape.indices, line, api=(BODY, SOLID, APPROXIMATED))
    model = prim("Xform model", bob, joint("Fixed", "/model", "/model/bob"), word="class")
    same = "instanceable = true\nreferences = </model>"
    copies = [prim(f"Xform copy{n}", at=(3 * n, 0, 0), meta=same) for n in range(3)]
    binding = "rel material:binding:physics = </cork>"
    light = prim("Xform copy3", binding, api=[BINDS], at=(9, 0, 0), meta=same)
    scene = load_usd(
        write(file, model, material("cork", "float physics:density = 250"), *copies, light)
    )
    run(gravity, 0.5)
    bobs = [scene.find(f"copy{n}/bob") for n in range(4)]
    assert [bob.world_position for bob in bobs] == [near((3 * n, 0, 0), 1e-3) for n in range(4)]
    assert [bob.mass for bob in bobs] == pytest.approx([1000, 1000, 1000, 250])
    assert len({node.geometry for node in scene.traverse() if isinstance(node, Mesh)}) == 1


@pytest.mark.parametrize("home", ["/points/models", "/models"])
def test_a_point_instancer_gives_copies_and_leaves_its_prototypes_out(void, file, home):
    models = prim("Scope models", cube("crate", at=(0, 1, 0)), prim("Sphere dot"))
    quarter = wxyz(turn(Z, math.pi / 2))
    points = prim(
        "PointInstancer points",
        f"rel prototypes = [<{home}/crate>, <{home}/dot>]",
        "int[] protoIndices = [0, 1, 0, 0, 1]",
        "point3f[] positions = [(0, 0, 0), (3, 0, 0), (6, 0, 0), (9, 0, 0), (12, 0, 0)]",
        f"quatf[] orientationsf = [(1, 0, 0, 0), (1, 0, 0, 0), {quarter}, {quarter}, {quarter}]",
        "float3[] scales = [(1, 1, 1), (1, 1, 1), (2, 2, 2), (1, 1, 1), (1, 1, 1)]",
        "vector3f[] velocities = [(0, 0, 0), (0, 0, 0), (0, 4, 0), (0, 0, 0), (0, 0, 0)]",
        "int64[] invisibleIds = [4]",
        *[models] * (home != "/models"),
        at=(0, 0, 5),
        meta="inactiveIds = [3]",
    )
    scene = load_usd(write(file, *[models] * (home == "/models"), points))
    assert [body.name for body in void.bodies] == ["crate_0", "crate_2"]
    assert [body.world_position for body in void.bodies] == [near((0, 1, 5)), near((4, 0, 5))]
    assert [body.mass for body in void.bodies] == pytest.approx([1000, 8000])
    assert linear(scene.find("crate_2")) == near((0, 4, 0), 1e-5)
    assert (scene.find("dot_1").visible, scene.find("dot_4").visible) == (True, False)
    assert scene.find("dot") is None


def test_layers_references_payloads_and_variants_are_composed(void, file):
    def variant(name, size):
        return f'"{name}" {{\ndouble size = {size}\n}}'

    sizes = f'variantSet "size" = {{\n{variant("small", 1)}\n{variant("large", 2)}\n}}'
    meta = 'variants = {\nstring size = "small"\n}\nprepend variantSets = "size"'
    write(file.parent / "parts/crate.usda", prim("Cube c", sizes, api=(BODY, SOLID), meta=meta))
    write(file.parent / "base.usda", prim("b", meta="payload = @parts/crate.usda@</c>"))
    crate = prim("a", meta="references = @./parts/crate.usda@</c>", at=(5, 0, 0))
    write(file, crate, header="metersPerUnit = 1\nsubLayers = [@base.usda@]")
    before = file.read_bytes()
    find = load_usd(file, variants={"/a": {"size": "large"}}).find
    assert [find(name).mass for name in "ab"] == pytest.approx([8000, 1000])
    assert load_usd(file).find("a").mass == pytest.approx(1000)
    assert file.read_bytes() == before


def test_a_changed_file_is_read_anew_while_the_program_holds_its_stage(void, file):
    part = write(file.parent / "part.usda", cube("c"))
    held = Usd.Stage.Open(str(write(file, prim("a", meta="references = @part.usda@</c>"))))
    write(part, cube("c", size=2))
    assert load_usd(file).find("a").mass == pytest.approx(8000)
    assert held.GetPrimAtPath("/a")


def test_animated_prims_are_read_at_the_start(void, file):
    moves = (
        "double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (10, 0, 0)}",
        'uniform token[] xformOpOrder = ["xformOp:translate"]',
    )
    write(file, cube("a", *moves), header="metersPerUnit = 1\nstartTimeCode = 4")
    with pytest.warns(PhysicsWarning, match="animation is left out"):
        assert load_usd(file).find("a").world_position == near((4, 0, 0), 1e-9)


def test_a_prim_may_reset_the_transforms_above_it(void, file):
    lines = (
        "double3 xformOp:translate = (1, 2, 3)",
        'uniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:translate"]',
    )
    write(
        file, prim("Xform top", cube("a", *lines), at=(9, 9, 9), turn=turn(X, 1), scale=(1, 2, 3))
    )
    body = load_usd(file).find("a")
    assert body.world_position == near((1, 2, 3), 1e-9)
    assert axes(body.world_pose.quaternion) == near(axes(Quaternion()), 1e-9)
    assert body.mass == pytest.approx(1000)


def test_the_group_can_be_placed_with_its_joints_to_the_world(gravity, file):
    scene = load_usd(write(file, cube("a"), joint("Fixed", None, "/a")))
    scene.position = (5, 6, 7)
    run(gravity, 0.5)
    assert isinstance(body := scene.find("a"), RigidBody)
    assert isinstance(body.get_colliders()[0], BoxCollider)
    assert body.world_position == near((5, 6, 7), 1e-3)
