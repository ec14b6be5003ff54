"""The ranges that joints allow."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.backend import LimitRecord
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_COORDINATE
from drawcall_physics.state.codec import stored_as

Dof: TypeAlias = Literal["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]

# As the engine takes them: one bit for each axis of the joint's first frame.
AXES: dict[str, int] = {
    name: 1 << bit
    for bit, name in enumerate(("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"))
}
TRANSLATIONS, ROTATIONS = 0b000111, 0b111000


@stored_as("soft_limits")
@dataclass(frozen=True)
class SoftLimits:
    """A range, in m or rad, that a spring pushes back into. Inside it nothing acts.

    stiffness: N/m or N·m/rad. damping: N·s/m or N·m·s/rad.
    """

    lower: float
    upper: float
    stiffness: float
    damping: float = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "stiffness", checks.number(self.stiffness, "stiffness", None, 0))
        object.__setattr__(self, "damping", checks.number(self.damping, "damping", None, 0))
        if not (self.stiffness or self.damping):
            raise ValidationError("soft limits need stiffness or damping, or nothing would act.")
        for name, value in zip(
            ("lower", "upper"), _range((self.lower, self.upper), "limits", None), strict=True
        ):
            object.__setattr__(self, name, value)


Limits: TypeAlias = tuple[float, float] | SoftLimits


_DEGREES = 15  # a range of whole numbers that is this wide was hardly meant as radians


def checked_limits(
    value: Any, axes: int, name: str, node: object, counts_turns: bool = False
) -> Limits | None:
    """Limits on the coordinate that `axes` make, or None."""
    if value is None:
        return None
    limits = value if isinstance(value, SoftLimits) else _range(value, name, node)
    _, lower, upper, _ = record(axes, limits)
    if axes.bit_count() > 1 and (lower < 0 or (axes & ROTATIONS and upper > math.pi + 1e-6)):
        allowed = "an angle from 0 to π" if axes & ROTATIONS else "a distance, from 0 up"
        raise ValidationError(f"{name} bound {allowed}; got ({lower:g}, {upper:g}).", node)
    if axes & ROTATIONS and is_wide(limits) and not (counts_turns and upper - lower < math.inf):
        allowed = "must be finite" if counts_turns else "may span at most 2π"
        raise ValidationError(
            f"{name} {allowed}, got ({lower:g}, {upper:g}). "
            "Angles are in radians; for no limit, give none.",
            node,
        )
    if counts_turns and upper - lower >= _DEGREES and _are_integers(value):
        raise ValidationError(
            f"{name} ({lower:g}, {upper:g}) look like degrees. Convert them with math.radians, "
            "or write floats if you mean so many radians.",
            node,
        )
    return limits


def _are_integers(value: Any) -> bool:
    return not isinstance(value, SoftLimits) and all(isinstance(end, int) for end in value)


def ends(limits: Limits | None) -> tuple[float, float]:
    if isinstance(limits, SoftLimits):
        return limits.lower, limits.upper
    return limits or (-math.inf, math.inf)


def is_wide(limits: Limits) -> bool:
    """Whether, as angles, they span more than a turn."""
    lower, upper = ends(limits)
    return not upper - lower <= math.tau + 1e-6


def record(axes: int, limits: Limits) -> LimitRecord:
    if isinstance(limits, SoftLimits):
        return axes, limits.lower, limits.upper, (limits.stiffness, limits.damping)
    return axes, limits[0], limits[1], None


def sense(axes: int, is_mirrored: bool) -> int:
    """The sign that the engine gives a coordinate. Its frames cannot be left-handed, so those of
    a mirrored joint have all three axes reversed, which keeps angles and negates offsets."""
    return -1 if is_mirrored and axes & TRANSLATIONS and axes.bit_count() == 1 else 1


def mirrored(limit: LimitRecord) -> LimitRecord:
    axes, lower, upper, spring = limit
    return limit if sense(axes, True) > 0 else (axes, 0 - upper, 0 - lower, spring)  # not -0.0


def locks(axes: int) -> list[LimitRecord]:
    """Limits that hold each of the axes at zero."""
    return [(bit, 0.0, 0.0, None) for bit in AXES.values() if bit & axes]


def _range(value: Any, name: str, node: object) -> tuple[float, float]:
    lower, upper = checks.numbers(value, 2, f"{name} (lower, upper)", node)
    if lower != -math.inf:
        checks.number(lower, f"the lower of {name}", node, -MAX_COORDINATE, MAX_COORDINATE)
    checks.number(
        upper, f"the upper of {name}", node, -MAX_COORDINATE, MAX_COORDINATE, infinite=True
    )
    if lower > upper:
        raise ValidationError(
            f"{name} must be (lower, upper), got ({lower:g}, {upper:g}). Swap them.", node
        )
    return float(lower), float(upper)
