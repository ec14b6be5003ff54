"""What a snapshot keeps of plain nodes' switches. Those have no ids, so it counts up to them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import takewhile

from drawcall_physics.runtime.member import Member, Record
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


class Moves(dict[Place | None, bool]):
    """Whether a place, or one above it, hangs elsewhere than it first did. It is for one moment."""

    def __missing__(self, place: Place | None) -> bool:
        unknown = []
        while place is not None and place not in self:
            unknown.append(place)
            place = place.parent
        has_moved = self.setdefault(place, False)
        for below in reversed(unknown):
            has_moved = self[below] = has_moved or below.parent_number != 0
        return has_moved

    def of(self, place: Place) -> tuple[tuple[int, int], ...]:
        """The level of each such place from here up, and the number of its parent."""
        way = enumerate(takewhile(self.__getitem__, place.lineage()))
        return tuple((level, one.parent_number) for level, one in way if one.parent_number)


def restore_switches(members: Iterable[Member], stored: Callable[[Member], Record | None]) -> None:
    """Set those above the members. `stored` gives None for one that the restore leaves as it is."""
    wanted = {
        above: not above.is_on
        for member in members
        if (record := stored(member)) and ("off" in record or member.suspended)
        for level, above in _as_recorded(member, record)
        if above.has_plain_switch() and above.is_on == (level in record.get("off", ()))
    }
    for place, is_on in wanted.items():
        # What has come into it since, and took part then, must go on doing so.
        below = (one for one in place.traverse() if isinstance(one, Member))
        if is_on or all("off" in (stored(one) or ()) for one in below):
            place.set_enabled(is_on)


def _as_recorded(member: Member, record: Record) -> Iterator[tuple[int, Place]]:
    """The way up, as far as it has the nodes that it had then."""
    numbers = dict(record.get("moves", ()))
    for level, above in _up(member, None):
        yield level, above
        if above.parent_number != numbers.get(level, 0):
            return


def _up(place: Place, end: Place | None) -> Iterator[tuple[int, Place]]:
    return enumerate(takewhile(lambda above: above is not end, place.lineage()))
