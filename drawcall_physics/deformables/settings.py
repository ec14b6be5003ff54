"""A deformable's settings, in one immutable record, and the checks on each."""

from math import inf
from typing import Annotated, Any, NamedTuple

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST, MAX_COEFFICIENT, MAX_SPEED, MIN_MASS
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.runtime.settings import NOT_NONE, Flag, number, vector
from drawcall_physics.shapes.material import GroupsSetting, PhysicsMaterial
from drawcall_physics.state.codec import stored_as

_LEAST = 1e-6  # of a stiffness or a strength


def _material(value: Any, name: str, node: object) -> PhysicsMaterial:
    material = checks.instance(value, name, PhysicsMaterial, node)
    if material.one_way is not None or material.surface_velocity != ZERO:
        raise ValidationError(
            "a deformable has no fixed axes for one_way or surface_velocity. "
            "Give it a material without them.",
            node,
        )
    return material


def _iterations(value: Any, name: str, node: object) -> int:
    return checks.integer(value, name, node, 1, 256)


@stored_as("deformable settings")
class DeformableSettings(NamedTuple):
    """The names and defaults are part of the formats of snapshots and saved worlds.

    A kind leaves those that it lacks at their defaults.
    """

    enabled: Flag = True
    linear_damping: Annotated[float, number(0, MAX_COEFFICIENT)] = 0
    gravity_scale: Annotated[float, number(-MAX_COEFFICIENT, MAX_COEFFICIENT)] = 1
    can_sleep: Flag = True
    self_collision: Flag = True
    solver_iterations: Annotated[int | None, _iterations] = None
    wind: Annotated[Vec, vector(MAX_SPEED)] = ZERO
    drag: Annotated[float, number(0, MAX_COEFFICIENT), NOT_NONE] = 0
    bending: Annotated[float, number(0, 1), NOT_NONE] = 0
    tear_force: Annotated[float | None, number(_LEAST)] = None
    poisson_ratio: Annotated[float, number(0, 0.499), NOT_NONE] = 0.4
    stiffness: Annotated[float, number(_LEAST, LARGEST, infinite=True), NOT_NONE] = inf
    youngs_modulus: Annotated[float, number(_LEAST, 1e12), NOT_NONE] = 1e5
    radius: Annotated[float, checks.length, NOT_NONE] = 0.01
    thickness: Annotated[float, checks.length, NOT_NONE] = 0.01
    mass: Annotated[float | None, number(MIN_MASS)] = None
    material: Annotated[PhysicsMaterial | None, _material] = None
    collision_groups: GroupsSetting = None
