"""The numbers of the parents that a node has had. It keeps none of them alive."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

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
