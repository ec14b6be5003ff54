"""Draws pictures with no window to show them in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from drawcall_physics.viewer import display
from drawcall_physics.viewer.staging import Stage

if TYPE_CHECKING:
    from PIL.Image import Image

    from drawcall_physics.viewer.renderer import Renderer


def picture(stage: Stage, size: tuple[int, int]) -> "Image":
    with sitting(size) as draw:
        return draw(stage)


@contextmanager
def sitting(size: tuple[int, int]) -> Iterator[Callable[[Stage], "Image"]]:
    """Gives a function that draws. Geometries and textures stay loaded until the block ends."""

    def draw(stage: Stage) -> "Image":
        with _borrowed() as renderer:
            return renderer.draw(stage, size).image()

    display.load_opengl()
    try:
        yield draw
    finally:
        with _borrowed() as renderer:
            renderer.forget_scene()


@contextmanager
def _borrowed() -> Iterator["Renderer"]:
    """Afterwards, the context of a window that is open is current again."""
    from drawcall_physics.viewer.gpu import gl

    previous = gl.current_context
    try:
        window, renderer = _studio()
        window.switch_to()
        yield renderer
    finally:
        if previous is not None and previous.canvas is not None:
            previous.set_current()


@cache
def _studio() -> tuple[Any, "Renderer"]:
    """A hidden window, for a context of our own. It is kept, as compiling shaders takes long."""
    from drawcall_physics.viewer.renderer import Renderer

    return display.open_window(width=1, height=1, visible=False), Renderer()
