"""The names of keys, which are pyglet's in lower case, and what is bound to them."""

import string
from collections.abc import Callable
from typing import NamedTuple

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.runtime.listeners import Unsubscribe

_NAMED = (
    *("space", "enter", "tab", "backspace", "escape", "left", "right", "up", "down"),
    *("lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt"),
    *("insert", "delete", "home", "end", "pageup", "pagedown"),
    *("minus", "equal", "plus", "comma", "period", "slash", "backslash", "semicolon"),
    *("apostrophe", "grave", "bracketleft", "bracketright"),
)
NAMES = (*string.ascii_lowercase, *string.digits, *(f"f{n}" for n in range(1, 13)), *_NAMED)


def checked_key(name: str) -> str:
    if checks.instance(name, "key", str).lower() not in NAMES:
        raise ValidationError(
            f'there is no key {name!r}. Use a letter, a digit, "f1" to "f12", '
            f"or one of: {', '.join(_NAMED)}."
        )
    return name.lower()


class Binding(NamedTuple):
    key: str
    callback: Callable[[], object]
    description: str


class Keyboard:
    """The keys that are down, and their bindings. An app's own hide the built-in ones."""

    def __init__(self) -> None:
        self.down: set[str] = set()
        self.built_in: list[Binding] = []
        self._own: dict[object, Binding] = {}

    def bind(self, key: str, callback: Callable[[], object], description: str) -> Unsubscribe:
        if not callable(callback):
            raise checks.wrong_type(callback, "callback", "callable")
        token = object()
        checks.instance(description, "description", str)
        self._own[token] = Binding(checked_key(key), callback, description)

        def unsubscribe() -> None:
            self._own.pop(token, None)

        return unsubscribe

    def press(self, key: str) -> None:
        self.down.add(key)
        for binding in self._bindings():
            if binding.key == key:
                binding.callback()

    def help(self) -> list[tuple[str, str]]:
        """Keys and what they do. Those with the same description share a row."""
        rows: dict[str, list[str]] = {}
        for key, _, description in self._bindings():
            if description:
                rows.setdefault(description, []).append(key.capitalize())
        return [(" ".join(keys), description) for description, keys in rows.items()]

    def _bindings(self) -> list[Binding]:
        taken = {binding.key for binding in self._own.values()}
        return [*self._own.values(), *(b for b in self.built_in if b.key not in taken)]
