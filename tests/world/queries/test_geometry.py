"""Every query against every shape, scaled and turned, with answers from geometry.

Each shape comes with points on its surface and the outward normals there. The shapes are convex,
so whatever approaches such a point from outside its tangent plane meets that point first.
"""

import math
from typing import NamedTuple

import numpy as np
import pytest
from support import Y, cube_mesh, floor, near, turn

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    CapsuleGeometry,
    ConeCollider,
    ConeGeometry,
    CylinderCollider,
    CylinderGeometry,
    Group,
    HeightFieldCollider,
    HeightFieldGeometry,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PlaneCollider,
    Pose,
    RigidBody,
    SphereCollider,
    SphereGeometry,
)

EXACT = 1e-3  # float32, some 10 m from the origin
# An iterative search settles the distance long before the place: on a curved surface, being this
# far to the side changes the distance by less than EXACT.
SIDEWAYS = 0.02

PLACE, AXIS, ANGLE = np.array([3.0, -2.0, 5.0]), np.array([2, 3, 6]) / 7, 0.9
PROBE = SphereGeometry(0.25)


def unit(vector):
    return np.asarray(vector) / np.linalg.norm(vector)


def turned(vector, angle=ANGLE):
    """Rodrigues' formula."""
    along = AXIS * (AXIS @ vector)
    return along + (vector - along) * math.cos(angle) + np.cross(AXIS, vector) * math.sin(angle)


class Shape(NamedTuple):
    make: object
    scale: tuple
    samples: list  # of (point, normal), before scale
    solid: bool = True


CUBE = [
    ((0.5, 0.1, -0.2), (1, 0, 0)),
    ((0.2, -0.5, 0.1), (0, -1, 0)),
    ((-0.3, 0.1, 0.5), (0, 0, 1)),
]
SPHERE = [((0.3, 0.4, 0), (3, 4, 0)), ((0, -0.3, -0.4), (0, -3, -4))]
CAPSULE = [((0.3, 0.2, 0.4), (3, 0, 4)), ((0.3, 0.9, 0), (3, 4, 0)), ((0, -0.8, 0.4), (0, -3, 4))]
CYLINDER = [((0.3, 0.2, -0.4), (3, 0, -4)), ((0.1, 0.5, 0.2), Y), ((0.2, -0.5, 0), (0, -1, 0))]
CONE = [((0.15, 0, 0.2), (0.6, 0.5, 0.8)), ((0.1, -0.5, -0.2), (0, -1, 0))]
CORNER = MeshGeometry(np.array([(0, 0, 0), (2, 0, 0), (0, 2, 0), (0, 0, 2)] * 3) - 0.3)
# y = x/2 + z/4
SLOPE = [[x / 2 + z / 4 for x in (-2, 0, 2)] for z in (-4, -2, 0, 2, 4)]
ON_SLOPE = [((0.6, 0.55, 1), (-2, 4, -1)), ((-1, -1.1, -2.4), (2, -4, 1))]

SHAPES = {
    "box": Shape(BoxCollider, (1, 2, 3), CUBE),
    "sphere": Shape(SphereCollider, (2, 2, 2), SPHERE),
    "capsule": Shape(CapsuleCollider, (2, 2, 2), CAPSULE),
    "cylinder": Shape(CylinderCollider, (2, 3, 2), CYLINDER),
    "cone": Shape(ConeCollider, (2, 3, 2), CONE),
    "mirrored cone": Shape(ConeCollider, (2, -3, 2), CONE),
    "plane": Shape(PlaneCollider, (1, 2, 3), [((0.3, 0, -0.2), Y), ((2, 0, 1), Y)]),
    "hull": Shape(
        lambda: MeshCollider(CORNER, "convex_hull"),
        (-1, 2, 3),
        [((0.3, 0.4, 0.4), (1, 1, 1)), ((0.2, -0.3, 0.1), (0, -1, 0))],
    ),
    "automatic box": Shape(lambda: Mesh(BoxGeometry()), (1, 2, 3), CUBE),
    "automatic sphere": Shape(lambda: Mesh(SphereGeometry()), (2, 2, 2), SPHERE),
    "trimesh": Shape(lambda: MeshCollider(cube_mesh(), "trimesh"), (1, 2, 3), CUBE, False),
    "mirrored trimesh": Shape(lambda: Mesh(cube_mesh()), (-1, 2, 3), CUBE, False),
    "height field": Shape(lambda: HeightFieldCollider(SLOPE, (4, 8)), (1, 2, 3), ON_SLOPE, False),
    "mirrored height field": Shape(
        lambda: Mesh(HeightFieldGeometry(SLOPE, (4, 8))), (-1, 2, 3), ON_SLOPE, False
    ),
}


