"""Taking a node from its parent so that adding it again undoes that."""

from __future__ import annotations

import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math.transform import IDENTITY, Transform, compose, relative

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


class Removal:
    """A node was at `local` below a parent whose world transform was `above`.

    is_baked: whether it has been given the world transform that it had, as prepared bodies need.
    """

    __slots__ = ("_parent", "above", "is_baked", "local")

    def __init__(
        self, parent: Place | None, above: Transform, local: Transform, is_baked: bool
    ) -> None:
        self._parent = None if parent is None else weakref.ref(parent)
        self.above, self.local, self.is_baked = above, local, is_baked

    def __reduce__(self) -> tuple[Any, ...]:
        return Removal, (self.parent(), self.above, self.local, self.is_baked)

    def parent(self) -> Place | None:
        return None if self._parent is None else self._parent()


def remove(place: Place) -> None:
    """Detach it, so that adding it to the same parent again undoes that."""
    parent, above, local = place.parent, place.above(), place.local_transform()
    place.detach()
    if above != IDENTITY and (place.children or place.creation_order()):
        place.removal = Removal(parent, above, local, place.holds_anchor())


def local_for(place: Place, parent: Place) -> Transform:
    """The local transform that add() gives it."""
    local, removal = place.local_transform(), place.removal
    if removal is None or not removal.is_baked or removal.parent() is not parent:
        return local
    is_unmoved = local == compose(removal.above, removal.local)
    return removal.local if is_unmoved else relative(removal.above, local)


def bake_removal(place: Place) -> None:
    """Something in it is about to be prepared. If it was deleted, that happens where it was.

    Or else its poses, scales and joints would be fixed without its parent's transform.
    """
    removal = place.removal
    if removal is None or removal.is_baked or place.is_enabled() or place.holds_anchor():
        return
    with suppress(StateError, ValidationError):  # a trigger in it was prepared elsewhere
        place.move(compose(removal.above, place.local))
        place.removal = Removal(removal.parent(), removal.above, removal.local, True)
