"""Keeps Ctrl-C from landing in the middle of work that must be whole."""

import signal
from collections.abc import Callable
from types import FrameType
from typing import Self


class HeldInterrupt:
    """Holds back a Ctrl-C until the `with` block ends. A second one goes through at once.

    A long loop in the block calls `release()` between its rounds.
    """

    pending = False
    _handler: Callable[[int, FrameType | None], object] | None = None

    def __enter__(self) -> Self:
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler):
            self._handler = handler
            try:
                signal.signal(signal.SIGINT, self)
            except ValueError:  # not the main thread, so no signal can land here
                self._handler = None
        return self

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.pending = not self.pending
        if not self.pending and self._handler is not None:
            self._handler(number, frame)

    def __exit__(self, *exception: object) -> None:
        # A callback may have installed a handler of its own meanwhile.
        installed: object = signal.getsignal(signal.SIGINT)
        if installed is self:
            signal.signal(signal.SIGINT, self._handler)
        self.release()

    def release(self) -> None:
        """Let a held Ctrl-C through now. By default that raises KeyboardInterrupt."""
        if self.pending:
            self(signal.SIGINT, None)
