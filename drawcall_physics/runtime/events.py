"""Who listens to what, and the queue through which events reach them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakValueDictionary

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.runtime.backend import BEGIN, END, ENTER, EXIT, WORLD_BEGIN, EventRecord
from drawcall_physics.runtime.listeners import Listeners, Turns, Unsubscribe, raise_collected

if TYPE_CHECKING:
    from drawcall_physics.runtime.registry import Registry

_OPENERS = {EXIT: ENTER, END: BEGIN}

Queued: TypeAlias = tuple[int, Any, Any, object, Any]
"""The kind, the member that receives it, the other one, the event, and what that was built from."""


class Audience(dict[int, Listeners]):
    """One object's listeners, by kind of event. It tells the engine which kinds have any."""

    def __init__(self, registry: Registry, id: int) -> None:
        self._registry, self._id = registry, id

    @uninterrupted
    def subscribe(self, kind: int, callback: Callable[[Any], object], node: object) -> Unsubscribe:
        remove = self.setdefault(kind, Listeners()).subscribe(callback, node)
        self.announce()

        @uninterrupted
        def unsubscribe() -> None:
            remove()
            if self and not self[kind].is_muted:
                self.announce()

        return unsubscribe

    def kinds(self) -> int:
        """One bit for each kind that has a listener."""
        return sum(1 << kind for kind, listeners in self.items() if listeners)

    def announce(self) -> None:
        self._registry.engine.listen(self._id, self.kinds())

    def mute(self, is_muted: bool) -> None:
        """Keep the listeners, but call none, also in the middle of a delivery."""
        for listeners in self.values():
            listeners.is_muted = is_muted

    def dismiss(self) -> None:
        """Drop every listener, also in the middle of a delivery."""
        for listeners in self.values():
            listeners.clear()
        self.clear()


class Dispatcher:
    """Delivers events in order. Those that a listener causes wait for the current batch.

    A delivery that is cut short loses nothing: the next one goes on from there.
    """

    def __init__(self, registry: Registry) -> None:
        self.world_audience = Audience(registry, 0)
        self.delivering = False
        self.queue: deque[Queued] = deque()
        self.round: tuple[Listeners, Turns, object] | None = None  # of the event that is going out
        self._members = registry.members
        self._dropped: set[tuple[int, Any, Any]] = set()
        # Disposed members whose exits a snapshot still owes.
        self._departed: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def built(self, records: Iterable[EventRecord]) -> list[Queued]:
        """The engine's events, for the queue. They are built now, while ids and parts still fit."""
        members, events = self._members, []
        for kind, id, other_id, details in records:
            subject, other = members[id], members.get(other_id)
            events.append((kind, subject, other, subject.event(kind, other, details), details))
        return events

    def deliver(self, errors: list[BaseException]) -> None:
        """Call the listeners of all that is queued, and collect what they raise."""
        queue, dropped = self.queue, self._dropped
        self.delivering = True
        try:
            if self.round is not None:
                Listeners.call(*self.round, errors)
            while queue:
                kind, subject, other, event, _ = queue[0]
                audience = self.world_audience if kind == WORLD_BEGIN else subject.audience
                listeners = audience and audience.get(kind)
                if kind in _OPENERS:
                    if dropped and (_OPENERS[kind], subject, other) in dropped:
                        listeners = None
                elif subject.disposed or (other is not None and other.disposed):
                    dropped.add((kind, subject, other))
                    listeners = None
                if listeners:
                    turns = listeners.turns()
                    self.round = listeners, turns, event
                del queue[0]
                if listeners:
                    listeners.call(turns, event, errors)
            self.round = None
            dropped.clear()
        finally:
            self.delivering = False

    def flush(self) -> None:
        """Deliver what is owed: now, unless a batch is under way and will do so."""
        if (self.queue or self.round) and not self.delivering:
            errors: list[BaseException] = []
            self.deliver(errors)
            raise_collected(errors)

    def clear(self) -> None:
        self.queue.clear()
        self.round = None
        self._dropped.clear()

    # Snapshots

    def owed(self) -> list[EventRecord]:
        """What has yet to go out, with bytes as hex."""
        records, dropped = [], set(self._dropped)
        for kind, subject, other, _, details in self.queue:
            is_gone = other is not None and other.disposed
            if subject.disposed or (is_gone and kind not in _OPENERS):
                dropped.add((kind, subject, other))
            elif (_OPENERS.get(kind), subject, other) not in dropped:
                if is_gone:
                    self._departed[other.id] = other
                stored = details.hex() if isinstance(details, bytes) else details
                records.append((kind, subject.id, 0 if other is None else other.id, stored))
        return records

    def revived(self, owed: Iterable[EventRecord]) -> list[Queued]:
        """Those events for the queue, but for the exits of bodies that nobody remembers."""
        events = []
        for kind, id, other_id, stored in owed:
            subject = self._members[id]
            other = self._members.get(other_id) or self._departed.get(other_id)
            if other is not None or not other_id:
                details = bytes.fromhex(stored) if isinstance(stored, str) else stored
                events.append((kind, subject, other, subject.event(kind, other, details), details))
        return events
