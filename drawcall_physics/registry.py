"""What a world shares with its nodes, the base of those nodes, and the default world."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from threading import get_ident
from typing import TYPE_CHECKING, Any, ClassVar, Self

from drawcall_physics.errors import StateError, UnsupportedError
from drawcall_physics.events import Audience, Dispatcher
from drawcall_physics.interrupts import HeldInterrupt
from drawcall_physics.listeners import Unsubscribe
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_OBJECTS
from drawcall_physics.scene.node import Node
from drawcall_physics.seam import Engine

if TYPE_CHECKING:
    from drawcall_physics.bodies.shapes import ShapeCache
    from drawcall_physics.world.matrices import MatrixPlan
    from drawcall_physics.world.world import PhysicsWorld

_default_world: PhysicsWorld | None = None


def get_default_world() -> PhysicsWorld | None:
    """The world that new bodies and triggers join, or None before `setup_world()`."""
    return _default_world


def set_default_world(world: PhysicsWorld | None) -> None:
    global _default_world
    _default_world = world


def registry_for(world: PhysicsWorld | None, node: Node) -> Registry:
    """The registry that a new node joins."""
    if world is None:
        world = _default_world
    if world is None:
        raise StateError(
            "there is no world to join. Call drawcall_rapier.setup_world() first, or pass world=.",
            node,
        )
    registry = getattr(world, "_registry", None)
    if not isinstance(registry, Registry):
        raise checks.wrong_type(world, "world", "a PhysicsWorld", node)
    registry.check_room(node)
    return registry


class Registry:
    """A world's live objects, which of them need preparing, and its engine."""

    def __init__(self, world: PhysicsWorld) -> None:
        self.world = world
        self.objects: dict[int, WorldObject] = {}
        self.stale: dict[int, WorldObject] = {}
        self.undrafted: dict[int, WorldObject] = {}  # the stale ones that queries have not seen
        self.last_id = 0
        self.disposed = False
        self.engine = self.new_engine()
        self._open()

    def _open(self) -> None:
        """Set up what a pickle leaves out."""
        kind = type(self.world)
        self.backend, self.build = kind._BACKEND, kind._BUILD
        self.shapes: ShapeCache = kind._SHAPES
        self.push = self.engine.push  # bound once, for all bodies to share
        self.events = Dispatcher(self)
        self.plans: list[MatrixPlan] = []  # of the latest render_matrices calls
        self.rewinds = 0  # how often a restore has turned the ids back
        self.stepping_thread: int | None = None
        self.obituaries: deque[tuple[int, str]] = deque(maxlen=4096)

    def __getstate__(self) -> dict[str, Any]:
        self.check_thread()
        kept = {
            name: vars(self)[name]
            for name in ("world", "objects", "stale", "last_id", "disposed", "engine")
        }
        # Links between objects travel as one flat list, so that a long chain does not recurse.
        return kept | {"links": [(node, node._links()) for node in self.objects.values()]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for node, links in state.pop("links"):
            vars(node).update(links)
        vars(self).update(state, undrafted=dict(state["stale"]))
        self._open()

    def new_engine(self) -> Engine:
        return self.world._new_engine(self.world._options)

    def start_engine(self) -> None:
        self.engine = self.new_engine()
        self.push = self.engine.push

    def rebuild(self) -> None:
        """Start a new engine, with every prepared object as it was captured.

        Moving bodies back would leave the old engine's contacts and trees as they are.
        """
        prepared = [node for node in self.objects.values() if node._prepared]
        for node in sorted(self.objects.values(), key=lambda node: node._depth()):
            node._rewind()
        self.start_engine()
        for node in prepared:
            node._rebuild()
        self.undrafted.update(self.stale)
        self.events.clear()
        self.events.world_audience.announce()

    def obituary(self, id: int) -> str:
        """Words that name a recently disposed object, or nothing."""
        label = next((label for gone, label in reversed(self.obituaries) if gone == id), None)
        return "" if label is None else f" ({label}, which was disposed)"

    def check_usable(self, node: Node | None = None) -> None:
        if self.disposed:
            raise StateError("the world is disposed. Make a new one with setup_world().", node)
        self.check_thread(node)

    def check_room(self, node: Node) -> None:
        """Raise unless the node can join."""
        if self.disposed or self.stepping_thread is not None:
            self.check_usable(node)
        if len(self.objects) >= MAX_OBJECTS:
            raise StateError(
                f"the world is full, with {len(self.objects):,} bodies, joints and triggers. "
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

    def check_member(self, node: WorldObject) -> None:
        """Raise unless the node is alive, and in this world."""
        node._check_usable()
        if node._registry is not self:
            raise StateError(
                "it belongs to another world. Build both in one world, with world=.", node
            )

    def drop_plans(self, body: Node) -> None:
        """Forget the plans that would keep a disposed body alive."""
        if body._logs:
            self.plans = [plan for plan in self.plans if not plan.edited.follows(body)]

    def enqueue(self, node: WorldObject) -> None:
        """The node is new or edited."""
        self.stale[node._id] = self.undrafted[node._id] = node

    def dequeue(self, node: WorldObject) -> None:
        self.stale.pop(node._id, None)
        self.undrafted.pop(node._id, None)

    def draft(self) -> None:
        """Show new and edited objects to queries, without preparing them."""
        for id, node in list(self.undrafted.items()):
            node._draft()
            del self.undrafted[id]

    def prepare(self) -> None:
        """Hand new and edited objects to the engine, in creation order."""
        stale = self.stale
        while stale:
            with HeldInterrupt() as interrupt:
                for id in sorted(stale):
                    if id in stale:
                        if interrupt.pending:
                            interrupt.release()
                        stale[id]._prepare()
                        del stale[id]
                        self.undrafted.pop(id, None)


class PhysicsNode(Node):
    """A node that can be disposed."""

    _disposed = False

    @property
    def disposed(self) -> bool:
        """Whether dispose() has been called, on this node or on what owns it."""
        return self._disposed

    def _check_usable(self) -> None:
        if self._disposed:
            raise StateError("it is disposed. Build a new one, or pool with set_enabled().", self)

    def _check_movable(self) -> None:
        self._check_usable()


class WorldObject(PhysicsNode):
    """A body, joint or trigger: it has an id in a world, which prepares it."""

    _TRANSIENT: ClassVar[tuple[str, ...]] = (
        *Node._TRANSIENT,
        "_id",
        "_prepared",
        "_audience",
        "_saved",
    )
    _UNPICKLED: ClassVar[tuple[str, ...]] = (*Node._UNPICKLED, "_audience", "_saved", "_push")
    _KIND: ClassVar[str]  # its name in snapshots
    _FALLS_WITH_HOST: ClassVar[bool] = False

    _registry: Registry
    _id = 0
    _prepared = False
    _audience: Audience | None = None
    _saved: tuple[Any, bytes] | None = None  # its last snapshot record, and what that was made of

    @property
    def id(self) -> int:
        """Its number in its world, for `world.get(id)`. Later objects have higher ones."""
        return self._id

    @property
    def world(self) -> PhysicsWorld:
        """The world that it belongs to."""
        return self._registry.world

    def dispose(self) -> None:
        """Take it out of its world and its parent, for good. A second call does nothing."""
        if not self._disposed:
            self._check_usable()
            self._dispose()
            self._registry.events.flush()

    def _join(self, registry: Registry) -> None:
        """Enter the world. A constructor does this last, so that a refused one leaves nothing."""
        self._registry = registry
        self._id = registry.last_id = registry.last_id + 1
        registry.objects[self._id] = registry.stale[self._id] = registry.undrafted[self._id] = self

    def _prepare(self) -> None:
        """Bring the engine up to date with this object, or raise and change nothing."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for name in () if self._disposed else self._links():
            del state[name]
        return state

    def _links(self) -> dict[str, Any]:
        """The attributes that hold other objects of the world."""
        return {}

    def _draft(self) -> None:
        """Show queries what the object is like now."""

    def _event(self, kind: int, other: Any, details: Any) -> object:
        """What this object's listeners get."""
        raise NotImplementedError

    def _listen(self, kind: int, callback: Callable[[Any], object]) -> Unsubscribe:
        self._check_usable()
        if self._audience is None:
            self._audience = Audience(self._registry, self._id)
        return self._audience.subscribe(kind, callback, self)

    def _rewind(self) -> None:
        """For reset(): return to the captured state. The engine is about to be replaced."""
        raise NotImplementedError

    def _rebuild(self) -> None:
        """Enter the new engine, as a prepared object."""
        raise NotImplementedError

    def _dispose(self) -> None:
        self._detach()
        self._disposed = True
        self._registry.obituaries.append((self._id, self._label()))
        del self._registry.objects[self._id]
        self._registry.dequeue(self)
        if self._audience:
            self._audience.dismiss()

    def _check_usable(self) -> None:
        if self._disposed:
            super()._check_usable()
        if self._id and self._registry.stepping_thread is not None:
            self._registry.check_usable(self)

    def _label(self) -> str:
        return super()._label() + ("" if self.name or not self._id else f"#{self._id}")

    def _creation_order(self) -> int:
        return self._id

    def _twin(self) -> Self:
        twin = super()._twin()
        self._registry.check_room(self)
        return twin

    def _finish_clone(self, original: Self, twins: Mapping[Node, Any]) -> None:
        self._join(original._registry)
