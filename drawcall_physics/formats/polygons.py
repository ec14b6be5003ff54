"""Splits a file's polygons, fans and strips into triangles.

`sizes` are their numbers of corners. A triangle is three places in the list of all their corners,
and keeps the winding.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.runs import run_starts, spread

Integers: TypeAlias = NDArray[np.int64]
Point: TypeAlias = Sequence[Any]  # two numbers, or two arrays of them

_MOST_CONCAVE_CORNERS = 20_000  # the time to split a face may grow with the square of this
_FEW_DENTS = 24  # up to which a loop is quicker than numpy
_BATCH = 2**12  # polygons; their arrays then stay in the processor's cache


def of_strips(sizes: Integers) -> Integers:
    counts = np.maximum(sizes - 2, 0)
    first = spread(run_starts(sizes), counts)
    is_odd = spread(np.zeros_like(sizes), counts) % 2  # every other one runs clockwise
    return np.column_stack((first, first + 1 + is_odd, first + 2 - is_odd))


def of_fans(sizes: Integers) -> Integers:
    counts, starts = np.maximum(sizes - 2, 0), run_starts(sizes)
    second = spread(starts + 1, counts)
    return np.column_stack((np.repeat(starts, counts), second, second + 1))


def of_polygons(sizes: Integers, points: NDArray[Any], corners: NDArray[Any]) -> NDArray[Any]:
    """Triangles as rows of `points`, as `corners` are. Each polygon has three or more."""
    batches = np.split(sizes, range(_BATCH, len(sizes), _BATCH))
    parts = np.split(corners, np.cumsum([batch.sum() for batch in batches[:-1]], dtype=int))
    pairs = zip(batches, parts, strict=True)
    return np.concatenate([part[_split(batch, points.take(part, axis=0))] for batch, part in pairs])


def _split(sizes: Integers, points: NDArray[Any]) -> Integers:
    """A fan would roof over the notches of a concave polygon, so only a convex one stays a fan."""
    triangles, starts, rows = of_fans(sizes), run_starts(sizes), run_starts(sizes - 2)
    flat, is_dent = _flattened(points, sizes)
    if not is_dent.any():
        return triangles
    dents = np.add.reduceat(is_dent, starts, dtype=np.int64) * (sizes > 3)

    # A polygon's only dent sees all of it, so the fan is turned to start there.
    is_lone = dents == 1
    hubs = np.flatnonzero(is_dent & np.repeat(is_lone, sizes)) - starts[is_lone]
    fans = spread(rows[is_lone], counts := sizes[is_lone] - 2)
    hub, start, size = np.repeat([hubs, starts[is_lone], sizes[is_lone]], counts, 1)[..., None]
    triangles[fans] = start + (triangles[fans] - start + hub) % size

    for row, start, size in np.column_stack((rows, starts, sizes))[dents > 1].tolist():
        if size > _MOST_CONCAVE_CORNERS:
            raise ValueError(
                f"a concave face has {size:,} corners, past the limit of "
                f"{_MOST_CONCAVE_CORNERS:,}; it must be split into triangles"
            )
        outline = _Outline(flat[:, start : start + size].T, is_dent[start : start + size])
        triangles[row : row + size - 2] = np.add(outline.triangles(), start)
    return triangles


def _flattened(points: NDArray[Any], sizes: Integers) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The corners' two coordinates that show most of their polygon, counter-clockwise.

    With them, which are dents: corners that do not turn left.
    """
    starts, places = run_starts(sizes), np.arange(len(points))
    after, before = places + 1, places - 1
    after[starts + sizes - 1], before[starts] = starts, starts + sizes - 1
    relative = np.subtract(points, np.repeat(points[starts], sizes, axis=0), dtype=float).T.copy()
    (x, y, z), (next_x, next_y, next_z) = relative, relative.take(after, axis=1)
    areas = y * next_z - z * next_y, z * next_x - x * next_z, x * next_y - y * next_x
    normals = np.column_stack([np.add.reduceat(area, starts) for area in areas])
    axis = np.abs(normals).argmax(axis=1)
    way = np.where(normals[np.arange(len(axis)), axis] < 0, -1, 1)
    plane = (axis + way * np.array([[1], [2]])) % 3
    flat = relative.take(np.repeat(plane * len(points), sizes, axis=1) + places)
    turns = _turn(tuple(flat.take(before, axis=1)), tuple(flat), tuple(flat.take(after, axis=1)))
    return flat, turns <= 0


class _Outline:
    """A concave polygon, from which ears are cut: corners whose triangle holds no dent."""

    def __init__(self, points: NDArray[Any], is_dent: NDArray[np.bool_]) -> None:
        count = len(points)
        self._points: list[Point] = points.tolist()
        self._neighbours = {i: [(i - 1) % count, (i + 1) % count] for i in range(count)}
        # In order along x, so that only those beside a triangle are tested.
        dents = sorted(np.flatnonzero(is_dent).tolist(), key=self._points.__getitem__)
        self._dent_numbers = {corner: number for number, corner in enumerate(dents)}
        self._dents = points[dents].T.copy()
        self._dent_xs: list[float] = self._dents[0].tolist()

    def triangles(self) -> list[tuple[int, int, int]]:
        neighbours, triangles, cut = self._neighbours, list[tuple[int, int, int]](), -1
        while len(neighbours) > 3 and cut < len(triangles):
            cut, queue = len(triangles), deque(neighbours)
            while queue and len(neighbours) > 3:
                if (b := queue.popleft()) in neighbours and self._is_ear(b):
                    a, c = neighbours.pop(b)
                    neighbours[a][1], neighbours[c][0] = c, a
                    triangles.append((a, b, c))
                    for corner in a, c:
                        queue.append(corner)
                        if corner in self._dent_numbers and _turn(*self._triangle(corner)) > 0:
                            self._dents[1, self._dent_numbers.pop(corner)] = np.nan
        # More than three are left only of a polygon that is degenerate or crosses itself.
        first, *others = neighbours
        return triangles + [(first, b, c) for b, c in pairwise(others)]

    def _triangle(self, corner: int) -> tuple[Point, Point, Point]:
        before, after = self._neighbours[corner]
        return self._points[before], self._points[corner], self._points[after]

    def _is_ear(self, corner: int) -> bool:
        a, b, c = self._triangle(corner)
        if _turn(a, b, c) <= 0:
            return False
        low = bisect_left(self._dent_xs, min(a[0], b[0], c[0]))
        near = self._dents[:, low : bisect_right(self._dent_xs, max(a[0], b[0], c[0]))]
        if near.shape[1] > _FEW_DENTS:
            for start, end in (c, a), (a, b), (b, c):
                near = near.compress(_turn(start, end, tuple(near)) >= 0, axis=1)
        return not any(
            _turn(c, a, dent) >= 0 and _turn(a, b, dent) >= 0 and _turn(b, c, dent) >= 0
            for dent in near.T.tolist()
            if dent not in (a, b, c)
        )


def _turn(a: Point, b: Point, c: Point) -> Any:
    """Twice the triangle's area, positive if it runs counter-clockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
