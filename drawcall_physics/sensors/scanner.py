"""What sensors that cast rays share."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import Rigid
from drawcall_physics.runtime.backend import Doubles, Filter
from drawcall_physics.runtime.ray_hits import RayHits
from drawcall_physics.runtime.settings import NOT_NONE, number, one_of, rechecked
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Facts
from drawcall_physics.sensors.backend import SensorBackend
from drawcall_physics.sensors.sensor import SensorPlace, axes_of

Against: TypeAlias = Literal["colliders", "meshes"]
AgainstField: TypeAlias = Annotated[Against, one_of(Against), NOT_NONE]
ReachField: TypeAlias = Annotated[float, number(0, infinite=True), NOT_NONE]

_Aim: TypeAlias = tuple[SensorBackend, Rigid, Filter]


class ScannerPlace(SensorPlace):
    __slots__ = ("known_rays", "settings")

    TRAITS = *SensorPlace.TRAITS, "settings"
    UNPICKLED: ClassVar[tuple[str, ...]] = (*SensorPlace.UNPICKLED, "known_rays")
    DEFAULTS: ClassVar[Any]  # a named tuple with `max_distance` and `against`

    def __init__(self, node: Any) -> None:
        SensorPlace.__init__(self, node)
        self.settings = self.DEFAULTS
        self.known_rays: Doubles | None = None

    def make_rays(self) -> Doubles:
        raise NotImplementedError

    def rays(self) -> Doubles:
        """(K, 3) unit directions in its own axes, read-only."""
        if self.known_rays is None:
            self.check_settings()
            rays = self.make_rays()
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
            rays.flags.writeable = False
            self.known_rays = rays
        return self.known_rays

    def check_settings(self) -> None:
        """A file's are assigned unchecked."""
        rechecked(checks.instance(self.settings, "settings", type(self.DEFAULTS), self.node))

    def facts(self) -> Facts:
        self.check_settings()
        return super().facts()

    def is_like(self, other: Any) -> bool:
        return super().is_like(other) and self.settings == other.settings

    def aim(self) -> tuple[_Aim, bool]:
        """Its entry for the engine, and whether it is mirrored."""
        body, placed = self.carrier(), self.world_transform()
        world, (turn, is_mirrored) = body.registry.world, axes_of(placed)
        filter = world._ray_filter(
            {"against": self.settings.against, "exclude_bodies": (body.node,)}
        )
        world._current()
        return (body.registry.engine_as(SensorBackend), (placed[0], turn), filter), is_mirrored

    @classmethod
    def scan(cls, sensors: Sequence[Self], reach: float = math.inf) -> RayHits:
        """The hits of sensors that are alike, with a leading axis for them."""
        rays, reach = sensors[0].rays(), min(reach, LARGEST)
        checks.rows(len(sensors) * len(rays), "rays in one read", sensors[0].node)
        aims, mirrors = zip(*(sensor.aim() for sensor in sensors), strict=True)
        if len(set(mirrors)) > 1:  # one call has one set of directions
            each = (vars(cls.scan([sensor], reach)).values() for sensor in sensors)
            return RayHits(*map(np.concatenate, zip(*each, strict=True)))
        found = aims[0][0].scan(aims, -rays if mirrors[0] else rays, reach)
        arrays: Any = (one.reshape(len(sensors), len(rays), *one.shape[1:]) for one in found)
        return RayHits(*arrays)


class Scanner(Node):
    """A sensor whose rays pass through the body that it is below."""

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("max_distance", "against"), PASS_TO_CONSTRUCTOR
    )

    _drawcall: ScannerPlace

    @property
    def max_distance(self) -> float:
        """How far it sees (m)."""
        return self._drawcall.settings.max_distance  # type: ignore[no-any-return]

    @property
    def against(self) -> Against:
        """Whether its rays meet the bodies' "colliders" or their visible "meshes"."""
        return self._drawcall.settings.against  # type: ignore[no-any-return]
