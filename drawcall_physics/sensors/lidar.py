"""Lidar: a fan of rays that rides on a body."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import Doubles
from drawcall_physics.runtime.ray_hits import RayHits
from drawcall_physics.runtime.settings import NOT_NONE, amended
from drawcall_physics.scene.node import NodeOptions
from drawcall_physics.sensors.scanner import (
    Against,
    AgainstField,
    ReachField,
    Scanner,
    ScannerPlace,
)
from drawcall_physics.state.codec import stored_as

MAX_DIRECTIONS = 1_000_000


def _checked_directions(value: Any, name: str, node: object) -> tuple[Vec, ...]:
    rows = checks.array(value, name, (None, 3), node, LARGEST)
    if not 0 < len(rows) <= MAX_DIRECTIONS:
        raise ValidationError(
            f"{name} must have from 1 to {MAX_DIRECTIONS:,} rows, got {len(rows):,}.", node
        )
    if (zero := ~rows.any(axis=1)).any():
        raise ValidationError(
            f"{name} must point somewhere, but row {zero.argmax()} is zero.", node
        )
    return tuple(map(tuple, rows.tolist()))


@stored_as("lidar settings")
class LidarSettings(NamedTuple):
    """The names and defaults are part of the format of saved worlds."""

    directions: Annotated[tuple[Vec, ...], _checked_directions, NOT_NONE] = ((0.0, 0.0, 1.0),)
    max_distance: ReachField = math.inf
    against: AgainstField = "colliders"


class LidarPlace(ScannerPlace):
    __slots__ = ()

    DEFAULTS = LidarSettings()

    def make_rays(self) -> Doubles:
        rays = np.array(self.settings.directions, float)
        rays /= abs(rays).max(axis=1, keepdims=True)  # or a tiny one's length would round to 0
        return rays

    @classmethod
    def read_all(cls, sensors: Sequence[Self]) -> RayHits:
        return cls.scan(sensors, sensors[0].settings.max_distance)


class Lidar(Scanner, inner=LidarPlace):
    """Measures distances along rays from its origin. They pass through the body that it is below.

    directions: (K, 3) in its own axes, of any length but zero.
    max_distance: how far each ray goes (m).
    against: "colliders", or "meshes" for the drawn triangles of each body's visible meshes.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {"directions": PASS_TO_CONSTRUCTOR}

    _drawcall: LidarPlace

    def __init__(
        self,
        directions: ArrayLike,
        max_distance: float = math.inf,
        *,
        against: Against = "colliders",
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        self._drawcall.settings = amended(
            LidarSettings(), self, directions=directions, max_distance=max_distance, against=against
        )

    @property
    def directions(self) -> Doubles:
        """(K, 3) unit vectors in its own axes, read-only."""
        return self._drawcall.rays()

    def read(self) -> RayHits:
        """Each ray's nearest hit in the scene as it is now. Points are in world space."""
        return RayHits(*(rows[0] for rows in vars(LidarPlace.read_all([self._drawcall])).values()))
