"""Keeps signal handlers and finalizers from cutting into work that must be whole.

Python runs a handler only as a function starts, as a loop turns, or after a native call. So a call
is whole if its changes come last and in one go, or if it is `uninterrupted`, which takes 2 µs. The
few that are too frequent for that do their work again when it is cut short.
"""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it at ten times the cost
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from threading import current_thread, main_thread
from types import CodeType, FrameType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_CTRL_C = (_signal.SIGINT,)
_NAMES = "INT", "TERM", "ALRM", "VTALRM", "PROF", "HUP", "QUIT", "USR1", "USR2", "XCPU", "BREAK"
_HANDLED = [getattr(_signal, "SIG" + name) for name in _NAMES if hasattr(_signal, "SIG" + name)]

# These only use the public API, as a program does.
_CLIENTS = "drawcall_physics.viewer", "drawcall_physics.formats"
_CALLING_OUT: set[CodeType] = set()


class HeldSignals:
    """Holds back signals until the `with` block ends. A second Ctrl-C goes through at once.

    A long loop in the block calls `release()` between its rounds.
    """

    __slots__ = ("_handlers", "_holds", "pending")

    def __init__(self, numbers: Sequence[int] = _HANDLED) -> None:
        self.pending: dict[int, FrameType | None] = {}
        self._holds = False
        self._handlers: list[tuple[int, Any]] = []
        if current_thread() is main_thread():  # no other runs handlers
            handlers = zip(numbers, map(_signal.getsignal, numbers), strict=False)
            self._handlers = [pair for pair in handlers if callable(pair[1])]

    def __enter__(self) -> Self:
        try:
            for number, _ in self._handlers:
                _signal.signal(number, self)
        except BaseException:
            self._hand_back()
            raise
        self._holds = True
        return self

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._holds and not (number in _CTRL_C and number in self.pending):
            self.pending[number] = frame
            return
        self.pending.pop(number, None)
        try:
            dict(self._handlers)[number](number, frame)
        except BaseException:
            self.__exit__()  # or this may be what keeps that from running
            raise

    def __exit__(self, *exception: object) -> None:
        self._holds = False
        try:
            self._hand_back()
        except BaseException:
            self._hand_back()
            raise
        finally:
            if self.pending:
                self.release()

    def release(self) -> None:
        """Run the handlers of the signals that have come. They may raise."""
        if self.pending:
            number, frame = self.pending.popitem()
            try:
                dict(self._handlers)[number](number, frame)
            finally:
                self.release()

    def _hand_back(self) -> None:
        for number, handler in self._handlers:
            if _signal.getsignal(number) is self:  # or a callback has installed its own
                _signal.signal(number, handler)


def uninterrupted(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Has signals wait for the function to end. It must call none of the user's callbacks."""

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with HeldSignals():
            return function(*arguments, **keywords)

    return call


def holding_ctrl_c(
    function: Callable[Concatenate[Callable[[], None], _Arguments], _Result],
) -> Callable[_Arguments, _Result]:
    """For a long call that runs callbacks, so that other signals must get through.

    The function's first argument is a call that lets a waiting Ctrl-C strike.
    """

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        signals = HeldSignals(_CTRL_C)
        try:
            with signals:
                return function(signals.release, *arguments, **keywords)
        except BaseException:
            signals.__exit__()  # another signal may have struck as that began
            raise

    return call


def calls_out(function: _Function) -> _Function:
    """Marks a function of the library below which all is in order, so that anything may be done."""
    _CALLING_OUT.add(function.__code__)
    return function


def is_cutting_in() -> bool:
    """Whether the caller was called in the middle of the library's work, as a finalizer may be."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and frame.f_code not in _CALLING_OUT:
        module = frame.f_globals.get("__name__") or ""
        if module.startswith("drawcall_physics.") and not module.startswith(_CLIENTS):
            return True
        frame = frame.f_back
    return False