class Target(NamedTuple):
    part: object
    samples: list  # in world space
    solid: bool


@pytest.fixture(params=["unprepared", "prepared", "stepped", "teleported", "part moved", "added"])
def moment(request):
    """How the shape came to be where it is."""
    return request.param


@pytest.fixture(params=SHAPES.values(), ids=SHAPES)
def target(request, space, moment):
    shape, offset = request.param, np.array([0.5, 1.0, -0.25])
    body = RigidBody(type="static", scale=shape.scale)
    part, holder = shape.make(), Group(position=offset)
    body.add(holder)
    if moment != "teleported":
        body.teleport(position=PLACE, quaternion=turn(AXIS, ANGLE))
    if moment == "part moved":
        holder.position = (9, 9, 9)
    if moment != "added":
        holder.add(part)

    if moment == "prepared":
        space.update(0)
    elif moment != "unprepared":
        space.step()

    if moment == "teleported":
        body.teleport(position=PLACE, quaternion=turn(AXIS, ANGLE))
    elif moment == "part moved":
        holder.position = offset
    elif moment == "added":
        holder.add(part)
    scale = np.array(shape.scale)
    samples = [
        (PLACE + turned((offset + point) * scale), turned(unit(normal / scale)))
        for point, normal in shape.samples
    ]
    return Target(part, samples, shape.solid)


def slanted(normal):
    """A unit vector within 30° of `normal`."""
    return unit(normal + 0.5 * unit((1, -2, 3)))


def assert_hit(hit, target, distance, point, normal, sideways=EXACT):
    assert hit.collider is target.part
    assert hit.distance == near(distance, EXACT)
    assert hit.point == near(tuple(point), sideways)
    assert hit.normal == near(tuple(normal), SIDEWAYS)


def test_ray_from_outside_meets_the_surface(space, target):
    for point, normal in target.samples:
        ray = point + 3 * slanted(normal), -7 * slanted(normal)
        (only,) = space.raycast_all(*ray)
        for hit in (space.raycast(*ray), only, space.raycast(*ray, 3.01)):
            assert_hit(hit, target, 3, point, normal)
        assert space.raycast(*ray, 2.99) is None
        assert space.raycast(ray[0], -ray[1]) is None


def test_ray_from_inside_meets_the_exit(space, target):
    for point, normal in target.samples:
        hit = space.raycast(point - 0.1 * slanted(normal), slanted(normal))
        # A bare surface has no outside, so its normal faces the ray.
        assert_hit(hit, target, 0.1, point, normal if target.solid else -normal)


def test_many_rays_meet_the_surface_from_both_sides(space, target):
    points, normals = map(np.array, zip(*target.samples, strict=True))
    outwards = np.array([slanted(normal) for normal in normals])
    for start, facing in ((3, 1), (-0.1, 1 if target.solid else -1)):
        hits = space.raycast_many(points + start * outwards, -start * outwards)
        assert hits.distances == near(np.full(len(points), abs(start)), EXACT)
        assert hits.points == near(points, EXACT)
        assert hits.normals == near(facing * normals, SIDEWAYS)


def test_swept_sphere_stops_a_radius_from_the_surface(space, target):
    for point, normal in target.samples:
        cast = PROBE, point + 0.25 * normal + 2 * slanted(normal), -3 * slanted(normal)
        (only,) = space.shape_cast_all(*cast)
        for hit in (space.shape_cast(*cast), only, space.shape_cast(*cast, 2.01)):
            assert_hit(hit, target, 2, point, normal, SIDEWAYS)
        assert space.shape_cast(*cast, 1.99) is None


def test_sphere_overlaps_from_a_radius_away(space, target):
    for point, normal in target.samples:
        assert [hit.collider for hit in space.overlap(PROBE, point + 0.245 * normal)] == [
            target.part
        ]
        assert space.overlap(PROBE, point + 0.255 * normal) == []


def test_only_solids_contain_points(space, target):
    for point, normal in target.samples:
        inside = [hit.collider for hit in space.overlap_point(point - 0.005 * normal)]
        assert inside == ([target.part] if target.solid else [])
        assert space.overlap_point(point + 0.005 * normal) == []


