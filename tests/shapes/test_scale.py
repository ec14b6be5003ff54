"""World scale is baked into colliders when they are prepared."""

import math

import numpy as np
import pytest
from support import BODY_TYPES, SOLVER_LED, X, Y, Z, ball, box, cube_mesh, near, run, turn

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshCollider,
    PhysicsError,
    PhysicsMaterial,
    RigidBody,
    SphereCollider,
    SphereGeometry,
    ValidationError,
)

LIGHT = PhysicsMaterial(density=1)
EIGHTH = turn(Z, math.pi / 4)


@pytest.mark.parametrize(
    ("part", "scale", "volume", "height"),
    [
        (BoxCollider, (1, 2, 3), 6, 1),
        (SphereCollider, (2, -2, 2), 4 / 3 * math.pi, 1),
        (CapsuleCollider, 2, 10 / 3 * math.pi, 2),
        (CylinderCollider, (2, 3, 2), 3 * math.pi, 1.5),
        (ConeCollider, (2, 3, 2), math.pi, 1.5),
        (lambda: MeshCollider(cube_mesh()), (1, 2, 3), 6, 1),
        (lambda: BoxCollider((1, 2, 1), quaternion=turn(Z, math.pi / 2)), (1, 3, 1), 6, 1.5),
    ],
    ids=["box", "sphere", "capsule", "cylinder", "cone", "hull", "box on its side"],
)
def test_scaled_shape_weighs_and_rests_as_drawn(earth, part, scale, volume, height):
    body = RigidBody(material=LIGHT, scale=scale, position=(0, height + 0.1, 0))
    body.add(part()).set_locks(rotation="xyz")
    run(earth, 1)
    assert (body.mass, body.position.y) == near((volume, height))
    assert body.scale == near(tuple(np.broadcast_to(scale, 3)))


def test_scales_of_every_level_multiply(space):
    body = RigidBody(material=LIGHT, scale=(1, 2, 1))
    Group(scale=2).add(body.add(Group(scale=(3, 1, 1)).add(BoxCollider(scale=0.5, position=X))))
    space.step()
    assert body.mass == near(6)
    assert body.world_center_of_mass == near((6, 0, 0))


def test_shared_geometry_is_scaled_for_each_user(space):
    geometry = cube_mesh()
    bodies = [
        RigidBody(material=LIGHT, position=(9 * scale, 0, 0), scale=scale).add(Mesh(geometry))
        for scale in (1, 2, 3)
    ]
    space.step()
    assert [body.mass for body in bodies] == near([1, 8, 27])


RESCALES = {
    "parent of body": lambda root, body, part: Group(scale=2).add(body),
    "parent of ancestor": lambda root, body, part: Group(scale=2).add(root),
    "parent of part": lambda root, body, part: body.find("doubled").add(part),
}


@pytest.mark.parametrize("type", BODY_TYPES)
@pytest.mark.parametrize("automatic", [False, True], ids=["collider", "mesh"])
@pytest.mark.parametrize("rescale", RESCALES.values(), ids=RESCALES)
def test_change_of_parent_that_would_rescale_a_prepared_body_raises_at_once(
    space, type, automatic, rescale
):
    part = Mesh(BoxGeometry()) if automatic else BoxCollider()
    body = RigidBody(type=type).add(Group().add(part), Group(name="doubled", scale=2))
    root = Group().add(body)
    space.update(0)
    path = part.path
    with pytest.raises(PhysicsError, match="scale"):
        rescale(root, body, part)
    space.step()
    assert (part.path, body.parent, root.parent) == (path, root, None)
    assert np.array_equal(part.matrix_world, np.eye(4))


def test_turning_a_prepared_body_into_shear_raises_at_once(space):
    body = box(type="static")
    Group(scale=(2, 3, 4)).add(body)
    space.update(0)
    with pytest.raises(PhysicsError, match=r"scale|shear"):
        body.quaternion = EIGHTH
    assert body.quaternion == near((0, 0, 0, 1))


def test_edits_that_keep_the_baked_scale_are_allowed(space):
    body, decoration = box(mass=None, material=LIGHT), Mesh(SphereGeometry())
    root = Group(scale=2).add(body.add(decoration))
    space.step()
    root.scale, body.scale, decoration.scale = 2, 1, 5
    Group(scale=2, quaternion=EIGHTH).add(body)
    body.add(BoxCollider(scale=0.5))
    space.step()
    assert body.mass == near(9)


