"""From a file's corners, which name their positions, normals and uvs apart, to a geometry."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.polygons import of_polygons
from drawcall_physics.formats.precision import check_precision
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE
from drawcall_physics.scene.geometry import MeshGeometry, adopted

_BATCH = 2**15  # indices; numpy is quickest with those of its own type that are in the cache

Split: TypeAlias = Literal["looks", "objects"] | None
"""Whether a file is read as a surface for each look, for each OBJ object, or as one."""


class Look(NamedTuple):
    """A material's sRGB colour, and the name of its picture."""

    color: tuple[float, ...] | None = None
    image: str | None = None


def clipped_color(channels: Sequence[float]) -> tuple[float, ...] | None:
    """None unless they are three numbers."""
    is_color = len(channels) == 3 and np.isfinite(channels).all()
    return tuple(min(max(channel, 0.0), 1.0) for channel in channels) if is_color else None


class Attribute(NamedTuple):
    """A table of values, and the row of it that each corner has."""

    table: NDArray[Any]
    rows: NDArray[Any]


class Surface(NamedTuple):
    """What a geometry is made of, at the file's precision. Its v counts up the image."""

    vertices: NDArray[Any]
    triangles: NDArray[Any]
    normals: NDArray[Any] | None = None
    uvs: NDArray[Any] | None = None

    def geometry(self) -> MeshGeometry:
        uvs = None if self.uvs is None else self.uvs * (1, -1) + (0, 1)
        geometry = adopted(self.vertices, self.triangles, self.normals, uvs)
        check_precision(self.vertices, self.triangles)
        return geometry


def surface(
    sizes: NDArray[np.int64],
    positions: Attribute,
    normals: Attribute | None = None,
    uvs: Attribute | None = None,
) -> Surface:
    """Polygons of these sizes, from 3 up, as triangles, with one vertex for each distinct corner.

    Normals and uvs are dropped unless every corner has usable ones, since they move nothing.
    """
    if not len(sizes):
        raise ValueError("it has no faces")
    positions = _used(positions)
    normals, uvs = _usable(normals, may_be_zero=False), _usable(uvs, may_be_zero=True)

    vertex_of, tables = positions.rows, [positions.table]
    for attribute in filter(None, (uvs, normals)):
        count = len(attribute.table)
        rows = np.empty(len(tables[0]), attribute.rows.dtype)
        rows[vertex_of] = attribute.rows
        if not np.array_equal(rows[vertex_of], attribute.rows):  # else no vertex must be split
            pairs = vertex_of.astype(np.int64) * count + attribute.rows
            pairs, vertex_of = np.unique(pairs, return_inverse=True)
            split, rows = np.divmod(pairs, count)
            tables = [table.take(split, axis=0) for table in tables]
        tables.append(attribute.table.take(rows, axis=0))

    if len(vertex_of) > 3 * len(sizes):
        points = checks.array(tables[0], "vertices", (None, 3), limit=LARGEST)
        vertex_of = of_polygons(sizes, points, vertex_of)
    return Surface(
        tables[0],
        vertex_of.reshape(-1, 3),
        tables[-1] if normals else None,
        tables[1] if uvs else None,
    )


def used_rows(corners: NDArray[Any], count: int) -> NDArray[np.bool_]:
    """Which of `count` rows the corners name. None of them may lie beyond."""
    is_used, corners = np.zeros(count, bool), corners.ravel()
    for start in range(0, len(corners), _BATCH):
        is_used[corners[start : start + _BATCH].astype(np.intp)] = True
    return is_used


def _used(attribute: Attribute) -> Attribute:
    """Without the rows that no corner has, which would otherwise count for a hull."""
    table, rows = attribute
    if 8 * len(rows) < len(table):  # many small parts may share one large table
        used, rows = np.unique(rows, return_inverse=True)
        return Attribute(table[used], rows)
    if (is_used := used_rows(rows, len(table))).all():
        return attribute
    return Attribute(
        table.compress(is_used, axis=0), (np.cumsum(is_used, dtype=np.int32) - 1)[rows]
    )


def _usable(attribute: Attribute | None, *, may_be_zero: bool) -> Attribute | None:
    if attribute is None or attribute.rows.min() < 0:
        return None
    if attribute.rows.max() >= len(attribute.table):
        return None
    table = (attribute := _used(attribute)).table
    # Exporters write NaN or zeros where they have no value.
    is_finite = table.min() > -MAX_COORDINATE and table.max() < MAX_COORDINATE
    return attribute if is_finite and (may_be_zero or table.any(axis=1).all()) else None
