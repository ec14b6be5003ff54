"""What a node remembers of the parents that it has left. It keeps none of them alive."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from drawcall_physics.math.transform import Transform

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


class FormerParents:
    """Numbers a node's parents in the order that it first had them. Having none counts as one."""

    def __init__(self) -> None:
        self._numbers: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()
        self._last = 0

    def number(self, new: Place | None, old: Place | None, old_number: int) -> int:
        self._numbers[old or self] = old_number
        self._last = max(self._last, old_number)
        if (new or self) not in self._numbers:
            self._numbers[new or self] = self._last = self._last + 1
        return self._numbers[new or self]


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
