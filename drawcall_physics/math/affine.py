"""Reads the 4×4 matrices that users bring, which have their translation in the last row."""

import math
from typing import Any

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_COORDINATE
from drawcall_physics.math.transform import ZERO, Transform, factor

# Inverting an affine matrix in float32 leaves this much in its last column.
_ROUNDING = 1e-6


def refuse_transposed(rows: list[list[float]], name: str, node: object = None) -> None:
    """Raise if the 4×4 matrix has its translation in the last column."""
    column = rows[0][3], rows[1][3], rows[2][3]
    if rows[3] == [0, 0, 0, 1] and math.hypot(*column) > _ROUNDING:
        raise ValidationError(
            f"{name} has its translation {column} in the last column, but it belongs in the "
            "last row, as in pyrr and OpenGL. Transpose it: pass matrix.T.",
            node,
        )


def as_transform(value: Any, name: str, node: object = None) -> Transform:
    """The parts of an invertible affine 4×4 matrix. A mirror shows as a negative x scale."""
    matrix = checks.array(value, name, (4, 4), node, MAX_COORDINATE)
    rows = matrix.tolist()
    refuse_transposed(rows, name, node)
    column = [row[3] for row in rows]
    if math.dist(column, (*ZERO, 1)) > _ROUNDING:
        raise ValidationError(
            f"{name} must have (0, 0, 0, 1) as its last column, got {tuple(column)}. "
            "Pass a transform, not a projection; one made for column vectors needs a transpose.",
            node,
        )
    quaternion, scale, shear = factor(matrix[:3, :3].T)
    if any(
        abs(size) <= 1e-12 * math.hypot(*row[:3]) for size, row in zip(scale, rows, strict=False)
    ):
        raise ValidationError(
            f"{name} flattens space (scale {_rounded(scale)}), so it has no rotation. "
            "Give it a scale other than zero.",
            node,
        )
    x, y, z, _ = rows[3]
    return (x, y, z), quaternion, scale, shear


def without_shear(value: Any, name: str, node: object = None) -> Transform:
    """As as_transform, for a matrix that only scales, turns and moves."""
    transform = as_transform(value, name, node)
    if transform[3] is not None:
        raise ValidationError(
            f"{name} has shear {_rounded(transform[3])}, which no pose and scale can express. "
            "Shear comes from uneven scale above a rotation: scale first, then turn.",
            node,
        )
    return transform


def _rounded(values: tuple[float, ...]) -> str:
    return "(" + ", ".join(f"{value:.6g}" for value in values) + ")"
