"""Which hits a query gives, in which order, and what they hold."""

import math

import numpy as np
import pytest
from support import QUERIES, ZERO, X, Y, Z, ball, box, cube_mesh, floor, near, turn, zone

from drawcall_physics import (
    ALL,
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    Hit,
    Mesh,
    MeshCollider,
    PhysicsMaterial,
    Pose,
    RayHits,
    RigidBody,
    SphereCollider,
    SphereGeometry,
)

DOWN = (0, -1, 0)
PROBE = SphereGeometry(0.25)
queries = pytest.mark.parametrize("find", QUERIES.values(), ids=QUERIES)
DETAILED = {
    "raycast": lambda world, **options: world.raycast((0, 5, 0), DOWN, **options),
    "raycast_all": lambda world, **options: world.raycast_all((0, 5, 0), DOWN, **options)[0],
    "shape_cast": lambda world, **options: world.shape_cast(PROBE, (0, 5, 0), DOWN, **options),
    "overlap": lambda world, **options: world.overlap(PROBE, ZERO, **options)[0],
    "overlap_point": lambda world, **options: world.overlap_point(ZERO, **options)[0],
    "closest_point": lambda world, **options: world.closest_point((0, 5, 0), **options),
}
detailed = pytest.mark.parametrize("ask", DETAILED.values(), ids=DETAILED)


@pytest.fixture
def row(space):
    """Boxes at x 6, 2, 8 and 4, in that order. The last two are not prepared."""
    bodies = [box(position=(x, 0, 0)) for x in (6, 2)]
    space.step()
    return bodies + [box(position=(x, 0, 0)) for x in (8, 4)]


@queries
def test_empty_world_has_no_hits(space, maybe_prepare, find):
    maybe_prepare()
    assert find(space, ZERO) == []


@detailed
def test_hit_on_a_body_names_the_part_and_the_material_in_effect(space, maybe_prepare, ask):
    wood, steel = PhysicsMaterial(friction=0.3), PhysicsMaterial(friction=0.2)
    part = SphereCollider()
    body = RigidBody().add(BoxCollider(position=(9, 0, 0)), part)
    maybe_prepare()
    hit = ask(space)
    assert isinstance(hit, Hit)
    assert (hit.kind, hit.body, hit.trigger, hit.collider) == ("body", body, None, part)
    body.set_material(wood)
    assert ask(space).material == wood
    part.set_material(steel)
    assert (ask(space).material, hit.material) == (steel, PhysicsMaterial())


@detailed
def test_hit_on_a_trigger_has_no_body_and_no_material(space, maybe_prepare, ask):
    trigger = zone()
    box(position=(20, 0, 0), material=PhysicsMaterial(friction=1)).attach(trigger)
    maybe_prepare()
    hit = ask(space, include_triggers=True)
    assert (hit.kind, hit.body, hit.trigger) == ("trigger", None, trigger)
    assert (hit.collider, hit.material) == (trigger.children[0], None)


def test_overlaps_have_no_distance_point_or_normal(space):
    box()
    for hit in (*space.overlap(PROBE, ZERO), *space.overlap_point(ZERO)):
        assert (hit.distance, hit.point, hit.normal) == (None, None, None)


def test_hit_is_unchanged_by_what_happens_later(space):
    mesh = Mesh(BoxGeometry())
    body = RigidBody().add(mesh)
    hit = space.raycast((0, 5, 0), DOWN)
    space.raycast((5, 0, 0), (-1, 0, 0))
    space.step()
    space.dispose()
    assert (hit.body, hit.collider) == (body, mesh)
    assert (hit.distance, *hit.point, *hit.normal) == near((4.5, 0, 0.5, 0, *Y))


@queries
def test_triggers_are_hit_only_on_request(space, maybe_prepare, find):
    trigger = zone()
    maybe_prepare()
    assert find(space, ZERO) == []
    assert find(space, ZERO, include_triggers=True) == [trigger]


@queries
def test_excluded_bodies_are_passed_over_but_their_triggers_are_not(space, maybe_prepare, find):
    trigger = zone(0.5)
    big, small, other = box((1.5, 1.5, 1.5)).add(trigger), box(), box(position=(9, 0, 0))
    maybe_prepare()
    assert find(space, ZERO, exclude_bodies=[big, other]) == [small]
    assert find(space, ZERO, exclude_bodies={big, small}) == []
    assert find(space, ZERO, exclude_bodies=(big, small), include_triggers=True) == [trigger]


