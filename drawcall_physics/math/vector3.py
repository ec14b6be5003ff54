"""Vector3: a point or a direction."""

# mypy: disable-error-code="override"

import math
import struct
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pyrr.objects.base import BaseMatrix, BaseQuaternion

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.affine import refuse_transposed
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.math.value import (
    FLOAT64,
    Floats,
    PyrrVector3,
    Value,
    bound,
    component,
    frozen,
    numeric,
)

_pack = struct.Struct("3d").pack


class Vector3(Value, PyrrVector3):
    """Three float64 numbers: `Vector3((x, y, z))`, `Vector3(x, y, z)`, or `Vector3()` for zero.

    It is a numpy array and a pyrr Vector3. `+`, `-`, `*` and `/` work per component, with
    numbers or any three-number sequence; `^` is the cross product and `|` the dot product.
    `==` with a whole vector gives one bool. Slices and numpy's functions give plain arrays.
    """

    _shape = (3,)
    x: float = component(0)
    y: float = component(1)
    z: float = component(2)
    xy: Floats
    xz: Floats
    xyz: Floats

    def __new__(
        cls,
        value: ArrayLike | VectorLike | None = None,
        *rest: float,
        dtype: DTypeLike | None = None,
    ) -> Self:
        if rest:
            return cls._build((value, *rest), dtype)
        if isinstance(value, np.ndarray) and value.shape == (4, 4):
            return cls.from_matrix44_translation(value, dtype)
        return cls._build(ZERO if value is None else value, dtype)

    @classmethod
    def from_matrix44_translation(cls, matrix: ArrayLike, dtype: DTypeLike | None = None) -> Self:
        """The translation of a 4×4 matrix, from its last row."""
        rows = checks.array(matrix, "matrix", (4, 4)).tolist()
        refuse_transposed(rows, "matrix")
        return cls._build(rows[3][:3], dtype)

    @classmethod
    def from_vector4(cls, vector: VectorLike, dtype: DTypeLike | None = None) -> tuple[Self, float]:
        """The first three of four numbers, and the fourth."""
        *xyz, w = checks.numbers(vector, 4, "vector")
        return cls._build(xyz, dtype), float(w)

    def _elementwise(self, ufunc: np.ufunc, left: Any, right: Any) -> Any:
        if isinstance(right, (BaseMatrix, BaseQuaternion)):
            raise TypeError(
                f"A Vector3 cannot be combined with a {type(right).__name__} on its right. "
                f"To transform it, write {type(right).__name__.lower()} * vector."
            )
        return Value._elementwise(self, ufunc, left, right)

    def __xor__(self, other: VectorLike) -> "Vector3":
        return self.cross(other)

    def __rxor__(self, other: VectorLike) -> "Vector3":
        return -self.cross(other)

    def __or__(self, other: VectorLike) -> float:
        return self.dot(other)

    def __ror__(self, other: VectorLike) -> float:
        return self.dot(other)

    def dot(self, other: VectorLike) -> float:
        """The dot product."""
        (ax, ay, az), (bx, by, bz) = self.tolist(), self._checked(other).tolist()
        return float(ax * bx + ay * by + az * bz)

    def cross(self, other: VectorLike) -> "Vector3":
        """The right-handed cross product."""
        (ax, ay, az), (bx, by, bz) = self.tolist(), self._checked(other).tolist()
        return vector3((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))

    @property
    def length(self) -> float:
        """The Euclidean length. Assigning it rescales a writable vector."""
        return math.hypot(*self.tolist())

    @length.setter
    def length(self, length: float) -> None:
        self[:] = self.normalized * checks.number(length, "length")

    @property
    def squared_length(self) -> float:
        """The length, squared."""
        return self.dot(self)

    @property
    def normalized(self) -> "Vector3":
        """A new vector of length 1 in this direction. The zero vector has none, and raises."""
        x, y, z = self.tolist()
        length = math.hypot(x, y, z)
        if length == 0:
            raise ValidationError("The zero vector has no direction. Check its length first.")
        if length < checks.TINY:
            return (self / checks.TINY).normalized
        return vector3((x / length, y / length, z / length))

    def normalize(self) -> None:
        """Make the length 1, in place."""
        self[:] = self.normalized

    normalised = normalized
    normalise = normalize

    @property
    def inverse(self) -> "Vector3":
        """The opposite vector."""
        return -self

    def interpolate(self, other: VectorLike, delta: float) -> "Vector3":
        """The point that lies the fraction `delta` of the way to `other`."""
        return self + (Vector3(other) - self) * numeric(delta, "delta")

    def normal(self, v2: VectorLike, v3: VectorLike, normalize_result: bool = True) -> "Vector3":
        """The normal of the triangle that runs counter-clockwise from this point by v2 to v3."""
        normal = (Vector3(v2) - self).cross(Vector3(v3) - self)
        return normal.normalized if normalize_result else normal


def vector3(values: Vec) -> Vector3:
    """A writable vector, unchecked."""
    return np.array(values, FLOAT64).view(Vector3)


def frozen_vector3(values: Vec) -> Vector3:
    """A read-only vector, unchecked."""
    return frozen(Vector3, 3, FLOAT64, _pack(*values))


def bound_vector3(values: Vec, owner: object, attribute: str) -> Vector3:
    """A snapshot of the owner's attribute, whose components can be assigned through it."""
    return bound(values, Vector3, owner, attribute)
