"""Colliders for a file's shapes, and hulls for those that are flat, tapered or bare points."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import UNTURNED, ZERO, Transform
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.scene.geometry import (
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    Geometry,
    MeshGeometry,
    SphereGeometry,
)
from drawcall_physics.shapes.colliders import (
    BoxCollider,
    CapsuleCollider,
    Collider,
    ConeCollider,
    CylinderCollider,
    PlaneCollider,
    SphereCollider,
)

THICKNESS, THICKEST = 0.01, 0.008  # of a flat solid: as a share of its width, and in m
_THINNEST = 4e-6  # as a share of its width, for the engine to find a volume
THIN = "flat shapes that need a volume become thin solids"
STRETCHED = "round shapes that are tapered, stretched or sheared become convex hulls"
_COLLIDERS: dict[str, Any] = {
    "sphere": SphereCollider,
    "capsule": CapsuleCollider,
    "cylinder": CylinderCollider,
    "cone": ConeCollider,
    "plane": PlaneCollider,
}


def primitive_collider(kind: str, *sizes: float) -> Collider:
    return BoxCollider(sizes) if kind == "box" else _COLLIDERS[kind](*sizes)


def round_solid(kind: str, bottom: float, top: float, height: float) -> Geometry:
    """A "capsule" or a "cylinder" with these radii. A cone has its tip up, whichever is 0."""
    if bottom == top:
        return (CapsuleGeometry if kind == "capsule" else CylinderGeometry)(top, height)
    if kind == "cylinder" and not (bottom and top):
        return ConeGeometry(bottom or top, height)
    end = (SphereGeometry(1) if kind == "capsule" else CylinderGeometry(1)).vertices
    end = np.unique(end * (1, kind == "capsule", 1), axis=0)
    rise = np.array((0, height / 2, 0))
    return _cloud(np.vstack((end * bottom - rise, end * top + rise)))


def half_thickness(box: Doubles, world: Transform) -> Doubles | None:
    """For a geometry in this `box_around` that is flat at its world scale, the offset to each face
    of a thin solid around it. None if it has depth."""
    stretch = tf.linear_part((ZERO, UNTURNED, *world[2:]))
    axes, low, high = _principal(box @ stretch.T)
    depth, width, length = high - low
    if not (depth < 1e-5 * width and all(world[2])):
        return None
    thickness = max(min(THICKNESS * width, THICKEST), _THINNEST * length)
    return np.linalg.solve(stretch, axes[:, 0] * thickness / 2).astype(float)


def thickened(geometry: Geometry, shift: Doubles) -> MeshGeometry:
    return _cloud(np.vstack((geometry.vertices - shift, geometry.vertices + shift)))


def any_triangles(geometry: Geometry) -> NDArray[np.uint32]:
    """Its own. Only a hull is made of bare points, and any triangles that use them all will do."""
    if len(geometry.indices):
        return geometry.indices
    rim = np.arange(2, len(geometry.vertices), dtype=np.uint32)
    return np.column_stack((np.zeros_like(rim), rim - 1, rim))


def _principal(points: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Their axes as columns, the thinnest first, and how far they reach along each."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    along = points @ axes
    return axes, along.min(axis=0), along.max(axis=0)


def box_around(points: Doubles) -> Doubles:
    """Its eight corners."""
    axes, low, high = _principal(points)
    corners: Doubles = np.array(list(product(*zip(low, high, strict=True)))) @ axes.T
    return corners


def _cloud(points: Doubles) -> MeshGeometry:
    """Points for a hull, repeated to fill whole triangles so that a file can hold them again."""
    return MeshGeometry(np.vstack((points, points[: -len(points) % 3])))
