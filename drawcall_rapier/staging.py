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
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_rapier.outline import outline

_HIGHEST_DROP = 1.0  # m
_FLOOR_SIZE = 10  # in model sizes
_CARD_THICKNESS = 0.02  # likewise


def stage(file: Path, world: PhysicsWorld, max_memory: float | None, strict: bool) -> Scene:
    """The file's scene in an empty `world`. A model with no physics hangs above a floor."""
    if file.suffix.lower() in (".gltf", ".glb"):
        model: Node = load_gltf(file, world=world, strict=strict, max_memory=max_memory)
    else:
        model = Mesh(load_geometry(file, strict=strict, max_memory=max_memory))
    if world.bodies or world.triggers:
        return Scene().add(model)
    return _dropped(model, file, world)


def _dropped(model: Node, file: Path, world: PhysicsWorld) -> Scene:
    """The model as one body, whose origin is the middle of its bounds."""
    points = outline(model)
    if not len(points):
        raise FormatError(f"{file} has no meshes and no physics, so there is nothing to simulate.")
    low, high = points.min(axis=0), points.max(axis=0)
    middle, extents = (low + high) / 2, high - low
    size = float(extents.max())
    if not MIN_SIZE <= size <= MAX_SIZE / _FLOOR_SIZE:
        raise FormatError(f"{file} is {size:g} m across, which cannot be simulated. Scale it.")
    model.position -= middle

    height = extents[1] / 2 + min(size / 2, _HIGHEST_DROP)
    hull = MeshCollider(MeshGeometry(points - middle), "convex_hull")
    floor = RigidBody(type="static", name="floor", position=(0, -size / 2, 0), world=world)
    floor.add(Mesh(BoxGeometry(_FLOOR_SIZE * size, size, _FLOOR_SIZE * size), color="#8a8f98"))
    body = RigidBody(name=file.stem, position=(0, height, 0), world=world).add(model, hull)
    try:
        body.get_mass_properties()
    except ValidationError:  # a flat model has no hull
        body.remove(hull).add(BoxCollider(np.maximum(extents, _CARD_THICKNESS * size)))
    return Scene().add(floor, body)
