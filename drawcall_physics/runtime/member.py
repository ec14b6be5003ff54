"""Member, the inner object of a body, joint or trigger, and WorldObject, their public base."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from drawcall_physics.errors import StateError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.configurable import Configurable
from drawcall_physics.runtime.events import Audience
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.registry import Registry, registry_for
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.paths import label
from drawcall_physics.scene.place import Place, Portrait
from drawcall_physics.scene.removal import bake_removal

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

Record: TypeAlias = dict[str, Any]
"""What a snapshot says of one member. The names in it are part of the format."""


class Member(Configurable):
    """Has an id in a world. Each kind says here how it is prepared, saved, reset and ended."""

    __slots__ = ("audience", "first_name", "id", "prepared", "registry", "saved")

    kind: ClassVar[str]  # its name in snapshots
    ENDS_WITH_OWNER: ClassVar[bool] = False
    COLLIDES: ClassVar[bool] = False  # as bodies and deformables do
    UNPICKLED: ClassVar[tuple[str, ...]] = (*Place.UNPICKLED, "audience", "saved")
    PROGRESS: ClassVar[tuple[str, ...]] = *Place.PROGRESS, "id", "first_name"
    LASTING: ClassVar[tuple[str, ...]] = *Place.LASTING, "id", "registry", "audience"

    registry: Registry

    def __init__(self, node: Any) -> None:
        Place.__init__(self, node)
        self.id = 0
        self.prepared = False
        self.first_name = ""  # as it was prepared, for snapshots to know it by
        self.audience: Audience | None = None
        self.saved: tuple[Record, int, bytes] | None = None  # its last line, and what made that

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for name in () if self.disposed else self.links():
            del state[name]
        return state

    def join(self, registry: Registry) -> None:
        """Enter the world. A constructor does this last, so that a refused one leaves nothing."""
        self.registry = registry
        self.id = id = registry.last_id = registry.last_id + 1
        registry.members[id] = registry.stale[id] = registry.unqueried[id] = self

    @uninterrupted
    def enroll(self, registry: Registry) -> None:
        """The same, for a kind that must also `attach`."""
        self.join(registry)
        self.attach()

    def listen(self, kind: int, callback: Callable[[Any], object]) -> Unsubscribe:
        self.check_usable()
        if self.audience is None:
            self.audience = Audience(self.registry, self.id)
        return self.audience.subscribe(kind, callback, self.node)

    def tree(self) -> Any:
        """The articulation that it is below, prepared or not, or None."""
        if self.articulation is not None or not self.registry.articulations:
            return self.articulation
        return next((one for one in self.lineage() if one in self.registry.articulations), None)

    # Its life

    def attach(self) -> None:
        """It has joined its world. Make itself known to the members that it names."""

    def loosen(self) -> None:
        """All members are unprepared again. Forget what preparing it had fixed."""

    def tie_to_tree(self) -> None:
        """It is new from a file. What it has in world space is to follow how that gets placed."""

    def take_up(self) -> None:
        """It has been loaded, with all other nodes. Be prepared, as the saved engine has it."""
        self.prepared = True

    def arrive(self) -> None:
        """It is about to be prepared for the first time."""
        if self.suspended or self.removal:
            *_, root = self.lineage()
            bake_removal(root)
        self.settle()

    def check_ready(self) -> None:
        """An articulation raises here what preparing it would, before its parts are prepared."""

    def prepare(self) -> None:
        """Bring the engine up to date with this member, or raise and change nothing."""
        raise NotImplementedError

    def show_to_queries(self) -> None:
        """Show queries what it is like now, unprepared."""

    def event(self, kind: int, other: Any, details: Any) -> object:
        """What its listeners get."""
        raise NotImplementedError

    def run_away(self) -> None:
        """The engine has disabled it, as its motion grew too large."""
        raise NotImplementedError

    def carrier_changed(self) -> None:
        """The engine has just been given the body above this one, or a saved state."""

    def links(self) -> dict[str, Any]:
        """Its attributes that hold other members."""
        return {}

    def needed(self) -> Iterable[Member | None]:
        """The members that it names, and that must therefore be in its world."""
        return ()

    def shift(self, offset: Vec) -> None:
        """Take this from the world positions that it keeps. Its tree and its engine are next."""

    def after_shift(self) -> None:
        pass

    def rewind(self) -> None:
        """For reset(): return to the captured state. The engine is about to be replaced."""

    def rebuild(self) -> None:
        """Enter the new engine, as a prepared member."""
        raise NotImplementedError

    def release(self) -> None:
        """Leave the world for good."""
        super().release()
        self.saved = self.registry.meshes = self.registry.root_names = None
        self.registry.disposed_names.append((self.id, label(self)))
        del self.registry.members[self.id]
        self.registry.dequeue(self)
        if self.audience and self in (self.registry.play or ()):
            self.audience.mute(True)
        elif self.audience:
            self.audience.dismiss()

    # Snapshots. A restore calls the last five in their order, each on all members that differ.

    def state(self) -> Record:
        """All that a snapshot holds of it, as immutable values that are quick to compare."""
        raise NotImplementedError

    def record(self, state: Record) -> Record:
        """The state as it is stored. Named tuples may stay, and are stored without defaults."""
        return state

    def mismatch(self, record: Record, final: Callable[[Member], Record | None]) -> str:
        """Why the record is not of this member, or "". `final` gives another member's record."""
        raise NotImplementedError

    def make_way(self, record: Record) -> None:
        """Let go of whatever another member may be about to take."""

    def take_place(self, record: Record) -> None:
        """Hang where the record says, while the engine is still the old one."""

    def restore(self, record: Record) -> None:
        """Take on the record's settings, as a prepared member. This does not involve the engine."""
        self.prepared = True
        self.registry.dequeue(self)

    def resume(self, record: Record) -> None:
        """The engine, and all that is above this member, have been restored."""

    # Place's hooks

    def check_usable(self) -> None:
        if self.disposed:
            super().check_usable()
        if self.id and self.registry.stepping_thread is not None:
            self.registry.check_usable(self.node)

    def gravity_of_world(self) -> Vec:
        return self.registry.world._options.gravity

    def creation_order(self) -> int:
        return self.id

    def ends_with(self, ended: Container[Place]) -> bool:
        return True

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait = super().portrait_for_copy(copied, world)
        registry = registry_for(world or self.registry.world, self.node)
        for other in self.needed() if registry is not self.registry else ():
            if other is not None and other not in copied:
                raise StateError(
                    f"it is tied to {other.node.path}, which is not being cloned, so its copy "
                    "cannot go to another world. Clone a node that holds both.",
                    self.node,
                )
        return portrait | {"registry": registry}

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        self.join(self.registry)
        self.attach()


def colliding(node: Any, name: str, blamed: object = None) -> Any:
    """The member of a body or a deformable."""
    member = getattr(node, "_drawcall", None)
    if not (isinstance(member, Member) and member.COLLIDES):
        raise checks.wrong_type(node, name, "a RigidBody or a Deformable", blamed)
    return member


class WorldObject(Node):
    """A body, joint or trigger: it has an id in a world, which prepares it."""

    _drawcall: Member

    @property
    def id(self) -> int:
        """Its number in its world, for `world.get(id)`. Later objects have higher ones."""
        return self._drawcall.id

    @property
    def world(self) -> PhysicsWorld:
        """The world that it belongs to."""
        return self._drawcall.registry.world
