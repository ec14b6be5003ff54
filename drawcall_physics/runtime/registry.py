"""What a world shares with its nodes, and the default world."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from operator import attrgetter
from threading import get_ident
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from drawcall_physics.errors import SnapshotError, StateError, UnsupportedError
from drawcall_physics.interruptions import HeldSignals
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_OBJECTS
from drawcall_physics.runtime.backend import CAPABILITIES, Backend, Engine
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.runtime.events import Dispatcher
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Place, top_down

if TYPE_CHECKING:
    from drawcall_physics.runtime.member import Member
    from drawcall_physics.world.world import PhysicsWorld

_Protocol = TypeVar("_Protocol")
_is_articulation = attrgetter("IS_ARTICULATION")


def registry_for(world: PhysicsWorld | None, node: Node) -> Registry:
    """The registry that a new node joins."""
    if world is None:
        world = get_default_world()
    elif not isinstance(getattr(world, "_drawcall", None), Registry):
        raise checks.wrong_type(world, "world", "a PhysicsWorld", node)
    if world is None:
        raise StateError(
            "there is no world to join. Call drawcall_rapier.setup_world() first, or pass world=.",
            node,
        )
    world._drawcall.check_room(node)
    return world._drawcall


class Provider(NamedTuple):
    """What a backend gives each of its worlds."""

    backend: Backend
    build: str  # equal for engines that can read each other's exact bytes
    shapes: Any  # a ShapeCache
    new_engine: Callable[[Any], Engine]  # from the world's options


class _BuildCheck(NamedTuple):
    """Goes first in a pickle, so that no other build's engine gets to read it."""

    world: type[PhysicsWorld]
    build: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _check_build, tuple(self)


def _check_build(world: type[PhysicsWorld], build: str) -> None:
    if build != world._PROVIDER.build:
        raise SnapshotError(
            f"this world was pickled by another build of the library ({build}). Pickles are not "
            "for keeping: store snapshot() or save_gltf() instead."
        )


