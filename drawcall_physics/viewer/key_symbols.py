"""Gives pyglet's key symbols our names. Import this only after `display.load_opengl()`."""

import ctypes
from typing import Any

from pyglet.window import key

from drawcall_physics.viewer.keys import NAMES

_NAMES = {getattr(key, f"_{name}" if name.isdigit() else name.upper()): name for name in NAMES}
_LAYOUT_BITS = 0x6000  # of an X11 key event's state; the rest are modifiers and buttons


class KeySymbols:
    """The names of the keys that one window reports.

    On X11, pyglet reports what a key types, so that 1 may go down and "!" come up. It has no public
    way to the key itself, so we take over its lookup and report the key's code.
    """

    def __init__(self, window: Any) -> None:
        self._names: dict[int, tuple[str, ...]] = {code: (name,) for code, name in _NAMES.items()}
        self._down: set[int] = getattr(window, "pressed_keys", set())  # it drops their repeats
        if hasattr(window, "_event_text_symbol"):
            self._typed, window._event_text_symbol = window._event_text_symbol, self._by_code

    def names(self, symbol: int) -> tuple[str, ...]:
        """The key's own name, and that of what it typed as it went down, such as "plus"."""
        return self._names.get(symbol, ())

    def release_all(self) -> None:
        """Without this, the next press of a key that was let go elsewhere counts as a repeat."""
        self._down.clear()

    def _by_code(self, event: Any) -> tuple[str | None, int | None]:
        text, typed = self._typed(event)
        if not event.xkey.keycode:  # text from an input method
            return text, typed
        symbol = key.user_key(event.xkey.keycode)
        if symbol not in self._down:
            meanings = dict.fromkeys((_unmodified(event.xkey), typed))
            self._names[symbol] = tuple(_NAMES[one] for one in meanings if one in _NAMES)
        return text, symbol


def _unmodified(event: Any) -> int:
    """What the key types in the present layout, with no other key down."""
    from pyglet.libs.x11 import xlib

    plain, symbol = type(event).from_buffer_copy(event), xlib.KeySym()
    plain.state &= _LAYOUT_BITS
    xlib.XLookupString(plain, None, 0, ctypes.byref(symbol), None)
    return symbol.value
