"""The Rust extension. Its methods are those of the classes in drawcall_physics.seam."""

from typing import Self, final

from drawcall_physics import seam
from drawcall_physics.math.transform import Vec

__all__ = [
    "BUILD_PROFILE",
    "BUILD_TAG",
    "ENGINE_VERSION",
    "Assembly",
    "Decoded",
    "Engine",
    "Selection",
    "Shape",
    "Shapes",
]

BUILD_PROFILE: str
BUILD_TAG: str
ENGINE_VERSION: str

@final
class Engine(seam.Engine):
    def __new__(
        cls,
        gravity: Vec,
        fixed_delta: float,
        solver_iterations: int,
        sleep: Vec | None,
        threads: int | None,
    ) -> Self: ...

@final
class Shapes(seam.Shapes):
    def __new__(cls) -> Self: ...

@final
class Assembly(seam.Assembly):
    def __new__(cls, data: bytes) -> Self: ...

@final
class Decoded: ...

@final
class Shape: ...

@final
class Selection: ...
