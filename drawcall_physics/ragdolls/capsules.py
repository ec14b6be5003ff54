"""Fits a capsule to a piece of a surface, and finds the capsules that overlap."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drawcall_physics.ragdolls.skin import Doubles

# A triangle is a stray, from a slip of the weight brush, if it is this many times as far from the
# middle as three quarters of the area are. The tips of a rod are at 1.33.
_STRAY = 2.5
_SLENDEREST = 0.01  # a radius, as a share of the length
_NO_AREA = 1e-9  # as a share of the squared size; it is what rounding leaves of a line


class Capsule(NamedTuple):
    center: Doubles  # m
    axis: Doubles  # of unit length
    radius: float
    height: float  # without the caps

    @property
    def length(self) -> float:
        return self.height + 2 * self.radius

    @property
    def volume(self) -> float:
        return math.pi * self.radius**2 * (self.height + 4 / 3 * self.radius)


def fitted(corners: Doubles) -> Capsule | None:
    """The capsule as long and as thick as these (T, 3, 3) triangles, or None if they have no area.

    All is weighed by area, so a finely modelled face counts for no more than the back of the head.
    """
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    if not len(areas) or areas.sum() <= _NO_AREA * np.ptp(corners, axis=(0, 1)).max() ** 2:
        return None
    middles = corners.mean(axis=1)
    distances = np.linalg.norm(middles - areas @ middles / areas.sum(), axis=1)
    size = np.linalg.norm(corners - middles[:, None], axis=2).max(axis=1) @ areas / areas.sum()
    kept = distances <= _STRAY * _quantile(distances, areas, 0.75) + size
    kept &= areas > _NO_AREA * areas.max()
    areas, normals, middles = areas[kept], normals[kept], middles[kept]
    center = areas @ middles / areas.sum()
    corners, middles = corners[kept] - center, middles - center

    # The exact second moment of a triangle is area · (Σ corner² + 9 · middle²) / 12.
    moment = np.einsum("t,tci,tcj->ij", areas, corners, corners) + 9 * (middles.T * areas) @ middles
    axis = np.linalg.eigh(moment)[1][:, -1]
    along = corners @ axis
    low, high = float(along.min()), float(along.max())

    # All over a capsule, the axis is one radius away along the normal. A flat end has no such
    # distance, so what faces sideways counts most.
    sines = np.maximum(np.linalg.norm(np.cross(normals, axis), axis=1) / areas, _NO_AREA)
    reaches = np.linalg.norm(np.cross(middles, axis), axis=1) / sines
    radius = max(_quantile(reaches, areas * sines**8, 0.5), _SLENDEREST * (high - low))
    return Capsule(center + axis * (low + high) / 2, axis, radius, max(high - low - 2 * radius, 0))


def overlapping(capsules: Sequence[Capsule]) -> Iterator[tuple[int, int]]:
    """The pairs that touch, by their indices."""
    centers, axes, radii, heights = map(np.array, zip(*capsules, strict=True))
    for index, one in enumerate(capsules[:-1]):
        rest = slice(index + 1, None)
        gaps = _axis_gaps(one, centers[rest], axes[rest], heights[rest] / 2)
        for other in np.flatnonzero(gaps <= one.radius + radii[rest]).tolist():
            yield index, index + 1 + other


def _axis_gaps(one: Capsule, centers: Doubles, axes: Doubles, halves: Doubles) -> Doubles:
    """The distances from a capsule's segment to those of others."""
    offsets, half = centers - one.center, one.height / 2
    cosines, mine, theirs = axes @ one.axis, offsets @ one.axis, (offsets * axes).sum(axis=1)
    # The nearest point of the endless lines, then of each segment to the other's.
    here = np.clip((mine - cosines * theirs) / np.maximum(1 - cosines**2, 1e-12), -half, half)
    there = np.clip(here * cosines - theirs, -halves, halves)
    here = np.clip(mine + there * cosines, -half, half)
    gaps: Doubles = np.linalg.norm(
        offsets + there[:, None] * axes - here[:, None] * one.axis, axis=1
    )
    return gaps


def _quantile(values: Doubles, weights: Doubles, share: float) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, share * totals[-1])]])
