"""Colliders made from meshes, automatically or on request."""

import math

import numpy as np
import pytest
from assemblies.parts import PARTS
from samples import outside, outside_file, tube
from support import X, ball, cube_mesh, linear, near, run, settle

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Group,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    RigidBody,
    SphereGeometry,
    load_geometry,
)

LIGHT = PhysicsMaterial(density=1)
PILLARS = ((-2, 0, 0), (2, 0, 0))


MACHINED = pytest.param("featuretype.STL", marks=outside)


def model(name):
    own = {"step": PARTS["step"], "tube": tube()}
    return own.get(name) or load_geometry(outside_file("models") / name)


def octahedron():
    """Volume 4/3, in a bounding box of 8, centred on x = 3."""
    corners = np.concatenate([np.eye(3), -np.eye(3)]) + np.array([3, 0, 0])
    return MeshGeometry(corners, [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])


def gap_is_open(world):
    """Drop a ball on one of the pillars, which must catch it, and one between them."""
    between, above = (ball(0.2, position=(x, 1, 0)) for x in (0, 2))
    run(world, 1)
    assert above.position.y == near(0.7)
    return bool(between.position.y < -1)


def test_each_mesh_becomes_a_collider_unless_it_opts_out(space, maybe_prepare):
    first, hidden = Mesh(BoxGeometry()), Mesh(BoxGeometry(2, 1, 1), position=X, visible=False)
    decoration = Mesh(BoxGeometry(9, 9, 9), collide=False)
    body = RigidBody(material=LIGHT).add(first, decoration.add(Group().add(hidden)))
    maybe_prepare()
    assert list(body.get_colliders()) == [first, hidden]
    assert body.mass == near(3)


def test_meshes_count_only_while_the_body_has_no_collider_of_its_own(space, maybe_prepare):
    mesh, collider = Mesh(BoxGeometry(2, 2, 2)), BoxCollider()
    body = RigidBody(material=LIGHT).add(mesh)
    maybe_prepare()
    body.add(collider)
    assert (list(body.get_colliders()), body.mass) == ([collider], near(1))
    maybe_prepare()
    body.remove(collider)
    assert (list(body.get_colliders()), body.mass) == ([mesh], near(8))


def test_nested_body_keeps_its_meshes_and_colliders_to_itself(space):
    mesh = Mesh(BoxGeometry())
    inner = RigidBody(position=(0, 5, 0)).add(BoxCollider(), Mesh(SphereGeometry()))
    assert list(RigidBody().add(mesh, inner).get_colliders()) == [mesh]


def test_body_without_automatic_colliders_falls_through_the_floor(earth):
    body = RigidBody(colliders=False, mass=1, inertia=1, position=(0, 1, 0))
    body.add(Mesh(BoxGeometry()))
    run(earth, 1)
    assert list(body.get_colliders()) == []
    assert body.position.y == near(1 - 4.9, 0.1)


EDITS = {
    "geometry": (lambda mesh: setattr(mesh, "geometry", BoxGeometry(1, 2, 3)), 7),
    "collide": (lambda mesh: setattr(mesh, "collide", False), 1),
    "add": (lambda mesh: mesh.add(Mesh(BoxGeometry())), 3),
    "remove": (lambda mesh: mesh.parent.remove(mesh), 1),
}


@pytest.mark.parametrize(("edit", "mass"), EDITS.values(), ids=EDITS)
def test_automatic_colliders_follow_their_meshes(space, maybe_prepare, edit, mass):
    mesh = Mesh(BoxGeometry())
    body = RigidBody(material=LIGHT).add(Mesh(BoxGeometry()), mesh)
    body.set_velocity(linear=X)
    maybe_prepare()
    edit(mesh)
    space.step()
    assert body.mass == near(mass)
    assert linear(body) == near(X)


@pytest.mark.parametrize(
    ("type", "colliders", "is_open"),
    [
        ("static", "auto", True),
        ("kinematic", "auto", True),
        ("kinematic_velocity", "auto", True),
        ("dynamic", "auto", True),
        ("dynamic", "convex_hull", False),
        ("static", "box", False),
        ("static", "convex_hull", False),
        ("kinematic", "trimesh", True),
        ("dynamic", "convex_decomposition", True),
    ],
)
def test_body_type_or_request_decides_whether_a_mesh_stays_concave(
    gravity, type, colliders, is_open
):
    RigidBody(type=type, colliders=colliders, gravity_scale=0).add(Mesh(cube_mesh(*PILLARS)))
    assert gap_is_open(gravity) is is_open


@pytest.mark.parametrize(
    ("options", "is_open"),
    [
        ({}, True),
        ({"approximation": "convex_hull"}, False),
        ({"approximation": "convex_decomposition"}, True),
        ({"approximation": "trimesh"}, True),
    ],
    ids=str,
)
def test_mesh_collider_is_a_hull_only_on_request(gravity, options, is_open):
    RigidBody(type="static").add(MeshCollider(cube_mesh(*PILLARS), **options))
    assert gap_is_open(gravity) is is_open


def test_automatic_triangle_mesh_becomes_pieces_when_its_body_turns_dynamic(gravity):
    body = RigidBody(type="static", gravity_scale=0).add(Mesh(cube_mesh(*PILLARS)))
    gravity.step()
    body.set_type("dynamic")
    assert gap_is_open(gravity)
    assert body.mass == pytest.approx(2000)


@pytest.mark.parametrize(
    ("geometry", "colliders", "volume", "center"),
    [
        (octahedron, "auto", 4 / 3, 3),
        (octahedron, "convex_hull", 4 / 3, 3),
        (octahedron, "box", 8, 3),
        (SphereGeometry, "auto", math.pi / 6, 0),
        (SphereGeometry, "box", 1, 0),
    ],
)
def test_forced_shape_encloses_the_mesh(space, geometry, colliders, volume, center):
    body = RigidBody(material=LIGHT, colliders=colliders).add(Mesh(geometry()))
    assert body.mass == near(volume)
    assert body.world_center_of_mass == near((center, 0, 0))


def test_repeated_vertices_do_not_harm_a_hull(space):
    cube = cube_mesh()
    soup = MeshGeometry(np.asarray(cube.vertices)[np.ravel(cube.indices)])
    assert RigidBody(material=LIGHT).add(Mesh(soup)).mass == near(1)


@pytest.mark.parametrize(
    "file", ["step", "tube", MACHINED, pytest.param("tube.obj", marks=outside)]
)
def test_model_lands_on_the_floor(earth, file):
    geometry = model(file)
    body = RigidBody(material=LIGHT, position=(0, 3, 0)).add(Mesh(geometry))
    run(earth, 6)
    lowest = min(body.local_to_world(vertex).y for vertex in geometry.vertices)
    assert lowest == near(0, 0.02)  # a tall hull still rocks, within the contact margin


@pytest.mark.parametrize("file", ["step", MACHINED])
def test_machined_part_goes_to_sleep(earth, file):
    body = RigidBody(material=LIGHT, position=(0, 3, 0)).add(Mesh(model(file)))
    settle(earth, body)
    assert earth.stats.awake_bodies == 0
    assert 0 < body.world_center_of_mass.y < 2.5


@pytest.mark.parametrize(
    ("colliders", "passes"), [("convex_hull", False), ("convex_decomposition", True)]
)
def test_decomposed_tube_lets_a_ball_through_its_bore(gravity, colliders, passes):

    RigidBody(colliders=colliders, gravity_scale=0).add(Mesh(tube()))
    pellet = ball(0.1, position=(0, 12.3, 0))
    run(gravity, 3)
    assert pellet.position.y < -1 if passes else pellet.position.y > 11.8
