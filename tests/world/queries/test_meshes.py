"""Rays against the drawn triangles."""

import numpy as np
import pytest
import trimesh
from gauntlet.things import direction
from support import X, count_work, near, run, zone
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CollisionGroups,
    Group,
    Mesh,
    MeshGeometry,
    PhysicsMaterial,
    RigidBody,
    SphereGeometry,
    ValidationError,
    Vehicle,
)


def crossings(mesh, origin, way):
    """The distance to each of its triangles that the ray crosses, and that one's normal."""
    matrix = np.asarray(mesh.matrix_world)
    a, b, c = (mesh.geometry.vertices @ matrix[:3, :3] + matrix[3, :3])[mesh.geometry.indices.T]
    sides = np.stack([b - a, c - a, np.broadcast_to(-way, a.shape)], axis=2)
    u, v, distance = np.linalg.solve(sides, (origin - a)[..., None])[..., 0].T
    crossed = (u >= 0) & (v >= 0) & (u + v <= 1) & (distance >= 0)
    return list(zip(distance[crossed], np.cross(b - a, c - a)[crossed].tolist(), strict=True))


@sweep(6)
@pytest.mark.parametrize("steps", [0, 20])
def test_rays_meet_the_triangles_that_are_drawn(void, draw, steps):
    rng, ring = draw.rng, trimesh.creation.torus(1, 0.3)
    meshes, geometry = [], MeshGeometry(ring.vertices, ring.faces)
    for index in range(4):
        scale = rng.uniform(0.5, 2, 3) * rng.choice((-1, 1), 3)
        meshes.append(Mesh(geometry, quaternion=draw.turn(), position=direction(rng)))
        body = RigidBody(position=(index, 0, 0), quaternion=draw.turn(), scale=scale)
        body.add(BoxCollider((0.1, 0.1, 0.1)), meshes[-1]).set_velocity(
            direction(rng), direction(rng)
        )
    void.raycast((0, 0, 0), X, against="meshes")
    if steps:
        void.step(steps)
    origins = rng.normal(size=(60, 3)) * 4
    ways = np.array([(way := rng.normal(size=3) - at) / np.linalg.norm(way) for at in origins])

    many = void.raycast_many(origins, ways, against="meshes")

    assert np.isfinite(many.distances).sum() > 10
    for origin, way, found in zip(origins, ways, many.distances, strict=True):
        nearest = [(*min(hits), mesh) for mesh in meshes if (hits := crossings(mesh, origin, way))]
        hits = void.raycast_all(origin, way, against="meshes")
        assert [hit.collider for hit in hits] == [mesh for _, _, mesh in sorted(nearest)]
        assert found == near(min(nearest)[0] if nearest else np.inf, 1e-4)
        for hit, (distance, normal, mesh) in zip(hits, sorted(nearest), strict=True):
            facing = -np.sign(way @ normal) * np.array(normal) / np.linalg.norm(normal)
            assert (hit.point, hit.normal) == (
                near(origin + way * distance, 1e-4),
                near(facing, 1e-4),
            )
            assert hit.body is mesh.parent


def test_rays_follow_every_edit(space, maybe_prepare):
    def distance(**options):
        hit = space.raycast((-9, 0.1, 0.2), X, against="meshes", **options)
        return hit and round(hit.distance, 3)

    mesh = Mesh(BoxGeometry(2, 2, 2), collide=False)
    body = RigidBody(material=PhysicsMaterial(0.9)).add(BoxCollider(), mesh)
    group = Group().add(body, Mesh(BoxGeometry(9, 9, 9)))
    maybe_prepare()
    assert (distance(), space.raycast((-9, 0, 0), X).distance) == (8, 8.5)
    assert space.raycast((-9, 0, 0), X, against="meshes").material == PhysicsMaterial(0.9)
    for edit, expected in [
        (lambda: setattr(mesh, "position", X), 9),
        (lambda: body.teleport(position=X), 10),
        (lambda: setattr(body, "scale", 2), 10),
        (lambda: setattr(mesh, "geometry", BoxGeometry()), 11),
        (lambda: setattr(group, "visible", False), None),
        (lambda: group.remove(body), 11),
        (lambda: body.set_enabled(False), None),
        (lambda: body.set_enabled(True), 11),
        (lambda: setattr(mesh, "scale", 0), None),
        (lambda: body.add(Mesh(BoxGeometry()), Mesh(MeshGeometry([X]))), 9),
        (lambda: RigidBody(position=(-5, 0, 0)).add(Mesh(BoxGeometry())), 3.5),
        (lambda: space.bodies[-1].dispose(), 9),
    ]:
        edit()
        assert distance() == expected
    assert distance(exclude_bodies=[body]) is distance(max_distance=8.9) is None
    body.set_collision_groups(CollisionGroups(1))
    assert distance(collision_groups=CollisionGroups(filter=2)) is None
    sensor = zone(position=(-3, 0, 0))
    hits = space.raycast_all((-9, 0, 0), X, against="meshes", include_triggers=True)
    assert [hit.collider for hit in hits] == [sensor.children[0], body.children[2]]


def test_meshes_on_wheels_and_far_from_the_origin_are_met(gravity):
    car = Vehicle(position=(1e7, 0, 0))
    car.wheels[0].add(tyre := Mesh(BoxGeometry(0.2, 0.2, 0.2)))
    run(gravity, 0.5)
    hit = gravity.raycast(tyre.world_position + X, (-1, 0, 0), against="meshes")
    assert (hit.body, hit.collider, hit.distance) == (car, tyre, near(0.9, 1e-4))


def test_a_step_between_two_rays_costs_no_python_per_mesh(make_world):
    def work(count):
        world = make_world()
        for index in range(count):
            RigidBody(position=(2 * index, 0, 0)).add(Mesh(SphereGeometry()))
        for _ in range(2):
            world.step()
            done = count_work(lambda: world.raycast((0, 9, 0), (0, -1, 0), against="meshes"))
        return done

    assert work(300) == work(3)


def test_only_rays_take_it(space):
    with pytest.raises(ValidationError, match="against"):
        space.raycast(X, X, against="triangles")
    with pytest.raises(TypeError, match="against"):
        space.overlap_point(X, against="meshes")
