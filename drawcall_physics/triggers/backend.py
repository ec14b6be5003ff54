"""What triggers ask of a backend."""

from typing import Protocol

from drawcall_physics.math.transform import Rigid
from drawcall_physics.runtime.backend import Assembly, capability


@capability("triggers")
class TriggerBackend(Protocol):
    def set_trigger(self, id: int, assembly: Assembly, carrier: int | None, pose: Rigid) -> None:
        """Add or replace a trigger. Its pose is in its carrier's frame, if it has one."""

    def remove_trigger(self, id: int) -> None: ...

    def is_in_trigger(self, id: int, body: int) -> bool: ...

    def inside_trigger(self, id: int) -> list[int]: ...
