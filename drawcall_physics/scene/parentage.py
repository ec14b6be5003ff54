"""The numbers of the parents that a node has had. It keeps none of them alive."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


class FormerParents:
    """Numbers a node's parents in the order that it first had them. Having none counts as one."""

    __slots__ = "_last", "_numbers", "_room"

    def __init__(self) -> None:
        # A WeakKeyDictionary would cost more than the rest of a change of parent.
        self._numbers: dict[weakref.ref[Place] | None, int] = {}
        self._last = 0
        self._room = 8  # beyond which the parents that have gone are dropped

    def number(self, new: Place | None, old: Place | None, old_number: int) -> int:
        numbers, key = self._numbers, weakref.ref(new) if new else None
        numbers[weakref.ref(old) if old else None] = old_number
        self._last = max(self._last, old_number)
        if key not in numbers:
            numbers[key] = self._last = self._last + 1
            if len(numbers) > self._room:
                self._numbers = {ref: one for ref, one in numbers.items() if not ref or ref()}
                self._room = 2 * len(self._numbers)
        return numbers[key]
