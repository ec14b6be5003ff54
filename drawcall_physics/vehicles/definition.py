"""The numbers that make a car, and three sets of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, TypeAlias, get_args

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.state.codec import stored_as
from drawcall_physics.vehicles.axle import Axle, checked_axles, end_of, wheel_loads, wheel_sides

Preset: TypeAlias = Literal["hatchback", "sports", "pickup"]
Differential: TypeAlias = Literal["open", "limited_slip", "locked"]
PerAxle: TypeAlias = float | tuple[float, float]

_LENGTH = 1e-3, 100
_RATIO = 1e-2, 1e3
_AMOUNT = 0, 1e9
_POSITIVE = 1e-9, 1e9

_SINGLES = {
    "mass": (1e-2, 1e7),
    "wheelbase": _LENGTH,
    "track": _LENGTH,
    "front_axle_distance": _LENGTH,
    "center_of_mass_height": (0, 100),
    "ground_clearance": _LENGTH,
    "wheel_radius": _LENGTH,
    "wheel_inertia": _POSITIVE,
    "rolling_resistance": (0, 1),
    "suspension_travel": _LENGTH,
    "handbrake_torque": _AMOUNT,
    "max_steering_angle": (0, 1.5),
    "drag_area": (0, 1e3),
    "peak_torque": _AMOUNT,
    "idle_rpm": (1, 1e5),
    "redline_rpm": (1, 1e6),
    "engine_inertia": _POSITIVE,
    "reverse_ratio": _RATIO,
    "final_drive": _RATIO,
    "shift_time": (0, 10),
    "front_torque_share": (0, 1),
    "bias_ratio": (1, 100),
}
_PER_AXLE = {
    "tyre_friction": (1e-2, 10),
    "spring_rate": _POSITIVE,
    "anti_roll_rate": _AMOUNT,
    "bump_damping": _AMOUNT,
    "rebound_damping": _AMOUNT,
    "brake_torque": _AMOUNT,
    "downforce_area": (-1e3, 1e3),
}
_TRIPLES = {"inertia": (1e-9, 1e12), "chassis_size": _LENGTH}


@stored_as("vehicle definition")
@dataclass(frozen=True, kw_only=True)
class VehicleDefinition:
    """A car. The defaults are the "hatchback"; vary one with dataclasses.replace.

    A field that is per axle takes (front, rear) or one number for both, and reads as a pair.
    Its front value goes to each axle that is ahead of the centre of mass.

    mass: kg.
    inertia: for roll, pitch and yaw, about the centre of mass (kg·m²).
    wheelbase, track: between the axles, and between the wheels of one (m).
    front_axle_distance, center_of_mass_height: from the centre of mass forward to the front
        axle, and down to the ground (m).
    chassis_size: the length, width and height of the box that collides (m).
    ground_clearance: from the ground up to that box (m).
    wheel_radius, wheel_inertia: m, and kg·m² about the axle.
    tyre_friction: peak sideways force over load, on the reference surface; per axle.
    rolling_resistance: drag over load, on the reference surface.
    spring_rate: N/m at each wheel; per axle.
    anti_roll_rate: N per metre that a wheel is compressed beyond its opposite; per axle.
    bump_damping, rebound_damping: N·s/m at each wheel, as it rises and as it drops; per axle.
    suspension_travel: from ride height to the bump stop, and to full droop (m).
    brake_torque: N·m at each wheel; per axle.
    handbrake_torque: N·m at each wheel that is not ahead of the centre of mass.
    max_steering_angle: of a wheel in the middle of an axle that steers fully (rad).
    drag_area: the drag coefficient times the frontal area (m²).
    downforce_area: the same for downforce (m²); per axle. Below zero it lifts.
    peak_torque: the engine's, from 60% to 80% of the redline (N·m).
    idle_rpm, redline_rpm: revolutions per minute.
    engine_inertia: kg·m².
    gear_ratios, reverse_ratio, final_drive: turns in for one turn out. First gear comes first.
    shift_time: how long a shift cuts the drive (s).
    front_torque_share: 1 drives the front wheels, 0 the rear ones, and between them all four.
    differential: of each driven axle: "open", "limited_slip" or "locked".
    bias_ratio: the most that a limited-slip differential gives one wheel, over the other's torque.
    center_differential: between the driven axles: "open" or "locked".
    axles: 2 to 8 Axles, front to rear. They take the place of wheelbase, track,
        front_axle_distance and front_torque_share, which then have no effect.
    """

    mass: float = 1220
    inertia: tuple[float, float, float] = (420, 1500, 1700)
    wheelbase: float = 2.55
    track: float = 1.5
    front_axle_distance: float = 1.02
    center_of_mass_height: float = 0.52
    chassis_size: tuple[float, float, float] = (4, 1.7, 1.2)
    ground_clearance: float = 0.22
    wheel_radius: float = 0.3
    wheel_inertia: float = 1.4
    tyre_friction: PerAxle = (0.95, 0.95)
    rolling_resistance: float = 0.012
    spring_rate: PerAxle = (24_000, 20_000)
    anti_roll_rate: PerAxle = (16_000, 6_000)
    bump_damping: PerAxle = (2000, 2000)
    rebound_damping: PerAxle = (2900, 2900)
    suspension_travel: float = 0.1
    brake_torque: PerAxle = (1700, 700)
    handbrake_torque: float = 1000
    max_steering_angle: float = 0.6
    drag_area: float = 0.67
    downforce_area: PerAxle = (0, 0)
    peak_torque: float = 172
    idle_rpm: float = 800
    redline_rpm: float = 6500
    engine_inertia: float = 0.18
    gear_ratios: tuple[float, ...] = (3.55, 1.95, 1.28, 0.97, 0.76)
    reverse_ratio: float = 3.2
    final_drive: float = 4.1
    shift_time: float = 0.3
    front_torque_share: float = 1
    differential: Differential = "open"
    bias_ratio: float = 1.6
    center_differential: Literal["open", "locked"] = "open"
    axles: Sequence[Axle] | None = None

    @staticmethod
    def preset(name: Preset) -> VehicleDefinition:
        """The definition of the "hatchback", the "sports" car or the "pickup"."""
        return _PRESETS[checks.choice(name, "the preset", get_args(Preset))]

    def __post_init__(self) -> None:
        for name, (low, high) in _SINGLES.items():
            value = checks.number(getattr(self, name), name, None, low, high)
            object.__setattr__(self, name, value)
        for name, limits in _PER_AXLE.items():
            given = getattr(self, name)
            self._set_numbers(name, given if hasattr(given, "__len__") else [given] * 2, 2, limits)
        for name, limits in _TRIPLES.items():
            self._set_numbers(name, getattr(self, name), 3, limits)
        self._set_gears(self.gear_ratios)
        checks.choice(self.differential, "differential", get_args(Differential))
        checks.choice(self.center_differential, "center_differential", ("open", "locked"))
        if self.axles is not None:
            object.__setattr__(self, "axles", checked_axles(self.axles))
        self._check_fit()

    def _set_numbers(self, name: str, given: Any, count: int, limits: tuple[float, float]) -> None:
        items = checks.numbers(given, count, name)
        object.__setattr__(self, name, tuple(checks.number(x, name, None, *limits) for x in items))

    def _set_gears(self, given: Any) -> None:
        if not hasattr(given, "__len__"):
            raise checks.wrong_type(given, "gear_ratios", "a sequence of numbers")
        self._set_numbers("gear_ratios", given, len(given), _RATIO)
        if not self.gear_ratios or any(low <= high for low, high in pairwise(self.gear_ratios)):
            raise ValidationError(
                "gear_ratios must list at least one gear, each with a smaller ratio than the one "
                f"before, as in (3.5, 2, 1.3); got {checks.show(given)}."
            )

    def _check_fit(self) -> None:
        if self.axles is None and self.front_axle_distance >= self.wheelbase:
            raise ValidationError(
                f"front_axle_distance ({self.front_axle_distance:g}) must be less than wheelbase "
                f"({self.wheelbase:g}), so that the centre of mass lies between the axles."
            )
        if self.redline_rpm < 3 * self.idle_rpm:
            raise ValidationError(
                f"redline_rpm ({self.redline_rpm:g}) must be at least 3 times idle_rpm "
                f"({self.idle_rpm:g}), to leave the clutch room to close."
            )
        driven = sum(axle.torque_share > 0 for axle in self._axles)
        if self.center_differential == "locked" and driven < 2:
            raise ValidationError(
                f"a locked center_differential joins driven axles, but axles has {driven}. Give "
                "at least two a torque_share."
                if self.axles
                else "a locked center_differential drives both axles, but front_torque_share is "
                f"{self.front_torque_share:g}. Give a share between 0 and 1, such as 0.5."
            )
        self._corners  # noqa: B018  (it refuses a car that cannot stand level)

    @property
    def _axles(self) -> Sequence[Axle]:
        """Those given, or the two that the other fields describe."""
        ahead, share = self.front_axle_distance, self.front_torque_share
        return self.axles or (
            Axle(ahead, self.track, steering=1, torque_share=share),
            Axle(ahead - self.wheelbase, self.track, torque_share=1 - share),
        )

    @cached_property
    def _corners(self) -> list[dict[str, Any]]:
        """Each wheel as the engine reads it: front to rear, left before right."""
        axles, corners = self._axles, list[dict[str, Any]]()
        pairs = {name: getattr(self, name) for name in _PER_AXLE}
        loads = wheel_loads(axles, pairs["spring_rate"], self.mass)
        drive = sum(axle.torque_share for axle in axles) or 1
        for axle, load in zip(axles, loads, strict=True):
            sides, end, first = wheel_sides(axle), end_of(axle), len(corners)
            shared = {name: pair[end] for name, pair in pairs.items()} | {
                "ahead": axle.offset,
                "load": load,
                "steering_angle": axle.steering * self.max_steering_angle,
                "torque_share": axle.torque_share / drive / len(sides),
                "handbrake_torque": end * self.handbrake_torque,
                "downforce_area": pairs["downforce_area"][end] / len(sides),
            }
            for index, left in enumerate(sides):
                corners.append(shared | {"left": left, "opposite": first + len(sides) - 1 - index})
        return corners

    @cached_property
    def _record(self) -> dict[str, Any]:
        """The fields as the engine reads them."""
        bias = {"open": None, "limited_slip": self.bias_ratio, "locked": math.inf}
        return {field.name: getattr(self, field.name) for field in fields(VehicleDefinition)} | {
            "corners": self._corners,
            "bias_ratio": bias[self.differential],
            "locked_center": self.center_differential == "locked",
        }

    @cached_property
    def _departures(self) -> tuple[tuple[str, Any], ...]:
        """The fields that are not at their defaults."""
        values = {field.name: getattr(self, field.name) for field in fields(VehicleDefinition)}
        if self.axles:
            values["axles"] = tuple(
                (axle.offset, axle.track, axle.steering, axle.torque_share) for axle in self.axles
            )
        return tuple(
            (field.name, values[field.name])
            for field in fields(VehicleDefinition)
            if values[field.name] != field.default
        )


_PRESETS = {
    "hatchback": VehicleDefinition(),
    "sports": VehicleDefinition(
        mass=1380,
        inertia=(480, 1900, 2100),
        wheelbase=2.5,
        track=1.56,
        front_axle_distance=1.3,
        center_of_mass_height=0.45,
        chassis_size=(4.1, 1.8, 1),
        ground_clearance=0.2,
        wheel_radius=0.33,
        wheel_inertia=2,
        tyre_friction=(1.05, 1.15),
        rolling_resistance=0.015,
        spring_rate=(38_000, 36_000),
        anti_roll_rate=(22_000, 14_000),
        bump_damping=3100,
        rebound_damping=4300,
        brake_torque=(2100, 1300),
        handbrake_torque=1200,
        drag_area=0.6,
        peak_torque=405,
        redline_rpm=7200,
        engine_inertia=0.28,
        gear_ratios=(3.9, 2.4, 1.7, 1.3, 1.05, 0.85),
        reverse_ratio=3.5,
        final_drive=3.6,
        shift_time=0.2,
        front_torque_share=0,
        differential="limited_slip",
    ),
    "pickup": VehicleDefinition(
        mass=2400,
        inertia=(1100, 4800, 5200),
        wheelbase=3.7,
        track=1.7,
        front_axle_distance=1.63,
        center_of_mass_height=0.75,
        chassis_size=(5.6, 2, 1.5),
        ground_clearance=0.35,
        wheel_radius=0.4,
        wheel_inertia=3.3,
        tyre_friction=0.85,
        rolling_resistance=0.008,
        spring_rate=(44_000, 48_000),
        anti_roll_rate=(20_000, 4_000),
        bump_damping=3700,
        rebound_damping=5100,
        brake_torque=(3500, 2250),
        handbrake_torque=2500,
        drag_area=1.3,
        peak_torque=520,
        redline_rpm=6200,
        engine_inertia=0.35,
        gear_ratios=(4, 2.5, 1.65, 1.2, 1, 0.78),
        reverse_ratio=3.4,
        final_drive=3.7,
        front_torque_share=0.4,
    ),
}