class Registry:
    """A world's live members, which of them need preparing, and its engine."""

    def __init__(self, world: PhysicsWorld) -> None:
        self.world = world
        self.members: dict[int, Member] = {}
        self.stale: dict[int, Member] = {}
        self.unqueried: dict[int, Member] = {}  # the stale ones that queries have not seen
        self.tethered: set[int] = set()  # the characters that may have joints
        self.articulations: dict[Any, None] = {}  # they are prepared after all else
        self.deformables: dict[Any, None] = {}
        self.last_id = 0
        self.disposed = False
        self.play: Any = None  # what begin_play has recorded
        self.engine = self.new_engine()
        self._open()

    def _open(self) -> None:
        """Set up what a pickle leaves out."""
        self.backend, self.build, self.shapes, _ = self.world._PROVIDER
        self.has_queries = "queries" in self.backend.capabilities
        self.push = self.engine.push  # bound once, for all bodies to share
        self.events = Dispatcher(self)
        self.drawn: Any = None  # what render_matrices has found out
        self.meshes: Any = None  # what rays against meshes have
        self.root_names: Any = None  # what paths have
        self.postponed: deque[Callable[[], None]] = deque()  # disposals that came in mid-call
        self.has_new_joints = True  # since the tethered were last checked
        self.rewinds = 0  # how often the ids have been turned back
        self.edits = 0  # how often a member was new or edited
        self.stepping_thread: int | None = None
        self.disposed_names: deque[tuple[int, str]] = deque(maxlen=4096)

    def __getstate__(self) -> dict[str, Any]:
        self.check_thread()
        kept = {
            name: vars(self)[name]
            for name in ("world", "members", "stale", "tethered", "last_id", "disposed", "engine")
        } | {"play": self.play, "articulations": list(self.articulations)}
        kept["deformables"] = list(self.deformables)
        # Links between objects travel as one flat list, so that a long chain does not recurse.
        links = [(member, member.links()) for member in self.members.values()]
        return {"check": _BuildCheck(type(self.world), self.build), **kept, "links": links}

    def __setstate__(self, state: dict[str, Any]) -> None:
        del state["check"]
        for member, links in state.pop("links"):
            for name, value in links.items():
                setattr(member, name, value)
        vars(self).update(state, unqueried=dict(state["stale"]))
        self.articulations = dict.fromkeys(state["articulations"])
        self.deformables = dict.fromkeys(state["deformables"])
        self._open()

    def new_engine(self) -> Engine:
        return self.world._PROVIDER.new_engine(self.world._options)

    def start_engine(self) -> None:
        self.engine = self.new_engine()
        self.push = self.engine.push

    def rebuild(self) -> None:
        """Start a new engine, with every prepared object as it was captured.

        Moving bodies back would leave the old engine's contacts and trees as they are.
        """
        prepared = [member for member in self.members.values() if member.prepared]
        for member in top_down(self.members.values()):
            member.rewind()
        self.start_engine()
        for member in sorted(prepared, key=_is_articulation) if self.articulations else prepared:
            member.rebuild()
        self.unqueried.update(self.stale)
        self.events.clear()
        self.events.world_audience.announce()

    def start_over(self, members: Iterable[Any]) -> None:
        """Have these members, but for the disposed ones, and an engine that knows none of them."""
        for table in self.members, self.stale, self.unqueried, self.tethered, self.articulations:
            table.clear()
        self.deformables.clear()
        live = (member for member in members if not member.disposed)
        for member in sorted(live, key=attrgetter("id")):
            member.registry, self.members[member.id] = self, member
            member.attach()
        self.rewinds += 1
        self.start_engine()
        self.events.clear()
        self.events.world_audience.announce()

    def disposed_name(self, id: int) -> str:
        """Words that name a recently disposed object, or nothing."""
        label = next((label for gone, label in reversed(self.disposed_names) if gone == id), None)
        return "" if label is None else f" ({label}, which was disposed)"

    def check_usable(self, node: Node | None = None) -> None:
        if self.disposed:
            raise StateError("the world is disposed. Make a new one with setup_world().", node)
        self.check_thread(node)

    def check_room(self, node: Node) -> None:
        """Raise unless the node can join."""
        if self.disposed or self.stepping_thread is not None:
            self.check_usable(node)
        if len(self.members) >= MAX_OBJECTS:
            raise StateError(
                f"the world is full, with {len(self.members):,} bodies, joints and triggers. "
                "Dispose those that are no longer needed, or use several worlds.",
                node,
            )

    def check_thread(self, node: Node | None = None) -> None:
        if self.stepping_thread is not None and self.stepping_thread != get_ident():
            raise StateError(
                "another thread is stepping this world. Use each world from one thread at a time.",
                node,
            )

    def require(self, capability: str, node: Node | None = None) -> None:
        if capability not in self.backend.capabilities:
            raise UnsupportedError(
                f"the {self.backend.name} backend does not offer {capability!r}. "
                "world.backend.capabilities lists what it does.",
                node,
            )

    def engine_as(self, protocol: type[_Protocol], node: Node | None = None) -> _Protocol:
        """The engine, if its backend offers the protocol's capability."""
        if CAPABILITIES[protocol] not in self.backend.capabilities:
            self.require(CAPABILITIES[protocol], node)
        return self.engine  # type: ignore[return-value]

    def check_member(self, member: Member) -> None:
        """Raise unless the member is alive, and in this world."""
        member.check_usable()
        if member.registry is not self:
            raise StateError(
                "it belongs to another world. Build both in one world, with world=.", member.node
            )

    def catch_up(self) -> None:
        """Carry out the disposals that had to wait."""
        while self.postponed:
            self.postponed.popleft()()

    def deliver_owed(self) -> None:
        if self.stepping_thread in (None, get_ident()):
            self.events.flush()

    def roots(self) -> list[Place]:
        """Those of the trees that hold its members, by their oldest members."""
        seen: set[Place | None] = {None}
        roots = []
        for place in self.members.values():
            while place not in seen:
                seen.add(place)
                if place.parent is None:
                    roots.append(place)
                place = place.parent
        return cast("list[Place]", roots)

    def is_foreign(self, place: Any) -> bool:
        """Whether it is a live member of another world."""
        return bool(place.creation_order()) and place.registry is not self and not place.disposed

    def check_own(self, places: Iterable[Place], call: str) -> None:
        for place in places:
            if self.is_foreign(place):
                raise StateError(
                    f"it belongs to another world, so {call}() cannot take the tree that it is "
                    "in. Give each world trees of its own.",
                    place.node,
                )

    def enqueue(self, member: Member) -> None:
        """The member is new or edited."""
        if member.id:  # a clone is put together before it joins
            self.stale[member.id] = self.unqueried[member.id] = member
        self.edits += 1

    def dequeue(self, member: Member) -> None:
        self.stale.pop(member.id, None)
        self.unqueried.pop(member.id, None)

    def show_to_queries(self) -> None:
        """Show new and edited objects to queries, without preparing them."""
        for id, member in list(self.unqueried.items()):
            member.show_to_queries()
            self.unqueried.pop(id, None)

    def prepare(self) -> None:
        """Hand new and edited objects to the engine, in creation order."""
        stale = self.stale
        while stale:
            with HeldSignals() as signals:
                for id in self._trees_last() if self.articulations else sorted(stale):
                    if signals.pending:
                        signals.release()
                    if id in stale:
                        member = stale[id]
                        if not member.prepared:
                            member.first_name = member.name
                            member.arrive()
                        member.prepare()
                        del stale[id]
                        self.unqueried.pop(id, None)

    def _trees_last(self) -> list[int]:
        """The stale ids. Articulations are checked before their parts, and prepared after them."""
        members = sorted((self.stale[id] for id in sorted(self.stale)), key=_is_articulation)
        for tree in filter(_is_articulation, members):
            tree.check_ready()
        return [member.id for member in members]
