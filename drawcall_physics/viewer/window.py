"""The window: it shows pictures, and turns pyglet's events into keys, camera moves and grabs."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

import pyglet
from pyglet.window import key, mouse

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.files import write_whole
from drawcall_physics.images import as_png
from drawcall_physics.viewer import display
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.gpu import Canvas
from drawcall_physics.viewer.grab import Grab
from drawcall_physics.viewer.hud import Hud
from drawcall_physics.viewer.key_symbols import KeySymbols
from drawcall_physics.viewer.keys import Keyboard
from drawcall_physics.viewer.renderer import Renderer
from drawcall_physics.viewer.staging import Stage
from drawcall_physics.viewer.view import Array
from drawcall_physics.world.debug import DebugLines
from drawcall_physics.world.world import PhysicsWorld

_ORBIT = 4.0  # rad, for a drag over the window's height
_ZOOM = 0.88  # for a click of the wheel


class Window:
    """Its `on_...` methods are pyglet's event handlers."""

    def __init__(
        self,
        title: str,
        size: tuple[int, int],
        world: PhysicsWorld,
        camera: Camera,
        keyboard: Keyboard,
        shown: Callable[[RigidBody], bool],
        close: Callable[[], None],
    ) -> None:
        self._world, self._camera, self._keyboard = world, camera, keyboard
        self._shown, self._close = shown, close
        self._grab: Grab | None = None
        self._pointer = 0.0, 0.0
        self._canvas: Canvas | None = None
        self._native = display.open_window(
            width=size[0], height=size[1], caption=title, resizable=True
        )
        self._symbols = KeySymbols(self._native)
        self._renderer = Renderer()
        self._hud = Hud(self._native.get_framebuffer_size()[0] / self._native.width)
        self._native.push_handlers(self)

    def poll(self) -> None:
        """Handle the input that has come since the last call."""
        self._native.switch_to()
        self._native.dispatch_events()
        width, height = self._size()
        self._camera._aspect = width / height
        if self._grab is not None:
            self._grab.pull(self._camera._view(), self._ray())

    def show(
        self,
        stage: Stage,
        lines: DebugLines | None,
        status: str,
        statistics: str,
        help: list[tuple[str, str]],
    ) -> None:
        self._native.switch_to()
        self._canvas = self._renderer.draw(stage, self._size(), lines)
        self._canvas.show()
        self._hud.draw(self._native.get_size(), status, statistics, help)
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
        if button == mouse.LEFT and not modifiers & key.MOD_SHIFT:
            self.release()
            self._grab = Grab.along(self._world, self._camera._view().eye, self._ray(), self._shown)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if button == mouse.LEFT:
            self.release()

    def on_mouse_drag(
        self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int
    ) -> None:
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

    def _size(self) -> tuple[int, int]:
        width, height = self._native.get_framebuffer_size()
        return max(width, 1), max(height, 1)

    def _ray(self) -> Array:
        (x, y), (width, height) = self._pointer, self._native.get_size()
        return self._camera._view().ray(2 * x / width - 1, 2 * y / height - 1)
