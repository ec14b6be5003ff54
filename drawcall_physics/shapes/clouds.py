"""Tells bare points from a surface."""

from weakref import WeakKeyDictionary

import numpy as np

from drawcall_physics.scene.geometry import Geometry, MeshGeometry

_known: WeakKeyDictionary[Geometry, bool] = WeakKeyDictionary()


def is_cloud(geometry: Geometry) -> bool:
    """Whether it is points in space, whose triangles are few or an accident of their order.

    Without indices, each three points make a triangle. In a surface, those share their sides.
    """
    if not isinstance(geometry, MeshGeometry):
        return False
    if geometry not in _known:
        count = len(geometry.indices)
        if count == 0 or len(geometry.vertices) < 2 * count:
            _known[geometry] = count == 0
        else:
            _known[geometry] = not _is_joined(geometry) and not _is_flat(geometry)
    return _known[geometry]


def _is_joined(geometry: Geometry) -> bool:
    """Whether enough of the triangles' sides are shared by two."""
    points = geometry.vertices + np.float32(0)  # so that -0 has the bytes of 0
    corners = np.unique(points.view("V12").ravel(), return_inverse=True)[1][geometry.indices]
    corners = corners[(corners != np.roll(corners, -1, axis=1)).all(axis=1)]
    corners = corners[np.unique(np.sort(corners), axis=0, return_index=True)[1]]
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    sides = np.minimum(starts, ends) * len(points) + np.maximum(starts, ends)
    _, side, users = np.unique(sides, return_inverse=True, return_counts=True)
    shared = users[users > 1].sum()
    opposed = users[np.bincount(side, np.sign(ends - starts)) == 0].sum()
    # Loose quads share a third. Points that repeat share more by chance, but wound at random.
    needed = 1 / 3 if opposed > 0.75 * shared else 3 / 4
    return bool(shared and shared >= needed * sides.size)


def _is_flat(geometry: Geometry) -> bool:
    ways = geometry.vertices.astype(float) - geometry.vertices[0]
    longest = ways[(ways * ways).sum(axis=1).argmax()]
    normals = np.cross(ways, longest)
    normal = normals[(normals * normals).sum(axis=1).argmax()]
    volume = np.abs((ways * normal).sum(axis=1)).max()
    return bool(volume <= 1e-5 * np.abs(normal).max() * np.abs(longest).max())
