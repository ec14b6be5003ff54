"""Trigger: a region that notices bodies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.material import CollisionGroups, checked_groups
from drawcall_physics.bodies.owner import ColliderOwner, Description
from drawcall_physics.bodies.shapes import SURFACES
from drawcall_physics.errors import ValidationError
from drawcall_physics.listeners import Unsubscribe
from drawcall_physics.math import checks
from drawcall_physics.math.transform import Transform
from drawcall_physics.registry import registry_for
from drawcall_physics.scene.node import NodeOptions
from drawcall_physics.seam import ENTER, EXIT

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


@dataclass(frozen=True)
class TriggerEvent:
    """A `body` has entered or left a `trigger`."""

    trigger: Trigger
    body: RigidBody


class TriggerSettings(NamedTuple):
    collision_groups: CollisionGroups | None = None
    enabled: bool = True


class Trigger(ColliderOwner):
    """A region, made of the colliders below it, that notices bodies and pushes nothing.

    It sees bodies of every type, asleep too, where each step leaves them. Below a body it rides
    along, ignores that body, and is disposed with it.

    collision_groups: for the colliders that have none of their own.
    world: the world to join, if not the default one.
    """

    _KIND = "trigger"
    _FALLS_WITH_HOST = True

    def __init__(
        self,
        *,
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        self._settings = TriggerSettings(
            checked_groups(collision_groups, self), checks.flag(enabled, "enabled", self)
        )
        registry = registry_for(world, self)
        registry.require("triggers", self)
        self._join(registry)

    @property
    def enabled(self) -> bool:
        """Whether it notices bodies."""
        return self._settings.enabled

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """The groups of its colliders that have none, or None for all groups."""
        return self._settings.collision_groups

    def set_enabled(self, enabled: bool) -> None:
        """A disabled trigger sends exits with the next step, and then sees nothing."""
        self._configure(self._settings._replace(enabled=checks.flag(enabled, "enabled", self)))

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Set the groups of the colliders that have none of their own."""
        groups = checked_groups(collision_groups, self)
        self._configure(self._settings._replace(collision_groups=groups))

    def on_enter(self, callback: Callable[[TriggerEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body comes in. Returns a function that unsubscribes."""
        return self._listen(ENTER, callback)

    def on_exit(self, callback: Callable[[TriggerEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body leaves, or is disposed, disabled or filtered out."""
        return self._listen(EXIT, callback)

    def overlaps(self, body: RigidBody) -> bool:
        """Whether the last completed step found the body inside."""
        self._check_usable()
        if not checks.instance(body, "body", RigidBody, self)._disposed:
            self._registry.check_member(body)
        return body._id in self._registry.engine.inside_trigger(self._id)

    def get_overlapping_bodies(self) -> list[RigidBody]:
        """The bodies that the last completed step found inside, by id."""
        self._check_usable()
        objects: dict[int, Any] = self._registry.objects
        return [objects[id] for id in self._registry.engine.inside_trigger(self._id)]

    def _configure(self, settings: TriggerSettings) -> None:
        self._check_usable()
        self._settings = settings
        self._outdate()

    def _event(self, kind: int, other: Any, details: Any) -> TriggerEvent:
        return TriggerEvent(self, other)

    def _describe(self, stretch: Transform) -> Description:
        colliders, meshes = self._survey(stretch)
        if meshes and not colliders:
            raise ValidationError(
                "a trigger takes its shape from colliders, not meshes. Add one, such as a "
                "BoxCollider, or give the meshes collide=False.",
                self,
            )
        parts = []
        for collider, placed in colliders:
            material, groups, enabled = collider._settings
            if material is not None:
                raise ValidationError(
                    "a trigger pushes nothing, so its colliders take no material. "
                    "Call set_material(None).",
                    collider,
                )
            if collider._form[0] in SURFACES:
                raise ValidationError(
                    f"a {collider._form[0]} has no inside, so a trigger cannot be made of one. "
                    'Use a primitive, "convex_hull" or "convex_decomposition".',
                    collider,
                )
            if enabled:
                groups = groups or self._settings.collision_groups
                parts.append(self._part(collider, collider._form, placed, None, groups))
        return self._assemble(stretch, parts, None, None, None, None)

    def _check_place(self, above: Transform, world: Transform, host: Any) -> None:
        super()._check_place(above, world, host)
        if isinstance(host, Trigger):
            raise ValidationError(
                f"a trigger cannot be inside the trigger {host.path}. Put it beside that one, "
                "or add its colliders to it.",
                self,
            )
        if host is not None:
            self._registry.check_member(host)

    def _draft(self) -> None:
        """Triggers leave the simulation alone, so the engine can have a draft as it is."""
        assembly, host = self._description().assembly, self._host
        rides = isinstance(host, RigidBody) and host._carries(self)
        if not self.enabled or not (rides or host is None or host.enabled):
            assembly = self._registry.shapes.nothing
        pose = self._anchorage()[1] if rides else self._world_transform()
        self._registry.engine.set_trigger(self._id, assembly, host._id if rides else None, pose[:2])

    def _prepare(self) -> None:
        self._check_place(self._above(), self._world_transform(), self._host)
        self._draft()
        if self._described is not self._fitted:
            self._pin(self._description())
        if not self._prepared and self._audience:
            self._audience.announce()
        self._prepared = True

    def _after_move(self, jump: bool) -> None:
        if self._prepared:
            self._registry.enqueue(self)
        else:
            self._outdate()

    def _carrier_changed(self) -> None:
        self._after_move(False)

    def _rewind(self) -> None:
        self._registry.enqueue(self)

    def _rebuild(self) -> None:
        self._registry.engine.set_trigger(self._id, self._registry.shapes.nothing, None, _ORIGIN)
        if self._audience:
            self._audience.announce()

    def _dispose(self) -> None:
        self._registry.engine.remove_trigger(self._id)
        super()._dispose()


_ORIGIN = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))
