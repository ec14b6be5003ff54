"""A body's changeable settings, in one immutable record, and the checks on each."""

from functools import lru_cache
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import (
    LARGEST,
    MAX_COEFFICIENT,
    MAX_SIZE,
    MIN_INERTIA,
    MIN_MASS,
)
from drawcall_physics.math.transform import ONE, ZERO, Quat, Vec
from drawcall_physics.runtime.settings import (
    NOT_NONE,
    REFITS,
    Flag,
    amended,
    number,
    one_of,
    vector,
)
from drawcall_physics.shapes.material import (
    GroupsSetting,
    MaterialSetting,
)
from drawcall_physics.state.codec import stored_as

BodyType: TypeAlias = Literal["dynamic", "static", "kinematic", "kinematic_velocity"]
CcdMode: TypeAlias = Literal["speculative", "swept"]
AutoColliders: TypeAlias = Literal[
    "auto", "box", "convex_hull", "convex_decomposition", "trimesh", False
]
Inertia: TypeAlias = Vec | tuple[Vec, Vec, Vec]

SOLVER_LED = ("dynamic", "kinematic_velocity")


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


def is_link(node: Any) -> bool:
    return any(place.IS_ARTICULATION for place in node._drawcall.lineage())


def _amount(value: Any, name: str, node: object, least: float) -> float:
    """A mass or a moment. A link may have none, and so may stored settings, which name no node."""
    is_none = isinstance(value, Real) and value == 0 and (node is None or is_link(node))
    return checks.number(value, name, node, 0 if is_none else least, infinite=True)


def _mass(value: Any, name: str, node: object) -> float:
    return _amount(value, name, node, MIN_MASS)


def _inertia(value: Any, name: str, node: object) -> Inertia:
    if not hasattr(value, "__len__"):
        value = (value,) * 3
    if checks.is_table(value):
        return _tensor(value, name, node)
    moments = checks.numbers(value, 3, name, node)
    x, y, z = (_amount(m, name, node, MIN_INERTIA) for m in moments)
    return x, y, z


def _tensor(value: Any, name: str, node: object) -> Inertia:
    tensor = checks.array(value, name, (3, 3), node, LARGEST)
    symmetric = np.abs(tensor - tensor.T).max() <= 1e-6 * np.abs(tensor).max()
    least = -1e-9 * np.abs(tensor).max() if node is None or is_link(node) else MIN_INERTIA
    if not symmetric or np.linalg.eigvalsh(tensor)[0] < least:
        raise ValidationError(
            f"{name} must be symmetric, with positive principal moments; got {tensor.tolist()}.",
            node,
        )
    x, y, z = map(tuple, ((tensor + tensor.T) / 2).tolist())
    return x, y, z


@stored_as("body settings")
class BodySettings(NamedTuple):
    """The names and defaults are part of the formats of snapshots and saved worlds."""

    type: Annotated[BodyType, one_of(BodyType), NOT_NONE, REFITS] = "dynamic"
    enabled: Flag = True
    linear_damping: Annotated[float, number(0, MAX_COEFFICIENT)] = 0
    angular_damping: Annotated[float, number(0, MAX_COEFFICIENT)] = 0
    gravity_scale: Annotated[float, number(-MAX_COEFFICIENT, MAX_COEFFICIENT)] = 1
    can_sleep: Flag = True
    ccd: Annotated[CcdMode | None, _ccd] = None
    prediction_distance: Annotated[float | None, checks.length] = None
    lock_translation: Annotated[str, _axes] = ""
    lock_rotation: Annotated[str, _axes] = ""
    constant_force: Annotated[Vec, vector(LARGEST)] = ZERO
    constant_torque: Annotated[Vec, vector(LARGEST)] = ZERO
    mass: Annotated[float | None, _mass, REFITS] = None
    center_of_mass: Annotated[Vec | None, vector(MAX_SIZE), REFITS] = None
    inertia: Annotated[Inertia | None, _inertia, REFITS] = None
    principal_axes: Annotated[Quat | None, checks.rotation, REFITS] = None
    colliders: Annotated[AutoColliders, one_of(AutoColliders), NOT_NONE, REFITS] = "auto"
    material: MaterialSetting = None
    collision_groups: GroupsSetting = None
    # A ragdoll's limbs turn as if their mass were this far from every axis (m). Unlike a given
    # inertia, which replaces it, it follows their scale and mass.
    gyration_radius: Annotated[float | None, checks.length, REFITS] = None
    # A file's centre of mass and inertia hold at this world scale, and follow any other.
    mass_scale: Annotated[Vec | None, vector(LARGEST), REFITS] = None
    trembles: Flag = False  # a limb may sleep at greater speeds, if they take it nowhere


