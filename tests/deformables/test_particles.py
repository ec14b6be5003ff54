"""Particles and surfaces, read and written before and after preparation."""

import math

import numpy as np
import pytest
from fabrics import KINDS, deformable, momentum_of, volume_of
from support import G, cube_mesh, near, run
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    Cloth,
    ConeGeometry,
    CylinderGeometry,
    Group,
    MeshGeometry,
    PhysicsMaterial,
    PlaneGeometry,
    Rope,
    SoftBody,
    SphereGeometry,
)

each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(params=[False, True], ids=["new", "prepared"])
def ready(request, void):
    return (lambda: void.update(0)) if request.param else lambda: None


def test_a_plane_runs_along_x_in_rows_along_z():
    plane = PlaneGeometry(4, 2, (2, 1))
    assert plane.vertices.tolist() == [[x, 0, z] for z in (-1, 1) for x in (-2, 0, 2)]
    assert (plane.normals == (0, 1, 0)).all()
    assert plane.indices.shape == (4, 3)
    assert plane.uvs[[0, -1]].tolist() == [[0, 0], [1, 1]]


def test_a_ropes_particles_lie_evenly_along_its_points(ready):
    rope = Rope([(0, 0, 0), (3, 0, 0), (3, 1, 0)], segments=4, radius=0.02, position=(0, 0, 5))
    ready()
    assert rope.get_positions() == near(np.array([(x, 0, 5) for x in range(4)] + [(3, 1, 5)]), 1e-6)
    assert rope.mass == pytest.approx(1000 * math.pi * 0.02**2 * 4)
    assert rope.get_masses() == pytest.approx(rope.mass / 8 * np.array((1, 2, 2, 2, 1)))


@sweep(4)
def test_the_world_transform_places_a_cloths_vertices(ready, draw):
    plane, scale = PlaneGeometry(2, 1, (4, 3)), (draw(2, 0.5, 3), 1, draw(-1, -2, -0.5))
    cloth = Cloth(plane, scale=scale, position=(1, 2, 3))
    Group(quaternion=draw.turn(), position=(0, 1, 0)).add(cloth)
    expected = np.array([cloth.local_to_world(vertex) for vertex in plane.vertices])
    ready()
    assert cloth.get_positions() == near(expected, 1e-5)
    assert cloth.get_vertices() == near(expected, 1e-5)
    assert cloth.mass == pytest.approx(0.2 * 2 * abs(math.prod(scale)))
    up = cloth.local_to_world((0, 1, 0)) - cloth.world_position
    assert cloth.get_normals() == near(np.tile(np.asarray(up), (20, 1)), 1e-4)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    "shape",
    [
        BoxGeometry(1, 0.5, 0.3),
        SphereGeometry(),
        CylinderGeometry(),
        ConeGeometry(),
        CapsuleGeometry(),
    ],
    ids=repr,
)
def test_a_soft_body_is_drawn_as_its_geometry_and_weighs_what_that_holds(void, shape, mirror):
    soft = SoftBody(shape, material=PhysicsMaterial(density=300), scale=(2 * mirror, 1, 1))
    exact, count = shape.get_mass_properties(300), len(shape.vertices)
    assert soft.get_vertices()[:count] == near(shape.vertices * (2 * mirror, 1, 1), 1e-4)
    assert (soft.uvs[:count] == shape.uvs).all()
    assert soft.mass == pytest.approx(2 * exact.mass, rel=1e-4)
    assert volume_of(soft) == pytest.approx(2 * exact.mass / 300, rel=0.02)
    assert soft.world_center_of_mass == near(exact.center_of_mass, 0.06)
    assert (np.sum(soft.get_normals()[:count] * shape.normals * (mirror, 1, 1), axis=1) > 0.5).all()


def test_a_mesh_that_is_inside_out_makes_the_same_solid(void):
    cube = cube_mesh()
    assert volume_of(SoftBody(MeshGeometry(cube.vertices, cube.indices[:, ::-1]))) == near(1, 1e-4)


def test_a_rope_is_drawn_as_a_closed_tube(void):
    rope = Rope([(0, 0, 0), (0, 2, 1)], radius=0.05, segments=5)
    octagon = 2 * math.sqrt(2) * 0.05**2
    assert volume_of(rope) == pytest.approx(octagon * math.sqrt(5), rel=1e-4)
    axis = rope.get_vertices() - 0.05 * rope.get_normals()
    assert axis[:, 1] == near(2 * axis[:, 2], 1e-5)
    assert len(rope.uvs) == len(axis)


def test_coincident_vertices_move_as_one(world):
    plane = PlaneGeometry(1, 1, (3, 3))
    cloth = Cloth(MeshGeometry(plane.vertices[plane.indices.ravel()]))
    impulses = np.zeros((54, 3))
    impulses[20, 1] = 0.05
    cloth.apply_impulses(impulses)
    assert momentum_of(cloth) == near((0, 0.05, 0), 1e-6)
    run(world, 0.3)
    assert len(np.unique(cloth.get_positions(), axis=0)) == 16
    assert cloth.get_masses().sum() == pytest.approx(0.2)


@each_kind
def test_pushes_change_momentum_and_a_force_lasts_one_step(void, ready, kind):
    node = deformable(kind, mass=2, **({"drag": 0} if kind in KINDS[:2] else {}))
    ready()
    masses = node.get_masses()
    node.set_velocities((1, 0, 0))
    node.apply_impulses(np.outer(masses, (0, 2, 0)))
    node.apply_forces((0, 0, 3))
    node.apply_forces(np.tile((0, 0, 3), (len(masses), 1)))
    assert node.get_velocities() == near(np.tile((1, 2, 0), (len(masses), 1)), 1e-5)
    assert void.get_energy().kinetic == pytest.approx(5)
    void.update(0.001)
    void.step(3)
    assert momentum_of(node) == pytest.approx((2, 4, 6 * len(masses) / 60), rel=2e-3)


@each_kind
def test_set_positions_shows_at_once_and_keeps_the_shape(void, ready, kind):
    node = deformable(kind)
    ready()
    moved = node.get_positions() + np.float32((5, 0, 0))
    node.set_positions(moved)
    assert node.get_positions() == near(moved, 1e-6)
    assert void.raycast((5, 3, 0), (0, -1, 0)).body is node
    assert void.raycast((0, 3, 0), (0, -1, 0)) is None
    run(void, 0.1)
    assert node.get_positions() == near(moved, 1e-3)


@each_kind
def test_it_falls_freely_and_is_drawn_between_steps(world, kind):
    node = deformable(kind, gravity_scale=0.5, **({"drag": 0} if kind in KINDS[:2] else {}))
    world.step(11)
    before = node.get_vertices()
    world.update(1.25 / 60)
    assert momentum_of(node)[1] == pytest.approx(-node.mass * G * 0.1, rel=1e-3)
    between = before + (node.get_vertices() - before) / 4
    assert node.get_vertices(interpolated=True) == near(between, 1e-4)


@each_kind
def test_reads_fill_out(void, kind):
    node = deformable(kind)
    for read in node.get_positions, node.get_velocities, node.get_masses, node.get_normals:
        out = np.full(read().shape, np.nan)
        assert read().dtype == np.float32
        assert read(out=out) is out
        assert out == near(read(), 1e-6)
    with pytest.raises(ValueError, match="out must"):
        node.get_vertices(out=np.zeros((1, 3)))


def test_bounds_follow_the_particles(void):
    cloth = deformable("cloth")
    cloth.set_velocities((0, 0, 1))
    run(void, 1)
    assert cloth.get_bounds().min == near((-0.5, 0, 0.5), 0.01)
