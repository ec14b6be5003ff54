"""A stage's units, and a prim's values with their types checked."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, UsdGeom, UsdPhysics

from drawcall_physics.formats.findings import Flaw
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import show
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Quat, Transform, Vec

DEGREE = math.pi / 180
_VECTORS = Gf.Vec3f, Gf.Vec3d, Gf.Vec3h, Gf.Vec3i
_ROUNDING = 1e-6  # of a matrix that was made in float32


class Units(NamedTuple):
    """What one of the stage's is, in metres and kilograms."""

    length: float
    mass: float

    @classmethod
    def of(cls, stage: Any) -> "Units":
        units = cls(
            UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
        )
        for name, unit in zip(("metersPerUnit", "kilogramsPerUnit"), units, strict=True):
            if not 1 / LARGEST <= unit <= LARGEST:
                raise Flaw(f"its {name} must be from 1e-15 to 1e15, and is {unit:g}")
        return units

    @property
    def density(self) -> float:
        return self.mass / self.length**3

    @property
    def inertia(self) -> float:
        """Torque has the same factor."""
        return self.mass * self.length**2


class Values:
    """What is authored on a prim at one time. A value of the wrong type, or NaN, is a Flaw."""

    __slots__ = ("names", "path", "prim", "schemas", "time")

    def __init__(self, prim: Any, path: str, time: Any) -> None:
        self.prim, self.path, self.time = prim, path, time
        self.names: list[str] = prim.GetAuthoredPropertyNames()
        # GetAppliedSchemas would leave out those whose plugin is absent, such as PhysX's.
        self.schemas: list[str] = prim.GetPrimTypeInfo().GetAppliedAPISchemas()

    def get(self, name: str) -> Any:
        if name not in self.names or not (attribute := self.prim.GetAttribute(name)):
            return None
        return attribute.Get(self.time)

    def flaw(self, name: str, wanted: str) -> Flaw:
        return Flaw(f"{name} of {self.path} must be {wanted}, and is {show(self.get(name))}")

    def number(self, name: str, default: float) -> float:
        if (value := self.get(name)) is None:
            return default
        if not isinstance(value, int | float) or math.isnan(value):
            raise self.flaw(name, "a number")
        return float(value)

    def amount(self, name: str) -> float:
        """One for which 0 and -inf mean unset, which gives 0."""
        if (value := self.number(name, 0)) < 0 and value != -math.inf:
            raise self.flaw(name, "0 or more")
        return max(value, 0.0)

    def flag(self, name: str, default: bool) -> bool:
        return bool(self.number(name, default)) if name in self.names else default

    def token(self, name: str, choices: Collection[str], default: str) -> str:
        if not isinstance(value := self.get(name) or default, str) or value not in choices:
            raise self.flaw(name, f"one of {', '.join(choices)}")
        return value

    def vector(self, name: str, factor: float = 1) -> Vec | None:
        """None if it is unset, as -inf says too."""
        if (value := self.get(name)) is None:
            return None
        if isinstance(value, _VECTORS):
            x, y, z = value
            if math.isfinite(x + y + z):
                return x * factor, y * factor, z * factor
            if -math.inf in (x, y, z):
                return None
        raise self.flaw(name, "three finite numbers")

    def turn(self, name: str) -> Quat:
        """At unit length. All zeros mean unset."""
        if (value := self.get(name)) is None:
            return UNTURNED
        if isinstance(value, Gf.Quatf | Gf.Quatd | Gf.Quath):
            (x, y, z), w = value.imaginary, value.real
            if math.isfinite(size := math.hypot(x, y, z, w)):
                return (x / size, y / size, z / size, w / size) if size else UNTURNED
        raise self.flaw(name, "a finite quaternion")

    def array(self, name: str, width: int | None = None) -> NDArray[Any]:
        """Of whole numbers, or else of rows that are `width` wide. Empty if it is unset."""
        value = self.get(name)
        array = np.asarray(() if value is None else value)
        if not array.size:
            return np.empty((0, width)) if width else np.empty(0, np.int64)
        if width is None and array.ndim == 1 and array.dtype.kind in "iu":
            return array.astype(np.int64)
        if width and array.shape[1:] == (width,) and array.dtype.kind in "iuf":
            return array
        raise self.flaw(name, f"a list of {width}-vectors" if width else "a list of integers")

    def targets(self, name: str) -> tuple[str, ...]:
        if name not in self.names:
            return ()
        if not (relationship := self.prim.GetRelationship(name)):
            raise self.flaw(name, "a relationship")
        return tuple(str(path.GetPrimPath()) for path in relationship.GetForwardedTargets())


def transforms_of(matrices: NDArray[Any], length: float) -> list[Transform | None]:
    """In metres; None for one that is not finite or not affine.

    A mirror makes all three scales negative, as in Pixar's parser. That decides a body's axes.
    """
    is_sound = (np.abs(matrices) <= LARGEST).all(axis=(1, 2))
    is_sound &= (np.abs(matrices[:, :, 3] - (0, 0, 0, 1)) <= _ROUNDING).all(axis=1)
    axes = np.where(is_sound[:, None, None], matrices[:, :3, :3], np.identity(3))
    scales = np.linalg.norm(axes, axis=2) * np.where(np.linalg.det(axes) < 0, -1, 1)[:, None]
    turns = axes / scales[:, :, None]
    errors = np.abs(turns @ turns.transpose(0, 2, 1) - np.identity(3)).max(axis=(1, 2))
    is_turned = (turns != np.identity(3)).any(axis=(1, 2))
    # So that copies which differ only in their turns have equal scales, and share their shapes.
    mantissas, exponents = np.frexp(scales)
    scales = np.where(np.abs(scales - 1) <= _ROUNDING, 1, np.ldexp(mantissas.round(12), exponents))
    columns = matrices[:, 3, :3] * length, scales, errors <= _ROUNDING, is_turned, is_sound
    found: list[Any] = []
    for row, (at, scale, is_square, turned, sound) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        at, scale = tuple(at), tuple(scale)
        if not sound:
            found.append(None)
        elif not is_square:
            found.append((at, *tf.factor(axes[row].T, tf.signs(scale))))
        elif turned or at != ZERO or scale != ONE:
            turn = tf.quaternion_of(turns[row].T) if turned else UNTURNED
            found.append((at, turn, ONE if scale == ONE else scale, None))
        else:
            found.append(tf.IDENTITY)
    return found


def is_animated(prim: Any) -> bool:
    """Whether its own transform changes over time, or those of a point instancer's copies."""
    frame = UsdGeom.Xformable(prim)
    if frame and frame.TransformMightBeTimeVarying():
        return True
    names = ("positions", "orientations", "orientationsf", "scales")
    is_instancer = prim.IsA(UsdGeom.PointInstancer)
    return is_instancer and any(prim.GetAttribute(x).ValueMightBeTimeVarying() for x in names)


def rigid(transform: Transform) -> Transform:
    """Without its scale."""
    return transform[0], transform[1], ONE, None
