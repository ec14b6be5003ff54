"""A mesh keeps its hollows and weighs what it encloses, unless a hull is asked for."""

import itertools
import pickle

import numpy as np
import pytest
import trimesh
from measures import area, triangles, volume
from shapes.hollows import FLAWS, cells, cuboid, cup, dome, lathe, pipe, soup, torus
from support import ball, cube_mesh, run, state
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    CylinderCollider,
    CylinderGeometry,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
    Trigger,
    ValidationError,
    load_gltf,
    save_gltf,
)

LIGHT = PhysicsMaterial(density=1)
LETTERS = {
    "L": ["#.", "##"],
    "U": ["#.#", "#.#", "###"],
    "T": ["###", ".#.", ".#."],
    "O": ["###", "#.#", "###"],
    "stairs": ["...#", "..##", ".###", "####"],
}
either_node = pytest.mark.parametrize("node", [Mesh, MeshCollider])


def posed(draw, geometry):
    """The geometry at any size and pose in its own frame, and what takes points there."""
    turn = _any_axes(draw)
    size = draw(1, 0.01, 100)
    offset = size * np.array([draw(0, -5, 5) for _ in range(3)])

    def place(points):
        return np.asarray(points, float) @ turn * size + offset

    return MeshGeometry(place(geometry.vertices), geometry.indices), place, size


def _any_axes(draw):
    x, y, z, w = draw.turn()
    return trimesh.transformations.quaternion_matrix((w, x, y, z))[:3, :3]


def inside(world, points):
    return np.array([bool(world.overlap_point(point)) for point in points])


def round_about_y(rng, radii, heights, count=150):
    radius, y = rng.uniform(*radii, count), rng.uniform(*heights, count)
    angle = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([radius * np.cos(angle), y, radius * np.sin(angle)])


def assert_weighs_like(body, vertices, indices):
    expected = trimesh.Trimesh(vertices, indices, process=False)
    if expected.volume < 0:
        expected.invert()
    found, size = body.get_mass_properties(), float(np.ptp(vertices, axis=0).max())
    assert found.mass == pytest.approx(expected.volume, rel=1e-4)
    assert tuple(found.center_of_mass) == pytest.approx(expected.center_mass, abs=1e-4 * size)
    moments = np.linalg.eigvalsh(expected.moment_inertia)
    assert sorted(found.inertia) == pytest.approx(moments, rel=1e-4)


@either_node
@pytest.mark.parametrize("type", ["static", "kinematic", "kinematic_velocity", "dynamic"])
def test_cup_holds_a_ball_that_just_fits(earth, node, type):
    RigidBody(type=type).add(node(cup()))
    pellet = ball(0.9 * 0.4, position=(0, 1.5, 0))
    run(earth, 2)
    assert pellet.position.y == pytest.approx(0.1 + 0.36, abs=0.005)


@either_node
def test_cup_keeps_its_ball_through_every_change_of_type(earth, node):
    mug = RigidBody(type="static").add(node(cup()))
    pellet = ball(0.3, position=(0, 0.5, 0))
    for before, after in itertools.permutations(("static", "kinematic", "dynamic"), 2):
        for type in (before, after):
            mug.set_type(type)
            run(earth, 0.3)
            assert pellet.position.y == pytest.approx(0.4, abs=0.005)
    mug.set_type("dynamic")
    assert mug.mass == pytest.approx(1000 * volume(cup()))


def test_ring_slips_over_a_peg(earth):
    RigidBody(type="static").add(CylinderCollider(0.9 * 0.4, 2, position=(0, 1, 0)))
    ring = RigidBody(position=(0, 2.3, 0)).add(Mesh(torus(0.5, 0.1)))
    run(earth, 2)
    assert ring.position.y == pytest.approx(0.1, abs=0.005)


def test_trigger_is_its_walls_and_not_their_hollow(space):
    trigger = Trigger().add(MeshCollider(cup(wall=0.2)))
    in_wall, in_hollow = (ball(0.03, position=(x, 0.5, 0)) for x in (0.4, 0))
    space.step()
    assert (trigger.overlaps(in_wall), trigger.overlaps(in_hollow)) == (True, False)


