"""What vehicles ask of a backend."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from drawcall_physics.math.transform import Quat, Rigid, Vec
from drawcall_physics.runtime.backend import capability

SurfaceRecord: TypeAlias = tuple[str, float, float, float]
"""A name, and its grip, rolling resistance and ploughing."""
WheelRecord: TypeAlias = tuple[bool, float, float, float, float, str | None, float]
"""Contact, load, slip ratio, slip angle, spin, surface and steering angle."""

DEFAULT_SURFACES: tuple[SurfaceRecord, ...] = (
    ("asphalt", 1, 1, 0),
    ("wet", 0.65, 1.1, 0),
    ("dirt", 0.65, 1.5, 0.01),
    ("gravel", 0.6, 2, 0.02),
    ("grass", 0.45, 2.5, 0.03),
    ("sand", 0.4, 3, 0.12),
    ("snow", 0.3, 1.5, 0.04),
    ("ice", 0.12, 0.8, 0),
)
WHEEL_BIT = 58
"""A car's id with a wheel's number, from 1, at this bit is that wheel's, also in a Selection."""


@capability("vehicles")
class VehicleBackend(Protocol):
    def add_vehicle(
        self, id: int, definition: dict[str, Any], axes: Quat, controls: tuple[Any, ...]
    ) -> None:
        """Make a body a chassis. `axes` turns (forward, left, up) into its own."""

    def control_vehicle(self, id: int, controls: tuple[Any, ...]) -> None: ...
    def set_surfaces(self, rows: Sequence[SurfaceRecord]) -> None: ...
    def drivetrain(self, id: int) -> tuple[float, int]:
        """The engine's rpm, and the gear."""

    def wheel(self, id: int, index: int) -> WheelRecord: ...
    def wheel_contact(self, id: int, index: int) -> Vec | None: ...
    def wheel_pose(self, id: int, alpha: float | None) -> Rigid | None: ...
    def vehicle_state(self, id: int) -> bytes: ...
    def resume_vehicle(self, id: int, state: bytes) -> None: ...
    def vehicle_numbers(self, id: int) -> list[float]:
        """Most of that state, as a snapshot's row has it for any build."""

    def set_vehicle_numbers(self, id: int, numbers: Sequence[float]) -> None: ...
