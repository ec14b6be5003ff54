"""A body's changeable settings, in one immutable record, and the checks on each."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from drawcall_physics.attributes import KEEP
from drawcall_physics.bodies.material import (
    CollisionGroups,
    PhysicsMaterial,
    checked_groups,
    checked_material,
)
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.limits import (
    LARGEST,
    MAX_COEFFICIENT,
    MAX_SIZE,
    MIN_INERTIA,
    MIN_MASS,
)
from drawcall_physics.math.transform import ZERO, Quat, Vec

BodyType: TypeAlias = Literal["dynamic", "static", "kinematic", "kinematic_velocity"]
CcdMode: TypeAlias = Literal["speculative", "swept"]
AutoColliders: TypeAlias = Literal[
    "auto", "box", "convex_hull", "convex_decomposition", "trimesh", False
]
Inertia: TypeAlias = Vec | tuple[Vec, Vec, Vec]

SOLVER_LED = ("dynamic", "kinematic_velocity")


class BodySettings(NamedTuple):
    """The engine reads the fields down to `ignored`, by position."""

    type: BodyType = "dynamic"
    enabled: bool = True
    linear_damping: float = 0
    angular_damping: float = 0
    gravity_scale: float = 1
    can_sleep: bool = True
    ccd: CcdMode | None = None
    prediction_distance: float | None = None
    lock_translation: str = ""
    lock_rotation: str = ""
    constant_force: Vec = ZERO
    constant_torque: Vec = ZERO
    ignored: tuple[int, ...] = ()  # ids of older bodies; the newer of a pair holds the entry
    mass: float | None = None
    center_of_mass: Vec | None = None
    inertia: Inertia | None = None
    principal_axes: Quat | None = None
    colliders: AutoColliders = "auto"
    material: PhysicsMaterial | None = None
    collision_groups: CollisionGroups | None = None

    def assembly_key(self) -> tuple[Any, ...]:
        """The settings on which colliders and mass depend."""
        return self[0], *self[_INDEX["mass"] :]


DEFAULTS = BodySettings()
_INDEX = {name: index for index, name in enumerate(BodySettings._fields)}


_ARGUMENTS = tuple(
    name
    for name in BodySettings._fields
    if not name.startswith(("prediction", "constant", "ignored"))
)


def initial_settings(node: object, arguments: tuple[Any, ...]) -> BodySettings:
    """The settings for a constructor's arguments, in the order of the fields."""
    try:
        return _shared_settings(*arguments)
    except (TypeError, ValidationError):  # unhashable, or wrong and to be blamed on the node
        pass
    return amended(DEFAULTS, node, **dict(zip(_ARGUMENTS, arguments, strict=True)))


@lru_cache(256, typed=True)
def _shared_settings(*arguments: Any) -> BodySettings:
    return amended(DEFAULTS, None, **dict(zip(_ARGUMENTS, arguments, strict=True)))


def amended(settings: BodySettings, node: object, **changes: Any) -> BodySettings:
    """The settings with checked changes. KEEP changes nothing, and None restores the default."""
    values = list(settings)
    for name, value in changes.items():
        index = _INDEX[name]
        if value is values[index] or value is KEEP:
            continue
        clears = value is None and name not in ("type", "enabled", "can_sleep", "colliders")
        values[index] = DEFAULTS[index] if clears else _CHECKS[name](value, name, node)
    result = BodySettings._make(values)
    if result.principal_axes is not None and not (result.inertia and _is_moments(result.inertia)):
        raise ValidationError(
            "principal_axes says where three principal moments point. "
            "Give inertia as three moments too, or pass principal_axes=None.",
            node,
        )
    if result.prediction_distance is not None and result.ccd != "speculative":
        raise ValidationError(
            f'prediction_distance {result.prediction_distance:g} needs the mode "speculative". '
            "Use that mode, or leave the distance out.",
            node,
        )
    return result


def _is_moments(inertia: Inertia) -> bool:
    return isinstance(inertia[0], float)


def _ccd(value: Any, name: str, node: object) -> CcdMode | None:
    mode = checks.choice(value, name, (False, True, *get_args(CcdMode)), node)
    return "swept" if mode is True else mode or None


def _axes(value: Any, name: str, node: object) -> str:
    letters = checks.instance(value, name, str, node)
    if not set(letters) <= set("xyz"):
        raise ValidationError(f'{name} must name world axes, as in "xz"; got {value!r}.', node)
    return "".join(axis for axis in "xyz" if axis in letters)


def _inertia(value: Any, name: str, node: object) -> Inertia:
    if not hasattr(value, "__len__"):
        value = (value,) * 3
    if checks.is_table(value):
        return _tensor(value, name, node)
    moments = checks.numbers(value, 3, name, node)
    x, y, z = (checks.number(m, name, node, MIN_INERTIA, infinite=True) for m in moments)
    return x, y, z


def _tensor(value: Any, name: str, node: object) -> Inertia:
    tensor = checks.array(value, name, (3, 3), node, LARGEST)
    symmetric = np.abs(tensor - tensor.T).max() <= 1e-6 * np.abs(tensor).max()
    if not symmetric or np.linalg.eigvalsh(tensor)[0] < MIN_INERTIA:
        raise ValidationError(
            f"{name} must be symmetric, with positive principal moments; got {tensor.tolist()}.",
            node,
        )
    x, y, z = map(tuple, ((tensor + tensor.T) / 2).tolist())
    return x, y, z


_Check: TypeAlias = Callable[[Any, str, object], Any]


def _number(low: float, high: float) -> _Check:
    return lambda value, name, node: checks.number(value, name, node, low, high)


def _vector(limit: float) -> _Check:
    return lambda value, name, node: checks.vector(value, name, node, limit)


def _one_of(literal: Any) -> _Check:
    options = get_args(literal)
    return lambda value, name, node: checks.choice(value, name, options, node)


_CHECKS: dict[str, _Check] = {
    "type": _one_of(BodyType),
    "enabled": checks.flag,
    "linear_damping": _number(0, MAX_COEFFICIENT),
    "angular_damping": _number(0, MAX_COEFFICIENT),
    "gravity_scale": _number(-MAX_COEFFICIENT, MAX_COEFFICIENT),
    "can_sleep": checks.flag,
    "ccd": _ccd,
    "prediction_distance": checks.length,
    "lock_translation": _axes,
    "lock_rotation": _axes,
    "constant_force": _vector(LARGEST),
    "constant_torque": _vector(LARGEST),
    "mass": lambda value, name, node: checks.number(value, name, node, MIN_MASS, infinite=True),
    "center_of_mass": _vector(MAX_SIZE),
    "inertia": _inertia,
    "principal_axes": checks.rotation,
    "colliders": _one_of(AutoColliders),
    "material": lambda value, _, node: checked_material(value, node),
    "collision_groups": lambda value, _, node: checked_groups(value, node),
}
