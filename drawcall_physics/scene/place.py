"""What is behind each Node: where a node is, and the one code path by which that changes.

Physics plugs in through a few attributes and hooks:

- An *owner* owns the nodes below it, down to the next owner, and is notified of their edits.
- A *watched* node, or one below it, must validate and follow every move of what lies above.
- A *pinned* node refuses any edit that would change its world scale.
- A *driven* node has its pose held by someone else, who is asked on every read.
- An *anchor* is drawn between its last two poses, and takes the nodes below it along.
- A *suspended* node is below one that is switched off.
- A *settled* node has been at or above a prepared object, and numbers its parents from then on.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.interruptions import HeldSignals, uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SCALE
from drawcall_physics.math.transform import (
    IDENTITY,
    Quat,
    Transform,
    Vec,
    compose,
    relative,
    same_scale,
)
from drawcall_physics.math.turns import Y, Z
from drawcall_physics.scene import pickling
from drawcall_physics.scene.logs import EditLog, LookLog
from drawcall_physics.scene.parentage import FormerParents
from drawcall_physics.scene.paths import EDITS, Namesakes
from drawcall_physics.scene.removal import Removal
from drawcall_physics.scene.suspension import resuspend, tell_suspended

_NO_CHILDREN = cast("dict[Any, None]", MappingProxyType({}))
_Place = TypeVar("_Place", bound="Place")

Portrait: TypeAlias = dict[str, Any]
"""The attributes that make a blank place into a new node like another, but for its parent."""


@dataclass(eq=False, repr=False)
class Facts:
    """What a node is now, for whoever writes it to a file. Each kind adds its own."""

    local: Transform
    world: Transform
    owner: Any  # the nearest body or trigger above it, or None


class Place:
    """A node's place in the hierarchy, and all else that the library keeps of it."""

    __slots__ = (
        "__weakref__", "articulation", "cached_world", "children", "disposed", "driven",
        "edit_logs", "former_parents", "has_nested", "is_anchor", "is_on", "local", "look_logs",
        "name", "namesakes", "node", "owner", "parent", "parent_number", "pinned", "removal",
        "settled", "solver_led", "suspended", "visible", "watched",
    )  # fmt: skip

    IS_OWNER: ClassVar[bool] = False
    IS_ARTICULATION: ClassVar[bool] = False
    UNPICKLED: ClassVar[tuple[str, ...]] = (
        *("__weakref__", "parent", "children", "owner", "cached_world", "edit_logs", "look_logs"),
        *("namesakes", "former_parents"),
    )
    # What a node is: all that clones, plays and saved worlds carry. The values are immutable, and
    # the names are part of the format of saved worlds.
    TRAITS: ClassVar[tuple[str, ...]] = "name", "local", "visible", "is_on", "disposed"
    LINKS: ClassVar[tuple[str, ...]] = ()  # the traits that hold a place, or a tuple of them
    # What a saved world needs besides, to go on exactly.
    PROGRESS: ClassVar[tuple[str, ...]] = ("parent_number",)
    # What the end of a play leaves.
    LASTING: ClassVar[tuple[str, ...]] = "edit_logs", "look_logs", "settled", "former_parents"

    def __init__(self, node: Any) -> None:
        self.node = node
        self.parent: Any = None
        self.owner: Any = None
        self.articulation: Any = None  # the prepared one at or above it
        self.children: dict[Any, None] = _NO_CHILDREN  # an ordered set
        self.local = IDENTITY
        self.cached_world: Transform | None = None  # if all above have one, and none is driven
        self.pinned: Transform | None = None
        self.name = ""
        self.namesakes: Namesakes | None = None  # its children by name, once a path is asked for
        self.visible = True
        self.is_on = True  # the switch of a kind that has none among its settings
        self.disposed = self.watched = self.driven = self.is_anchor = self.suspended = False
        self.has_nested = False  # whether this owner has ever had another below it
        self.solver_led = False  # whether it stays put when what lies above it moves
        self.settled = False
        self.parent_number = 0  # by which a snapshot knows that it hangs where it did
        self.former_parents: FormerParents | None = None
        self.removal: Removal | None = None  # from remove(), until it is adopted or placed anew
        self.edit_logs: tuple[weakref.ref[EditLog], ...] = ()
        self.look_logs: tuple[weakref.ref[LookLog], ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return pickling.state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.take_state(self, state)

    # Hooks

    def driven_world(self) -> Transform:
        """The world transform of a driven node."""
        raise NotImplementedError

    def rendered(self) -> Transform:
        """The interpolated rigid pose of an anchor."""
        raise NotImplementedError

    def check_usable(self) -> None:
        """Raise if the node cannot be edited now."""
        if self.disposed:
            raise StateError(
                "it is disposed. Build a new one, or pool with set_enabled().", self.node
            )

    def check_detachable(self) -> None:
        """Raise if the node cannot change its parent."""
        self.check_usable()
        if self.articulation is not None:
            self.articulation.check_removable(self)

    def check_movable(self) -> None:
        """Raise if the node's position and rotation cannot be assigned."""
        self.check_usable()

    def home(self) -> Transform | None:
        """The world transform that reset() gives it, unless it just follows its parent."""

    def dependents(self) -> Iterable[Any]:
        """The joints to notify when attach() takes it along, or its world scale changes."""
        return ()

    def position_assigned(self) -> None:
        pass

    def is_enabled(self) -> bool:
        """Its own switch."""
        return self.is_on

    def has_plain_switch(self) -> bool:
        """Whether set_enabled() changes `is_on`."""
        return type(self).set_enabled is Place.set_enabled and not self.disposed

    def suspension_changed(self) -> None:
        pass

    def outline(self) -> tuple[tuple[Any, ...], Transform] | None:
        """The form of its own shape, if it has one, and where that is in its frame."""

    def forward_and_up(self) -> tuple[Vec, Vec]:
        """In its own frame."""
        return Z, Y

    def gravity_of_world(self) -> Vec | None:
        """That of the world that it belongs to by itself, whatever is above it."""
        return None

    def upward(self) -> Vec:
        """The world's up axis: against its gravity where that is mainly along Z, and else +Y."""
        known = filter(None, (place.gravity_of_world() for place in self.lineage()))
        x, y, z = next(known, self.gravity_if_alone())
        return Y if abs(z) <= max(abs(x), abs(y)) else Z if z < 0 else (0.0, 0.0, -1.0)

    def gravity_if_alone(self) -> Vec:
        """What `upward` goes by while nothing above it has a world."""
        return 0.0, 0.0, 0.0

    def turn_to(self, local: Quat) -> None:
        """Take on this local rotation, whoever owns the pose."""
        self.node.quaternion = local

    def creation_order(self) -> int:
        """The id of a body, joint or trigger, which also has a `registry`; else 0."""
        return 0

    def facts(self) -> Facts:
        """Raises what preparing the node would, and changes nothing."""
        self.check_usable()
        return Facts(self.local_transform(), self.world_transform(), self.owner and self.owner.node)

    def portrait(self) -> Portrait:
        """As it is now. A kind whose state is in the engine adds what starts it from there."""
        return {name: getattr(self, name) for name in self.TRAITS}

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        """The same for a clone, in that world if one is given. Raises if there can be none."""
        self.check_usable()
        return self.portrait() | {"local": self.local_transform()}

    def start_over(self) -> None:
        """Become blank."""
        EDITS[0] += 1
        kept = [getattr(self, name) for name in self.LASTING]
        type(self).__init__(self, self.node)
        for name, value in zip(self.LASTING, kept, strict=True):
            setattr(self, name, value)

    def release(self) -> None:
        """Leave its parent, for good."""
        self.detach()
        self.mark_disposed()

    def ends_with(self, ended: Container[Place]) -> bool:
        """Whether it is disposed along with a node above it. `ended` has those that are."""
        return False

    def companions(self, cloned: Mapping[Any, Any]) -> Iterable[Place]:
        """The nodes, anywhere, that must be copied too when it is among these."""
        return ()

    def handles(self) -> tuple[object, ...]:
        """The objects by which a user holds it. A clone has its own of each."""
        return (self.node,)

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        """Called on each twin once all are connected, in the originals' creation order."""

    def validate_place(self, above: Transform, world: Transform, owner: Any) -> None:
        """Raise if this watched node cannot be at `world`, below `above`, in `owner`."""
        is_rescaled = self.pinned is not None and not same_scale(self.pinned, world)
        if is_rescaled and owner is self.owner and owner.holds_scale_of(self):
            self.validate_scale(world)

    def before_move(self) -> None:
        """This watched owner is about to be moved, or something above it is."""

    def after_move(self, jump: bool) -> None:
        """This watched owner was moved. With `jump`, it did not pass through what lies between."""

    def part_changed(self, part: Place, moved_only: bool) -> None:
        """A node that this owner owns has come, gone, moved or been edited."""

    def recipe(self) -> Any:
        """A hashable value that says all that an owner makes of this node, if there is one."""

    def holds_scale_of(self, part: Place) -> bool:
        """Whether this owner still needs a node that it has pinned to keep its scale."""
        return True

    def owner_changed(self) -> None:
        """The node has a new owner, or none."""
        self.pinned = None

    # Reading

    def acts(self) -> bool:
        """Whether it and all above it are switched on."""
        return not self.suspended and self.is_enabled()

    def world_transform(self) -> Transform:
        world = self.cached_world
        if world is not None:
            return world
        if not self.driven and self.parent is not None and self.parent.cached_world is IDENTITY:
            self.cached_world = self.local  # as below most scenes
            return self.local
        chain = []
        node = self
        while node is not None and node.cached_world is None and not node.driven:
            chain.append(node)
            node = node.parent
        steady = node is None or not node.driven
        world = IDENTITY if node is None else node.cached_world or node.driven_world()
        for node in reversed(chain):
            world = compose(world, node.local)
            if steady:
                node.cached_world = world
        return world

    def above(self) -> Transform:
        """The parent's world transform."""
        parent: Place | None = self.parent
        return IDENTITY if parent is None else parent.cached_world or parent.world_transform()

    def local_transform(self) -> Transform:
        if not self.driven:
            return self.local
        position, quaternion, _, _ = relative(self.above(), self.driven_world())
        return position, quaternion, self.local[2], self.local[3]

    def anchorage(self) -> tuple[Any, Transform]:
        """The nearest anchor at or above the node, and the node's transform in its rigid frame."""
        node, offset = self, IDENTITY
        while node is not None and not node.is_anchor:
            node, offset = node.parent, compose(node.local, offset)
        return node, offset if node is None else compose(node.pinned or IDENTITY, offset)

    # Editing

    def move(self, local: Transform, jump: bool = False) -> None:
        """Give the node a new local transform."""
        if self.watched:
            self.validate(self.parent, local)
        self.commit(self.parent, local, jump)

    def validate(self, parent: Place | None, local: Transform) -> None:
        """Raise if anything objects to this node being at `local` under `parent`."""
        above = IDENTITY if parent is None else parent.world_transform()
        stack = [(self, above, local, _owner_below(parent))]
        while stack:
            node, above, local, owner = stack.pop()
            world = compose(above, local)
            node.validate_place(above, world, owner)
            owner = node if node.IS_OWNER else owner
            stack += [(kid, world, kid.local, owner) for kid in node.children if kid.watched]

    def validate_scale(self, world: Transform) -> None:
        if self.pinned is not None and not same_scale(self.pinned, world):
            was, wanted = (", ".join(f"{x:g}" for x in t[2]) for t in (self.pinned, world))
            sheared = " with shear" if world[3] else ""
            raise StateError(
                f"its world scale ({was}) was baked in when it was prepared, and this edit would "
                f"make it ({wanted}){sheared}. Assign its own scale, or use attach(), which keeps "
                "the world scale.",
                self.node,
            )

    def commit(self, parent: Place | None, local: Transform, jump: bool = False) -> None:
        """Carry out an edit that has been validated. A change of parent must be uninterrupted."""
        try:
            self.apply(parent, local, jump)
        except BaseException:  # a signal has cut in, and it is safe to repeat
            self.apply(parent, local, jump)
            raise

    def apply(self, parent: Place | None, local: Transform, jump: bool) -> None:
        followers = list(self.followers()) if self.watched else ()
        for follower in followers:
            follower.before_move()
        self.local = local
        if parent is not self.parent:
            self.relink(parent)
        elif self.owner is not None and not self.IS_OWNER:
            self.owner.part_changed(self, True)
        if self.cached_world is not None:
            self.forget_world()
        if self.edit_logs and not self.is_anchor:
            self.log_edit()
        for follower in followers:
            follower.after_move(jump)

    def relink(self, parent: Place | None) -> None:
        if self.suspended != (parent is not None and (parent.suspended or not parent.is_enabled())):
            with HeldSignals():
                changed = resuspend([self], not self.suspended)
                self.relink(parent)
                return tell_suspended(changed)
        # Notify first, so that for a new leaf or body no signal can split the change itself.
        old, new = self.owner, parent and (parent if parent.IS_OWNER else parent.owner)
        if self.look_logs:
            self.log_look(self)
        if parent is not None and parent.look_logs:
            parent.log_look(self)
        if parent is not None and self.watched:
            parent.watch()
        if not self.IS_OWNER:
            if old is not None:
                old.part_changed(self, False)
            if new is not None:
                new.part_changed(self, False)
        elif new is not None:
            new.has_nested = True
        if self.settled:
            self.number_parent(parent)
        EDITS[0] += 1
        if self.parent is not None:
            if self.parent.namesakes is not None:
                self.parent.namesakes.strike(self)
            del self.parent.children[self]
        self.parent, self.owner, self.removal = parent, new, None
        if self.articulation is not (above := parent and parent.articulation):
            self.pass_articulation_on(self if self.articulation is self else above)
        if parent is not None:
            if parent.children is _NO_CHILDREN:
                parent.children = {}
            parent.children[self] = None
        if new is old or not (self.watched or self.children):
            return None
        stack = [self]
        while stack:
            node = stack.pop()
            node.owner = new
            if node.watched:
                node.owner_changed()
            if not node.IS_OWNER:
                stack += node.children
            elif new is not None:
                new.has_nested = True
        return None

    def pass_articulation_on(self, articulation: Any) -> None:
        """All from here down are below this one now, but for those that are below another."""
        old, stack = self.articulation, [self]
        for place in stack if old is not articulation else ():
            if place.articulation is old:
                place.articulation = articulation
                stack += place.children

    def settle(self) -> None:
        place: Place | None = self
        while place is not None and not place.settled:
            place.settled, place = True, place.parent

    def number_parent(self, parent: Place | None) -> None:
        """It is about to get this one."""
        known = self.former_parents = self.former_parents or FormerParents()
        self.parent_number = known.number(parent, self.parent, self.parent_number)
        if parent is not None:
            parent.settle()

    def hang(self, parent: Place) -> None:
        """Put a blank place below one that hangs already."""
        self.parent = parent
        self.owner = owner = parent if parent.IS_OWNER else parent.owner
        self.suspended = parent.suspended or not parent.is_enabled()
        if parent.children is _NO_CHILDREN:
            parent.children = {}
        parent.children[self] = None
        if self.IS_OWNER and owner is not None:
            owner.has_nested = True

    def reorder(self, children: Iterable[Place], index: int) -> None:
        """Move some of its children, so that the first of them is at `index`."""
        moved = dict.fromkeys(children)
        others = [child for child in self.children if child not in moved]
        self.children = dict.fromkeys([*others[:index], *moved, *others[index:]])
        self.namesakes = None
        for child in moved:
            self.log_look(child)
            if child.owner is not None and not child.IS_OWNER:
                child.owner.part_changed(child, False)

    @uninterrupted
    def set_enabled(self, enabled: bool) -> None:
        self.check_usable()
        if checks.flag(enabled, "enabled", self.node) != self.is_on:
            if self.articulation is not None:
                self.articulation.check_removable(self)
            self.is_on = bool(enabled)
            if self.owner is not None:
                self.owner.part_changed(self, False)
            self.pass_switch_on()

    def pass_switch_on(self) -> None:
        """It has been switched on or off, which all below it must follow."""
        self.log_look(self)
        tell_suspended(resuspend(self.children, not self.acts()))

    def followers(self) -> Iterator[Place]:
        """The watched owners that move with this node, from the top down."""
        stack = [self]
        while stack:
            node = stack.pop()
            if node.IS_OWNER:
                yield node
            if not node.solver_led and (node.has_nested or not node.IS_OWNER):
                stack += [child for child in reversed(node.children) if child.watched]

    def watch(self) -> None:
        if self.parent is None or self.parent.watched:
            self.watched = True
            return
        node, unwatched = self, []
        while node is not None and not node.watched:
            unwatched.append(node)
            node = node.parent
        for node in reversed(unwatched):  # in this order, being cut short does no harm
            node.watched = True

    def forget_world(self) -> None:
        if self.cached_world is not None:
            cached = [self]
            for node in cached:
                for child in node.children:
                    if child.cached_world:
                        cached.append(child)
            for node in reversed(cached):  # as in `watch`
                node.cached_world = None

    def mark_disposed(self) -> None:
        self.disposed = True
        for reference in self.edit_logs:
            if (log := reference()) is not None:
                log.plans.clear()

    def log_edit(self) -> None:
        for reference in self.edit_logs:
            if (log := reference()) is not None:
                log.add(weakref.ref(self))

    def log_look(self, changed: Place) -> None:
        for reference in self.look_logs:
            if (log := reference()) is not None:
                log[changed] = None

    # Hierarchy

    def traverse(self) -> Iterator[Any]:
        stack = [self]
        while stack:
            place = stack.pop()
            yield place
            stack += reversed(place.children)

    def lineage(self) -> Iterator[Place]:
        node: Place | None = self
        while node is not None:
            yield node
            node = node.parent

    def dependents_below(self) -> dict[Any, None]:
        return {other: None for place in self.traverse() for other in place.dependents()}

    def is_loose(self) -> bool:
        """Whether it can be adopted with no checks: nothing tracks it, and it brings no parts."""
        is_noted = self.parent is not None or self.watched or self.cached_world or self.edit_logs
        return not (is_noted or self.removal) and (self.IS_OWNER or not self.children)

    def check_adoptable(self, child: Place) -> None:
        child.check_detachable()
        if self.articulation is not None:
            self.articulation.check_addable(child)
        if self.parent is None and child is not self:
            return
        # A cycle is no longer than the way up from here, nor than the child's subtree.
        ways = zip(self.lineage(), child.traverse(), strict=False) if child.children else None
        if child is self or (ways and any(above is child for above, _ in ways)):
            raise ValidationError(
                f"adding it to {self.node.path} would make a cycle. "
                "Remove one from the other first.",
                child.node,
            )

    def detach(self) -> None:
        if self.parent is not None:
            self.commit(None, self.world_transform() if self.holds_anchor() else self.local)

    def holds_anchor(self) -> bool:
        return self.watched and any(node.is_anchor for node in self.traverse())

    def local_under(self, above: Transform, world: Transform) -> Transform:
        """The local transform that puts this node at `world` below `above`."""
        local = relative(above, world)
        if local[3] is not None:
            raise ValidationError(
                "this would take a sheared local transform, because a node above it has uneven "
                "scale. Move that scale down to the meshes and colliders.",
                self.node,
            )
        checks.vector(local[0], "the local position", self.node)
        checks.vector(local[2], "the local scale", self.node, MAX_SCALE)
        return local

    def invertible_world(self) -> Transform:
        world = self.world_transform()
        if min(map(abs, world[2])) < checks.TINY:  # dividing by it could overflow
            raise ValidationError(
                f"its world scale {world[2]} is zero or nearly so on an axis, so nothing maps into "
                "its frame. Give it a scale other than zero, and hide it with visible = False.",
                self.node,
            )
        return world


def top_down(places: Iterable[_Place]) -> list[_Place]:
    """Sorted so that each comes after those above it."""
    depths: dict[Any, int] = {None: 0}

    def depth(place: Place) -> int:
        unknown = []
        while place not in depths:
            unknown.append(place)
            place = place.parent
        known = depths[place]
        depths.update(zip(reversed(unknown), itertools.count(known + 1)))
        return known + len(unknown)

    return sorted(places, key=depth)


def _owner_below(parent: Place | None) -> Any:
    """The owner of a child of `parent`."""
    return None if parent is None else parent if parent.IS_OWNER else parent.owner
