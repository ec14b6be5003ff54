"""Triangles, normals and texture coordinates for the geometries.

Triangles run counter-clockwise seen from outside. Texture coordinates start at the image's top
left, and show it upright and unmirrored from outside.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

S = TypeVar("S", bound=np.generic)

# A multiple of 4, so that round shapes reach their full extent along every axis.
_SEGMENTS = 48
_QUARTER = _SEGMENTS // 4


class Surface(NamedTuple):
    """The arrays that a geometry is drawn from."""

    vertices: NDArray[np.float32]
    indices: NDArray[np.uint32]
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]


def immutable(values: ArrayLike, dtype: type[S]) -> NDArray[S]:
    """A C-contiguous copy that cannot be made writable."""
    array = np.array(values, dtype, order="C")  # quicker than bytes, as numpy asks for huge pages
    return np.frombuffer(array.ravel().data.toreadonly(), dtype).reshape(array.shape)


def box(width: float, height: float, depth: float) -> Surface:
    """A centred box, with the whole image on each face."""
    x, y, z = np.identity(3)
    faces = ((x, y), (-x, y), (y, -z), (-y, z), (z, y), (-z, y))
    uvs = np.array(((0, 0), (1, 0), (0, 1), (1, 1)))
    parts = []
    for normal, up in faces:
        corners = normal / 2 + (uvs - 0.5) @ (np.cross(up, normal), -up)
        vertices = corners * (width, height, depth)
        parts.append(_surface(vertices, _grid(2, 2), np.tile(normal, (4, 1)), uvs))
    return _joined(parts)


def capsule(radius: float, height: float) -> Surface:
    """Two half spheres whose centres lie `height` apart along Y. With no height, a sphere."""
    rise = np.sin(np.linspace(math.pi / 2, 0, _QUARTER + 1))
    upper = np.column_stack((rise[::-1], rise))
    lower = upper[::-1] * (1, -1)
    normals = np.vstack((upper, lower if height else lower[1:]))
    outline = normals * radius
    outline[: len(upper), 1] += height / 2
    outline[len(upper) :, 1] -= height / 2
    return _lathe(outline, normals)


def cylinder(radius: float, height: float) -> Surface:
    """A centred cylinder along Y."""
    side = _lathe(((radius, height / 2), (radius, -height / 2)), ((1, 0), (1, 0)))
    return _joined([side, _cap(radius, height / 2), _cap(radius, -height / 2)])


def cone(radius: float, height: float) -> Surface:
    """A centred cone with its tip at +Y."""
    # Rings that crowd towards the tip keep the shading and the texture from creasing there.
    down = np.array((0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1))
    outline = np.column_stack((down * radius, (0.5 - down) * height))
    normal = np.array((height, radius)) / math.hypot(height, radius)
    return _joined([_lathe(outline, np.tile(normal, (len(down), 1))), _cap(radius, -height / 2)])


def height_field(heights: NDArray[np.float32], size: tuple[float, float]) -> Surface:
    """A centred grid with rows along +Z and columns along +X, under one whole image."""
    rows, columns = heights.shape
    uvs = _grid_uvs(np.linspace(0, 1, rows), columns)
    vertices, indices = field_vertices(heights, size, slice(None)), _grid(rows, columns)
    return _surface(vertices, indices, smooth_normals(vertices, indices), uvs)


def field_vertices(
    heights: NDArray[np.float32], size: tuple[float, float], rows: slice
) -> NDArray[np.float64]:
    """The vertices in some rows of a height field."""
    uvs = _grid_uvs(np.linspace(0, 1, heights.shape[0])[rows], heights.shape[1])
    x, z = ((uvs - 0.5) * size).T
    return np.column_stack((x, heights[rows].ravel(), z))


def field_blocks(heights: NDArray[np.float32], size: tuple[float, float]) -> Iterator[NDArray[Any]]:
    """A height field's vertices and then its triangles, a few rows at a time."""
    rows, columns = heights.shape
    step = max(1, 65536 // columns)
    for row in range(0, rows, step):
        yield field_vertices(heights, size, slice(row, row + step)).astype(np.float32)
    band = _grid(step + 1, columns).astype(np.uint32)
    for row in range(0, rows - 1, step):
        yield band[: 2 * (columns - 1) * (rows - 1 - row)] + np.uint32(row * columns)


def smooth_normals(vertices: NDArray[Any], indices: NDArray[Any]) -> NDArray[np.float64]:
    """At each vertex, the mean normal of its triangles, weighted by their angles there."""
    corners = vertices.astype(np.float64)[indices]
    edges = np.roll(corners, -1, axis=1) - corners
    faces = np.cross(edges[:, 0], edges[:, 1])
    areas = np.linalg.norm(faces, axis=1, keepdims=True)
    faces /= np.where(areas > 0, areas, 1)
    angles = np.arctan2(areas, -(edges * np.roll(edges, 1, axis=1)).sum(axis=2))
    at = indices.ravel().astype(np.intp)
    sums = [np.bincount(at, (angles * part[:, None]).ravel(), len(vertices)) for part in faces.T]
    return unit_rows(np.column_stack(sums))


def unit_rows(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """The vectors at length 1, with +Y for those that have no direction."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = np.tile((0.0, 1.0, 0.0), (len(vectors), 1))
    np.divide(vectors, lengths, out=units, where=lengths > 0)
    return units


def _surface(
    vertices: ArrayLike, indices: ArrayLike, normals: ArrayLike, uvs: ArrayLike
) -> Surface:
    return Surface(
        immutable(vertices, np.float32),
        immutable(indices, np.uint32),
        immutable(normals, np.float32),
        immutable(uvs, np.float32),
    )


def _joined(parts: list[Surface]) -> Surface:
    vertices, indices, normals, uvs = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, vertices[:-1])])
    shifted = [part + start for part, start in zip(indices, starts, strict=True)]
    return _surface(*map(np.vstack, (vertices, shifted, normals, uvs)))


def _grid(rows: int, columns: int) -> NDArray[np.intp]:
    """Two triangles per cell, which meet along (row + 1, column) to (row, column + 1)."""
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.reshape(np.add(first, (0, columns, 1, 1, columns, columns + 1)), (-1, 3))


def _grid_uvs(v: NDArray[Any], columns: int) -> NDArray[np.float64]:
    return np.stack(np.meshgrid(np.linspace(0, 1, columns), v), axis=-1).reshape(-1, 2)


def _lathe(outline: ArrayLike, normals: ArrayLike) -> Surface:
    """Sweep (radius, y) points, listed from top to bottom, about Y. The seam is at -Z."""
    rise = np.sin(np.linspace(0, math.pi / 2, _QUARTER + 1))
    half = np.concatenate((rise[:-1], rise[:0:-1]))
    sine = np.concatenate((half, -half))  # built by symmetry, so the seam closes exactly
    steps = np.arange(_SEGMENTS + 1)
    x, z = -sine[steps % _SEGMENTS], -sine[(steps + _QUARTER) % _SEGMENTS]

    def swept(profile: ArrayLike) -> NDArray[np.float64]:
        out, up = np.asarray(profile, np.float64).T[:, :, None]
        return np.stack(np.broadcast_arrays(out * x, up, out * z), axis=-1).reshape(-1, 3)

    points = np.asarray(outline, np.float64)
    along = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1)])
    vertices, indices = swept(points), _grid(len(points), len(steps))
    on_axis = np.repeat(points[:, 0] == 0, len(steps))
    with_area = on_axis[indices].sum(axis=1) < 2
    uvs = _grid_uvs(along / along[-1], len(steps))
    return _surface(vertices, indices[with_area], swept(normals), uvs)


def _cap(radius: float, y: float) -> Surface:
    """A disc that faces away from the origin, with the image laid flat on it."""
    up = 1 if y > 0 else -1
    disc = _lathe(((0, y), (radius, y))[::up], ((0, up), (0, up)))
    uvs = 0.5 + disc.vertices[:, ::2] * (1, up) / (2 * radius)
    return _surface(disc.vertices, disc.indices, disc.normals, np.clip(uvs, 0, 1))
