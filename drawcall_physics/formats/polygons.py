"""Splits a file's polygons into triangles."""

from collections.abc import Sequence
from itertools import pairwise

Point = Sequence[float]


def triangulate(points: Sequence[Point]) -> list[tuple[int, int, int]]:
    """Triangles, as places in `points`, that cover the polygon and keep its winding.

    A convex polygon becomes a fan about its first corner. That would roof over the notches of a
    concave one, so corners are only cut off where they hold no other corner.
    """
    flat = _flattened(points)
    left = list(range(len(points)))
    triangles = []
    while len(left) > 3:
        corners = [(left[i - 1], left[i], left[(i + 1) % len(left)]) for i in range(len(left))]
        dents = [flat[b] for a, b, c in corners if _turn(flat[a], flat[b], flat[c]) <= 0]
        if not dents:
            break
        ears = (
            (a, b, c)
            for a, b, c in corners[1:] + corners[:1]
            if _is_ear(flat[a], flat[b], flat[c], dents)
        )
        ear = next(ears, corners[1])  # only a polygon that is degenerate or crosses itself has none
        triangles.append(ear)
        left.remove(ear[1])
    return triangles + [(left[0], b, c) for b, c in pairwise(left[1:])]


def _flattened(points: Sequence[Point]) -> list[Point]:
    """The polygon in the coordinate plane that shows most of it, running counter-clockwise."""
    planes = ((0, 1), (1, 0), (1, 2), (2, 1), (2, 0), (0, 2))
    views: list[list[Point]] = [[(point[u], point[v]) for point in points] for u, v in planes]
    return max(
        views, key=lambda view: sum(_turn(view[0], *view[i : i + 2]) for i in range(len(view) - 1))
    )


def _is_ear(a: Point, b: Point, c: Point, dents: list[Point]) -> bool:
    return _turn(a, b, c) > 0 and not any(
        min(_turn(a, b, dent), _turn(b, c, dent), _turn(c, a, dent)) >= 0
        for dent in dents
        if dent not in (a, b, c)
    )


def _turn(a: Point, b: Point, c: Point) -> float:
    """Twice the triangle's area, positive if it runs counter-clockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
