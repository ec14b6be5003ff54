"""JointDrive: a spring, a damper and a motor in one."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from drawcall_physics.attributes import KEEP, Guarded, Keep
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.backend import DriveRecord
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_COORDINATE, MAX_SPEED
from drawcall_physics.state.codec import stored_as

if TYPE_CHECKING:
    from drawcall_physics.joints.joint import Joint


@stored_as("drive target")
class DriveTarget(NamedTuple):
    """What a drive aims for: a `position` (m or rad), a `velocity`, and an `effort` (N or N·m)."""

    position: float
    velocity: float
    effort: float


@stored_as("drive settings")
class DriveSettings(NamedTuple):
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = math.inf
    model: Literal["force", "acceleration"] = "force"
    target: DriveTarget | None = None


@stored_as("drive")
class JointDrive(Guarded):
    """Pushes one coordinate q of a joint, equally and oppositely on its two bodies, with

        stiffness × (position − q) + damping × (velocity − q̇) + effort.

    It is passive until it has a target.

    stiffness: N/m or N·m/rad. damping: N·s/m or N·m·s/rad.
    max_force: caps the sum (N or N·m).
    model: with "acceleration", the gains are per kg or per kg·m² of what the joint moves, so
        that a light and a heavy body respond alike.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("stiffness", "damping", "max_force"), "Call set_gains(...)."),
        **dict.fromkeys(("target_position", "target_velocity"), "Call set_target(...)."),
        "joint": "Call joint.set_drive(drive).",
    }

    _held: DriveSettings

    def __init__(
        self,
        stiffness: float = 0,
        damping: float = 0,
        max_force: float = math.inf,
        model: Literal["force", "acceleration"] = "force",
    ) -> None:
        self._joint: Joint | None = None
        self._settings = DriveSettings(
            model=checks.choice(model, "model", ("force", "acceleration"))
        )
        self.set_gains(stiffness, damping, max_force)

    @property
    def _settings(self) -> DriveSettings:
        if self._joint is not None:
            self._joint._drawcall.pull_drives()
        return self._held

    @_settings.setter
    def _settings(self, settings: DriveSettings) -> None:
        self._held = settings

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._settings._asdict().items())
        return f"JointDrive({fields})"

    @property
    def stiffness(self) -> float:
        """The force per unit of distance from the target position."""
        return self._settings.stiffness

    @property
    def damping(self) -> float:
        """The force per unit of difference from the target velocity."""
        return self._settings.damping

    @property
    def max_force(self) -> float:
        """The most that it exerts (N or N·m)."""
        return self._settings.max_force

    @property
    def model(self) -> Literal["force", "acceleration"]:
        """Whether the gains give a "force" or an "acceleration"."""
        return self._settings.model

    @property
    def target(self) -> DriveTarget | None:
        """What it aims for, or None while it is passive."""
        return self._settings.target

    @property
    def joint(self) -> Joint | None:
        """The joint that it is on, if any."""
        return self._joint

    def set_gains(
        self,
        stiffness: float | Keep | None = KEEP,
        damping: float | Keep | None = KEEP,
        max_force: float | Keep | None = KEEP,
    ) -> Self:
        """Retune it. An omitted gain is kept, and None restores its default. Returns the drive."""
        values: list[Any] = list(self._settings[:3])
        for index, value in enumerate((stiffness, damping, max_force)):
            name = DriveSettings._fields[index]
            if value is None:
                values[index] = DriveSettings()[index]
            elif value is not KEEP:
                values[index] = checks.number(value, name, self._joint, 0, infinite=index == 2)
        return self._configure(DriveSettings._make((*values, *self._settings[3:])))

    def set_target(self, position: float = 0, velocity: float = 0, effort: float = 0) -> Self:
        """Replace all three parts of the target, which holds until changed. Returns the drive.

        position: m or rad, any number of turns away. velocity: m/s or rad/s. effort: N or N·m.
        """
        target = DriveTarget(
            checks.number(position, "position", self._joint, -MAX_COORDINATE, MAX_COORDINATE),
            checks.number(velocity, "velocity", self._joint, -MAX_SPEED, MAX_SPEED),
            checks.number(effort, "effort", self._joint),
        )
        return self._configure(DriveSettings(*self._settings[:4], target))

    def clear_target(self) -> Self:
        """Make it passive again: it exerts nothing, not even damping. Returns the drive."""
        return self._configure(self._settings._replace(target=None))

    def _configure(self, settings: DriveSettings) -> Self:
        if (target := settings.target) is not None:
            if target.position and not settings.stiffness:
                raise ValidationError(
                    _NO_GAIN.format("position", target.position, "stiffness"), self._joint
                )
            if target.velocity and not settings.damping:
                raise ValidationError(
                    _NO_GAIN.format("velocity", target.velocity, "damping"), self._joint
                )
        if self._joint is None:
            self._settings = settings
            return self
        joint = self._joint._drawcall
        joint.check_usable()
        self._settings = settings
        try:
            joint.send_drives()
        except BaseException:  # a signal has cut in
            joint.send_drives()
            raise
        return self

    def _record(self, axes: int, sense: int) -> DriveRecord | None:
        stiffness, damping, max_force, model, target = self._settings
        if target is None:
            return None
        position, velocity, effort = target
        gains = stiffness, damping, max_force, model == "acceleration"
        return axes, *gains, sense * position, sense * velocity, sense * effort


_NO_GAIN = (
    "the drive's target {0} {1:g} would do nothing without {2}. "
    "Give it some with set_gains({2}=...), or a target {0} of 0."
)
