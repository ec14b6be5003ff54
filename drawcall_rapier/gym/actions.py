"""From actions between −1 and 1 to the targets of drives."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np

from drawcall_physics import Articulation, ArticulationBatch, ValidationError
from drawcall_physics.articulations.calls import columns_of
from drawcall_physics.math import checks
from drawcall_physics.runtime.backend import Doubles

Control: TypeAlias = Literal["effort", "velocity", "position"]

_TARGETS = {"effort": "efforts", "velocity": "velocities", "position": "positions"}
_HOW_TO_LIMIT = {
    "effort": "robot.set_gains(max_force=...)",
    "velocity": "joint.set_dynamics(velocity_limit=...)",
    "position": "joint.set_limits(...)",
}
_NEEDED_GAIN = {"velocity": "damping", "position": "stiffness"}
_UNUSED_GAINS = {"effort": ("stiffness", "damping"), "velocity": ("stiffness",)}


class Actions:
    """Takes each robot's limits as they are now, and makes its drives of the kind of `control`."""

    def __init__(self, batch: ArticulationBatch, control: Control, joints: Iterable[str] | None):
        first = batch.articulations[0]
        columns = columns_of(first._drawcall, first._drawcall.layout(), joints)
        if not columns:
            raise ValidationError(
                "there is no coordinate to act on. Give it a hinge or a slider, and name one or "
                "more in joints.",
                first,
            )
        names = first.joint_names
        self.joints = tuple(names[column] for column in columns)
        self._batch, self._target = batch, _TARGETS[control]
        ranges = np.array([_ranges(robot, control)[columns] for robot in batch.articulations])
        for robot, own in zip(batch.articulations, ranges, strict=True):
            _check_drives(robot, control, self.joints, own)
        self._middles, self._spans = ranges.mean(axis=2), (ranges[..., 1] - ranges[..., 0]) / 2
        if unused := _UNUSED_GAINS.get(control):  # they would pull towards 0
            batch.set_targets(joints=self.joints)
            batch.set_gains(**dict.fromkeys(unused, 0), joints=self.joints)

    def checked(self, actions: Any, name: str, shape: tuple[int, ...]) -> Doubles:
        """Clipped, with a row for each robot. `shape` is that of the axes before the joints'."""
        given = checks.array(actions, name, (*shape, len(self.joints)), None, np.inf)
        return np.clip(given, -1, 1).reshape(self._spans.shape)

    def apply(self, actions: Doubles) -> None:
        targets = {self._target: self._middles + self._spans * actions}
        self._batch.set_targets(**targets, joints=self.joints)


def _ranges(robot: Articulation, control: Control) -> Doubles:
    """(N, 2): what the actions −1 and 1 stand for."""
    if control == "position":
        return robot.limits
    limits = robot.effort_limits if control == "effort" else robot.velocity_limits
    return np.column_stack((-limits, limits))


def _check_drives(
    robot: Articulation, control: Control, names: Iterable[str], ranges: Doubles
) -> None:
    joints, gain = robot.joints, _NEEDED_GAIN.get(control)
    for name, ends in zip(names, ranges, strict=True):
        joint: Any = joints[name]
        if not np.isfinite(ends).all():
            raise ValidationError(
                f"actions span its {control} limits, which must be finite. Call "
                f"{_HOW_TO_LIMIT[control]} in build, or leave it out of joints.",
                joint,
            )
        if gain and not getattr(joint.drive, gain, 0):
            raise ValidationError(
                f"{control} control needs a drive with {gain}. Call robot.set_gains({gain}=...) "
                "in build, or leave it out of joints.",
                joint,
            )
