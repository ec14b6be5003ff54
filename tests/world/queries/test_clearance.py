"""What a body's own colliders overlap, and how far they are from another's."""

import numpy as np
import pytest
import trimesh
from gauntlet import things
from support import X, ball, box, cube_mesh, grid_mesh, near, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PlaneCollider,
    Pose,
    Quaternion,
    RigidBody,
    SphereGeometry,
    ValidationError,
)

FLOORS = {
    "box": lambda: BoxCollider((60, 9, 60), position=(0, -4.5, 0)),
    "plane": PlaneCollider,
    "mesh": lambda: MeshCollider(grid_mesh(40)),
    "height field": lambda: HeightFieldCollider(np.zeros((200, 200)), (60, 60)),
}
SHAPES = {
    "box": lambda: things.box(1, 0.7, 2),
    "capsule": lambda: things.capsule(0.4, 1),
    "cone": lambda: things.cone(0.6, 1.2),
    "prism": lambda: things.prism(5, 0.7, 1),
}


@sweep(4)
@pytest.mark.parametrize("floor", FLOORS.values(), ids=FLOORS)
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("height", [-0.02, 0.003, 0.4, 30])
def test_clearance_over_a_floor_is_the_height_of_the_lowest_point(
    space, draw, floor, shape, height
):
    thing, turn, frame = shape(), draw.turn(), Pose((draw(0, -1e6, 1e6), 0, 5), draw.turn())
    pose = frame * Pose((0.3, height + thing.reach(turn), 0.2), turn)
    ground = RigidBody(type="static", position=frame.position, quaternion=frame.quaternion)
    body = RigidBody(position=pose.position, quaternion=pose.quaternion).add(thing.collider)
    ground.add(floor())
    for one, other in (body, ground), (ground, body):
        assert one.distance_to(other) == near(height, 3e-4)
        assert [hit.body for hit in space.overlap(one)] == [other] * (height < 0)


@pytest.mark.parametrize(("x", "depth"), [(0, 0.1), (0.01, 0.1), (1.2, 0.1), (1.7, 0.0071)])
def test_depth_in_a_mesh_heeds_its_border_and_not_its_seams(space, x, depth):
    corners = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]
    sheet = RigidBody(type="static").add(MeshCollider(MeshGeometry(corners, [0, 1, 2, 0, 2, 3])))
    if x < 1:  # on its edge, along the seam
        turn = Quaternion.from_axis_rotation((1, 0, 1), np.pi / 4)
        turn *= Quaternion.from_y_rotation(np.pi / 4)
        crate = box(position=(x, 0.5**0.5 - 0.1, 0), quaternion=turn)
    else:
        crate = box((2**0.5, 1, 1), position=(x, 0.4, 0))
    assert (crate.distance_to(sheet), sheet.distance_to(crate)) == near((-depth,) * 2, 1e-4)


@sweep(5)
def test_clearance_between_two_large_meshes_is_that_of_their_nearest_corners(space, draw):
    globe, gap = trimesh.creation.icosphere(5), draw(0.5, 0.01, 100)
    way, geometry = globe.vertices[draw.rng.integers(12)], MeshGeometry(globe.vertices, globe.faces)
    one, other = (
        RigidBody(type="static", position=way * far).add(Mesh(geometry)) for far in (0, 2 + gap)
    )
    assert one.distance_to(other) == near(gap, 1e-4)


def test_ball_in_the_hollow_of_a_concave_body_is_clear_of_it(space, maybe_prepare):
    fork = RigidBody().add(
        Mesh(cube_mesh((-1, 0, 0), (1, 0, 0), (-1, -1, 0), (0, -1, 0), (1, -1, 0)))
    )
    marble = ball(0.2, position=(0.1, 0, 0))
    maybe_prepare()
    assert (marble.distance_to(fork), space.overlap(marble)) == (near(0.2, 1e-4), [])
    marble.teleport(position=(0.35, 0, 0))
    assert (fork.distance_to(marble), len(space.overlap(marble))) == (near(-0.05, 1e-4), 1)


def test_disabled_body_can_try_a_place(space, maybe_prepare):
    ghost = box(enabled=False).add(BoxCollider(position=(0.2, 0, 0)))
    wall, sensor = box(type="static", position=(5, 0, 0)), zone()
    maybe_prepare()
    assert space.overlap(ghost) == []
    assert [hit.trigger for hit in space.overlap(ghost, include_triggers=True)] == [sensor]
    assert [hit.collider for hit in space.overlap(ghost, (4.5, 0, 0))] == [wall.children[0]]
    assert space.overlap(ghost, (4.5, 0, 0), exclude_bodies=[wall]) == []


def test_distance_needs_two_bodies_with_colliders(space):
    body = box()
    for other in body, RigidBody():
        with pytest.raises(ValidationError):
            body.distance_to(other)


@pytest.mark.parametrize("most", [0, 2, 9])
def test_casts_and_overlaps_stop_at_max_hits(space, most):
    bodies = [box((9, 1, 1), position=(index, 0, 0)) for index in range(4)]
    for hits in (
        space.shape_cast_all(SphereGeometry(), (-9, 0, 0), X, max_hits=most),
        space.overlap(SphereGeometry(), X, max_hits=most),
        space.overlap_point(X, max_hits=most),
        space.overlap(box(enabled=False), max_hits=most),
    ):
        assert [hit.body for hit in hits] == bodies[:most]
