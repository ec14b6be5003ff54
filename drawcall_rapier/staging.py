"""Turns a file into a scene that has something to simulate."""

from pathlib import Path

import numpy as np

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    FormatError,
    Mesh,
    MeshCollider,
    MeshGeometry,
    Node,
    PhysicsWorld,
    RigidBody,
    Scene,
    ValidationError,
    load_geometry,
    load_gltf,
)

_HIGHEST_DROP = 1.0  # m
_FLOOR_SIZE = 10  # in model sizes
_CARD_THICKNESS = 0.02  # likewise


def stage(file: Path, world: PhysicsWorld) -> Scene:
    """The file's scene in an empty `world`. A model with no physics hangs above a floor."""
    is_gltf = file.suffix.lower() in (".gltf", ".glb")
    model = load_gltf(file, world=world) if is_gltf else Mesh(load_geometry(file))
    if world.bodies or world.triggers:
        return Scene().add(model)
    return _dropped(model, file, world)


def _dropped(model: Node, file: Path, world: PhysicsWorld) -> Scene:
    """The model as one body, whose origin is the middle of its bounds."""
    clouds = []
    for mesh in model.traverse():
        if isinstance(mesh, Mesh):
            matrix = np.asarray(mesh.matrix_world)
            clouds.append(mesh.geometry.vertices @ matrix[:3, :3] + matrix[3, :3])
    if not clouds:
        raise FormatError(f"{file} has no meshes and no physics, so there is nothing to simulate.")
    points = np.concatenate(clouds)
    low, high = points.min(axis=0), points.max(axis=0)
    middle, extents = (low + high) / 2, high - low
    size = float(extents.max())
    model.position -= middle

    height = extents[1] / 2 + min(size / 2, _HIGHEST_DROP)
    hull = MeshCollider(MeshGeometry(points - middle))
    floor = RigidBody(type="static", name="floor", position=(0, -size / 2, 0), world=world)
    floor.add(Mesh(BoxGeometry(_FLOOR_SIZE * size, size, _FLOOR_SIZE * size), color="#8a8f98"))
    body = RigidBody(name=file.stem, position=(0, height, 0), world=world).add(model, hull)
    try:
        body.get_mass_properties()
    except ValidationError:  # a flat model has no hull
        body.remove(hull).add(BoxCollider(np.maximum(extents, _CARD_THICKNESS * size)))
    return Scene().add(floor, body)
