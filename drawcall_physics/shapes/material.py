"""What a collider is made of, and whom it collides with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, TypeAlias, get_args

from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST, MAX_COEFFICIENT, MAX_SPEED
from drawcall_physics.math.transform import ZERO, Transform
from drawcall_physics.runtime.settings import REFITS, instance
from drawcall_physics.state.codec import stored_as

CombineRule: TypeAlias = Literal["average", "min", "max", "multiply", "weak_average"]

ALL = 0xFFFFFFFF
"""The mask of all 32 collision groups."""

_UPPER_LIMITS = {
    "friction": MAX_COEFFICIENT,
    "static_friction": MAX_COEFFICIENT,
    "restitution": 2,
    "density": LARGEST,
    "rolling_friction": MAX_COEFFICIENT,
    "spinning_friction": MAX_COEFFICIENT,
}


@stored_as("material")
@dataclass(frozen=True)
class PhysicsMaterial:
    """How a surface rubs and bounces, and how dense the matter under it is.

    friction: sliding force over normal force.
    static_friction: the same before sliding starts. None means equal to `friction`.
    restitution: speed after a bounce over speed before it, from 0 to 2. Above 1 it is a bumper.
    density: kg/m³.
    rolling_friction, spinning_friction: torque against rolling, and against turning on the
        spot, over normal force times the distance from the contact to the centre of mass.
    friction_combine, restitution_combine: how the values of two touching materials combine.
        Frictions average and restitution takes the maximum, unless a side names a rule; then the
        first of "average", "min", "max", "multiply" and "weak_average" that either side names
        wins. The last is an average that gives way to every other rule.
    surface: a name for the ground, such as "gravel", which tyres and your own code can read.
    surface_velocity: how fast the surface runs, as a belt's does (m/s), in its collider's axes.
        Friction, characters and tyres feel it, less its part along the normal.
    one_way: the direction that the solid side faces, in its collider's axes. What meets it from
        another side passes until the two have parted. Queries hit every side.
    """

    friction: float = 0.5
    static_friction: float | None = None
    restitution: float = 0
    density: float = 1000
    rolling_friction: float = 0
    spinning_friction: float = 0
    friction_combine: CombineRule | None = None
    restitution_combine: CombineRule | None = None
    surface: str | None = None
    surface_velocity: VectorLike = ZERO
    one_way: VectorLike | None = None

    def __post_init__(self) -> None:
        for name, limit in _UPPER_LIMITS.items():
            value = getattr(self, name)
            if value is not None or name != "static_friction":
                object.__setattr__(self, name, checks.number(value, name, None, 0, limit))
        for name in ("friction_combine", "restitution_combine"):
            checks.choice(getattr(self, name), name, (*get_args(CombineRule), None))
        if self.surface is not None:
            checks.instance(self.surface, "surface", str)
        running = checks.vector(self.surface_velocity, "surface_velocity", None, MAX_SPEED)
        object.__setattr__(self, "surface_velocity", running)
        if self.one_way is not None:
            checks.direction(self.one_way, "one_way")
            object.__setattr__(
                self, "one_way", checks.vector(self.one_way, "one_way", None, LARGEST)
            )

    def __hash__(self) -> int:
        return hash(self._record)

    @cached_property
    def _record(self) -> tuple[Any, ...]:
        """The fields in order, which is how the engine reads them."""
        return tuple(getattr(self, name) for name in PhysicsMaterial.__match_args__)

    def _record_at(self, placed: Transform) -> tuple[Any, ...]:
        """The same for a collider that is placed so in its body, with vectors in body axes."""
        *others, running, one_way = record = self._record
        if running == ZERO and one_way is None:
            return record
        turn, signs = placed[1], tf.signs(placed[2])
        one_way = one_way and tf.rotate(turn, tf.times(checks.direction(one_way, "one_way"), signs))
        return *others, tf.rotate(turn, tf.times(running, signs)), one_way


@stored_as("groups")
@dataclass(frozen=True)
class CollisionGroups:
    """Two 32-bit masks. A pair meets only if each side's `filter` has a group of the other's."""

    ALL: ClassVar[int] = ALL

    membership: int = ALL
    filter: int = ALL

    def __post_init__(self) -> None:
        for name in ("membership", "filter"):
            object.__setattr__(self, name, checks.integer(getattr(self, name), name, None, 0, ALL))


DEFAULT_MATERIAL = PhysicsMaterial()


def masks(groups: CollisionGroups | None) -> tuple[int, int]:
    """Membership and filter, as the engine takes them."""
    return (ALL, ALL) if groups is None else (groups.membership, groups.filter)


MaterialSetting: TypeAlias = Annotated[PhysicsMaterial | None, instance(PhysicsMaterial), REFITS]
GroupsSetting: TypeAlias = Annotated[CollisionGroups | None, instance(CollisionGroups), REFITS]
