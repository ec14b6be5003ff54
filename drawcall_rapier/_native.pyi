"""The Rust extension. Its methods are those of the protocols that its classes inherit from."""

# mypy: disable-error-code="misc"

from typing import Self, final

from drawcall_physics.articulations.backend import ArticulationBackend
from drawcall_physics.characters.backend import CharacterBackend
from drawcall_physics.deformables import backend as deformables
from drawcall_physics.joints.backend import JointBackend
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime import backend
from drawcall_physics.sensors.backend import SensorBackend
from drawcall_physics.triggers.backend import TriggerBackend
from drawcall_physics.vehicles.backend import VehicleBackend

__all__ = [
    "BUILD_PROFILE",
    "BUILD_TAG",
    "ENGINE_VERSION",
    "Assembly",
    "Decoded",
    "Decomposition",
    "Engine",
    "PlacedMeshes",
    "Selection",
    "Shape",
    "Shapes",
    "Tissue",
]

BUILD_PROFILE: str
BUILD_TAG: str
ENGINE_VERSION: str

@final
class Engine(
    backend.Engine,
    backend.FieldBackend,
    backend.PassageBackend,
    backend.QueryBackend,
    backend.SnapshotBackend,
    backend.TotalsBackend,
    ArticulationBackend,
    CharacterBackend,
    deformables.DeformableBackend,
    JointBackend,
    SensorBackend,
    TriggerBackend,
    VehicleBackend,
):
    def __new__(
        cls,
        gravity: Vec,
        fixed_delta: float,
        solver_iterations: int | None,
        sleep: Vec | None,
        threads: int | None,
    ) -> Self: ...

@final
class Shapes(backend.Shapes):
    def __new__(cls) -> Self: ...

@final
class Assembly(backend.Assembly):
    def __new__(cls, data: bytes, shapes: list[Shape]) -> Self: ...

@final
class Decoded: ...

@final
class Decomposition(backend.Decomposition): ...

@final
class Shape:
    def __new__(cls, data: bytes) -> Self: ...

@final
class PlacedMeshes: ...

@final
class Selection: ...

@final
class Tissue(deformables.Tissue): ...
