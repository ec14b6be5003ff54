"""Meshes, hulls and thin shells have the surfaces that they appear to have."""

import math

import numpy as np
import pytest
from assemblies.parts import PARTS, bin_geometry, blocks
from gauntlet import things
from support import ZERO, ball, box, floor, grid_mesh, linear, near, run, settle

from drawcall_physics import (
    BoxCollider,
    CapsuleGeometry,
    HeightFieldCollider,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    PlaneCollider,
    Pose,
    RigidBody,
)

ICE = PhysicsMaterial(friction=0, friction_combine="min")
seeds = pytest.mark.parametrize("seed", range(10))


def hull_of(points):
    return MeshCollider(MeshGeometry(points, [(0, 1, 2)]), "convex_hull")


def mesh_body(geometry):
    return RigidBody(type="static").add(MeshCollider(geometry, "trimesh"))


def sphere_points(around=256, down=128):
    polar = np.linspace(0, math.pi, down + 1)
    return np.vstack([things.ring(math.sin(angle), math.cos(angle), around) for angle in polar])


@pytest.mark.parametrize("radii", [(1, 1, 1), (5, 0.2, 5)], ids=str)
def test_rays_meet_a_smooth_hull_on_its_surface(space, radii):
    RigidBody(type="static").add(hull_of(sphere_points() * radii))
    toward = np.array([things.direction(np.random.default_rng(seed)) for seed in range(500)])
    hits = space.raycast_many(10 * toward, -toward)
    assert hits.distances == near(10 - 1 / np.linalg.norm(toward / radii, axis=1), 0.003)


def test_rays_meet_a_prism_of_many_sides_on_its_surface(space):
    RigidBody(type="static").add(things.prism(256, 1, 1).collider)
    toward = things.ring(1, 0, 301)
    hits = space.raycast_many(3 * toward, -toward)
    assert hits.distances == near(np.full(301, 2), 1e-4)
    assert hits.normals == near(toward, math.pi / 256 + 1e-4)


def test_smooth_hull_rests_on_a_floor_and_bears_a_crate(earth):
    globe = RigidBody(position=(0, 3, 0), lock_rotation="xyz").add(hull_of(sphere_points()))
    crate = box(position=(0, 6, 0))
    run(earth, 2)
    assert (globe.position.y, crate.position.y) == near((1, 2.5), 0.002)


@pytest.mark.parametrize("x", np.linspace(-9, 9, 7))
def test_crate_and_ray_find_the_true_surface_of_a_crowned_road(gravity, x):
    def height(x):
        return -(x**2) * math.tan(math.radians(0.7)) / 20

    tops = [(x, height(x), z) for x in np.linspace(-10, 10, 41) for z in (-5, 5)]
    RigidBody(type="static").add(hull_of(tops + [(x, -1, z) for x, _, z in tops]))
    assert gravity.raycast((x, 1, 0), (0, -1, 0)).point.y == near(height(x), 1e-4)
    crate = box(position=(x, height(x) + 0.52, 0))
    settle(gravity, crate)
    assert crate.position == near((x, height(x) + 0.5, 0), 0.01)
    assert crate.position.y == near(height(x) + 0.5, 0.001)


@seeds
def test_rays_meet_any_hull_where_its_planes_say(space, seed):
    """Flat parts, turned and rounded to float32, are the hardest to find faces for."""
    rng = np.random.default_rng(seed)
    size, turn = rng.uniform(0.01, 3, 3), things.rotation(things.any_turn(rng, 0))
    points = rng.uniform(-1, 1, (600, 3))
    points[np.arange(600), rng.integers(3, size=600)] = rng.choice((-1, 1), 600)
    points = np.vstack([points, things.box(2, 2, 2).corners])
    RigidBody(type="static").add(hull_of(points * size @ turn.T))
    toward = np.array([things.direction(rng) for _ in range(300)])
    hits = space.raycast_many(10 * toward, -toward)
    assert hits.distances == near(10 - (size / np.abs(toward @ turn)).min(axis=1), 0.001)


