"""The machinery under Node: where a node is, and the one road by which that changes.

Physics plugs in through a few attributes and hooks:

- A *host* owns the nodes below it, down to the next host, and hears when they change.
- A *watched* node, or one below it, must vet and follow every move of what lies above.
- A *pinned* node refuses any edit that would change its world scale.
- A *driven* node has its pose held by someone else, who is asked on every read.
- An *anchor* is drawn between its last two poses, and takes the nodes below it along.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, ClassVar, cast

from drawcall_physics.attributes import Guarded
from drawcall_physics.errors import StateError
from drawcall_physics.math.transform import IDENTITY, Transform, compose, relative, same_stretch

_NO_CHILDREN = cast("dict[Any, None]", MappingProxyType({}))


class EditLog(set["weakref.ref[Placed]"]):
    """Collects the nodes that have changed, of those that it is subscribed to."""

    def follows(self, node: Placed) -> bool:
        return any(log() is self for log in node._logs)

    def subscribe(self, node: Placed) -> None:
        if not node._logs:
            node._logs = (weakref.ref(self),)
        elif not self.follows(node):
            node._logs = (*(log for log in node._logs if log() is not None), weakref.ref(self))


class LookLog(dict["Placed", None]):
    """Collects, in order, the nodes that came, went or look different. Moves are not logged.

    It hears of the nodes that it is subscribed to, and of their new children.
    """

    def subscribe(self, node: Placed) -> None:
        others = [log for log in node._look_logs if log() is not None and log() is not self]
        node._look_logs = (*others, weakref.ref(self))


class Placed(Guarded):
    """A place in the hierarchy. Defaults live on the class, so that plain nodes stay small."""

    _IS_HOST: ClassVar[bool] = False
    # What a copy of a node must not share with it.
    _TRANSIENT: ClassVar[tuple[str, ...]] = (
        *("_parent", "_children", "_cached_world", "_host", "_watched", "_pinned"),
        *("_driven", "_is_anchor", "_leaves_parent_behind", "_logs", "_look_logs"),
    )
    _UNPICKLED: ClassVar[tuple[str, ...]] = (
        "_parent",
        "_children",
        "_host",
        "_cached_world",
        "_logs",
        "_look_logs",
    )

    # The attributes that most nodes of the class come to have.
    _USUAL: ClassVar[tuple[str, ...]] = ("_parent", "_local", "_host", "_watched", "_pinned")

    _parent: Any = None
    _children: dict[Any, None] = _NO_CHILDREN  # an ordered set
    _local: Transform = IDENTITY
    _cached_world: Transform | None = None  # only if all ancestors have one, and none is driven
    _host: Any = None
    _watched = False
    _has_guests = False  # whether this host has ever had another host below it
    _pinned: Transform | None = None
    _driven = False
    _is_anchor = False
    _leaves_parent_behind = False  # whether it stays put when what lies above it moves
    _logs: tuple[weakref.ref[EditLog], ...] = ()
    _look_logs: tuple[weakref.ref[LookLog], ...] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith("drawcall_physics."):
            return
        # CPython sizes instances by the attributes of a class's first few. One that gains others
        # later needs a whole dict, at half as much memory again.
        specimen = object.__new__(cls)
        for name in cls._USUAL:
            object.__setattr__(specimen, name, None)

    def __getstate__(self) -> dict[str, Any]:
        """The root carries the whole tree as a flat list, so that a deep one does not recurse."""
        state = {name: value for name, value in vars(self).items() if name not in self._UNPICKLED}
        root = self
        while root._parent is not None:
            root = root._parent
        if root is not self:
            return state | {"_tree": root}
        tree = [self]
        for node in tree:
            tree += node._children
        return state | {"_tree": [(node, node._parent) for node in tree[1:]]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        tree = state.pop("_tree")
        vars(self).update(state)
        for node, parent in tree if isinstance(tree, list) else ():
            node._parent, node._host = parent, _host_below(parent)
            vars(parent).setdefault("_children", {})[node] = None

    # Hooks

    def _driven_world(self) -> Transform:
        """The world transform of a driven node."""
        raise NotImplementedError

    def _rendered(self) -> Transform:
        """The interpolated rigid pose of an anchor."""
        raise NotImplementedError

    def _check_usable(self) -> None:
        """Raise if the node cannot be edited now."""

    def _check_movable(self) -> None:
        """Raise if the node's position and rotation cannot be assigned."""

    def _vet_place(self, above: Transform, world: Transform, host: Any) -> None:
        """Raise if this watched node cannot be at `world`, below `above`, in `host`."""
        if self._pinned is not None and host is self._host and host._holds_scale_of(self):
            self._vet_scale(world)

    def _before_move(self) -> None:
        """This watched host is about to be moved, or something above it is."""

    def _after_move(self, jump: bool) -> None:
        """This watched host was moved. With `jump`, it did not pass through what lies between."""

    def _part_changed(self, part: Placed, moved_only: bool) -> None:
        """A node that this host owns has come, gone, moved or been edited."""

    def _recipe(self) -> Any:
        """A hashable value that says all that a host makes of this node, if there is one."""

    def _holds_scale_of(self, part: Placed) -> bool:
        """Whether this host still needs a node that it has pinned to keep its scale."""
        return True

    def _host_changed(self) -> None:
        """The node has a new host, or none."""
        self._pinned = None

    # Reading

    def _world_transform(self) -> Transform:
        world = self._cached_world
        if world is not None:
            return world
        if not self._driven and self._parent is not None and self._parent._cached_world is IDENTITY:
            self._cached_world = self._local  # as below most scenes
            return self._local
        chain = []
        node = self
        while node is not None and node._cached_world is None and not node._driven:
            chain.append(node)
            node = node._parent
        steady = node is None or not node._driven
        world = IDENTITY if node is None else node._cached_world or node._driven_world()
        for node in reversed(chain):
            world = compose(world, node._local)
            if steady:
                node._cached_world = world
        return world

    def _above(self) -> Transform:
        """The parent's world transform."""
        parent: Placed | None = self._parent
        return IDENTITY if parent is None else parent._cached_world or parent._world_transform()

    def _local_transform(self) -> Transform:
        if not self._driven:
            return self._local
        position, quaternion, _, _ = relative(self._above(), self._driven_world())
        return position, quaternion, self._local[2], self._local[3]

    def _anchorage(self) -> tuple[Any, Transform]:
        """The nearest anchor at or above the node, and the node's transform in its rigid frame."""
        node, offset = self, IDENTITY
        while node is not None and not node._is_anchor:
            node, offset = node._parent, compose(node._local, offset)
        return node, offset if node is None else compose(node._pinned or IDENTITY, offset)

    # Editing

    def _move(self, local: Transform, jump: bool = False) -> None:
        """Give the node a new local transform."""
        if self._watched:
            self._vet(self._parent, local)
        self._commit(self._parent, local, jump)

    def _vet(self, parent: Placed | None, local: Transform) -> None:
        """Raise if anything objects to this node being at `local` under `parent`."""
        above = IDENTITY if parent is None else parent._world_transform()
        stack = [(self, above, local, _host_below(parent))]
        while stack:
            node, above, local, host = stack.pop()
            world = compose(above, local)
            node._vet_place(above, world, host)
            host = node if node._IS_HOST else host
            stack += [(kid, world, kid._local, host) for kid in node._children if kid._watched]

    def _vet_scale(self, world: Transform) -> None:
        if self._pinned is not None and not same_stretch(self._pinned, world):
            was, wanted = (", ".join(f"{x:g}" for x in t[2]) for t in (self._pinned, world))
            sheared = " with shear" if world[3] else ""
            raise StateError(
                f"its world scale ({was}) was baked in when it was prepared, and this edit would "
                f"make it ({wanted}){sheared}. Dispose it and build a new one, or use attach(), "
                "which keeps the world scale.",
                self,
            )

    def _commit(self, parent: Placed | None, local: Transform, jump: bool = False) -> None:
        """Carry out an edit that has been vetted."""
        followers = list(self._followers()) if self._watched else ()
        for follower in followers:
            follower._before_move()
        self._local = local
        if parent is not self._parent:
            self._relink(parent)
        elif self._host is not None and not self._IS_HOST:
            self._host._part_changed(self, True)
        if self._cached_world is not None:
            self._forget_world()
        if self._logs and not self._is_anchor:
            self._log_edit()
        for follower in followers:
            follower._after_move(jump)

    def _relink(self, parent: Placed | None) -> None:
        if self._parent is not None:
            del self._parent._children[self]
        self._parent = parent
        if self._look_logs:
            self._log_look(self)
        if parent is not None:
            if parent._look_logs:
                parent._log_look(self)
            if parent._children is _NO_CHILDREN:
                parent._children = {}
            parent._children[self] = None
            if self._watched:
                parent._watch()
        old, new = self._host, _host_below(parent)
        if not self._IS_HOST:
            if old is not None:
                old._part_changed(self, False)
            if new is not None:
                new._part_changed(self, False)
        if new is old:
            return
        stack = [self]
        while stack:
            node = stack.pop()
            node._host = new
            if node._watched:
                node._host_changed()
            if not node._IS_HOST:
                stack += node._children
            elif new is not None:
                new._has_guests = True

    def _followers(self) -> Iterator[Placed]:
        """The watched hosts that move with this node, from the top down."""
        stack = [self]
        while stack:
            node = stack.pop()
            if node._IS_HOST:
                yield node
            if not node._leaves_parent_behind and (node._has_guests or not node._IS_HOST):
                stack += [child for child in reversed(node._children) if child._watched]

    def _watch(self) -> None:
        node = self
        while node is not None and not node._watched:
            node._watched = True
            node = node._parent

    def _forget_world(self) -> None:
        stack = [self]
        while stack:
            node = stack.pop()
            if node._cached_world is not None:
                node._cached_world = None
                stack += node._children

    def _log_edit(self) -> None:
        for reference in self._logs:
            if (log := reference()) is not None:
                log.add(weakref.ref(self))

    def _log_look(self, changed: Placed) -> None:
        for reference in self._look_logs:
            if (log := reference()) is not None:
                log[changed] = None


def _host_below(parent: Placed | None) -> Any:
    """The host of a child of `parent`."""
    return None if parent is None else parent if parent._IS_HOST else parent._host
