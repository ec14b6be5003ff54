"""Trigger: a region that notices bodies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Unpack

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.runtime.backend import ENTER, EXIT
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.member import Record, WorldObject, colliding
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.runtime.settings import Flag, amended
from drawcall_physics.scene.node import Placement
from drawcall_physics.shapes.baking import SURFACES, chosen_form
from drawcall_physics.shapes.material import CollisionGroups, GroupsSetting
from drawcall_physics.shapes.owner import ColliderOwner, Description
from drawcall_physics.state.codec import stored_as
from drawcall_physics.triggers.backend import TriggerBackend

if TYPE_CHECKING:
    from drawcall_physics.deformables.deformable import Deformable
    from drawcall_physics.world.world import PhysicsWorld


@dataclass(frozen=True)
class TriggerEvent:
    """A `body`, which may be a deformable, has entered or left a `trigger`."""

    trigger: Trigger
    body: RigidBody


@stored_as("trigger settings")
class TriggerSettings(NamedTuple):
    collision_groups: GroupsSetting = None
    enabled: Flag = True


class TriggerMember(ColliderOwner):
    __slots__ = ()

    kind = "trigger"
    ENDS_WITH_OWNER = True

    DEFAULTS: ClassVar[Any] = TriggerSettings()

    def __init__(self, node: Any) -> None:
        ColliderOwner.__init__(self, node)
        self.settings = self.DEFAULTS

    def begin(self, world: PhysicsWorld | None, **settings: Any) -> None:
        """The last step of its node's constructor."""
        self.settings = amended(self.DEFAULTS, self.node, **settings)
        registry = registry_for(world, self.node)
        registry.require("triggers", self.node)
        self.join(registry)

    @property
    def engine(self) -> TriggerBackend:
        return self.registry.engine_as(TriggerBackend, self.node)

    def set(self, **changes: Any) -> None:
        self.check_usable()
        settings = amended(self.settings, self.node, **changes)
        self.invalidate()
        self.settings = settings

    def suspension_changed(self) -> None:
        if not self.disposed:
            self.after_move(False)

    def event(self, kind: int, other: Any, details: Any) -> TriggerEvent:
        return TriggerEvent(self.node, other.node)

    def describe(self, world_scale: Transform) -> Description:
        colliders, meshes = self.find_shapes(world_scale)
        if meshes and not colliders:
            raise ValidationError(
                "a trigger takes its shape from colliders, not meshes. Add one, such as a "
                "BoxCollider, or give the meshes collide=False.",
                self.node,
            )
        parts = []
        for collider, placed in colliders:
            material, groups, _ = collider.settings
            if material is not None:
                raise ValidationError(
                    "a trigger pushes nothing, so its colliders take no material. "
                    "Call set_material(None).",
                    collider.node,
                )
            if collider.form[0] in SURFACES:
                raise ValidationError(
                    f"a {collider.form[0]} has no inside, so a trigger cannot be made of one. "
                    'Use a primitive, "convex_hull" or "convex_decomposition".',
                    collider.node,
                )
            if self.has_on(collider):
                groups = groups or self.settings.collision_groups
                form = chosen_form(collider.form, self.is_solid())
                parts.append(self.part(collider.node, form, placed, None, groups))
        return self.assemble(world_scale, parts, None, None, None, None)

    def check_place(self, above: Transform, world: Transform, owner: Any) -> None:
        super().check_place(above, world, owner)
        if isinstance(owner, TriggerMember):
            raise ValidationError(
                f"a trigger cannot be inside the trigger {owner.node.path}. "
                "Put it beside that one, or add its colliders to it.",
                self.node,
            )
        if owner is not None:
            self.registry.check_member(owner)

    def show_to_queries(self) -> None:
        """Triggers leave the simulation alone, so the engine can have one as it is."""
        assembly, owner = self.description().assembly, self.owner
        rides = isinstance(owner, BodyMember) and owner.carries(self)
        if not self.acts():
            assembly = self.registry.shapes.nothing
        pose = self.anchorage()[1] if rides else self.world_transform()
        self.engine.set_trigger(self.id, assembly, owner.id if rides else None, pose[:2])

    def prepare(self) -> None:
        self.check_place(self.above(), self.world_transform(), self.owner)
        self.show_to_queries()
        if self.described is not self.fitted:
            self.pin(self.description())
        if not self.prepared and self.audience:
            self.audience.announce()
        self.prepared = True

    def after_move(self, jump: bool) -> None:
        if self.prepared:
            self.registry.enqueue(self)
        else:
            self.invalidate()

    def carrier_changed(self) -> None:
        self.after_move(False)

    def rewind(self) -> None:
        self.registry.enqueue(self)

    def rebuild(self) -> None:
        self.engine.set_trigger(self.id, self.registry.shapes.nothing, None, IDENTITY[:2])
        if self.audience:
            self.audience.announce()

    def release(self) -> None:
        self.engine.remove_trigger(self.id)
        super().release()

    def restore(self, record: Record) -> None:
        if self.settings != (settings := type(self.DEFAULTS)(**record["settings"])):
            self.settings, self.described = settings, None
            self.pass_switch_on()
        super().restore(record)


class Trigger(WorldObject, inner=TriggerMember):
    """A region, made of the colliders below it, that notices bodies and pushes nothing.

    It sees bodies of every type, asleep too, where each step leaves them. Below a body it rides
    along, ignores that body, and is disposed with it.

    collision_groups: for the colliders that have none of their own.
    world: the world to join, if not the default one.

    >>> from drawcall_physics import BoxCollider, RigidBody, SphereCollider, Trigger
    >>> from drawcall_rapier import setup_world
    >>> world = setup_world()
    >>> goal = Trigger().add(BoxCollider((2, 2, 2)))
    >>> unsubscribe = goal.on_enter(lambda event: print(event.body.name, "is in"))
    >>> ball = RigidBody(name="ball", position=(0, 3, 0)).add(SphereCollider(0.1))
    >>> world.step(60)
    ball is in
    """

    _drawcall: TriggerMember

    def __init__(
        self,
        *,
        collision_groups: CollisionGroups | None = None,
        enabled: bool = True,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        super().__init__(**node)
        self._drawcall.begin(world, collision_groups=collision_groups, enabled=enabled)

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """The groups of its colliders that have none, or None for all groups."""
        groups: CollisionGroups | None = self._drawcall.settings.collision_groups
        return groups

    def set_enabled(self, enabled: bool) -> None:
        """A disabled trigger sends exits with the next step, and then sees nothing."""
        self._drawcall.set_enabled(enabled)

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Set the groups of the colliders that have none of their own."""
        self._drawcall.set(collision_groups=collision_groups)

    def on_enter(self, callback: Callable[[TriggerEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body comes in. Returns a function that unsubscribes."""
        return self._drawcall.listen(ENTER, callback)

    def on_exit(self, callback: Callable[[TriggerEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when a body leaves, or is disposed, disabled or filtered out."""
        return self._drawcall.listen(EXIT, callback)

    def overlaps(self, body: RigidBody | Deformable) -> bool:
        """Whether the last completed step found the body inside."""
        self._drawcall.check_usable()
        if not colliding(body, "body", self).disposed:
            self._drawcall.registry.check_member(body._drawcall)
        return self._drawcall.engine.is_in_trigger(self._drawcall.id, body.id)

    def get_overlapping_bodies(self) -> list[RigidBody]:
        """The bodies that the last completed step found inside, by id."""
        self._drawcall.check_usable()
        members = self._drawcall.registry.members
        return [members[id].node for id in self._drawcall.engine.inside_trigger(self._drawcall.id)]