def spoiled(how, rng):
    mesh = grid_mesh(40)
    vertices, indices = mesh.vertices, mesh.indices.copy()
    flipped = rng.random(len(indices)) < {"a tenth flipped": 0.1, "half flipped": 0.5}.get(how, 0)
    indices[flipped] = indices[flipped, ::-1]
    if how == "faces both ways":
        indices = np.vstack([indices, indices[:, ::-1]])
    return (
        MeshGeometry(vertices[indices.ravel()])
        if how == "unjoined"
        else MeshGeometry(vertices, indices)
    )


@seeds
@pytest.mark.parametrize("how", ["a tenth flipped", "half flipped", "faces both ways", "unjoined"])
def test_things_slide_over_a_flat_mesh_however_it_is_wound(gravity, how, seed):
    rng = np.random.default_rng(seed)
    mesh_body(spoiled(how, rng))
    thing = things.any_thing(rng, ("box", "ball", "cylinder"), low=0.1, high=1)
    height, velocity = thing.reach(things.UNTURNED), things.ring(rng.uniform(1, 18), 0)[7 * seed]
    body = RigidBody(position=(0, height, 0), material=ICE).add(thing.collider)
    body.set_velocity(linear=velocity)
    for _ in range(60):
        gravity.step()
        assert body.position.y == near(height, 0.002)
    assert linear(body) == near(velocity, 0.01 * np.linalg.norm(velocity))


@pytest.mark.parametrize("height", [0.025, 0.024, 0.03, 0.5, 5])
def test_cube_in_a_closed_thin_bin_rests_on_the_inner_skin(gravity, height):
    mesh_body(bin_geometry(0.4, 0.3, 0.005))
    cube = box((0.05,) * 3, position=(0.02, height, 0.01))
    settle(gravity, cube)
    assert cube.position == near((0.02, 0.025, 0.01), 0.0005)


@seeds
def test_hook_hangs_on_a_thin_wall_with_a_leg_on_each_side(gravity, seed):
    rng = np.random.default_rng(seed)
    mesh_body(bin_geometry(2, 1, 0.005))
    size = rng.uniform(0.05, 0.5)
    shape = blocks(lambda i, j, k: (i, j) != (1, 0), (-0.3, -0.2, 0.2, 0.3), (-1, 0, 0.1), (0, 0.3))
    hook = RigidBody(position=(1.0025, 1 + 0.05 * size, 0))
    hook.add(MeshCollider(shape, "convex_decomposition", scale=size))
    hook.set_velocity(linear=(rng.uniform(-1, 1) * math.sqrt(size), 0, 0))
    for _ in range(240):
        gravity.step()
        assert hook.local_to_world((-0.25 * size, -size, 0)).x < 1
        assert hook.local_to_world((0.25 * size, -size, 0)).x > 1.005
    assert hook.position.y > 1 - 0.1 * size


@pytest.mark.parametrize("thickness", [0.002, 0.005])
def test_thin_plate_under_a_heavy_load_stays_above_a_mesh(gravity, thickness):
    mesh_body(grid_mesh(4))
    plate = box((0.3, thickness, 0.3), position=(0.5, thickness / 2, 0.3))
    load = box((0.2,) * 3, mass=50, position=(0.5, thickness + 0.1, 0.3))
    run(gravity, 1)
    load.dispose()
    run(gravity, 1)
    assert plate.position.y == near(thickness / 2, 0.0005)


@pytest.mark.parametrize("x", np.linspace(0.1, 0.9, 41))
def test_blade_that_is_sunk_across_the_pieces_of_a_part_comes_out(space, x):
    RigidBody(type="static").add(MeshCollider(PARTS["step"], "convex_decomposition"))
    blade = box((0.03, 0.2, 0.2), position=(x, -0.06, 0.22), lock_rotation="xyz", can_sleep=False)
    run(space, 1)
    assert blade.position.y < -0.099


def band(lower, upper):
    """The mesh between two rings."""
    here = np.arange(len(lower))
    there, count = np.roll(here, -1), len(lower)
    halves = np.c_[here, there, here + count], np.c_[there, there + count, here + count]
    return MeshGeometry(np.vstack([lower, upper]), np.vstack(halves))


