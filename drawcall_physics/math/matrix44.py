"""Matrix44: a transform or a projection."""

# mypy: disable-error-code="override, misc"

from contextlib import suppress
from typing import Any, Self, overload

import numpy as np
import pyrr
from numpy.typing import ArrayLike, DTypeLike

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.affine import refuse_transposed, without_shear
from drawcall_physics.math.checks import VectorLike, show
from drawcall_physics.math.foreign import components
from drawcall_physics.math.quaternion import Quaternion, quaternion
from drawcall_physics.math.transform import ONE, ZERO, Vec, conjugate, to_matrix
from drawcall_physics.math.turns import EulerOrder
from drawcall_physics.math.value import (
    FLOAT64,
    SEQUENCES,
    Floats,
    PyrrMatrix44,
    Value,
    as_pyrr,
    frozen,
    numeric,
)
from drawcall_physics.math.vector3 import Vector3, vector3


class Matrix44(Value, PyrrMatrix44):
    """A 4×4 float64 matrix in pyrr's and OpenGL's layout, with translation in the last row.

    It is a numpy array and a pyrr Matrix44. `m * v` transforms a point, `a * b` is the transform
    b, then a, and `~m` is the inverse. Rotations are right-handed and agree with Quaternion's.
    As in pyrr, `Matrix44()` is all zeros; see identity(). For a shader, use `m.astype("f4")`.
    """

    _shape = (4, 4)

    def __new__(cls, value: ArrayLike | None = None, dtype: DTypeLike | None = None) -> Self:
        given = np.zeros((4, 4)) if value is None else numeric(value, "A Matrix44")
        if given.shape == (3, 3):
            return cls.from_matrix33(given, dtype)
        if given.shape == (4,):
            return cls.from_quaternion(given, dtype)
        return cls._build(given.reshape(4, 4) if given.shape == (16,) else given, dtype)

    @classmethod
    def identity(cls, dtype: DTypeLike | None = None) -> Self:
        """The transform that changes nothing."""
        return cls._build(np.identity(4), dtype)

    @classmethod
    def from_translation(cls, translation: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The move by `translation` (m)."""
        matrix = cls.identity(dtype)
        matrix[3, :3] = checks.vector(translation, "translation")
        return matrix

    @classmethod
    def from_scale(cls, scale: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The stretch by three factors along X, Y and Z."""
        return cls._build(np.diag((*checks.vector(scale, "scale"), 1)), dtype)

    @classmethod
    def from_matrix33(cls, matrix: ArrayLike, dtype: DTypeLike | None = None) -> Self:
        """The 3×3 matrix, with no translation."""
        given = checks.array(matrix, "matrix", (3, 3))
        return cls._build(pyrr.matrix44.create_from_matrix33(given), dtype)

    @classmethod
    def from_quaternion(cls, quat: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The matrix that turns vectors as the xyzw quaternion does."""
        return cls._build(to_matrix((ZERO, checks.rotation(quat, "quat"), ONE, None)), dtype)

    @classmethod
    def from_inverse_of_quaternion(cls, quat: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The matrix that undoes the xyzw quaternion's turn."""
        return cls.from_quaternion(conjugate(checks.rotation(quat, "quat")), dtype)

    @classmethod
    def from_axis_rotation(
        cls, axis: VectorLike, angle: float, dtype: DTypeLike | None = None
    ) -> Self:
        """The turn by `angle` (rad) about `axis`."""
        return cls.from_quaternion(Quaternion.from_axis_rotation(axis, angle), dtype)

    @classmethod
    def from_x_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about X, from +Y towards +Z."""
        return cls.from_axis_rotation((1, 0, 0), angle, dtype)

    @classmethod
    def from_y_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about Y, from +Z towards +X."""
        return cls.from_axis_rotation((0, 1, 0), angle, dtype)

    @classmethod
    def from_z_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about Z, from +X towards +Y."""
        return cls.from_axis_rotation((0, 0, 1), angle, dtype)

    @classmethod
    def from_eulers(
        cls, eulers: VectorLike, dtype: DTypeLike | None = None, *, order: EulerOrder = "XYZ"
    ) -> Self:
        """The turns (rad) about the first axis of `order`, the turned second, then the third."""
        return cls.from_quaternion(Quaternion.from_eulers(eulers, order=order), dtype)

    @classmethod
    def look_at(
        cls, eye: VectorLike, target: VectorLike, up: VectorLike, dtype: DTypeLike | None = None
    ) -> Self:
        """The view matrix, from world space to that of a camera which looks along its -Z."""
        eye, target = checks.vector(eye, "eye"), checks.vector(target, "target")
        up = checks.direction(up, "up")
        if (vector3(target) - eye).cross(up).length == 0:
            raise ValidationError(
                f"The line from eye {eye} to target {target} must have a length and must not "
                f"run along up {up}. Move the eye, or choose another up."
            )
        return cls._build(pyrr.matrix44.create_look_at(eye, target, up), dtype)

    @classmethod
    def perspective_projection(
        cls, fovy: float, aspect: float, near: float, far: float, dtype: DTypeLike | None = None
    ) -> Self:
        """OpenGL's perspective projection. As in pyrr, `fovy` is in degrees."""
        matrix = pyrr.matrix44.create_perspective_projection(fovy, aspect, near, far)
        return cls._build(matrix, dtype)

    @overload
    def __mul__(self, other: Vector3 | Vec) -> Vector3: ...
    @overload
    def __mul__(self, other: "Matrix44 | Quaternion | float") -> "Matrix44": ...
    @overload
    def __mul__(self, other: ArrayLike) -> Any: ...
    def __mul__(self, other: Any) -> Any:
        if not isinstance(other := components(other), SEQUENCES):
            return self._elementwise(np.multiply, self, other)
        given = numeric(other, "A Matrix44's factor")
        if given.shape == (3,):
            return self._apply(given.tolist())
        if isinstance(other, pyrr.Vector4):
            return as_pyrr(given @ np.asarray(self), pyrr.Vector4)
        if given.shape == (4,) and not isinstance(other, pyrr.Quaternion):
            raise ValidationError(
                f"{show(other)} may be a rotation or a homogeneous point. "
                "Wrap it in Quaternion or in pyrr.Vector4."
            )
        inner = given if given.shape == (4, 4) else np.asarray(Matrix44(given))
        return inner.dot(np.asarray(self)).view(Matrix44)

    def __rmul__(self, other: ArrayLike) -> "Matrix44":
        if isinstance(other, SEQUENCES):
            return Matrix44._build(other) * self
        return Value.__rmul__(self, other)

    def __truediv__(self, other: float) -> "Matrix44":
        if isinstance(other, SEQUENCES):
            raise TypeError("A Matrix44 divides only by a number. Multiply by other.inverse.")
        return Value.__truediv__(self, other)

    def __invert__(self) -> "Matrix44":
        return self.inverse

    def _apply(self, point: Vec) -> Vector3:
        rows = self.tolist()
        refuse_transposed(rows, "The matrix")
        px, py, pz = point
        x, y, z, w = [px * a + py * b + pz * c + d for a, b, c, d in zip(*rows, strict=True)]
        if w == 0:
            raise ValidationError(
                f"The matrix sends {tuple(point)} to infinity. To see its homogeneous "
                "coordinates, multiply by a pyrr.Vector4."
            )
        return vector3((x / w, y / w, z / w))

    @property
    def inverse(self) -> "Matrix44":
        """The transform that undoes this one."""
        with suppress(np.linalg.LinAlgError):
            inverse = np.linalg.inv(np.asarray(self))
            if np.isfinite(inverse).all():
                return Matrix44._build(inverse)
        raise ValidationError(f"{show(self)} has no inverse. Give it a scale other than zero.")

    @property
    def matrix33(self) -> Floats:
        """A copy of the upper-left 3×3 part, as a pyrr Matrix33."""
        return as_pyrr(self[:3, :3], pyrr.Matrix33)

    @property
    def quaternion(self) -> Quaternion:
        """The rotation part."""
        return Quaternion.from_matrix(self)

    def decompose(self) -> tuple[Vector3, Quaternion, Vector3]:
        """Scale, rotation and translation. A mirror gives a negative x scale; shear raises."""
        position, turn, scale, _ = without_shear(self, "The matrix")
        return vector3(scale), quaternion(turn), vector3(position)


def frozen_matrix(values: ArrayLike) -> Matrix44:
    """A read-only copy of a 4×4 array, unchecked."""
    return frozen(Matrix44, (4, 4), FLOAT64, np.asarray(values, FLOAT64).tobytes())
