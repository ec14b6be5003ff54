"""Bounds, volumes and the mass of geometries, against trimesh and the engine's own sums."""

import math

import numpy as np
import pytest
import trimesh
from gauntlet import things
from support import cube_mesh, grid_mesh, near
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleGeometry,
    Character,
    ConeGeometry,
    CylinderGeometry,
    Group,
    HeightFieldCollider,
    Mesh,
    MeshGeometry,
    PlaneCollider,
    RigidBody,
    SphereCollider,
    SphereGeometry,
    ValidationError,
)

PRIMITIVES = [
    BoxGeometry(1, 2, 3),
    SphereGeometry(0.7),
    CapsuleGeometry(0.3, 1.1),
    CylinderGeometry(0.4, 1.5),
    ConeGeometry(0.6, 1.3),
]


def tensor(properties):
    axes = things.rotation(properties.principal_axes)
    return axes @ np.diag(properties.inertia) @ axes.T


@pytest.mark.parametrize("geometry", PRIMITIVES, ids=repr)
def test_primitive_weighs_what_its_body_does(space, geometry):
    body, own = RigidBody().add(Mesh(geometry)), geometry.get_mass_properties()
    assert (own.mass, body.get_volume()) == pytest.approx((body.mass, body.mass / 1000))
    assert own.center_of_mass == near(body.world_center_of_mass, 1e-7)
    assert tensor(own) == near(tensor(body.get_mass_properties()), 1e-6 * own.mass)
    # Its drawn triangles, which have seams, are a little smaller.
    drawn = MeshGeometry(geometry.vertices, geometry.indices).get_mass_properties()
    assert 0.97 * own.mass < drawn.mass < 1.0001 * own.mass


@sweep(8)
@pytest.mark.parametrize("form", ["indexed", "loose triangles", "inside out"])
def test_closed_mesh_weighs_what_trimesh_says(draw, form):
    mesh = trimesh.creation.torus(1, draw(0.3, 0.1, 0.9))
    stretch = things.rotation(draw.turn()) * draw.rng.uniform(0.5, 2, 3)
    mesh.vertices = np.float32((mesh.vertices @ stretch + (5, -2, 1)) * draw(1, 1e-3, 1e3))
    mesh.density = density = draw(2700, 1, 1e4)
    geometry = {
        "indexed": MeshGeometry(mesh.vertices, mesh.faces),
        "loose triangles": MeshGeometry(mesh.triangles.reshape(-1, 3)),
        "inside out": MeshGeometry(mesh.vertices, mesh.faces[:, ::-1]),
    }[form]
    found = geometry.get_mass_properties(density)
    assert found.mass == pytest.approx(mesh.mass, rel=1e-9)
    assert found.center_of_mass == pytest.approx(mesh.center_mass, rel=1e-9)
    assert tensor(found) == near(mesh.moment_inertia, 1e-8 * mesh.moment_inertia.max())


def test_side_that_is_split_on_one_of_its_faces_only_is_still_closed():
    cube = cube_mesh()
    a, b, c = cube.indices[0]
    points = np.vstack([cube.vertices, cube.vertices[[a, b]].mean(axis=0)])
    split = MeshGeometry(points, [(a, 8, c), (8, b, c), *cube.indices[1:]])
    assert split.get_mass_properties().mass == pytest.approx(1000)


def open_meshes():
    ball, cube = trimesh.creation.icosphere(5), cube_mesh()
    yield MeshGeometry(ball.vertices, ball.faces[1:])
    yield MeshGeometry(cube.vertices, cube.indices[4:])  # a tube, whose two holes face apart
    yield MeshGeometry(cube.vertices, [cube.indices[0, ::-1], *cube.indices[1:]])
    yield MeshGeometry(cube.vertices)
    yield grid_mesh()


@pytest.mark.parametrize("geometry", list(open_meshes()))
def test_open_mesh_has_no_mass(geometry):
    with pytest.raises(ValidationError, match="encloses no solid"):
        geometry.get_mass_properties()


def test_volume_sums_what_is_enabled_and_solid(space, maybe_prepare):
    spare = BoxCollider(enabled=False)
    body = RigidBody(type="static", scale=2).add(BoxCollider(), SphereCollider(), spare)
    body.add(HeightFieldCollider(np.ones((2, 2)), (1, 1)))
    maybe_prepare()
    assert body.get_volume() == pytest.approx(8 + 4 / 3 * math.pi)


@sweep(10)
@pytest.mark.parametrize("geometry", [*PRIMITIVES, cube_mesh((0, 0, 0), (1, 2, 0))], ids=repr)
def test_bounds_are_tight_under_any_transform(draw, geometry):
    mesh = Mesh(geometry, position=(1, 2, 3), quaternion=draw.turn(), scale=(1, -2, 0.5))
    group = Group(position=(9, 0, 0), quaternion=draw.turn(), scale=draw.rng.uniform(0.5, 2, 3))
    low, high = group.add(Group().add(mesh)).get_bounds()
    points = np.array([mesh.local_to_world(point) for point in geometry.vertices])
    # The drawn corners of a round shape lie on it, and its surface bulges between them.
    bulge = 0.01 * np.ptp(points, axis=0).max() * ("radius" in repr(geometry))
    for gaps in points.min(axis=0) - low, high - points.max(axis=0):
        assert gaps == near([bulge / 2] * 3, bulge / 2 + 1e-5)


def test_bounds_follow_bodies_and_cover_every_kind_of_shape(gravity):
    hero = Character(position=(5, 0, 0))
    group = Group().add(RigidBody().add(BoxCollider()), hero)
    gravity.step(30)
    low, high = group.get_bounds()
    assert low == near((-0.5, group.children[0].position.y - 0.5, -0.5))
    assert high == near((5.3, hero.position.y + 1.8, 0.5))
    assert Group().add(Group()).get_bounds() is None
    endless = PlaneCollider(position=(0, 2, 0)).get_bounds()
    assert endless == ((-math.inf,) * 3, (math.inf, 2, math.inf))
    assert HeightFieldCollider([[1, 2], [3, 1]], (4, 6)).get_bounds() == ((-2, 1, -3), (2, 3, 3))