@pytest.mark.parametrize("facets", [32, 64, 128])
@pytest.mark.parametrize(("loop", "radius", "speed"), [(1, 0.1, 10), (5, 0.5, 20), (0.3, 0.02, 3)])
def test_ball_in_a_loop_loses_only_what_each_facet_takes(space, facets, loop, radius, speed):
    mesh_body(band(things.ring(loop, -1, facets), things.ring(loop, 1, facets)))
    corner = math.tau / facets
    outward = np.array([math.cos(corner / 2), 0, math.sin(corner / 2)])
    start, onward = outward * (loop * math.cos(corner / 2) - radius), np.cross(outward, (0, 1, 0))
    body = ball(radius, position=start, velocity=speed * onward, material=ICE)
    while body.position.z > 0:
        space.step()
        assert math.hypot(body.position.x, body.position.z) < loop - radius + 0.001
    turned = math.tau - math.acos(linear(body).dot(onward) / linear(body).length)
    assert linear(body).length / speed == near(math.cos(corner) ** (turned / corner), 0.01)


@pytest.mark.parametrize("facets", [8, 24, 48, 128])
@pytest.mark.parametrize("radius", [0.08, 0.13, 0.2])
def test_ball_comes_to_rest_in_a_funnel(gravity, facets, radius):
    mesh_body(band(things.ring(0.05, 0, facets), things.ring(1.05, 1, facets)))
    body = ball(radius, position=(0.5, 1.2, 0.1))
    settle(gravity, body)
    slope = math.cos(math.pi / facets)
    assert body.position == near((0, radius * math.hypot(1, slope) / slope - 0.05, 0), 0.002)


@pytest.mark.parametrize("way", [(0, 1, 0), (1, 0, 0), (1, 1, 0)], ids=str)
def test_shape_that_touches_a_floor_can_be_cast_along_it_or_away(space, way):
    floor()
    resting = CapsuleGeometry(0.25, 1), Pose((0, 0.75, 0))
    assert space.shape_cast(*resting, way) is None
    assert space.shape_cast(*resting, (1, -0.1, 0)).distance == near(0, 1e-5)


def test_body_made_half_buried_in_a_height_field_comes_up(gravity):
    RigidBody(type="static").add(HeightFieldCollider(np.zeros((11, 11)), (10, 10)))
    crate = box(position=(0.2, -0.2, 0.3))
    settle(gravity, crate)
    assert crate.position.y == near(0.5)


@pytest.mark.parametrize("overhang", [0.005, 0.02, 0.05])
def test_ball_just_past_an_edge_rolls_off(gravity, overhang):
    floor(position=(-50, 0, 0))
    body = ball(position=(overhang, math.sqrt(0.25 - overhang**2), 0), can_sleep=False)
    run(gravity, 4)
    assert body.position.y < -1


@seeds
@pytest.mark.parametrize("width", [10, 1000, 100_000])
def test_shape_cast_is_exact_on_a_floor_of_any_width(space, width, seed):
    rng = np.random.default_rng(seed)
    RigidBody(type="static").add(BoxCollider((width, 1, width), position=(0, -0.5, 0)))
    turn, down = things.any_turn(rng), things.direction(rng) * 0.5 - (0, 1, 0)
    gap = 3 - things.capsule(0.3, 1).reach(turn)
    hit = space.shape_cast(CapsuleGeometry(0.3, 1), Pose((1, 3, 1), turn), down)
    assert hit.distance == near(gap * np.linalg.norm(down) / -down[1], 1e-5)
    assert (hit.point.y, *hit.normal) == near((0, 0, 1, 0), 1e-5)


@pytest.mark.parametrize("sides", [5, 8, 17, 64])
def test_prisms_stand_on_each_other(gravity, sides):
    RigidBody(type="static").add(PlaneCollider())
    tower = [
        RigidBody(position=(0, 0.5 + level, 0), quaternion=things.about_y(level)).add(
            things.prism(sides, 0.3, 1).collider
        )
        for level in range(2)
    ]
    settle(gravity, *tower)
    assert tower[1].position - (0, 1.5, 0) == near(ZERO)
