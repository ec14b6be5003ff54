"""The energy and the momentum of a world."""

from typing import NamedTuple

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.math.transform import Vec
from drawcall_physics.math.vector3 import Vector3
from drawcall_physics.runtime.backend import TotalsBackend
from drawcall_physics.runtime.registry import Registry


class Energy(NamedTuple):
    """The `kinetic` energy, and the `potential` one of gravity, which is 0 at the origin (J)."""

    kinetic: float
    potential: float


class Momentum(NamedTuple):
    """The `linear` (N·s) and the `angular` momentum (N·m·s), in world axes."""

    linear: Vector3
    angular: Vector3


def totals(registry: Registry, about: Vec) -> tuple[float, float, Vec, Vec]:
    registry.check_usable()
    engine = registry.engine_as(TotalsBackend)
    edited = [
        (
            id,
            body.sound_description().assembly,
            body.settings.gravity_scale,
            body.world_transform()[:2],
            body.velocity(),
        )
        for id, body in registry.stale.items()
        if isinstance(body, BodyMember) and body.acts()
        if body.settings.type == "dynamic"
    ]
    soft = [one for one in registry.deformables if one.acts() and one.reader()]
    return engine.totals(about, edited, [(one.id, one.settings.gravity_scale) for one in soft])
