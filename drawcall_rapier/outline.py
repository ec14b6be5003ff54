"""The points for a model's hull, at a cost that does not multiply its meshes by their copies."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics import Geometry, Mesh, Node
from drawcall_physics.errors import warn

_MOST_POINTS = 200_000  # of an exact hull, which takes 1 KB for each that lies on it
_FEWEST, _MOST = 14, 512  # directions in which outermost points are sought
_MOST_PRODUCTS = 10**9  # of a direction and a vertex
_CHUNK = 2**16  # products at a time; for more, BLAS starts threads that cost more than they save


def outline(model: Node) -> NDArray[np.float64]:
    """All its vertices in world space or, if they are too many, the outermost ones."""
    placings: dict[Geometry, list[Any]] = defaultdict(list)
    for mesh in model.traverse():
        if isinstance(mesh, Mesh):
            placings[mesh.geometry].append(mesh.matrix_world)
    total = sum(len(geometry.vertices) * len(each) for geometry, each in placings.items())
    thinned = total > _MOST_POINTS
    # The geometries that repeat share the points evenly, and so do the copies of each.
    repeated = sum(len(each) > 1 for each in placings.values())
    affordable = _MOST_PRODUCTS // max(sum(len(geometry.vertices) for geometry in placings), 1)

    clouds = [np.empty((0, 3))]
    for geometry, each in placings.items():
        points, matrices = geometry.vertices, np.array(each)
        if thinned:
            share = _MOST_POINTS // (repeated * len(each)) if len(each) > 1 else _MOST
            points = _outermost(points, max(min(share, affordable, _MOST), _FEWEST))
        clouds.append((points @ matrices[:, :3, :3] + matrices[:, None, 3, :3]).reshape(-1, 3))
    if not thinned:
        return np.concatenate(clouds)
    warn(f"its meshes have {total:,} vertices, so its hull is simplified.", model)
    return _outermost(np.concatenate(clouds), _MOST)


def _outermost(points: NDArray[Any], count: int) -> NDArray[Any]:
    """The farthest of the points in each of `count` directions."""
    if len(points) <= count:
        return points
    # Within its bounds as a cube, so that a long shape keeps as much of its girth as of its ends.
    low, extents = points.min(axis=0), np.ptp(points, axis=0)
    unit = ((points - low) / np.where(extents > 0, extents, 1)).astype(np.float32)
    directions, step = _directions(count), _CHUNK // count
    rows, reach, each = np.zeros(count, int), np.full(count, -np.inf), np.arange(count)
    for start in range(0, len(unit), step):
        products = directions @ unit[start : start + step].T
        best = products.argmax(axis=1)
        farther = products[each, best] > reach
        rows[farther], reach[farther] = start + best[farther], products[each, best][farther]
    found: NDArray[Any] = points[np.unique(rows)]
    return found


def _directions(count: int) -> NDArray[np.float32]:
    """To a cube's six faces and eight corners, and the rest on an even spiral."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
    height = np.linspace(-1, 1, count - _FEWEST + 2)[1:-1]
    radius, angle = np.sqrt(1 - height**2), np.arange(len(height)) * np.pi * (3 - np.sqrt(5))
    spiral = np.column_stack((radius * np.cos(angle), height, radius * np.sin(angle)))
    return np.vstack((np.eye(3), -np.eye(3), corners, spiral), dtype=np.float32)
