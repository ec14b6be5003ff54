"""Quaternion: a rotation."""

# mypy: disable-error-code="override, misc"

import math
import struct
from typing import TYPE_CHECKING, Any, Self, get_args, overload

import numpy as np
import pyrr
from numpy.typing import ArrayLike, DTypeLike

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks, transform, turns
from drawcall_physics.math.affine import as_transform
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.foreign import components
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import UNTURNED, Quat, Vec
from drawcall_physics.math.turns import EulerOrder
from drawcall_physics.math.value import (
    FLOAT64,
    SEQUENCES,
    Floats,
    PyrrQuaternion,
    Value,
    as_pyrr,
    bound,
    component,
    frozen,
    numeric,
)
from drawcall_physics.math.vector3 import Vector3, vector3

if TYPE_CHECKING:
    from drawcall_physics.math.matrix44 import Matrix44

_MATRIX_SHAPES = ((3, 3), (4, 4))
_pack = struct.Struct("4d").pack


class Quaternion(Value, PyrrQuaternion):
    """A rotation as four float64 numbers in xyzw order. `Quaternion()` is no rotation.

    It is a numpy array and a pyrr Quaternion. `q * v` turns a vector, `a * b` is the rotation
    b, then a, and `~q` is the conjugate. q and -q are the same rotation, and compare equal.
    Angles are in radians and right-handed: a quarter turn about Y takes +X to -Z.
    """

    _shape = (4,)
    x: float = component(0)
    y: float = component(1)
    z: float = component(2)
    w: float = component(3)
    xyz: Floats
    xyzw: Floats

    def __new__(
        cls,
        value: ArrayLike | VectorLike | None = None,
        *rest: float,
        dtype: DTypeLike | None = None,
    ) -> Self:
        if value is None and not rest:
            value = UNTURNED
        given = numeric((value, *rest) if rest else value, "A Quaternion")
        if given.shape in _MATRIX_SHAPES:
            return cls.from_matrix(given, dtype)
        return cls._build(given, dtype)

    @classmethod
    def from_axis_rotation(
        cls, axis: VectorLike, angle: float, dtype: DTypeLike | None = None
    ) -> Self:
        """The turn by `angle` (rad) about `axis`, which may have any length but zero."""
        return cls._build(_about(checks.direction(axis, "axis"), angle), dtype)

    @classmethod
    def from_x_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about X, from +Y towards +Z."""
        return cls._build(_about((1, 0, 0), angle), dtype)

    @classmethod
    def from_y_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about Y, from +Z towards +X."""
        return cls._build(_about((0, 1, 0), angle), dtype)

    @classmethod
    def from_z_rotation(cls, angle: float, dtype: DTypeLike | None = None) -> Self:
        """The turn by `angle` (rad) about Z, from +X towards +Y."""
        return cls._build(_about((0, 0, 1), angle), dtype)

    @classmethod
    def from_axis(cls, axis: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The turn about `axis` by its length (rad). The zero vector is no rotation."""
        angle = math.hypot(*checks.vector(axis, "axis"))
        return cls.from_axis_rotation(axis if angle else (1, 0, 0), angle, dtype)

    @classmethod
    def from_eulers(
        cls, eulers: VectorLike, dtype: DTypeLike | None = None, *, order: EulerOrder = "XYZ"
    ) -> Self:
        """The turns (rad) about the first axis of `order`, the turned second, then the third.

        With "YXZ" they are yaw, pitch and roll.
        """
        angles = checks.vector(eulers, "eulers", limit=LARGEST)
        return cls._build(turns.from_eulers(angles, _checked_order(order)), dtype)

    @classmethod
    def from_forward(cls, forward: VectorLike, up: VectorLike = (0, 1, 0)) -> Self:
        """The rotation that takes +Z to `forward`, with +Y as near to `up` as it can be."""
        axes = checks.direction(forward, "forward"), checks.direction(up, "up")
        return cls._build(turns.facing(*axes))

    @classmethod
    def from_to(cls, a: VectorLike, b: VectorLike) -> Self:
        """The shortest turn from the direction `a` to the direction `b`."""
        return cls._build(turns.between(checks.direction(a, "a"), checks.direction(b, "b")))

    @classmethod
    def from_inverse_of_eulers(cls, eulers: VectorLike, dtype: DTypeLike | None = None) -> Self:
        """The rotation that undoes from_eulers(eulers)."""
        return cls._build(cls.from_eulers(eulers).conjugate, dtype)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, dtype: DTypeLike | None = None) -> Self:
        """The rotation part of a 3×3 or 4×4 matrix whose rows are the turned axes."""
        given = numeric(matrix, "matrix")
        if given.shape == (3, 3):
            given = pyrr.matrix44.create_from_matrix33(given)
        return cls._build(as_transform(given, "matrix")[1], dtype)

    @overload
    def __mul__(self, other: Vector3 | Vec) -> Vector3: ...
    @overload
    def __mul__(self, other: "Quaternion | Matrix44 | Quat | float") -> "Quaternion": ...
    @overload
    def __mul__(self, other: ArrayLike) -> Any: ...
    def __mul__(self, other: Any) -> Any:
        if not isinstance(other := components(other), SEQUENCES):
            return self._elementwise(np.multiply, self, other)
        given = numeric(other, "A Quaternion's factor")
        if given.shape == (3,):
            return vector3(transform.rotate(self._unit(), given.tolist()))
        if isinstance(other, pyrr.Vector4):
            x, y, z, w = given.tolist()
            return as_pyrr((*transform.rotate(self._unit(), (x, y, z)), w), pyrr.Vector4)
        return self.cross(Quaternion(given) if given.shape in _MATRIX_SHAPES else given)

    def __rmul__(self, other: ArrayLike) -> "Quaternion":
        if isinstance(other, SEQUENCES):
            return Quaternion(other).cross(self)
        return Value.__rmul__(self, other)

    def __truediv__(self, other: float) -> "Quaternion":
        if isinstance(other, SEQUENCES):
            raise TypeError("A Quaternion divides only by a number. Multiply by other.inverse.")
        return Value.__truediv__(self, other)

    def __or__(self, other: VectorLike) -> float:
        return self.dot(other)

    def __invert__(self) -> "Quaternion":
        return self.conjugate

    def _same(self, items: list[Any]) -> bool:
        mine = self.tolist()
        return bool(mine == items or [-part for part in mine] == items)

    def _unit(self) -> Quat:
        x, y, z, w = self.tolist()
        length = math.hypot(x, y, z, w)
        if length == 0:
            raise ValidationError(
                "A zero Quaternion is not a rotation. For none, use Quaternion()."
            )
        if length < checks.TINY:
            return checks.rotation((x, y, z, w), "a Quaternion")
        return x / length, y / length, z / length, w / length

    def cross(self, other: VectorLike) -> "Quaternion":
        """The rotation `other`, then this one."""
        return quaternion(transform.multiply(self.tolist(), self._checked(other).tolist()))

    def dot(self, other: VectorLike) -> float:
        """The dot product of the four components."""
        return float(np.asarray(self) @ self._checked(other))

    @property
    def length(self) -> float:
        """The Euclidean length of the four components, which is 1 for a pure rotation."""
        return math.hypot(*self.tolist())

    @property
    def normalized(self) -> "Quaternion":
        """The same rotation at length 1."""
        return quaternion(self._unit())

    def normalize(self) -> None:
        """Make the length 1, in place."""
        self[:] = self._unit()

    normalised = normalized
    normalise = normalize

    @property
    def angle(self) -> float:
        """The angle turned about `axis`, from 0 to 2π rad."""
        x, y, z, w = self._unit()
        return 2 * math.atan2(math.hypot(x, y, z), w)

    @property
    def axis(self) -> Vector3:
        """The unit axis of the turn; -Z, as in pyrr, where there is no turn."""
        axis = vector3(self._unit()[:3])
        return axis.normalized if axis.length else vector3((0.0, 0.0, -1.0))

    def angle_to(self, other: VectorLike) -> float:
        """The angle of the shortest turn from this rotation to the other, from 0 to π rad."""
        back = transform.conjugate(self._unit())
        x, y, z, w = transform.multiply(back, checks.rotation(other, "other"))
        return 2 * math.atan2(math.hypot(x, y, z), abs(w))

    def to_eulers(self, order: EulerOrder = "XYZ") -> Vector3:
        """The angles (rad) that from_eulers takes. The middle one is within ±π/2."""
        return vector3(turns.to_eulers(self._unit(), _checked_order(order)))

    @property
    def conjugate(self) -> "Quaternion":
        """The opposite rotation, at the same length."""
        return quaternion(transform.conjugate(self.tolist()))

    @property
    def inverse(self) -> "Quaternion":
        """The quaternion whose product with this one is (0, 0, 0, 1)."""
        return quaternion(transform.conjugate(self._unit())) / self.length

    @property
    def negative(self) -> "Quaternion":
        """The same rotation with all four signs flipped."""
        return -self

    @property
    def is_identity(self) -> bool:
        """Whether this turns nothing, rounding aside."""
        return math.hypot(*self._unit()[:3]) <= 1e-8

    def exp(self) -> "Quaternion":
        """The quaternion exponential."""
        return Quaternion(pyrr.quaternion.exp(self))

    def power(self, exponent: float) -> "Quaternion":
        """The turn about the same axis by `exponent` times the angle."""
        angle = self.angle * checks.number(exponent, "exponent")
        return quaternion(_about(self.axis.tolist(), angle))

    def lerp(self, other: VectorLike, t: float) -> "Quaternion":
        """A cheaper slerp, whose speed is not quite even."""
        start, end, t = self._arc(other, t)
        return (start * (1 - t) + end * t).normalized

    def slerp(self, other: VectorLike, t: float) -> "Quaternion":
        """The rotation at the fraction `t` (held to 0..1) of the shorter arc to `other`."""
        start, end, t = self._arc(other, t)
        return start.cross(start.conjugate.cross(end).power(t))

    def _arc(self, other: VectorLike, t: float) -> tuple["Quaternion", "Quaternion", float]:
        start, end = self.normalized, Quaternion(other).normalized
        return start, -end if start.dot(end) < 0 else end, min(max(checks.number(t, "t"), 0), 1)

    @property
    def matrix44(self) -> "Matrix44":
        """The matrix that turns vectors as this does."""
        from drawcall_physics.math.matrix44 import Matrix44  # which imports this module

        return Matrix44.from_quaternion(self)

    @property
    def matrix33(self) -> Floats:
        """The pyrr Matrix33 that turns vectors as this does."""
        return self.matrix44.matrix33


def _about(axis: Vec, angle: float) -> Quat:
    return turns.about(axis, checks.number(angle, "angle"))


def _checked_order(order: EulerOrder) -> EulerOrder:
    return checks.choice(order, "order", get_args(EulerOrder))


def quaternion(values: Quat) -> Quaternion:
    """A writable quaternion, unchecked."""
    return np.array(values, FLOAT64).view(Quaternion)


def frozen_quaternion(values: Quat) -> Quaternion:
    """A read-only quaternion, unchecked."""
    return frozen(Quaternion, 4, FLOAT64, _pack(*values))


def bound_quaternion(values: Quat, owner: object, attribute: str) -> Quaternion:
    """A snapshot of the owner's attribute, whose components can be assigned through it."""
    return bound(values, Quaternion, owner, attribute)