@queries
@pytest.mark.parametrize("make", [box, zone])
@pytest.mark.parametrize(
    ("groups", "found"),
    [((2, 1), True), ((2, 4), False), ((4, 1), False), ((ALL, ALL), True), ((0, ALL), False)],
)
def test_both_sides_groups_must_allow_a_hit(space, maybe_prepare, find, make, groups, found):
    node = make(collision_groups=CollisionGroups(1, 2))
    maybe_prepare()
    hits = find(space, ZERO, collision_groups=CollisionGroups(*groups), include_triggers=True)
    assert hits == ([node] if found else [])


@queries
def test_colliders_groups_replace_its_bodys(space, maybe_prepare, find):
    body = box(collision_groups=CollisionGroups(1, ALL))
    maybe_prepare()
    body.children[0].set_collision_groups(CollisionGroups(2, ALL))
    assert find(space, ZERO, collision_groups=CollisionGroups(filter=1)) == []
    assert find(space, ZERO, collision_groups=CollisionGroups(filter=2)) == [body]


def test_nearest_wins_among_prepared_and_unprepared(space, row):
    for start, way, nearest in ((0, 1, row[1]), (10, -1, row[2])):
        origin, direction = (start, 0, 0), (way, 0, 0)
        assert space.raycast(origin, direction).body is nearest
        assert space.shape_cast(PROBE, origin, direction).body is nearest
        assert space.closest_point(origin).body is nearest
        assert space.raycast_many([origin], [direction]).body_ids.tolist() == [nearest.id]


def test_all_hits_come_nearest_first_up_to_a_distance_or_a_count(space, row):
    ordered = [row[1], row[3], row[0], row[2]]
    rays, sweeps = space.raycast_all(ZERO, X), space.shape_cast_all(PROBE, ZERO, X)
    assert [hit.body for hit in rays] == [hit.body for hit in sweeps] == ordered
    assert [hit.distance for hit in rays] == near([1.5, 3.5, 5.5, 7.5])
    assert [hit.distance for hit in sweeps] == near([1.25, 3.25, 5.25, 7.25])
    for hits in (
        space.raycast_all(ZERO, X, 5),
        space.raycast_all(ZERO, X, max_hits=2),
        space.shape_cast_all(PROBE, ZERO, X, 5),
    ):
        assert [hit.body for hit in hits] == ordered[:2]


def test_overlaps_come_by_id(space, row):
    trigger, late = zone(position=(5, 0, 0)), box(position=(6, 0, 0))
    row[0].teleport(position=(6, 0.1, 0))
    hits = space.overlap(BoxGeometry(30, 1, 1), ZERO, include_triggers=True)
    assert [hit.body or hit.trigger for hit in hits] == [*row, trigger, late]
    hits = space.overlap_point((5.8, 0, 0), include_triggers=True)
    assert [hit.body or hit.trigger for hit in hits] == [row[0], trigger, late]


def test_lists_have_one_hit_per_collider(space, maybe_prepare):
    mesh = MeshCollider(cube_mesh((2, 0, 0), (4, 0, 0)), "trimesh")
    parts = [mesh, BoxCollider(position=(6, 0, 0)), SphereCollider(position=(6.2, 0, 0))]
    RigidBody(type="static").add(*parts)
    maybe_prepare()
    for hits in (space.raycast_all((0, 0.1, 0.2), X), space.shape_cast_all(PROBE, ZERO, X)):
        assert [hit.collider for hit in hits] == parts
    overlaps = space.overlap(BoxGeometry(30, 2, 2), ZERO), space.overlap_point((6, 0, 0))
    indices = [sorted(parts.index(hit.collider) for hit in hits) for hits in overlaps]
    assert indices == [[0, 1, 2], [1, 2]]


def test_inside_a_big_shape_a_nearer_surface_comes_before_the_exit(space, maybe_prepare):
    room, lamp = box((10, 10, 10), type="static"), ball(type="static", position=(2, 0, 0))
    maybe_prepare()
    hits = space.raycast_all(ZERO, X)
    assert [(hit.body, hit.distance) for hit in hits] == [(lamp, near(1.5)), (room, near(5))]
    assert space.raycast(ZERO, X).body is space.closest_point(ZERO).body is lamp
    assert space.raycast(ZERO, Y, 4) is None


def test_shape_that_starts_overlapping_hits_at_once(space, maybe_prepare):
    body = box()
    maybe_prepare()
    for direction in (Y, DOWN):
        hit = space.shape_cast(PROBE, (0, 0.7, 0), direction)
        assert (hit.body, hit.distance) == (body, 0)
        assert (*hit.point, *hit.normal) == near((0, 0.5, 0, *Y))


