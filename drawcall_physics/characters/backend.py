"""What characters ask of a backend."""

from typing import Any, Protocol

from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import capability


@capability("characters")
class CharacterBackend(Protocol):
    def set_character(self, id: int, record: tuple[Any, ...], mass: float) -> None:
        """Make a body a character, or change its CharacterControls."""

    def jump(self, id: int, speed: float) -> bool: ...
    def ground(self, id: int) -> tuple[int, Vec] | None: ...
    def character_state(self, id: int) -> list[float]: ...
    def set_character_state(self, id: int, numbers: list[float]) -> None: ...
