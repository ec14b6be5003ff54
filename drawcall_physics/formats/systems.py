"""Turns filters of named systems into collision groups, alike for all the files of one world."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import ALL, CollisionGroups

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

Names: TypeAlias = tuple[str, ...]  # sorted, and each once

MAX_SYSTEMS = 31
# The last group is in every filter, so that a collider without a filter hits all.
_UNFILTERED = 1 << MAX_SYSTEMS
_NUMBERED = {f"group {bit}": 1 << bit for bit in range(32)}
EVERY_GROUP = tuple(sorted(_NUMBERED))


class Filter(NamedTuple):
    """The systems that a collider is in, those that it allows (None is all), and denies."""

    systems: Names
    allowed: Names | None
    denied: Names

    def accepts(self, systems: Names) -> bool:
        is_allowed = self.allowed is None or not set(self.allowed).isdisjoint(systems)
        return is_allowed and set(self.denied).isdisjoint(systems)

    def is_torn_by(self, systems: Names) -> bool:
        """Whether it denies them together, yet would allow one of them alone."""
        return not self.accepts(systems) and any(self.accepts((name,)) for name in systems)

    def names(self) -> Names:
        return *self.systems, *(self.allowed or ()), *self.denied

    def masks(self) -> CollisionGroups | None:
        """The groups that it spells out, if it is as save_gltf writes one."""
        names = set(self.names())
        if self.allowed is None or self.denied or not names or not names <= _NUMBERED.keys():
            return None
        return CollisionGroups(_numbered(self.systems), _numbered(self.allowed))


class CollisionSystems:
    """A world's table of filters and of their groups, which changes only by `commit`.

    Each system has a group. Masks cannot deny a collider for one of its several systems, so such
    a set of systems gets a group of its own, as does the empty set.
    """

    def __init__(self, world: PhysicsWorld | None) -> None:
        """Make it before the load puts anything into the world."""
        self._world = world = world or get_default_world()
        bits, filters = (world and world._drawcall.members and world._systems) or ((), ())
        self._bits: dict[Names, int] = dict(bits)
        self._filters = dict.fromkeys(Filter(*each) for each in filters)
        self._known = dict(self._bits), list(self._filters)
        self._newcomers: dict[Collider, Filter] = {}

    def admit(self, one: Filter) -> bool:
        """Add a filter to the table, unless the world has run out of groups."""
        if one in self._filters or one.masks():
            self._filters[one] = None
            return True
        wanted: list[Names] = [(name,) for name in one.names() if name not in _NUMBERED]
        if len(wanted) <= 3 * MAX_SYSTEMS:  # or else it cannot fit, and is slow to compare
            pairs = [(one, other) for other in (one, *self._filters) if other.denied]
            pairs += [(other, one) for other in self._filters if one.denied and not other.masks()]
            wanted += [own.systems for own, other in pairs if other.is_torn_by(own.systems)]
        wanted += [] if one.systems else [()]
        new = [names for names in dict.fromkeys(wanted) if names not in self._bits]
        free = self._free_bits(one) if 0 < len(new) <= MAX_SYSTEMS else []
        if len(new) > len(free):
            return False
        self._bits |= zip(new, free, strict=False)
        self._filters[one] = None
        return True

    def keep_free(self, root: Node) -> None:
        """Have no named system take a bit that the groups at or below `root` single out."""
        chosen = (getattr(node, "collision_groups", None) for node in root.traverse())
        for groups in filter(None, dict.fromkeys(chosen)):
            own, met = (
                tuple(sorted(name for name, bit in _NUMBERED.items() if mask & bit))
                for mask in (groups.membership, groups.filter)
            )
            if own or met:
                self.admit(Filter(own, met, ()))

    def assign(self, chosen: dict[Collider, Filter]) -> None:
        """Give new colliders the groups of their filters, which have been admitted."""
        groups = {one: _groups(one, self._bits) for one in set(chosen.values())}
        for collider, one in chosen.items():
            collider.set_collision_groups(groups[one])
        self._newcomers |= chosen

    @uninterrupted
    def commit(self) -> None:
        """Store the table, and tell the colliders of earlier files about new sets of systems."""
        if self._world is None:
            return
        bits, filters = self._known
        pairs = ((_groups(one, bits), _groups(one, self._bits)) for one in filters)
        if self._bits != bits and (changed := {old: new for old, new in pairs if old != new}):
            for root in self._world._drawcall.roots():
                for node in root.node.traverse():
                    is_earlier = isinstance(node, Collider) and node not in self._newcomers
                    if is_earlier and node.collision_groups in changed:
                        node.set_collision_groups(changed[node.collision_groups])
        table = tuple(self._bits.items()), tuple(map(tuple, self._filters))
        self._world._systems = table if self._filters else ()

    def _free_bits(self, newcomer: Filter) -> list[int]:
        """From the top down, since programs number their own groups from the bottom up."""
        taken = sum(self._bits.values())
        for one in newcomer, *self._filters:
            if groups := one.masks():
                for mask in groups.membership, groups.filter:
                    taken |= mask if mask.bit_count() <= 16 else ALL ^ mask  # those singled out
            else:
                taken |= _numbered(one.names())
        return [1 << bit for bit in reversed(range(MAX_SYSTEMS)) if not taken >> bit & 1]


def _groups(one: Filter, bits: dict[Names, int]) -> CollisionGroups:
    if groups := one.masks():
        return groups
    each = sum(bits.get((name,), 0) for name in one.systems) | _numbered(one.systems)
    named = sum(bit for names, bit in bits.items() if one.accepts(names))
    others = _numbered(name for name in _NUMBERED if one.accepts((name,))) & ~sum(bits.values())
    return CollisionGroups(bits.get(one.systems, each), named | others | _UNFILTERED)


def _numbered(names: Iterable[str]) -> int:
    return sum(_NUMBERED.get(name, 0) for name in set(names))
