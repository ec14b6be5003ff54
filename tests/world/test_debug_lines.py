"""The world as line segments."""

import numpy as np
import pytest
from support import X, Y, box, cube_mesh, near, point_mass, settle

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    DistanceJoint,
    HeightFieldCollider,
    MeshCollider,
    RigidBody,
    SphereCollider,
    Trigger,
)

COLLIDERS = {
    "box": lambda: BoxCollider((1, 2, 3)),
    "sphere": SphereCollider,
    "capsule": CapsuleCollider,
    "cylinder": CylinderCollider,
    "cone": ConeCollider,
    "hull": lambda: MeshCollider(cube_mesh(), "convex_hull"),
    "trimesh": lambda: MeshCollider(cube_mesh(), "trimesh"),
    "height field": lambda: HeightFieldCollider([[0, 1, 0], [2, 0, 1]], (4, 2)),
}


def colors_of(world):
    return set(map(tuple, world.debug_lines().colors.tolist()))


def test_empty_world_has_no_lines(space):
    segments, colors = space.debug_lines()
    assert (segments.shape, colors.shape) == ((0, 2, 3), (0, 4))


@pytest.mark.parametrize("collider", COLLIDERS.values(), ids=COLLIDERS)
def test_lines_lie_on_the_collider(space, maybe_prepare, collider):
    RigidBody(type="static", position=(5, 0, 0), quaternion=(1, 2, 3, 4), scale=2).add(collider())
    maybe_prepare()
    segments, colors = space.debug_lines()
    assert len(segments) == len(colors) >= 7
    assert segments.dtype == colors.dtype == np.float32
    assert max(space.closest_point(end).distance for end in segments.reshape(-1, 3)) < 1e-3


def test_colour_tells_sleep_and_a_disabled_body_is_not_drawn(space):
    crate = box()
    space.step()
    awake = colors_of(space)
    settle(space, crate)
    assert len(awake | colors_of(space)) == 2
    crate.set_enabled(False)
    assert colors_of(space) == set()


def test_colour_tells_whether_a_trigger_is_occupied(space):
    Trigger().add(BoxCollider())
    crate = box(type="static", position=(5, 0, 0))
    space.step()
    empty = colors_of(space)
    crate.position = (0, 0, 0)
    space.step()
    assert len(empty ^ colors_of(space)) == 2


def test_resting_box_has_a_normal_at_each_corner(earth):
    box(position=(0, 0.5, 0))
    earth.step(10)
    normals = earth.debug_lines().segments[24:]  # after the two boxes' edges
    assert np.abs(normals[:, 0]) == near(np.tile((0.5, 0, 0.5), (4, 1)))
    assert normals[:, 1] - normals[:, 0] == near(np.tile(0.2 * np.array(Y), (4, 1)))


def test_joint_is_drawn_between_its_anchors(space, maybe_prepare):
    DistanceJoint(point_mass(position=X), point_mass(position=Y))
    maybe_prepare()
    segments = space.debug_lines().segments
    assert len(segments) == 1 + 2 * 3
    assert segments[0] == near(np.array([X, Y]))
