"""Paths, which tell any two nodes of a tree or a world apart, and the search for one."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place

EDITS = [0]  # counts the changes of parent and of name, after which what is known of roots is old
_MISLEADING = re.compile(r"[\\/]|#(?=\d+\Z)|\[(?=\d+\]\Z)")
_last_search: list[Any] = [(None, None, None)]  # the count of edits, a root, and its registry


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


class RootNames:
    """The ranks of a world's roots among their namesakes, found as far as they are asked for."""

    def __init__(self, registry: Any, stamp: object) -> None:
        self.stamp = stamp
        self._members = iter(list(registry.members.values()))
        self._seen: set[Place | None] = {None}
        self._counts: dict[str, int] = {}
        self._ranks: dict[Place, int] = {}

    def rank(self, root: Place) -> int:
        while root not in self._ranks and (place := next(self._members, None)):
            while place not in self._seen:
                self._seen.add(place)
                if place.parent is None:
                    name = _name(place)
                    self._ranks[place] = self._counts[name] = self._counts.get(name, -1) + 1
                place = place.parent
        return self._ranks.get(root, 0)


def rename(place: Place, name: str) -> None:
    EDITS[0] += 1
    parent = place.parent
    if parent is not None and parent.namesakes and not parent.namesakes.rename(place, name):
        parent.namesakes = None
    place.name = name


def label(place: Place, rank: int = 0) -> str:
    """Its part of a path, after `rank` siblings of its name."""
    return _MISLEADING.sub(_escaped, _name(place)) + _suffix(place, rank)


def path_of(place: Place) -> str:
    path = _path(place)
    if place.parent is None and not place.node.name and _named(place, path):
        return f"{path}[0]"  # a search for its class's name means the node that has that name
    return path


def find(tops: list[Place], text: str) -> Place | None:
    """The place with that whole path; or the first of that name; or one with a path from a top."""
    for search in _at_path, _named, _at_loose_path:
        for top in tops:
            if (place := search(top, text)) is not None:
                return place
    return None


def _at_path(top: Place, text: str) -> Place | None:
    if "/" not in text and (top.parent is not None or not _may_begin(top, text)):
        return None
    own = _path(top)
    if text in (own, f"{own}[0]"):
        return top if text == path_of(top) else None
    return _descend(top, text[len(own) + 1 :], label) if text.startswith(f"{own}/") else None


def _may_begin(root: Place, text: str) -> bool:
    return "\\" in text or text.startswith(_name(root))


def _named(top: Place, name: str) -> Place | None:
    return next((place for place in top.traverse() if place.node.name == name), None)


def _at_loose_path(top: Place, text: str) -> Place | None:
    """As someone would type it: from `top` down, or with no backslashes."""
    whole = "".join(f"{_as_typed(one, _rank(one))}/" for one in reversed(list(top.lineage())))
    rests = dict.fromkeys((text, text.removeprefix(whole)))
    found = (_descend(top, rest, step) for step in (label, _as_typed) for rest in rests)
    return next(filter(None, found), None)


def _descend(top: Place, path: str, step: Callable[[Place, int], str]) -> Place | None:
    stack = [(top, path + "/")]
    while stack:
        place, rest = stack.pop()
        if not rest:
            return place
        # A name may have a slash in it, so more than one child can match.
        matches = [(kid, text) for kid, text in _steps(place, step) if rest.startswith(text)]
        stack += [(kid, rest[len(text) :]) for kid, text in reversed(matches)]
    return None


def _path(place: Place) -> str:
    *below, root = place.lineage()
    steps = (label(one, _rank(one)) for one in reversed(below))
    return "/".join((label(root, _root_rank(root)), *steps))


def _escaped(sign: re.Match[str]) -> str:
    return "\\" + sign[0]


def _as_typed(place: Place, rank: int) -> str:
    return _name(place) + _suffix(place, rank)


def _suffix(place: Place, rank: int) -> str:
    if (id := place.creation_order()) and (rank or not place.node.name):
        return f"#{id}"
    return f"[{rank}]" if rank else ""


def _root_rank(root: Place) -> int:
    """How many roots of its name come before it in its world."""
    if root.creation_order() and not root.node.name:
        return 0
    if (registry := _registry_of(root)) is None:
        return 0
    stamp = EDITS[0], registry.last_id, registry.rewinds
    table, registry.root_names = registry.root_names, None  # as in `_rank`
    if table is None or table.stamp != stamp:
        table = RootNames(registry, stamp)
    rank: int = table.rank(root)
    registry.root_names = table
    return rank


def _registry_of(root: Place) -> Any:
    """That of the first body, joint or trigger in the tree, if there is one."""
    edits, known, registry = _last_search[0]
    if edits == EDITS[0] and known() is root and not root.creation_order():
        return registry and registry()
    first = next((one for one in root.traverse() if one.creation_order()), None)
    registry = first and first.registry
    _last_search[0] = EDITS[0], weakref.ref(root), registry and weakref.ref(registry)
    return registry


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


def _steps(parent: Place, step: Callable[[Place, int], str]) -> Iterator[tuple[Place, str]]:
    counts: dict[str, int] = {}
    for child in parent.children:
        counts[_name(child)] = rank = counts.get(_name(child), -1) + 1
        yield child, step(child, rank) + "/"