def test_closest_point_from_outside_is_down_the_normal(space, target):
    for point, normal in target.samples:
        start = point + 0.7 * normal
        for hit in (space.closest_point(start), space.closest_point(start, 0.71)):
            assert_hit(hit, target, 0.7, point, normal, SIDEWAYS)
        assert space.closest_point(start, 0.69) is None


def test_closest_point_from_inside_is_on_the_surface(space, target):
    for point, normal in target.samples:
        hit = space.closest_point(point - 0.05 * normal)
        assert (hit.collider, hit.distance) == (target.part, near(0.05, EXACT))
        assert hit.point == near(tuple(point), SIDEWAYS)
        if target.solid:
            assert hit.normal == near(tuple(normal), SIDEWAYS)


def across(direction):
    return math.hypot(direction[0], direction[2])


# Each query shape, and how far it reaches from its origin along a unit direction of its own.
REACHES = {
    "box": (BoxGeometry(1, 2, 3), lambda d: np.abs(d) @ (0.5, 1, 1.5)),
    "sphere": (SphereGeometry(0.7), lambda d: 0.7),
    "capsule": (CapsuleGeometry(0.3, 2), lambda d: 0.3 + abs(d[1])),
    "cylinder": (CylinderGeometry(0.6, 2), lambda d: 0.6 * across(d) + abs(d[1])),
    "cone": (ConeGeometry(0.6, 2), lambda d: max(d[1], 0.6 * across(d) - d[1])),
    "hull": (CORNER, lambda d: (CORNER.vertices @ d).max()),
}


@pytest.mark.parametrize(("shape", "reach"), REACHES.values(), ids=REACHES)
@pytest.mark.parametrize("angle", [0, 0.9, 2.8])
@pytest.mark.parametrize(
    "ground",
    [
        lambda: BoxCollider((20, 2, 20), position=(0, -1, 0)),
        PlaneCollider,
        lambda: MeshCollider(BoxGeometry(20, 2, 20), "trimesh", position=(0, -1, 0)),
        lambda: HeightFieldCollider(np.zeros((5, 5)), (20, 20)),
    ],
    ids=["box", "plane", "trimesh", "height field"],
)
def test_turned_query_shape_meets_the_ground_with_its_lowest_point(
    space, maybe_prepare, shape, reach, angle, ground
):
    RigidBody(type="static").add(ground())
    maybe_prepare()
    lowest = reach(turned(np.array([0.0, -1.0, 0.0]), -angle))

    def at(height):
        return Pose((1, height, 2), turn(AXIS, angle))

    hit = space.shape_cast(shape, at(5), (0, -1, 0))
    assert (hit.distance, hit.point.y) == near((5 - lowest, 0), EXACT)
    assert hit.normal == near(Y, SIDEWAYS)
    assert [len(space.overlap(shape, at(lowest + gap))) for gap in (-0.005, 0.005)] == [1, 0]


def test_query_points_count_as_their_hull(space):
    body = RigidBody(type="static").add(SphereCollider(0.1))
    dumbbell = MeshGeometry(cube_mesh((-2, 0, 0), (2, 0, 0)).vertices)
    assert [hit.body for hit in space.overlap(dumbbell, (0, 0, 0))] == [body]


def test_decomposed_mesh_keeps_its_gap_and_is_one_collider(space, maybe_prepare):
    part = MeshCollider(cube_mesh((-2, 0, 0), (2, 0, 0)), "convex_decomposition")
    RigidBody().add(part)
    maybe_prepare()
    (hit,) = space.raycast_all((-5, 0, 0), (1, 0, 0))
    # The pieces are found on a grid of voxels.
    assert (hit.collider, hit.distance) == (part, near(2.5, 0.1))
    assert space.raycast((0, 5, 0), (0, -1, 0)) is None
    assert [len(space.overlap_point((x, 0, 0))) for x in (-2, 0, 2)] == [1, 0, 1]
    assert len(space.overlap(BoxGeometry(9, 1, 1), (0, 0, 0))) == 1


def test_closest_point_can_be_an_edge_or_a_corner(space, maybe_prepare):
    floor()
    maybe_prepare()
    edge, corner = space.closest_point((53, 4, 0)), space.closest_point((52, 3, 56))
    assert (edge.distance, *edge.point, *edge.normal) == near((5, 50, 0, 0, 0.6, 0.8, 0), EXACT)
    assert (corner.distance, *corner.point) == near((7, 50, 0, 50), EXACT)