DEFAULTS = BodySettings()
_ARGUMENTS = (
    *("type", "enabled", "linear_damping", "angular_damping", "gravity_scale", "can_sleep", "ccd"),
    *("lock_translation", "lock_rotation", "mass", "center_of_mass", "inertia", "principal_axes"),
    *("colliders", "material", "collision_groups"),
)


def initial_settings(node: object, *values: Any) -> BodySettings:
    """The settings for a constructor's `_ARGUMENTS`, which go by position for speed."""
    return consistent(amended(DEFAULTS, node, **dict(zip(_ARGUMENTS, values, strict=True))), node)


@lru_cache(256, typed=True)
def shared_settings(*values: Any) -> BodySettings | None:
    """For bodies that are built alike. It takes no unhashable values, and blames no node."""
    settings = initial_settings(None, *values)
    inertia = settings.inertia or ONE
    has_none = settings.mass == 0 or not _is_moments(inertia) or 0 in inertia
    return None if has_none else settings


def at_scale(settings: BodySettings, scale: Vec) -> BodySettings:
    """With the centre of mass and the inertia that it has at this world scale, for good."""
    if settings.mass_scale is None:
        return settings
    center, inertia = settings.center_of_mass, settings.inertia
    x, y, z = (abs(new) / old for new, old in zip(scale, settings.mass_scale, strict=True))
    if inertia and x * y * z != 1:
        grown = np.multiply(inertia, (x * y * z) ** (2 / 3)).tolist()
        inertia = tuple(grown if _is_moments(inertia) else map(tuple, grown))  # type: ignore[assignment]
    center = center and tf.times(center, (x, y, z))
    return settings._replace(center_of_mass=center, inertia=inertia, mass_scale=None)


def given_mass(settings: BodySettings, scale: Vec) -> tuple[Any, ...]:
    """The mass, centre, inertia and axes that were given, through the mirrors of a world scale."""
    settings = at_scale(settings, scale)
    center, inertia, axes = settings.center_of_mass, settings.inertia, settings.principal_axes
    if settings.gyration_radius and settings.mass and inertia is None:
        inertia = (settings.mass * (settings.gyration_radius * max(map(abs, scale))) ** 2,) * 3
    if min(scale) < 0:
        signs = tf.signs(scale)
        center, axes = center and tf.times(center, signs), axes and tf.mirrored(axes, signs)
        if inertia and not _is_moments(inertia):
            inertia = tuple(map(tuple, (np.outer(signs, signs) * inertia).tolist()))  # type: ignore[assignment]
    return settings.mass, center, inertia, axes


def turned(settings: BodySettings, turn: Quat) -> BodySettings:
    """With what is in world axes turned, by right angles."""

    def locks(axes: str) -> str:
        ways = tf.rotate(turn, (float("x" in axes), float("y" in axes), float("z" in axes)))
        return "".join(axis for axis, way in zip("xyz", ways, strict=True) if abs(way) > 0.5)

    return settings._replace(
        lock_translation=locks(settings.lock_translation),
        lock_rotation=locks(settings.lock_rotation),
        constant_force=tf.rotate(turn, settings.constant_force),
        constant_torque=tf.rotate(turn, settings.constant_torque),
    )


def consistent(settings: BodySettings, node: object) -> BodySettings:
    """The settings, if they agree with each other."""
    if settings.principal_axes is not None and not (
        settings.inertia and _is_moments(settings.inertia)
    ):
        raise ValidationError(
            "principal_axes says where three principal moments point. "
            "Give inertia as three moments too, or pass principal_axes=None.",
            node,
        )
    if settings.prediction_distance is not None and settings.ccd != "speculative":
        raise ValidationError(
            f'prediction_distance {settings.prediction_distance:g} needs the mode "speculative". '
            "Use that mode, or leave the distance out.",
            node,
        )
    return settings
