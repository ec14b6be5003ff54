"""Who listens to what, and the queue through which events reach them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from drawcall_physics.runtime.backend import BEGIN, END, ENTER, EXIT, WORLD_BEGIN, EventRecord
from drawcall_physics.runtime.listeners import Listeners, Unsubscribe, raise_collected

if TYPE_CHECKING:
    from drawcall_physics.runtime.registry import Registry

_OPENERS = {EXIT: ENTER, END: BEGIN}


class Audience(dict[int, Listeners]):
    """One object's listeners, by kind of event. It tells the engine which kinds have any."""

    def __init__(self, registry: Registry, id: int) -> None:
        self._registry, self._id = registry, id

    def subscribe(self, kind: int, callback: Callable[[Any], object], node: object) -> Unsubscribe:
        remove = self.setdefault(kind, Listeners()).subscribe(callback, node)
        self.announce()

        def unsubscribe() -> None:
            remove()
            if self:
                self.announce()

        return unsubscribe

    def kinds(self) -> int:
        """One bit for each kind that has a listener."""
        return sum(1 << kind for kind, listeners in self.items() if listeners)

    def announce(self) -> None:
        self._registry.engine.listen(self._id, self.kinds())

    def dismiss(self) -> None:
        """Drop every listener, also in the middle of a delivery."""
        for listeners in self.values():
            listeners.clear()
        self.clear()


class Dispatcher:
    """Delivers events in order. Those that a listener causes wait for the current batch."""

    def __init__(self, registry: Registry) -> None:
        self.world_audience = Audience(registry, 0)
        self.delivering = False
        self._members = registry.members
        self._queue: deque[tuple[int, Any, Any, object]] = deque()
        self._dropped: set[tuple[int, Any, Any]] = set()

    def post(self, records: Iterable[EventRecord]) -> None:
        """Queue the engine's events. They are built now, while ids and parts still fit."""
        members, queue = self._members, self._queue
        for kind, id, other_id, details in records:
            subject, other = members[id], members.get(other_id)
            queue.append((kind, subject, other, subject.event(kind, other, details)))

    def deliver(self, errors: list[Exception]) -> None:
        """Call the listeners of all that is queued, and collect what they raise."""
        queue, dropped = self._queue, self._dropped
        self.delivering = True
        try:
            while queue:
                kind, subject, other, event = queue.popleft()
                if kind in _OPENERS:
                    if dropped and (_OPENERS[kind], subject, other) in dropped:
                        continue
                elif subject.disposed or (other is not None and other.disposed):
                    dropped.add((kind, subject, other))
                    continue
                audience = self.world_audience if kind == WORLD_BEGIN else subject.audience
                if audience and (listeners := audience.get(kind)):
                    listeners.call(event, errors)
            dropped.clear()
        finally:
            self.delivering = False

    def flush(self) -> None:
        """Deliver what a disposal owes: now, unless a batch is under way and will do so."""
        if self._queue and not self.delivering:
            errors: list[Exception] = []
            self.deliver(errors)
            raise_collected(errors)

    def clear(self) -> None:
        self._queue.clear()
        self._dropped.clear()