@sweep(12)
@pytest.mark.parametrize("make", [cup, pipe])
def test_vessel_is_solid_in_its_wall_and_open_in_its_bore(space, draw, make):
    height, wall, sides = draw(1, 0.05, 30), draw(0.1, 0.002, 0.2), draw.count(32, 12, 90)
    wall = min(wall, height / 3)
    geometry, place, _ = posed(draw, make(0.5, height, wall, sides))
    body = RigidBody(material=LIGHT).add(Mesh(geometry))
    assert_weighs_like(body, geometry.vertices, geometry.indices)

    bore, flat = 0.5 - wall, np.cos(np.pi / sides)
    hollow = round_about_y(draw.rng, (0, 0.9 * bore * flat), (wall + 0.04 * height, height))
    assert not inside(space, place(hollow)).any()
    corners = triangles(make(0.5 - 0.05 * wall, height, 0.9 * wall, sides))
    in_wall = corners.mean(axis=1) * (1, 0.99, 1) + (0, 0.005 * min(height, wall), 0)
    assert inside(space, place(in_wall)).all()


@sweep(8)
def test_torus_is_solid_and_has_its_hole(space, draw):
    thickness = draw(0.25, 0.02, 0.5)
    geometry, place, _ = posed(draw, torus(1, thickness, 36, 12))
    body = RigidBody(material=LIGHT).add(Mesh(geometry))
    assert_weighs_like(body, geometry.vertices, geometry.indices)
    assert inside(space, place(torus(1, 0.75 * thickness, 36, 5).vertices)).all()
    hole = round_about_y(draw.rng, (0, 0.9 * (1 - thickness)), (-thickness, thickness))
    assert not inside(space, place(hole)).any()


@sweep(4)
@pytest.mark.parametrize("rows", LETTERS.values(), ids=LETTERS)
def test_blocks_are_solid_throughout_even_on_the_seams_of_their_pieces(space, draw, rows):
    geometry, place, size = posed(draw, cells(rows))
    body = RigidBody(material=LIGHT, colliders="convex_decomposition").add(Mesh(geometry))
    assert body.mass == pytest.approx("".join(rows).count("#") * size**3, rel=1e-4)

    def is_solid(x, y):
        return 0 < x < len(rows[0]) and 0 < y < len(rows) and rows[-1 - int(y)][int(x)] == "#"

    for x, y in itertools.product(np.arange(0, 4, 0.25), repeat=2):
        around = {is_solid(x + dx, y + dy) for dx in (-0.1, 0.1) for dy in (-0.1, 0.1)}
        if len(around) == 1:
            assert set(inside(space, place([(x, y, z) for z in (0.1, 0.5, 0.75)]))) == around


def test_decomposed_ball_is_solid_throughout(space):
    body = RigidBody(material=LIGHT, colliders="convex_decomposition").add(Mesh(dome()))
    assert body.mass == pytest.approx(volume(dome()))
    assert inside(space, dome(0.49, sides=8).vertices * np.linspace(0, 1, 40)[:, None]).all()


@sweep(6)
def test_mass_follows_any_scale_and_mirror(space, draw):
    scale = [draw(-2, 0.05, 20) * draw.rng.choice((-1, 1)) for _ in range(3)]
    body = RigidBody(material=LIGHT).add(MeshCollider(cup(), scale=scale))
    assert_weighs_like(body, cup().vertices.astype(float) * scale, cup().indices)
    points = np.multiply([(0.45, 0.5, 0), (0, 0.05, 0), (0.3, 0.5, 0)], scale)
    assert inside(space, points).tolist() == [True, True, False]


@sweep(3)
@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
def test_flawed_cup_is_still_that_cup(space, draw, flaw):
    sound, place, _ = posed(draw, cup())
    body = RigidBody(material=LIGHT).add(Mesh(soup(flaw(triangles(sound), draw.rng))))
    # A patch over two neighbouring triangles need not fold as they did.
    assert body.mass == pytest.approx(volume(sound), rel=0.005)
    assert inside(space, place(round_about_y(draw.rng, (0.41, 0.49), (0.01, 0.99)))).all()
    assert not inside(space, place(round_about_y(draw.rng, (0, 0.36), (0.14, 1)))).any()


@sweep(6)
def test_overlapping_shells_weigh_as_their_union(space, draw):
    side, shift = draw(0.8, 0.2, 0.95), draw(0, -1, 1)
    beam = cuboid((-2, -0.5, -0.5), (2, 0.5, 0.5))
    post = cuboid((shift, -2, -side / 2), (shift + side, 2, side / 2))
    geometry, place, size = posed(draw, soup(triangles(beam), triangles(post)))
    body = RigidBody(material=LIGHT).add(Mesh(geometry))
    assert body.mass == pytest.approx((4 + 3 * side**2) * size**3, rel=0.01)
    points = [(shift + side / 2, y, 0) for y in (0, 1.9)] + [(-1.9, 0, 0), (shift - 0.3, 0.8, 0)]
    assert inside(space, place(points)).tolist() == [True, True, True, False]


