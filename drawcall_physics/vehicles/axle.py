"""An axle, and how a row of them shares a car's weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.state.codec import stored_as

_RATED_GRAVITY = 9.81
_LEAST_TRACK = 1e-3
_LIMITS = {"offset": (-100, 100), "track": (0, 100), "steering": (-1, 1), "torque_share": (0, 1e9)}


@stored_as("axle")
@dataclass(frozen=True)
class Axle:
    """One of a VehicleDefinition's `axles`.

    offset: how far it is ahead of the centre of mass (m); below 0 behind it.
    track: between its two wheels (m). With 0 it has one wheel, in the middle.
    steering: its share of `max_steering_angle`, from -1 to 1. Below 0 it turns the other way.
    torque_share: its part of the drive, over the sum of all axles' shares.
    """

    offset: float
    track: float = 1.5
    steering: float = 0
    torque_share: float = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            value = checks.number(getattr(self, name), name, None, low, high)
            object.__setattr__(self, name, value)
        if 0 < self.track < _LEAST_TRACK:
            raise ValidationError(
                f"track must be at least {_LEAST_TRACK:g}, or 0 for one wheel; got {self.track:g}."
            )


def wheel_sides(axle: Axle) -> tuple[float, ...]:
    """How far each of its wheels is to the left (m)."""
    return (axle.track / 2, -axle.track / 2) if axle.track else (0.0,)


def end_of(axle: Axle) -> int:
    """Which value of a (front, rear) pair it takes."""
    return 0 if axle.offset > 0 else 1


def checked_axles(given: Any) -> tuple[Axle, ...]:
    if not isinstance(given, Sequence) or isinstance(given, str | bytes):
        raise checks.wrong_type(given, "axles", "a sequence of Axles, or None")
    axles = tuple(checks.instance(axle, "each of axles", Axle) for axle in given)
    if not 2 <= len(axles) <= 8:
        raise ValidationError(f"axles must list 2 to 8 Axles, got {len(axles)}.")
    offsets = [axle.offset for axle in axles]
    if any(ahead <= behind for ahead, behind in pairwise(offsets)):
        raise ValidationError(
            "axles must run from front to rear, each with a smaller offset than the one before; "
            f"got the offsets {offsets}."
        )
    if offsets[0] <= 0 or offsets[-1] >= 0:
        raise ValidationError(
            "the centre of mass must lie between the end axles, so the first offset must be above "
            f"0 and the last below; got {offsets}."
        )
    if sum(len(wheel_sides(axle)) for axle in axles) < 3:
        raise ValidationError("axles must have at least three wheels. Give one a track above 0.")
    return axles


def wheel_loads(axles: Sequence[Axle], spring_rate: Sequence[float], mass: float) -> list[float]:
    """What one wheel of each axle carries at ride height (N), as under a rigid chassis."""
    rates = [spring_rate[end_of(axle)] for axle in axles]
    springs = [(rate * len(wheel_sides(a)), a.offset) for rate, a in zip(rates, axles, strict=True)]
    # Sums of differences, which stay exact when one spring is far stiffer than the rest.
    spread = sum(k * j * (x - y) ** 2 for k, x in springs for j, y in springs) / 2
    if spread == 0:
        raise ValidationError("axles are too close together to bear a car. Spread their offsets.")
    loads = []
    for rate, axle in zip(rates, axles, strict=True):
        share = rate * sum(k * x * (x - axle.offset) for k, x in springs) / spread
        if share < -1e-9:
            raise ValidationError(
                f"on these axles the car cannot stand level: the one at offset {axle.offset:g} "
                "would have to pull it down. Spread the axles more evenly about the centre of "
                "mass, or stiffen spring_rate at the other end."
            )
        loads.append(max(share, 0) * mass * _RATED_GRAVITY)
    return loads
