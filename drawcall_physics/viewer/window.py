"""The window: it shows pictures, and turns pyglet's events into keys, clicks, orbits and grabs."""

import math
import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import pyglet
from pyglet.window import key, mouse

from drawcall_physics.files import write_whole
from drawcall_physics.images import as_png
from drawcall_physics.viewer import display
from drawcall_physics.viewer.gpu import Canvas
from drawcall_physics.viewer.grab import Hold, hold
from drawcall_physics.viewer.hud import Hud
from drawcall_physics.viewer.key_symbols import KeySymbols
from drawcall_physics.viewer.keys import Keyboard
from drawcall_physics.viewer.looks import Solid
from drawcall_physics.viewer.playback import Playback
from drawcall_physics.viewer.renderer import Renderer
from drawcall_physics.viewer.sight import Sight
from drawcall_physics.viewer.staging import Stage
from drawcall_physics.viewer.texts import Texts
from drawcall_physics.viewer.timeline import Timeline

_ORBIT = 4.0  # rad, for a drag over the window's height
_ZOOM = 0.88  # for a click of the wheel
_UNSTEADY = 3  # pixels that the pointer may move in a click


class Window:
    """Its `on_...` methods are pyglet's event handlers."""

    def __init__(
        self,
        title: str,
        sight: Sight,
        playback: Playback,
        keyboard: Keyboard,
        close: Callable[[], None],
    ) -> None:
        self._sight, self._camera, self._playback = sight, sight.camera, playback
        self._keyboard, self._close = keyboard, close
        # Where the button went down and on what, until that becomes a drag.
        self._click: tuple[tuple[float, float], Solid | None] | None = None
        self._grab: Hold | None = None
        self._holds_bar = False
        self._pointer = 0.0, 0.0
        self._canvas: Canvas | None = None
        self._native = display.open_window(
            width=sight.size[0], height=sight.size[1], caption=title, resizable=True
        )
        self._symbols = KeySymbols(self._native)
        self._renderer = Renderer()
        self._timeline = Timeline(self._native.scale)
        self._bar_height = self._timeline.height if sight.replay.records else 0
        self._hud = Hud(self._native.scale, self._bar_height)
        self._native.push_handlers(self)

    @property
    def size(self) -> tuple[int, int]:
        """In the pointer's pixels."""
        width, height = self._native.get_size()
        return max(width, 1), max(height, 1)

    def poll(self) -> None:
        """Handle the input that has come since the last call."""
        self._native.switch_to()
        self._native.dispatch_events()
        self._sight.resize(self.size)
        if self._grab is not None and not self._can_pull():
            self.release()
        if self._grab is not None:
            x, y = self._pointer
            self._grab.pull(*self._sight.aim(x, self.size[1] - y))

    def show(self, stage: Stage, texts: Texts) -> None:
        self._native.switch_to()
        self._canvas = self._renderer.draw(stage, self._size())
        self._canvas.show()
        self._hud.draw(self._native.get_size(), texts)
        if (share := self._playback.share()) is not None:
            self._timeline.draw(self.size[0], share)
        self._native.flip()

    def screenshot(self) -> Path:
        """Save the last picture, without its text, under a new name in the working directory."""
        assert self._canvas is not None
        paths = (Path(f"screenshot-{number:03}.png") for number in count(1))
        path = next(path for path in paths if not os.path.lexists(path))
        self._native.switch_to()
        write_whole(path, as_png(self._canvas.image()))
        return path

    def release(self) -> None:
        """Let go of the body that the mouse holds."""
        self._click = None
        if self._grab is not None:
            self._grab.release()
            self._grab = None

    def close(self) -> None:
        self.release()
        self._keyboard.down.clear()
        self._native.switch_to()
        self._renderer.delete()
        pyglet.app.windows.add(self._native)  # closing takes it out again
        self._native.close()

    def on_close(self) -> bool:
        self._close()
        return True

    def on_deactivate(self) -> None:
        # The releases of the keys that are down will go to another window.
        self._keyboard.down.clear()
        self._symbols.release_all()

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        for name in self._symbols.names(symbol):
            self._keyboard.press(name)
        return True  # or else pyglet closes on Escape, even if the app has taken that key

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._keyboard.down.difference_update(self._symbols.names(symbol))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._pointer = x, y
        if button == mouse.LEFT and 0 <= y < self._bar_height:
            self._holds_bar = True
            self._drag_bar(x)
        elif button == mouse.LEFT and not modifiers & key.MOD_SHIFT:
            self.release()
            width, height = self._sight.size
            hit = self._sight.pick(min(max(x, 0), width - 1), min(max(height - y, 0), height - 1))
            body = None if hit is None else hit.body
            self._click = (x, y), body
            if hit and body is not None and self._can_pull():
                self._grab = hold(body, np.array(hit.point))

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button == mouse.LEFT:
            if self._click is not None:
                self._sight.select(self._click[1])
            self._holds_bar = False
            self.release()

    def on_mouse_drag(
        self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int
    ) -> None:
        if self._holds_bar:
            self._drag_bar(x)
            return
        if self._click is not None and math.dist(self._click[0], (x, y)) <= _UNSTEADY:
            return
        self._click = None
        height = self._native.height
        right, up = (x - self._pointer[0]) / height, (y - self._pointer[1]) / height
        self._pointer = x, y
        if self._grab is not None:
            return
        if buttons & mouse.MIDDLE or modifiers & key.MOD_SHIFT:
            self._camera._pan(right, up)
        else:
            self._camera._orbit(-_ORBIT * right, -_ORBIT * up)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        self._camera._zoom(_ZOOM**scroll_y)

    def _can_pull(self) -> bool:
        return self._sight.mouse_pull and self._sight.replay.sought is None

    def _drag_bar(self, x: float) -> None:
        self._playback.seek_share(self._timeline.share_at(x, self.size[0]))

    def _size(self) -> tuple[int, int]:
        width, height = self._native.get_framebuffer_size()
        return max(width, 1), max(height, 1)