@pytest.mark.parametrize("length", [1e-30, 1e-3, 1, 1e14])
def test_distances_are_metres_whatever_the_length_of_the_direction(space, length):
    floor()
    origin, direction = (0, 4, 0), (3 * length, -4 * length, 0)
    assert space.raycast(origin, direction, 5.1).distance == near(5)
    assert space.raycast_many([origin], [direction], 5.1).distances[0] == near(5)
    assert space.shape_cast(SphereGeometry(0.8), origin, direction, 4.1).distance == near(4)


def test_pose_is_a_pose_a_matrix_or_a_position(space):
    floor()
    rod, upright = BoxGeometry(4, 1, 1), Pose((0, 5, 0), turn(Z, math.pi / 2))
    poses = [upright, upright.matrix, np.array(upright.matrix), (0, 5, 0), upright.position]
    distances = [space.shape_cast(rod, pose, DOWN).distance for pose in poses]
    assert distances == near([3, 3, 3, 4.5, 4.5])


def test_many_rays_give_arrays_with_marked_misses(space):
    body, trigger = box(), zone(position=(5, 0, 0))
    hits = space.raycast_many([(0, 5, 0), (2, 5, 0), (5, 5, 0)], DOWN, include_triggers=True)
    assert isinstance(hits, RayHits)
    assert hits.body_ids.tolist() == [body.id, -1, trigger.id]
    assert hits.distances.tolist() == near([4.5, math.inf, 4])
    assert hits.points == near(np.array([(0, 0.5, 0), ZERO, (5, 1, 0)]))
    assert hits.normals == near(np.array([Y, ZERO, Y]))
    assert hits.distances.dtype == hits.points.dtype == hits.normals.dtype == np.float32
    assert hits.body_ids.dtype == np.int64


def test_many_rays_can_share_an_origin_and_have_a_reach(space):
    floor()
    hits = space.raycast_many((0, 4, 0), [DOWN, (3, -4, 0), (4, -3, 0), Y], 6)
    assert hits.distances.tolist() == near([4, 5, math.inf, math.inf])


def test_no_rays_give_empty_arrays(space):
    hits = space.raycast_many(np.empty((0, 3)), np.empty((0, 3)))
    assert hits.distances.shape == hits.body_ids.shape == (0,)
    assert hits.points.shape == hits.normals.shape == (0, 3)


@pytest.mark.parametrize(
    "convert",
    [np.float32, np.int64, np.asfortranarray, lambda rows: np.repeat(rows, 2, axis=0)[::2]],
    ids=["float32", "integers", "column-major", "strided"],
)
def test_many_rays_take_any_array_and_leave_it_alone(space, convert):
    floor()
    rows = np.array([(0.0, 1, 0), (7, 2, 9), (0, 3, 0)]), np.tile((0.0, -2, 0), (3, 1))
    origins, directions = map(convert, rows)
    assert space.raycast_many(origins, directions).distances.tolist() == near([1, 2, 3])
    assert np.array_equal((origins, directions), rows)


@pytest.mark.parametrize("threads", [1, 2, None])
def test_many_rays_find_the_nearest_of_many_spheres(make_world, threads):
    world, random = make_world(gravity=ZERO, threads=threads), np.random.default_rng(1)
    centres = np.mgrid[:8, :8, :3].reshape(3, -1).T * 2 + random.uniform(-0.4, 0.4, (192, 3))
    bodies = [ball(position=centre) for centre in centres[:100]]
    world.step()
    bodies += [ball(position=centre) for centre in centres[100:]]
    origins = np.column_stack([random.uniform(0, 14, (20_000, 2)), np.full(20_000, -3)])
    hits = world.raycast_many(origins, Z)

    aside = np.linalg.norm(origins[:, None, :2] - centres[:, :2], axis=2)
    depth = centres[:, 2] + 3 - np.sqrt(np.maximum(0.25 - aside**2, 0))
    distances = np.where(aside < 0.5, depth, math.inf)
    ids = np.array([body.id for body in bodies])[distances.argmin(axis=1)]
    nearest = distances.min(axis=1)
    clear = (abs(aside - 0.5) > 1e-3).all(axis=1)  # float32 may decide a graze either way
    assert np.array_equal(hits.body_ids[clear], np.where(np.isinf(nearest), -1, ids)[clear])
    np.testing.assert_allclose(hits.distances[clear], nearest[clear], atol=1e-3)
