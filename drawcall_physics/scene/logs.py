"""Logs that tell a renderer or a cache which nodes have changed, so it need not look at all."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


class EditLog(set["weakref.ref[Place]"]):
    """Collects the nodes that have changed, of those that it is subscribed to."""

    def __init__(self) -> None:
        self.plans: list[Any] = []  # they hold such nodes, and go when one is disposed

    def follows(self, node: Place) -> bool:
        return any(log() is self for log in node.edit_logs)

    def subscribe(self, node: Place) -> None:
        if not node.edit_logs:
            node.edit_logs = (weakref.ref(self),)
        elif not self.follows(node):
            node.edit_logs = (
                *(log for log in node.edit_logs if log() is not None),
                weakref.ref(self),
            )


class LookLog(dict["Place", None]):
    """Collects, in order, the nodes that came, went or look different. Moves are not logged.

    It logs the nodes that it is subscribed to, and of their new children.
    """

    def subscribe(self, node: Place) -> None:
        others = [log for log in node.look_logs if log() is not None and log() is not self]
        node.look_logs = (*others, weakref.ref(self))