@sweep(4)
def test_nothing_joins_small_parts_that_lie_far_apart(space, draw):
    centres = np.array(list(itertools.product((0, 1), repeat=3)))[[0, 3, 5, 6, 7]]
    crumbs = (0.005 * triangles(cube_mesh()) @ _any_axes(draw) + centre for centre in centres)
    RigidBody().add(Mesh(soup(*crumbs)))
    assert inside(space, centres).all()
    assert not inside(space, [(a + b) / 2 for a, b in itertools.combinations(centres, 2)]).any()


@sweep(4)
def test_coil_of_thin_wire_is_open_along_its_axis(space, draw):
    turns, around = np.linspace(0, 6 * np.pi, 90)[:, None], np.arange(6) * np.pi / 3
    wire = draw(0.01, 0.002, 0.05)
    radius, y = 1 + wire * np.cos(around), turns / 8 + wire * np.sin(around)
    vertices = np.stack([radius * np.cos(turns), y, radius * np.sin(turns)], axis=-1)
    grid = lathe([(1, 0)] * 90, sides=6, closed=False).indices
    RigidBody().add(Mesh(MeshGeometry(vertices.reshape(-1, 3), grid)))
    assert inside(space, vertices.mean(axis=1)[1:-1]).all()
    assert space.shape_cast(SphereGeometry(0.8), (0, 5, 0), (0, -1, 0)) is None


def test_cubes_that_share_faces_are_one_solid(space):
    body = RigidBody(material=LIGHT).add(Mesh(cube_mesh((0, 0, 0), (1, 0, 0), (0, 1, 0))))
    assert body.mass == pytest.approx(3)
    assert inside(space, [(0.5, 0, 0), (0, 0.5, 0), (0.7, 0.7, 0)]).tolist() == [True, True, False]


@pytest.mark.parametrize("outer", [1, -1], ids=["outwards", "inside out"])
@pytest.mark.parametrize(("inner", "mass"), [(-1, 27 - 8), (1, 27)], ids=["cavity", "core"])
def test_shell_within_a_shell_is_a_cavity_if_it_is_wound_as_one(space, outer, inner, mass):
    cube = triangles(cube_mesh())
    geometry = soup(3 * cube[:, ::outer], 2 * cube[:, :: outer * inner])
    assert RigidBody(material=LIGHT).add(Mesh(geometry)).mass == pytest.approx(mass, rel=0.01)
    assert inside(space, [(0, 0, 0), (1.2, 0, 0)]).tolist() == [inner == 1, True]


@pytest.mark.parametrize("flaw", ["unwelded", "mixed winding", "two-sided"])
def test_bowl_of_one_sheet_holds_a_ball(earth, flaw):
    sheet = lathe([(0, 0), (0.3, 0), (0.45, 0.15), (0.5, 0.4)], closed=False)
    geometry = soup(FLAWS[flaw](triangles(sheet), np.random.default_rng(0)))
    bowl = RigidBody(position=(0, 0.01, 0)).add(Mesh(geometry))
    pellet = ball(0.1, position=(0.2, 0.6, 0))
    run(earth, 2)
    # The wall is 1% of the width, and the bowl is from 0.6 to 1 m wide.
    assert 0.006 < bowl.mass / 1000 / area(sheet) < 0.01
    assert pellet.position.y == pytest.approx(0.108, abs=0.005)


@pytest.mark.parametrize(("bore", "is_open"), [(0.1, False), (0.12, True)])
def test_hull_stands_in_only_within_five_percent(space, bore, is_open):
    geometry = pipe(0.5, 1, 0.5 - bore)  # the hull is 4.2% or 6.1% larger
    body = RigidBody(material=LIGHT).add(Mesh(geometry))
    assert body.mass == pytest.approx(volume(geometry))
    assert (space.raycast((0, 2, 0), (0, -1, 0)) is None) == is_open
    body.add(MeshCollider(geometry, "convex_decomposition"))
    assert space.raycast((0, 2, 0), (0, -1, 0)) is None


@pytest.mark.parametrize("type", ["static", "dynamic"])
@pytest.mark.parametrize("extra", [0, 1, 2, 22])
def test_points_are_their_hull_even_if_their_count_would_make_triangles(space, type, extra):
    within = np.random.default_rng(0).uniform(-0.4, 0.4, (extra, 3))
    geometry = MeshGeometry(np.vstack([cube_mesh().vertices, within]))
    body = RigidBody(type=type, material=LIGHT).add(MeshCollider(geometry))
    assert body.mass == pytest.approx(1)
    assert inside(space, cube_mesh().vertices * 0.99).all()


