"""What sensors ask of a backend. Each call takes sensors of any worlds, each with its engine."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.math.transform import Rigid, Vec
from drawcall_physics.runtime.backend import Doubles, Filter, Floats, capability

RayArrays: TypeAlias = tuple[Floats, Floats, Floats, NDArray[np.int64]]
"""Distances, points, normals and ids, as in RayHits."""


@capability("queries")
class SensorBackend(Protocol):
    def read_imus(self, sensors: Sequence[tuple[Any, int, Vec]]) -> Doubles:
        """Flat, in world axes: each body's acceleration at a point less gravity, then its spin.

        The point is in the body's rigid frame. The first is NaN if no step has moved the body yet.
        """

    def scan(
        self, sensors: Sequence[tuple[Any, Rigid, Filter]], directions: Doubles, reach: float
    ) -> RayArrays:
        """The same rays, cast from each pose in turn."""