@pytest.mark.parametrize("part", [MeshCollider, Mesh])
@pytest.mark.parametrize("mirrored", ["parent", "body", "group"])
def test_mirrored_mesh_has_positive_mass_on_the_other_side(earth, part, mirrored):
    nodes = {
        "parent": Group(),
        "body": RigidBody(material=PhysicsMaterial(density=10), position=Y),
        "group": Group(),
    }
    body = nodes["body"]
    nodes["parent"].add(body.add(nodes["group"].add(part(cube_mesh((2, 0, 0))))))
    nodes[mirrored].scale = (-1, 1, 1)
    assert body.mass == near(10)
    assert body.world_center_of_mass == near((-2, 1, 0))
    run(earth, 2)
    assert body.world_center_of_mass.y == near(0.5)
    assert nodes["group"].local_to_world((2, 0, 0)) == near(tuple(body.world_center_of_mass))


def test_cone_mirrored_in_y_points_down(space, maybe_prepare):
    body = RigidBody(scale=(1, -1, 1)).add(ConeCollider(height=2))
    maybe_prepare()
    assert body.world_center_of_mass == near((0, 0.5, 0))


@pytest.mark.parametrize(
    "ground",
    [
        lambda: MeshCollider(cube_mesh((1, 0.5, 0)), approximation="trimesh"),
        lambda: HeightFieldCollider([[0, 0, 0, 1, 1]] * 2, (3, 1)),
    ],
    ids=["trimesh", "height field"],
)
def test_ground_is_scaled_and_mirrored(gravity, ground):
    RigidBody(type="static", scale=(-4, 2, 4)).add(ground())
    body = ball(position=(-4.5, 3, 0))
    run(gravity, 2)
    assert body.position.y == near(2.5)


@pytest.mark.parametrize("level", ["parent", "body", "collider"])
@pytest.mark.parametrize("scale", [0, (1, 0, 1)])
def test_zero_scale_is_refused(space, level, scale):
    collider = BoxCollider()
    body = RigidBody(type="static").add(collider)
    nodes = {"parent": Group().add(body), "body": body, "collider": collider}

    def flatten():
        nodes[level].scale = scale
        space.update(0)

    with pytest.raises(ValidationError, match="scale"):
        flatten()


@pytest.mark.parametrize("type", ["kinematic", *SOLVER_LED])
def test_uneven_scale_above_a_moving_body_is_refused(space, type):
    parent = Group(scale=(1, 2, 1)).add(box(type=type, name="crate"))
    with pytest.raises(ValidationError, match=r"crate.*scale"):
        space.update(0)
    parent.scale = (2, -2, 2)
    assert space.update(0.01) == 1


@pytest.mark.parametrize(
    ("kind", "scale", "quaternion"),
    [
        (SphereCollider, (1, 2, 1), (0, 0, 0, 1)),
        (CapsuleCollider, (1, 2, 1), (0, 0, 0, 1)),
        (CylinderCollider, (2, 1, 1), (0, 0, 0, 1)),
        (ConeCollider, (1, 1, 2), (0, 0, 0, 1)),
        (BoxCollider, (1, 2, 1), EIGHTH),
    ],
)
def test_scale_or_shear_that_a_primitive_cannot_take_is_refused(space, kind, scale, quaternion):
    RigidBody(scale=scale).add(kind(name="part", quaternion=quaternion))
    with pytest.raises(ValidationError, match=r"part.*(scale|shear)"):
        space.update(0)


def test_stretched_automatic_sphere_becomes_a_hull(space):
    body = RigidBody(material=LIGHT, scale=(1, 2, 3)).add(Mesh(SphereGeometry()))
    space.step()
    # The hull's corners lie on the ellipsoid, so its facets cut a little off.
    assert 0.95 * math.pi < body.mass < math.pi


def test_sheared_automatic_box_becomes_a_hull(earth):
    body = RigidBody(material=LIGHT, scale=(1, 2, 1), position=(0, 1.5, 0), lock_rotation="xyz")
    body.add(Mesh(BoxGeometry(), quaternion=EIGHTH))
    run(earth, 1)
    assert (body.mass, body.position.y) == near((2, math.sqrt(2)))
