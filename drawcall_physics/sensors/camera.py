"""DepthCamera: a pinhole camera whose pixels are rays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import Doubles, Floats
from drawcall_physics.runtime.ray_hits import RayHits
from drawcall_physics.runtime.settings import NOT_NONE, amended, number
from drawcall_physics.scene.node import NodeOptions
from drawcall_physics.sensors.scanner import (
    Against,
    AgainstField,
    ReachField,
    Scanner,
    ScannerPlace,
)
from drawcall_physics.state.codec import stored_as

MAX_SIDE = 4096  # pixels
NARROWEST, WIDEST = 1e-6, 3.14  # rad


def _checked_size(value: Any, name: str, node: object) -> tuple[int, int]:
    width, height = (
        checks.integer(side, f"each side of {name}", node, 1, MAX_SIDE)
        for side in checks.numbers(value, 2, name, node)
    )
    return width, height


@stored_as("depth camera settings")
class CameraSettings(NamedTuple):
    """The names and defaults are part of the format of saved worlds."""

    size: Annotated[tuple[int, int], _checked_size, NOT_NONE] = (64, 48)
    fov_y: Annotated[float, number(NARROWEST, WIDEST), NOT_NONE] = math.pi / 3
    max_distance: ReachField = math.inf
    against: AgainstField = "colliders"


class CameraPlace(ScannerPlace):
    __slots__ = ()

    DEFAULTS = CameraSettings()

    def forward_and_up(self) -> tuple[Vec, Vec]:
        return (0.0, 0.0, -1.0), (0.0, 1.0, 0.0)

    def make_rays(self) -> Doubles:
        width, height = self.settings.size
        pitch = 2 * math.tan(self.settings.fov_y / 2) / height
        rays = np.full((height, width, 3), -1.0)
        rays[..., 0] = (np.arange(width) - (width - 1) / 2) * pitch
        rays[..., 1] = ((height - 1) / 2 - np.arange(height))[:, None] * pitch
        return rays.reshape(-1, 3)

    @classmethod
    def look(cls, cameras: Sequence[Self]) -> tuple[Floats, RayHits]:
        """Each camera's picture of depths, and the hits of its rays, however deep those are."""
        cosines, (width, height) = -cameras[0].rays()[:, 2], cameras[0].settings.size
        farthest = cameras[0].settings.max_distance
        hits = cls.scan(cameras, farthest / cosines[0])  # a corner's ray is the longest
        depths = (hits.distances * cosines).astype(np.float32)
        depths[depths > farthest] = np.inf
        return depths.reshape(-1, height, width), hits

    @classmethod
    def read_all(cls, sensors: Sequence[Self]) -> Floats:
        return cls.look(sensors)[0]


class DepthCamera(Scanner, inner=CameraPlace):
    """Looks along its −Z with +Y up, and sees through the body that it is below. It needs no GPU.

    size: the width and the height, in square pixels.
    fov_y: the angle from the picture's top edge to its bottom edge (rad).
    max_distance: the greatest depth that it sees (m).
    against: "colliders", or "meshes" for the drawn triangles of each body's visible meshes.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(("size", "fov_y"), PASS_TO_CONSTRUCTOR)

    _drawcall: CameraPlace

    def __init__(
        self,
        size: VectorLike = (64, 48),
        fov_y: float = math.pi / 3,
        max_distance: float = math.inf,
        *,
        against: Against = "colliders",
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        given = {"size": size, "fov_y": fov_y, "max_distance": max_distance, "against": against}
        self._drawcall.settings = amended(CameraSettings(), self, **given)

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height, in pixels."""
        return self._drawcall.settings.size  # type: ignore[no-any-return]

    @property
    def fov_y(self) -> float:
        """The angle from the picture's top edge to its bottom edge (rad)."""
        return self._drawcall.settings.fov_y  # type: ignore[no-any-return]

    def read(self) -> Floats:
        """The (height, width) depth image, top row first.

        Each pixel has the depth along −Z at its centre (m), or inf for a miss.
        """
        depths: Floats = CameraPlace.look([self._drawcall])[0][0]
        return depths

    def read_ids(self) -> NDArray[np.int64]:
        """(height, width): the id of the body at each pixel, for `world.get`, or -1 for a miss."""
        (depths,), hits = CameraPlace.look([self._drawcall])
        return np.where(np.isinf(depths), -1, hits.body_ids.reshape(depths.shape))

    def read_points(self) -> Floats:
        """(height, width, 3): the point at each pixel, in world space (m), or NaN for a miss."""
        (depths,), hits = CameraPlace.look([self._drawcall])
        points = hits.points.reshape(*depths.shape, 3)
        return np.where(np.isinf(depths)[..., None], np.float32(np.nan), points)
