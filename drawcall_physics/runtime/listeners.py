"""A list of callbacks that may change while it is being called."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from drawcall_physics.interruptions import calls_out
from drawcall_physics.math import checks

Unsubscribe: TypeAlias = Callable[[], None]
Turns: TypeAlias = Iterator[tuple[object, Callable[[Any], object]]]


class Listeners(dict[object, Callable[[Any], object]]):
    """Callbacks in the order of subscription, each under a token of its own."""

    is_muted = False

    def subscribe(self, callback: Callable[[Any], object], node: object = None) -> Unsubscribe:
        if not callable(callback):
            raise checks.wrong_type(callback, "callback", "callable", node)
        token = object()
        self[token] = callback

        def unsubscribe() -> None:
            self.pop(token, None)

        return unsubscribe

    def turns(self) -> Turns:
        """Those that are subscribed now. A `call` that was cut short can go on with the rest."""
        return iter((*self.items(),))

    @calls_out
    def call(self, turns: Turns, argument: object, errors: list[BaseException] | None) -> None:
        """Call those that are still subscribed. With `errors`, collect what they raise."""
        for token, callback in turns:
            try:
                if token in self and not self.is_muted:
                    callback(argument)
            except BaseException as error:
                if errors is None:
                    raise
                errors.append(error)


def raise_collected(errors: list[BaseException]) -> None:
    """Raise one error as it is, and several as a group. An exit or a cancellation goes first."""
    if not errors:
        return
    for error in errors:
        if not isinstance(error, Exception):
            try:
                raise_collected([other for other in errors if isinstance(other, Exception)])
            finally:
                raise error
    if len(errors) == 1:
        raise errors[0]
    raise BaseExceptionGroup("several physics callbacks failed", errors)
