"""A list of callbacks that may change while it is being called."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from drawcall_physics.math import checks

Unsubscribe: TypeAlias = Callable[[], None]


class Listeners(dict[object, Callable[[Any], object]]):
    """Callbacks in the order of subscription, each under a token of its own."""

    def subscribe(self, callback: Callable[[Any], object], node: object = None) -> Unsubscribe:
        if not callable(callback):
            raise checks.wrong_type(callback, "callback", "callable", node)
        token = object()
        self[token] = callback

        def unsubscribe() -> None:
            self.pop(token, None)

        return unsubscribe

    def current(self) -> Iterator[Callable[[Any], object]]:
        """Those that are subscribed now, and still are when their turn comes."""
        return (callback for token, callback in list(self.items()) if token in self)

    def call(self, argument: object, errors: list[Exception]) -> None:
        """Call each, and collect what they raise."""
        for token, callback in (*self.items(),):
            try:
                if token in self:
                    callback(argument)
            except Exception as error:
                errors.append(error)


def raise_collected(errors: list[Exception]) -> None:
    """Raise the one error as it is, or several as a group."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        raise ExceptionGroup("several physics callbacks failed", errors)