@pytest.mark.parametrize("solid", [BoxGeometry(), CylinderGeometry()], ids=str)
def test_vertices_of_a_primitive_are_its_hull(space, solid):
    body = RigidBody(material=LIGHT).add(MeshCollider(MeshGeometry(solid.vertices)))
    assert body.mass == pytest.approx(volume(solid))


def test_lone_triangle_is_a_surface_where_it_can_be(space):
    collider = MeshCollider(MeshGeometry([(-1, 0, -1), (0, 0, 1), (1, 0, -1)]), name="sail")
    body = RigidBody(type="static").add(collider)
    assert space.raycast((0, 2, 0), (0, -1, 0)).distance == pytest.approx(2)
    body.set_type("dynamic")
    with pytest.raises(ValidationError, match=r"sail.*flat.*thickness"):
        space.step()


def test_same_mesh_falls_the_same_way_whatever_was_built_before(make_world):
    runs = []
    for earlier_scale in (1, (3, 0.2, 1)):
        geometry = torus(0.5, 0.2)
        make_world()
        assert RigidBody().add(Mesh(geometry, scale=earlier_scale)).mass > 0
        world = make_world()
        RigidBody(type="static").add(MeshCollider(cup(2, 1)))
        tilt = Quaternion.from_x_rotation(1)
        for y in (1, 2.5):
            RigidBody(position=(0, y, 0), quaternion=tilt).add(Mesh(geometry))
        run(world, 0.5)
        twin = pickle.loads(pickle.dumps(world))
        for each in (world, twin):
            run(each, 1)
            runs.append(state(each.bodies))
        twin.dispose()
    assert len(set(runs)) == 1


@pytest.mark.parametrize("query", ["overlap", "shape_cast", "shape_cast_all"])
def test_query_refuses_a_hollow_shape_and_names_a_way_that_works(space, query):
    pellet = ball(0.1, position=(0, 0.5, 0))
    arguments = [(0, 0, 0)] if query == "overlap" else [(0, 0, 0), (1, 0, 0)]
    for hollow in (cup(), dome(share=0.5), pipe(0.5, 1, 0.46)):
        with pytest.raises(ValidationError, match=r"must be convex.*numpy\.unique"):
            getattr(space, query)(hollow, *arguments)
    assert getattr(space, query)(MeshGeometry(np.unique(cup().vertices, axis=0)), *arguments)
    assert space.overlap(SphereGeometry(), (0, 0.5, 0))[0].body is pellet


@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
def test_query_takes_a_convex_mesh_whatever_its_flaws(space, flaw):
    ball(0.1)
    shape = soup(flaw(triangles(dome()), np.random.default_rng(0)))
    assert space.shape_cast(shape, (0, 2, 0), (0, -1, 0)).distance == pytest.approx(1.4, abs=1e-3)


@pytest.mark.parametrize(("saved", "built"), [("convex_hull", "auto"), ("auto", "convex_hull")])
def test_snapshot_of_either_default_restores_onto_the_other(make_world, saved, built):
    first = make_world()
    original = RigidBody().add(MeshCollider(cup(), saved))
    first.step()
    second, collider = make_world(), MeshCollider(cup(), built)
    body = RigidBody().add(collider)
    second.step(3)
    second.restore(first.snapshot())
    assert (collider.approximation, body.mass) == (saved, original.mass)
    assert bool(second.overlap_point((0, 0.5, 0))) == (saved == "convex_hull")


@pytest.mark.parametrize("type", ["static", "kinematic", "dynamic"])
@pytest.mark.parametrize("approximation", ["auto", "convex_hull"])
def test_gltf_holds_what_is_simulated(make_world, tmp_path, type, approximation):
    origins = round_about_y(np.random.default_rng(0), (0, 0.6), (2, 3))
    first = make_world()
    body = RigidBody(type=type, name="mug").add(MeshCollider(cup(), approximation))
    save_gltf(Scene().add(body), tmp_path / "mug.glb")
    second = make_world()
    loaded = load_gltf(tmp_path / "mug.glb").find("mug")
    before, after = (world.raycast_many(origins, (0, -1, 0)).distances for world in (first, second))
    assert after == pytest.approx(before, abs=1e-4)
    if type == "dynamic":
        assert loaded.mass == pytest.approx(body.mass)
