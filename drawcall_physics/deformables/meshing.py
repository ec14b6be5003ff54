"""From what users give to what the engine takes, and to what is drawn. All in the node's frame."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.deformables.backend import DeformableBackend, Tissue
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.limits import MAX_PARTICLES, MIN_SIZE
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import Doubles, Floats, Triangles
from drawcall_physics.scene.geometry import BoxGeometry, Geometry, HeightFieldGeometry

SIDES = 8  # of a rope's tube, as in rust_ext/src/deformables/surface.rs
_SEAM = 1e-5  # points that are apart by this share of a mesh's size are one
_FINEST_SKIN = 4096  # triangles, beyond which a solid's are not split
_LEAST_CELLS = {True: 0.0125, False: 0.03}  # m, by default: for a box, and for other shapes
_NEAR = 64  # m, within which float32 holds a shape well enough


class Skin(NamedTuple):
    """What a solid is drawn as. Each vertex has one of the engine's points, and one normal."""

    welds: Triangles
    creases: Triangles
    indices: Triangles
    uvs: Floats | None


class Form(NamedTuple):
    """A tissue, and the scale and then the offset that make it its geometry."""

    tissue: Tissue
    offset: Doubles
    size: float = 1
    skin: Skin | None = None


def check_count(count: float, what: str, advice: str, node: object) -> None:
    if count > MAX_PARTICLES:
        raise ValidationError(
            f"{what} would make {count:,.0f} particles, and the limit is {MAX_PARTICLES:,}. "
            + advice,
            node,
        )


def rope(engine: DeformableBackend, points: tuple[Vec, ...], segments: int, node: object) -> Form:
    check_count(segments + 1, f"{segments:,} segments", "Use fewer.", node)
    corners, offset = _centered(np.array(points))
    ways = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    stops = np.linspace(0, ways[-1], segments + 1)
    even = np.column_stack([np.interp(stops, ways, column) for column in corners.T])
    shortest = np.linalg.norm(np.diff(even.astype(np.float32), axis=0), axis=1).min()
    if shortest < max(MIN_SIZE, 0.01 * stops[1]):
        raise ValidationError(
            "two particles in a row would be in one place. Give points that lead somewhere and "
            "do not double back.",
            node,
        )
    return Form(engine.rope_tissue(even), offset)


