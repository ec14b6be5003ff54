"""A tree of places in a pickle."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


def state_of(place: Place) -> dict[str, Any]:
    """The root carries the whole tree as a flat list, so that a deep one does not recurse."""
    kind: type = type(place)
    names = _pickled(kind, place.UNPICKLED)
    state = {name: getattr(place, name) for name in names if hasattr(place, name)}
    *_, root = place.lineage()
    if root is not place:
        return state | {"tree": root}
    tree = [place]
    for below in tree:
        tree += below.children
    return state | {"tree": [(below, below.parent) for below in tree[1:]]}


def take_state(place: Place, state: dict[str, Any]) -> None:
    tree = state.pop("tree")
    for name, value in state.items():
        setattr(place, name, value)
    for child, parent in tree if isinstance(tree, list) else ():
        child.parent, child.owner = parent, parent if parent.IS_OWNER else parent.owner
        parent.children = parent.children or {}
        parent.children[child] = None


@cache
def _pickled(kind: type, left_out: tuple[str, ...]) -> list[str]:
    slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return [name for name in slots if name not in left_out]
