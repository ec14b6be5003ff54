"""What every adapter offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import NDArray

from benchmarks.scenes import Body, Scene, Vector

Array = NDArray[Any]


class Engine(ABC):
    """One scene in one engine, driven in the fastest way that the engine's public API allows.

    An adapter raises NotImplementedError, with the reason, for what its engine cannot do; the
    benchmark is then reported as skipped. Calls that only some engines offer go here as plain
    methods that raise it.
    """

    many_worlds = True  # whether several instances can live in one process
    takes_compounds = False

    @abstractmethod
    def __init__(self, scene: Scene, threads: int) -> None:
        """Build the scene, to be stepped on this many threads in all."""

    @classmethod
    def build_profile(cls) -> str | None:
        """How the engine was compiled, if it tells."""
        return None

    @abstractmethod
    def step(self) -> None:
        """Advance by `scenes.DT`."""

    @abstractmethod
    def poses(self) -> tuple[Array, Array]:
        """The dynamic bodies' (N, 3) positions and (N, 4) xyzw quaternions, until the next step."""

    @abstractmethod
    def position(self, index: int) -> object:
        """One body's position, in the engine's own type."""

    @abstractmethod
    def apply_force(self, index: int, force: Vector) -> None:
        """Push one body at its centre of mass (N, world axes), for the next step only."""

    @abstractmethod
    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        """The nearest hit along a unit direction, in the engine's own type."""

    @abstractmethod
    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        """N distances (m, inf for a miss) for (N, 3) float64 origins and unit directions."""

    def pose_views(self) -> tuple[Array, Array]:
        """As `poses`, in arrays that the engine owns."""
        raise NotImplementedError("it has no views of its poses")

    def quaternion(self, index: int) -> object:
        """One body's rotation, in the engine's own type."""
        raise NotImplementedError("its adapter reads no single rotations")

    def listen_to_contacts(self, listener: Callable[[object], None]) -> None:
        """Have every body call `listener` when one of its contacts begins."""
        raise NotImplementedError("its adapter has no contact listeners")

    def add(self, body: Body) -> None:
        """Add a body that `raycast` sees at once, with no step between."""
        raise NotImplementedError("its adapter cannot add bodies")

    def snapshot(self) -> bytes:
        """The whole state of the simulation."""
        raise NotImplementedError("its adapter takes no snapshots")

    def restore(self, snapshot: bytes) -> Callable[[], None] | None:
        """Go back to a snapshot.

        An engine that makes a new world returns a function that switches the adapter over to it,
        so that finding the bodies again is not timed.
        """
        raise NotImplementedError("its adapter takes no snapshots")


def ray_end(origin: Vector, direction: Vector, reach: float) -> Vector:
    """Where a ray stops, for engines that take two points."""
    return (
        origin[0] + direction[0] * reach,
        origin[1] + direction[1] * reach,
        origin[2] + direction[2] * reach,
    )


def as_tuples(vectors: Array) -> Iterator[Vector]:
    """The rows of an array as tuples of floats, for engines that take one ray per call."""
    return zip(*vectors.T.tolist(), strict=True)
