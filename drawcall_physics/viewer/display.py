"""Finds a way to OpenGL. pyglet must be told whether there is a screen before it is loaded."""

import ctypes
import ctypes.util
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

from drawcall_physics.errors import UnsupportedError, ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike

_LARGEST_SIDE = 8192


def can_open_window() -> bool:
    """Whether `Viewer.run()` has what it needs: the `viewer` extra, OpenGL and a screen."""
    try:
        load_opengl()
    except UnsupportedError:
        return False
    import pyglet

    return not pyglet.options.headless


def load_opengl() -> None:
    """Import `pyglet.gl`, for the screen if there is one and for EGL if not."""
    if not (find_spec("pyglet") and find_spec("PIL")):
        raise UnsupportedError(
            'drawing needs pyglet and Pillow. Run: pip install "drawcall-physics[viewer]"'
        )
    import pyglet

    if "pyglet.gl" not in sys.modules and not _has_screen():
        pyglet.options.headless = True
    with _explained():
        import pyglet.gl
        import pyglet.window


def open_window(**options: Any) -> Any:
    """A pyglet window with OpenGL 3.3, once that is loaded."""
    import pyglet

    with _explained():
        config = pyglet.gl.Config(  # type: ignore[abstract]
            major_version=3,
            minor_version=3,
            forward_compatible=True,
            double_buffer=True,
            red_size=8,
            green_size=8,
            blue_size=8,
        )
        window = pyglet.window.Window(config=config, **options)
    # Were the app to run pyglet's own loop, that must neither draw this window nor wait for it.
    pyglet.app.windows.discard(window)
    return window


def checked_size(size: VectorLike) -> tuple[int, int]:
    """A width and a height in pixels."""
    width, height = (
        checks.integer(side, "each side of size", None, 1, _LARGEST_SIDE)
        for side in checks.numbers(size, 2, "size")
    )
    return width, height


def checked_suffix(path: str | os.PathLike[str], *suffixes: str) -> str:
    """The one of these that the path ends in."""
    if not isinstance(path, str | os.PathLike):
        raise checks.wrong_type(path, "path", "a string or a Path")
    for suffix in suffixes:
        if os.fspath(path).lower().endswith(suffix):
            return suffix
    wanted = " or ".join(f'"{suffix}"' for suffix in suffixes)
    raise ValidationError(f"path must end in {wanted}, got {os.fspath(path)!r}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # pyglet then tries EGL's default display, which works or raises.
            warnings.filterwarnings("ignore", "No device available for EGL")
            yield
    except Exception as error:  # each platform and driver fails in a way of its own
        raise UnsupportedError(
            f"drawing needs OpenGL 3.3, through a screen or through EGL, and it did not start "
            f"({error}). On Debian or Ubuntu, run: apt-get install libgl1 libegl1 libfontconfig1"
        ) from error


def _has_screen() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    name = os.environ.get("DISPLAY", "")
    return bool(name) and _x_server_answers(name)


@cache
def _x_server_answers(name: str) -> bool:
    if (library := ctypes.util.find_library("X11")) is None:
        return False
    xlib = ctypes.CDLL(library)
    xlib.XInitThreads()  # pyglet needs it, and it must be the first call
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    # The connection stays open, because a server resets when its last client leaves.
    return bool(xlib.XOpenDisplay(name.encode()))
