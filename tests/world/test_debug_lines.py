"""The world as line segments."""

import numpy as np
import pytest
from support import X, Y, box, cube_mesh, near, point_mass, settle

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    Character,
    ConeCollider,
    CylinderCollider,
    DistanceJoint,
    HeightFieldCollider,
    MeshCollider,
    RigidBody,
    SphereCollider,
    Trigger,
    ValidationError,
    Vehicle,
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


def test_the_usual_layers_add_up_to_the_default(earth):
    crate = box(position=(0, 0.5, 0))
    DistanceJoint(None, crate, position=(0, 3, 0))
    Trigger().add(SphereCollider(2))
    Character(position=(5, 0, 0))
    earth.step(3)
    layers = "colliders", "triggers", "contacts", "joints"
    parts = [earth.debug_lines({layer}).segments for layer in layers]
    assert all(len(part) for part in parts)
    whole = earth.debug_lines().segments
    assert sorted(np.concatenate(parts).tolist()) == sorted(whole.tolist())
    assert len(earth.debug_lines(()).segments) == 0


def test_centres_and_velocities(space, maybe_prepare):
    RigidBody(type="static").add(BoxCollider())
    RigidBody(enabled=False).add(BoxCollider())
    body = RigidBody(position=(5, 0, 0)).add(BoxCollider(position=(0, 2, 0)))
    body.set_velocity((0, 0, 30))
    maybe_prepare()
    (line,) = space.debug_lines({"velocities"}).segments
    assert line == near(np.array([(5, 2, 0), (5, 2, 3)]), 1e-6)
    cross = space.debug_lines({"centers_of_mass"}).segments
    assert cross.mean(axis=1) == near(np.array([(5, 2, 0)] * 3), 1e-6)


def test_wheels_are_rims_that_reach_the_ground(earth):
    car = Vehicle(position=(0, 1.5, 0))
    airborne = earth.debug_lines({"wheels"})
    earth.step(180)
    segments, colors = earth.debug_lines({"wheels"})
    assert segments.dtype == colors.dtype == np.float32
    assert len(segments) == len(airborne.segments) + 4
    assert (colors[0] != airborne.colors[0]).any()
    for wheel, own in zip(car.wheels, segments.reshape(4, -1, 3), strict=True):
        reach = np.linalg.norm(own - np.array(wheel.world_position), axis=1)
        assert np.median(reach) == near(car.definition.wheel_radius, 1e-5)
        assert own[0, 1] == near(0, 0.005)
        assert np.ptp(own[:, 0]) < 0.01  # the rim stands along the car


@pytest.mark.parametrize("layers", [{"collider"}, ["joints", 3], [["joints"]]])
def test_an_unknown_layer_is_refused(space, layers):
    with pytest.raises(ValidationError, match=r"unknown layer.*centers_of_mass"):
        space.debug_lines(layers)


@pytest.mark.parametrize("layers", ["joints", True])
def test_layers_come_as_a_set(space, layers):
    with pytest.raises(TypeError, match="a set of layers"):
        space.debug_lines(layers)
