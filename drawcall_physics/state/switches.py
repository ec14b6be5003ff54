"""What a snapshot keeps of plain nodes' switches. Those have no ids, so it counts up to them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import takewhile

from drawcall_physics.runtime.member import Member
from drawcall_physics.scene.place import Place


def switched_off(place: Place, end: Place | None = None) -> tuple[int, ...]:
    """How many levels above `place` the plain nodes are that are off, short of `end`."""
    if place.is_on and not place.suspended:
        return ()
    return tuple(level for level, above in _up(place, end) if not above.is_on)


def switches(
    stored: Iterable[tuple[Place, Collection[int]]], end: Place
) -> dict[Place, bool] | None:
    """The switches that make `switched_off` give what is stored, or None if there are none."""
    found: dict[Place, bool] = {}
    for place, off in stored:
        way = dict(_up(place, end))
        if not all(level in way and way[level].has_plain_switch() for level in off):
            return None
        for level, above in way.items():
            if found.setdefault(above, level not in off) == (level in off):
                return None
    return found


def restore_switches(
    members: Iterable[Member], stored: Callable[[Member], Collection[int]]
) -> None:
    """Set those above the members. One stays if a change of parents makes the records disagree."""
    doubted = {
        above: None
        for member in members
        if (off := stored(member)) or member.suspended
        for level, above in _up(member, None)
        if above.has_plain_switch() and above.is_on == (level in off)
    }
    for place in doubted:
        below = [(place, 0)]
        for one, level in below:
            below += [(child, level + 1) for child in one.children]
        votes = (level in stored(one) for one, level in below if isinstance(one, Member))
        if all(is_off == place.is_on for is_off in votes):
            place.set_enabled(not place.is_on)


def _up(place: Place, end: Place | None) -> Iterator[tuple[int, Place]]:
    return enumerate(takewhile(lambda above: above is not end, place.lineage()))
