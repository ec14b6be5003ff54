"""What joints ask of a backend."""

from typing import Protocol, TypeAlias

from drawcall_physics.math.transform import Rigid, Vec
from drawcall_physics.runtime.backend import Twist, capability

LimitRecord: TypeAlias = tuple[int, float, float, tuple[float, float] | None]
"""Axes as bits (three translations, three rotations), lower, upper, and a spring if it is soft."""
MimicRecord: TypeAlias = tuple[int, float, float]
"""The leader, the multiplier and the offset."""
PulleyRecord: TypeAlias = tuple[Vec, Vec, float, float]
"""Both pulleys in world space, the ratio, and the length of the rope."""
JointRecord: TypeAlias = tuple[
    tuple[int | None, int],
    tuple[Rigid, Rigid],
    list[LimitRecord],
    bool,
    bool,
    tuple[float, float] | None,
    MimicRecord | None,
    PulleyRecord | None,
]
"""Bodies, frames, limits, enabled, collide_connected, thresholds if measured, and couplings."""
DriveRecord: TypeAlias = tuple[int, float, float, float, bool, float, float, float]
"""Axes, stiffness, damping, max_force, whether by acceleration, and the target."""
SideRecord: TypeAlias = tuple[Rigid, Twist, Vec]
"""A body's pose, velocity and local centre of mass."""
JointState: TypeAlias = tuple[list[float], Rigid, Twist]
"""The six coordinates, and the second frame's pose and velocity as the first sees them."""


@capability("joints")
class JointBackend(Protocol):
    def set_joint(self, id: int, record: JointRecord) -> None:
        """Add a joint, or change it."""

    def remove_joint(self, id: int) -> None: ...
    def set_drives(self, id: int, drives: list[DriveRecord]) -> None: ...
    def set_broken(self, id: int, broken: bool) -> None: ...
    def set_turns(self, id: int, angle: float) -> None:
        """Have a hinge count the whole turns that bring it nearest to `angle`."""

    def is_broken(self, id: int) -> bool: ...
    def reaction(self, id: int) -> tuple[Vec, Vec]: ...
    def joint_state(self, id: int) -> JointState: ...
    def preview_joint_state(
        self, id: int, record: JointRecord, sides: tuple[SideRecord, SideRecord]
    ) -> JointState:
        """The state of a joint that the engine lacks, or whose bodies it has not caught up with."""
