"""Reads Stanford PLY, binary and ASCII."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.ply_tables import Columns, Lists, read_tables
from drawcall_physics.formats.polygons import of_strips
from drawcall_physics.formats.surfaces import Attribute, Surface, surface

_UV_NAMES = "s t", "u v", "texture_u texture_v", "texture_s texture_t"


def read(data: memoryview, findings: Findings) -> Surface:
    """All the file's faces and triangle strips. A flaw is a ValueError. `data` is overwritten."""
    tables = read_tables(data)
    vertex, face = tables.get("vertex", {}), tables.get("face", {})
    kinds = [_corners(face)] if face else []
    if "tristrips" in tables:
        kinds.append(_strip_triangles(_corners(tables["tristrips"])))
    if not kinds:
        raise ValueError("it has no faces")
    sizes, corners = kinds[0] if len(kinds) == 1 else map(np.concatenate, zip(*kinds, strict=True))

    # A negative index becomes a huge one.
    corners = corners.view(np.uint32) if corners.itemsize == 4 else corners.astype(np.uint32)
    positions = _attribute(vertex, corners, "x y z")
    if positions is None:
        raise ValueError("it has no vertices with x, y and z")
    if len(sizes) and sizes.min() < 3:
        raise ValueError(f"face {sizes.argmin()} has only {sizes.min()} corners")
    if corners.max(initial=0) >= len(positions.table):
        raise ValueError(f"a face uses a vertex beyond the {len(positions.table)} that it has")
    uvs, corner_uvs = _attribute(vertex, corners, *_UV_NAMES), face.get("texcoord")
    if isinstance(corner_uvs, Lists) and np.array_equal(corner_uvs.sizes, 2 * sizes):
        uvs = Attribute(corner_uvs.items.reshape(-1, 2), np.arange(len(corners)))
    if "edge" in tables:
        findings.note("lines are left out; only faces are read", "its edge element")
    return surface(sizes, positions, _attribute(vertex, corners, "nx ny nz"), uvs)


def _corners(columns: Columns) -> Lists:
    lists = columns.get("vertex_indices", columns.get("vertex_index"))
    if not isinstance(lists, Lists) or lists.items.dtype.kind not in "iu":
        raise ValueError("its faces must list their vertices as integers, in vertex_indices")
    return lists


def _strip_triangles(strips: Lists) -> Lists:
    """A strip ends with its list or at -1. Triangles that repeat a vertex only join strips."""
    corners = np.insert(strips.items.astype(np.int64), np.cumsum(strips.sizes), -1)
    is_end = corners == -1
    triangles = corners[~is_end][of_strips(np.diff(np.flatnonzero(is_end), prepend=-1) - 1)]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return Lists(np.full(len(triangles), 3), triangles.ravel())


def _attribute(vertex: Columns, corners: NDArray[Any], *spellings: str) -> Attribute | None:
    numbers = {name: column for name, column in vertex.items() if not isinstance(column, Lists)}
    for names in map(str.split, spellings):
        if numbers.keys() >= set(names):
            return Attribute(_side_by_side([numbers[name] for name in names]), corners)
    return None


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    """As `column_stack`, but a view, or one pass, if that is how they lie in the file."""
    first = columns[0]
    if all(
        (column.dtype, column.strides, column.ctypes.data)
        == (first.dtype, first.strides, first.ctypes.data + place * first.itemsize)
        and column.base is first.base is not None
        for place, column in enumerate(columns)
    ):
        shape, strides = (len(first), len(columns)), (*first.strides, first.itemsize)
        return np.require(as_strided(first, shape, strides), first.dtype.char, ("C", "A"))
    return np.column_stack(columns)