def cloth(engine: DeformableBackend, geometry: Geometry, node: object) -> Form:
    vertices, indices = _surface(geometry, node)
    firsts, welds = _welded(vertices)
    (points, offset), corners = _centered(vertices[firsts].astype(float)), welds[indices]
    a, b, c = points[corners.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    around = np.bincount(corners.ravel(), areas.repeat(3), len(points))
    if (bare := np.flatnonzero(around[welds] <= 1e-9 * around.max())).size:
        raise ValidationError(
            f"vertex {bare[0]} of its geometry is in no triangle that has an area, so it would "
            "have no mass. Leave such vertices out.",
            node,
        )
    return Form(engine.cloth_tissue(points, welds, indices), offset)


def solid(
    engine: DeformableBackend, geometry: Geometry, cell_size: float | None, node: object
) -> Form:
    vertices, indices = _surface(geometry, node)
    try:
        volume = geometry.get_mass_properties(1).mass
    except ValidationError:
        raise ValidationError(
            "its geometry is not closed: it is flat, has holes, or has triangles that are wound "
            "the wrong way. Close it, or make a Cloth of it.",
            node,
        ) from None
    spans, is_box = np.ptp(vertices, axis=0).astype(float), isinstance(geometry, BoxGeometry)
    size = float(spans.max())
    cell = cell_size or max(size / 4, _LEAST_CELLS[is_box])
    grid = np.maximum(np.round(spans / cell), 1)
    count = (grid + 1).prod() if is_box else 2 * (grid + 2).prod()
    check_count(count, f"cells of {cell:g} m", "Give a larger cell_size.", node)

    uvs = np.empty((len(vertices), 0)) if geometry.uvs is None else geometry.uvs
    table, indices = _refined(
        np.hstack((vertices, geometry.normals, uvs), dtype=float), indices, cell
    )
    firsts, welds = _welded(table[:, :3])
    points, offset = _centered(table[firsts, :3])
    points, corners = points / size, welds[indices]
    if np.linalg.det((points - points.mean(axis=0))[corners]).sum() < 0:
        indices, corners = indices[:, ::-1], corners[:, ::-1]
    corners = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    cells = min(cell / size, 1), grid.astype(int).tolist() if is_box else None
    tissue = engine.solid_tissue(points, np.ascontiguousarray(corners), cells, volume / size**3)
    if tissue is None:
        raise ValidationError(
            f"its geometry cannot be filled with cells of {cell:g} m. Each of its edges must join "
            "two triangles; if they do, give a smaller cell_size.",
            node,
        )
    creases = _welded(np.column_stack((welds, table[:, 3:6].round(2))), 1e-3)[1]
    skin = Skin(welds, creases, indices, table[:, 6:].astype(np.float32) if uvs.size else None)
    return Form(tissue, offset, size, skin)


def tube(segments: Triangles, origins: Triangles) -> tuple[NDArray[Any], NDArray[Any]]:
    """The triangles and the texture coordinates around a rope's segments, with closed ends."""
    starts, ends = segments[:, 0], segments[:, 1]
    side, fan = np.arange(SIDES), np.arange(1, SIDES - 1)
    a, b = (one[:, None] * (SIDES + 1) + side for one in (starts, ends))
    cap = np.column_stack((0 * fan, fan, fan + 1))
    parts = (
        np.stack((a, a + 1, b + 1, a, b + 1, b), axis=2),
        np.setdiff1d(starts, ends)[:, None, None] * (SIDES + 1) + cap[:, ::-1],
        np.setdiff1d(ends, starts)[:, None, None] * (SIDES + 1) + cap,
    )
    u, v = np.meshgrid(np.linspace(0, 1, SIDES + 1), origins / len(segments))
    triangles = np.concatenate([part.reshape(-1, 3) for part in parts])
    return triangles, np.column_stack((u.ravel(), v.ravel()))


def _centered(points: Doubles) -> tuple[Doubles, Doubles]:
    """The points less a round offset that brings them near the origin, for float32; and that."""
    offset = np.round(points.mean(axis=0) / _NEAR) * _NEAR
    return points - offset, offset


def _surface(geometry: Geometry, node: object) -> tuple[Floats, Triangles]:
    count = geometry.heights.size if isinstance(geometry, HeightFieldGeometry) else 0
    check_count(count or len(geometry.vertices), "its geometry", "Simplify it.", node)
    if not 0 < len(geometry.indices) <= 4 * MAX_PARTICLES:
        raise ValidationError(
            f"its geometry must have from 1 to {4 * MAX_PARTICLES:,} triangles, and has "
            f"{len(geometry.indices):,}.",
            node,
        )
    return geometry.vertices, geometry.indices


def _welded(rows: NDArray[Any], gap: float | None = None) -> tuple[NDArray[np.intp], Triangles]:
    """The first of each set of rows that coincide, in order, and each row's set."""
    gap = gap or _SEAM * max(float(np.ptp(rows, axis=0).max()), MIN_SIZE)
    cells = np.round(rows / gap).astype(np.int64)
    _, firsts, sets = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return np.sort(firsts), firsts.argsort().argsort()[sets.ravel()].astype(np.uint32)


def _refined(table: Doubles, indices: Triangles, cell: float) -> tuple[Doubles, Triangles]:
    """Split all triangles in four until they can follow the cells. New vertices are appended."""
    while 4 * len(indices) <= _FINEST_SKIN:
        sides = np.sort(np.stack((indices, np.roll(indices, -1, axis=1)), axis=2), axis=2)
        sides, middles = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
        ends = table[sides]
        if np.linalg.norm(ends[:, 0, :3] - ends[:, 1, :3], axis=1).max() <= 1.5 * cell:
            break
        (a, b, c), (ab, bc, ca) = indices.T, middles.reshape(-1, 3).T + len(table)
        quarters = np.column_stack((a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca))
        table, indices = (
            np.vstack((table, ends.mean(axis=1))),
            quarters.reshape(-1, 3).astype(np.uint32),
        )
    return table, indices
