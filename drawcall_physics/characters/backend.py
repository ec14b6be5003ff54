"""What characters ask of a backend."""

from collections.abc import Sequence
from typing import Any, Protocol

from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import capability


@capability("characters")
class CharacterBackend(Protocol):
    def set_character(self, id: int, record: tuple[Any, ...], mass: float) -> None:
        """Make a body a character, or change its CharacterControls."""

    def jump(self, id: int, speed: float) -> bool: ...
    def character_sides(self, id: int) -> list[tuple[int, Vec] | None]:
        """Its ground, its wall and its ceiling: each as a body's id and a normal."""

    def character_up(self, id: int) -> Vec | None:
        """The capsule's axis, unless it has taken no step since it was placed."""

    def is_crushed(self, id: int) -> bool: ...
    def character_state(self, id: int) -> list[float]: ...
    def set_character_state(self, id: int, numbers: Sequence[float]) -> None: ...
