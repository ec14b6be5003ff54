"""Pose: where something is and which way it faces."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks, transform
from drawcall_physics.math.affine import without_shear
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.foreign import components
from drawcall_physics.math.matrix44 import Matrix44, frozen_matrix
from drawcall_physics.math.quaternion import Quaternion, frozen_quaternion
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Rigid, Transform, Vec
from drawcall_physics.math.value import SEQUENCES, numeric
from drawcall_physics.math.vector3 import Vector3, frozen_vector3, vector3

MatrixLike: TypeAlias = Sequence[Sequence[float]] | NDArray[Any]


@final
class Pose:
    """An immutable rigid transform: turn by `quaternion` (xyzw), then move by `position` (m).

    `a * b` is b, then a, and `pose * point` is `pose.apply(point)`. Wherever the library wants
    a pose, a rigid 4×4 matrix serves too.
    """

    __slots__ = ("_rigid",)
    __array_ufunc__ = None  # makes `array * pose` come to __rmul__
    _rigid: Rigid

    def __init__(self, position: VectorLike = ZERO, quaternion: VectorLike = UNTURNED) -> None:
        turn = UNTURNED if quaternion is UNTURNED else checks.rotation(quaternion, "quaternion")
        _set_rigid(self, (checks.vector(position, "position"), turn))

    @staticmethod
    def from_matrix(matrix: MatrixLike) -> "Pose":
        """The pose of a rigid 4×4 matrix. For one with scale, see split_transform."""
        return pose_of(as_rigid(matrix, "matrix"))

    @property
    def position(self) -> Vector3:
        """The origin, in the outer frame (m). Read-only."""
        return frozen_vector3(self._rigid[0])

    @property
    def quaternion(self) -> Quaternion:
        """The rotation, at unit length. Read-only."""
        return frozen_quaternion(self._rigid[1])

    @property
    def matrix(self) -> Matrix44:
        """The same transform, with its translation in the last row. Read-only."""
        return frozen_matrix(transform.to_matrix(self._transform()))

    def inverse(self) -> "Pose":
        """The pose that undoes this one."""
        (x, y, z), turn = self._rigid
        back = transform.conjugate(turn)
        return pose_of((transform.rotate(back, (-x, -y, -z)), back))

    def apply(self, point: VectorLike) -> Vector3:
        """The point (m), taken from the pose's own frame to the outer one."""
        return vector3(transform.apply(self._transform(), checks.vector(point, "point")))

    def _transform(self) -> Transform:
        return *self._rigid, ONE, None

    @overload
    def __mul__(self, other: Vector3 | Vec) -> Vector3: ...
    @overload
    def __mul__(self, other: "PoseLike") -> "Pose": ...
    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Pose):
            if not isinstance(other := components(other), SEQUENCES):
                return NotImplemented
            if numeric(other, "A Pose's factor").shape == (3,):
                return self.apply(other)
        position, turn = as_rigid(other, "A Pose's factor")
        moved = transform.apply(self._transform(), position)
        return pose_of((moved, _unit(transform.multiply(self._rigid[1], turn))))

    def __rmul__(self, other: MatrixLike) -> "Pose":
        if not isinstance(other, SEQUENCES):
            return NotImplemented
        return pose_of(as_rigid(other, "A Pose's factor")) * self

    def _key(self) -> tuple[object, ...]:
        position, (x, y, z, w) = self._rigid
        return position, max((x, y, z, w), (-x, -y, -z, -w))  # q and -q turn alike

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Pose) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"Pose(position={self._rigid[0]}, quaternion={self._rigid[1]})"

    def __reduce__(self) -> tuple[Any, ...]:
        return pose_of, (self._rigid,)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(
            f"A Pose is immutable, so {name} cannot change. Make a new Pose(position, quaternion)."
        )

    __delattr__ = __setattr__


PoseLike: TypeAlias = Pose | MatrixLike
_set_rigid = vars(Pose)["_rigid"].__set__


class SplitTransform(NamedTuple):
    """A transform as a scale along the local axes, followed by a pose."""

    pose: Pose
    scale: Vector3


def split_transform(matrix: PoseLike) -> SplitTransform:
    """The `.pose` and `.scale` of a 4×4 matrix.

    A mirror gives a negative x scale. Shear and zero scale are refused.
    """
    given = matrix.matrix if isinstance(matrix, Pose) else matrix
    position, turn, scale, _ = without_shear(given, "matrix")
    return SplitTransform(pose_of((position, turn)), vector3(scale))


def pose_of(rigid: Rigid) -> Pose:
    """The Pose of a position and a unit quaternion, unchecked."""
    pose = object.__new__(Pose)
    _set_rigid(pose, rigid)
    return pose


def as_rigid(value: Any, name: str, node: object = None) -> Rigid:
    """The position and quaternion of a Pose or a rigid 4×4 matrix."""
    if type(value) is Pose:
        rigid: Rigid = value._rigid
        return rigid
    if not isinstance(value, SEQUENCES):
        raise checks.wrong_type(value, name, "a Pose or a rigid 4×4 matrix", node)
    if np.shape(np.array(value, object)) != (4, 4):
        raise ValidationError(
            f"{name} must be a Pose or a rigid 4×4 matrix, got {checks.show(value)}. "
            "For a position, pass Pose(position) or Pose(position, quaternion).",
            node,
        )
    parts = position, turn, (x, y, z), _ = without_shear(value, name, node)
    if not transform.same_scale(IDENTITY, parts):
        flaw = "mirrors, with" if x < 0 else "has"
        raise ValidationError(
            f"{name} must be rigid, but it {flaw} scale ({x:g}, {y:g}, {z:g}). "
            "To leave the scale out, pass split_transform(matrix).pose.",
            node,
        )
    return position, turn


def _unit(q: transform.Quat) -> transform.Quat:
    """The nearly unit quaternion made unit, so that long chains of products do not drift."""
    x, y, z, w = q
    excess = x * x + y * y + z * z + w * w - 1
    if abs(excess) < 1e-15:
        return q
    shrink = 1 - excess / 2
    return x * shrink, y * shrink, z * shrink, w * shrink
