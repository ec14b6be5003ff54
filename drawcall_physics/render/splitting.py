"""Matrices as positions, rotations and scales, many at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.runtime.backend import Doubles, Floats

_ROUNDING = 1e-6  # of float32, with a margin


class Split(NamedTuple):
    """A vertex, as a row, is multiplied by its shear and then scaled, turned and moved."""

    positions: Floats
    quaternions: Floats
    scales: Floats  # a mirror is a negative x
    shears: Floats  # (N, 3, 3), with ones on the diagonal and zeros above


def split(matrices: Floats) -> Split:
    rows = matrices[:, :3, :3].astype(np.float64)
    a, b, c = rows.transpose(1, 0, 2)
    normal = np.cross(b, c)
    sign = np.where(_dot(a, normal) < 0, -1.0, 1.0)
    # A scale of zero leaves an axis open, and the others then decide it.
    x = _unit(a * sign, 0, normal, b + c)
    y = _unit(b - x * _dot(b, x), _ROUNDING**2 * _dot(b, b), np.cross(c, x), x)
    turns = np.stack((x, y, np.cross(x, y)), axis=1)
    stretch = np.tril(rows @ turns.transpose(0, 2, 1))
    scales = np.einsum("nii->ni", stretch)
    is_flat = np.abs(scales) <= _ROUNDING * np.linalg.norm(rows, axis=2)
    shears = np.tril(stretch / np.where(is_flat, np.inf, scales)[:, None], -1) + np.identity(3)
    parts = matrices[:, 3, :3], _quaternions(turns), scales, shears
    return Split(*(np.array(part, np.float32, order="C") for part in parts))


def _dot(a: Doubles, b: Doubles) -> Doubles:
    products: Doubles = np.einsum("ni,ni->n", a, b)
    return products[:, None]


def _unit(vectors: Doubles, least: Doubles | float, spare: Doubles, across: Doubles) -> Doubles:
    """Where a square is not above `least`, the spare serves, or else any normal to `across`."""
    if (lost := (_dot(vectors, vectors) <= least)[:, 0]).any():
        spare, across = spare[lost], across[lost]
        normals = np.cross(across, np.identity(3)[np.abs(across).argmin(axis=1)])
        normals[~normals.any(axis=1)] = 1, 0, 0
        vectors[lost] = np.where(spare.any(axis=1, keepdims=True), spare, normals)
    units: Doubles = vectors / np.sqrt(_dot(vectors, vectors))
    return units


def _quaternions(turns: Doubles) -> NDArray[np.float64]:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turns.transpose(1, 2, 0)
    # Four times q·qᵀ. Its row with the largest diagonal entry has lost the fewest digits.
    products = np.array(
        (
            (1 + xx - yy - zz, xy + yx, xz + zx, yz - zy),
            (xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz),
            (xz + zx, yz + zy, 1 - xx - yy + zz, xy - yx),
            (yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz),
        )
    )
    best = products[np.einsum("iin->in", products).argmax(axis=0), :, np.arange(len(turns))]
    quaternions: Doubles = best / np.sqrt(_dot(best, best))
    return quaternions
