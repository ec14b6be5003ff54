"""Matrices as positions, rotations and scales, many at once."""

from typing import NamedTuple

import numpy as np

from drawcall_physics.runtime.backend import Doubles, Floats

_ROUNDING = 1e-6  # of float32, with a margin


class Split(NamedTuple):
    """A vertex, as a row, is multiplied by its shear and then scaled, turned and moved."""

    positions: Floats
    quaternions: Floats
    scales: Floats  # a mirror is a negative x
    shears: Floats  # (N, 3, 3), with ones on the diagonal and zeros above


def split(matrices: Floats) -> Split:
    # The matrices' index comes last in all arrays here, as numpy is slow on rows of three.
    a, b, c = rows = matrices[:, :3, :3].transpose(1, 2, 0).astype(np.float64, order="C")
    normal = _cross(b, c)
    sign = np.where(_dot(a, normal) < 0, -1.0, 1.0)
    # A scale of zero leaves an axis open, and the others then decide it.
    x = _unit(a * sign, 0, normal, b + c)
    y = _unit(b - x * _dot(b, x), _ROUNDING**2 * _dot(b, b), _cross(c, x), x)
    turns = x, y, _cross(x, y)
    scales = np.array(list(map(_dot, rows, turns)))
    is_flat = np.abs(scales) <= _ROUNDING * np.sqrt(list(map(_dot, rows, rows)))
    divisors = np.where(is_flat, np.inf, scales)
    shears = np.tile(np.identity(3, np.float32), (len(matrices), 1, 1))
    for row, column in (1, 0), (2, 0), (2, 1):
        shears[:, row, column] = _dot(rows[row], turns[column]) / divisors[column]
    parts = matrices[:, 3, :3], _quaternions(*turns).T, scales.T, shears
    return Split(*(np.array(part, np.float32, order="C") for part in parts))


def _dot(a: Doubles, b: Doubles) -> Doubles:
    products: Doubles = np.einsum("in,in->n", a, b)
    return products


def _cross(a: Doubles, b: Doubles) -> Doubles:
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def _unit(vectors: Doubles, least: Doubles | float, spare: Doubles, across: Doubles) -> Doubles:
    """Where a square is not above `least`, the spare serves, or else any normal to `across`."""
    if (lost := _dot(vectors, vectors) <= least).any():
        spare, across = spare[:, lost], across[:, lost]
        normals = _cross(across, np.identity(3)[:, np.abs(across).argmin(axis=0)])
        normals[0, ~normals.any(axis=0)] = 1
        vectors[:, lost] = np.where(spare.any(axis=0), spare, normals)
    units: Doubles = vectors / np.sqrt(_dot(vectors, vectors))
    return units


def _quaternions(x: Doubles, y: Doubles, z: Doubles) -> Doubles:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = x, y, z
    # Four times q·qᵀ. Its row with the largest diagonal entry has lost the fewest digits.
    products = np.array(
        (
            (1 + xx - yy - zz, xy + yx, xz + zx, yz - zy),
            (xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz),
            (xz + zx, yz + zy, 1 - xx - yy + zz, xy - yx),
            (yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz),
        )
    )
    best = products[np.einsum("iin->in", products).argmax(axis=0), :, np.arange(len(xx))].T
    quaternions: Doubles = best / np.sqrt(_dot(best, best))
    return quaternions
