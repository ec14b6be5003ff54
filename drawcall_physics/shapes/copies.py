"""Keeps the shapes that were built from geometries, and limits the copies that scales make."""

from collections import deque
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from drawcall_physics.errors import ValidationError
from drawcall_physics.runtime.backend import Shape
from drawcall_physics.scene.node import Node

MAX_COPIED_BYTES = 600_000_000  # of one world
_IDLE_KEPT = 64  # per geometry and form, so that endless random scales do not pile up


class Copies:
    """The shapes of one geometry in one form, by scale and shear, for as long as any is used."""

    def __init__(self) -> None:
        self.shapes: WeakValueDictionary[Any, Shape] = WeakValueDictionary()
        self.latest: deque[Shape] = deque(maxlen=_IDLE_KEPT)
        self.bytes = 0  # of each


class Allowance:
    """What one world spends on shapes that differ from another only in scale."""

    def __init__(self) -> None:
        self._costs: WeakKeyDictionary[Shape, int] = WeakKeyDictionary()
        self._spent = 0  # at most: some may have been freed

    def check(self, cost: int, node: Node | None, free_idle: Callable[[], None]) -> None:
        """Raise unless another copy fits."""
        if self._spent + cost > MAX_COPIED_BYTES:
            free_idle()
            self._spent = sum(self._costs.values())
        if self._spent + cost > MAX_COPIED_BYTES:
            raise ValidationError(
                f"each scale of a mesh needs its own copy of the shape, and this world's "
                f"{len(self._costs)} copies leave no room for one of {cost / 1e6:.3g} MB within "
                f"{MAX_COPIED_BYTES / 1e6:g} MB. Round the scales to a few values, which colliders "
                "then share, or collide with a simpler geometry.",
                node,
            )

    def charge(self, shape: Shape, cost: int) -> None:
        self._costs[shape] = cost
        self._spent += cost
