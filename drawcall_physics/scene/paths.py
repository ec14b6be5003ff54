"""Paths, which tell any two nodes of a tree apart, and the search for one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


class Namesakes:
    """A node's children by name, so that one path among thousands of siblings is quick."""

    def __init__(self) -> None:
        self._groups: dict[str, dict[Place, None]] = {}
        self._names: dict[Place, str] = {}

    def rank(self, child: Place) -> int:
        """How many siblings of its name come before it. For one with an id, 1 stands for any."""
        children = child.parent.children
        newcomers = list(islice(reversed(children), len(children) - len(self._names)))
        self._enter(reversed(newcomers))
        if self._names.get(child) != _name(child):  # as when a subclass has a `name` of its own
            self._groups, self._names = {}, {}
            self._enter(children)
        group = self._groups[self._names[child]]
        if next(iter(group)) is child:
            return 0
        return 1 if child.creation_order() else list(group).index(child)

    def _enter(self, children: Iterable[Place]) -> None:
        for child in children:
            self._names[child] = name = _name(child)
            self._groups.setdefault(name, {})[child] = None

    def strike(self, child: Place) -> None:
        if (name := self._names.pop(child, None)) is not None:
            del self._groups[name][child]
            if not self._groups[name]:
                del self._groups[name]

    def rename(self, child: Place, name: str) -> bool:
        """Returns False if it cannot tell where the child belongs."""
        if child in self._names:
            if not name or name in self._groups:
                return False
            self.strike(child)
            self._groups[name], self._names[child] = {child: None}, name
        return True


def rename(place: Place, name: str) -> None:
    parent = place.parent
    if parent is not None and parent.namesakes and not parent.namesakes.rename(place, name):
        parent.namesakes = None
    place.name = name


def label(place: Place, rank: int = 0) -> str:
    """Its part of a path, after `rank` siblings of its name."""
    if (id := place.creation_order()) and (rank or not place.node.name):
        return f"{_name(place)}#{id}"
    return f"{_name(place)}[{rank}]" if rank else _name(place)


def path_of(place: Place) -> str:
    return "/".join(label(one, _rank(one)) for one in reversed(list(place.lineage())))


def find(top: Place, text: str) -> Place | None:
    """The first place of that name, or else the one with that path, whole or from `top` down."""
    for place in top.traverse():
        if place.node.name == text:
            return cast("Place", place)
    own = path_of(top) + "/"
    stack = [(top, text + "/")]
    if (text + "/").startswith(own):
        stack.append((top, (text + "/")[len(own) :]))
    while stack:
        place, rest = stack.pop()
        if not rest:
            return place
        # A name may have a slash in it, so more than one child can match.
        matches = [(kid, step) for kid, step in _steps(place) if rest.startswith(step)]
        stack += [(kid, rest[len(step) :]) for kid, step in reversed(matches)]
    return None


def _name(place: Place) -> str:
    return str(place.node.name) or type(place.node).__name__


def _rank(place: Place) -> int:
    parent = place.parent
    if parent is None or len(parent.children) == 1:
        return 0
    # Taken away meanwhile, so that being cut short leaves no half-made table.
    table, parent.namesakes = parent.namesakes or Namesakes(), None
    rank: int = table.rank(place)
    parent.namesakes = table
    return rank


def _steps(parent: Place) -> Iterator[tuple[Place, str]]:
    counts: dict[str, int] = {}
    for child in parent.children:
        counts[_name(child)] = rank = counts.get(_name(child), -1) + 1
        yield child, label(child, rank) + "/"
