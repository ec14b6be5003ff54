"""save_image: one picture of a scene, with or without a screen."""

import os
from functools import cache
from typing import TYPE_CHECKING, Any

from drawcall_physics.errors import ValidationError
from drawcall_physics.files import write_whole
from drawcall_physics.images import as_png
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer import display
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.draw_list import DrawList
from drawcall_physics.viewer.staging import stage
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from drawcall_physics.viewer.renderer import Renderer


def save_image(
    scene: Node,
    path: str | os.PathLike[str],
    *,
    world: PhysicsWorld | None = None,
    size: VectorLike = (960, 540),
    eye: VectorLike | None = None,
    target: VectorLike | None = None,
    debug: bool = False,
) -> None:
    """Draw the scene as it is now into a PNG file. It needs no screen, and steps nothing.

    world: by default, that of the scene's first body. Its gravity says which way is up.
    size: the width and the height in pixels.
    eye, target: where the camera is and what it looks at, in world space (m). By default they
        frame all but the ground.
    debug: whether `world.debug_lines()` are drawn over a dimmed picture.
    """
    checks.instance(scene, "scene", Node)
    if not isinstance(path, str | os.PathLike):
        raise checks.wrong_type(path, "path", "a path")
    if not os.fspath(path).lower().endswith(".png"):
        raise ValidationError(f'path must end in ".png", got {os.fspath(path)!r}.')
    width, height = display.checked_size(size)
    if world is None:
        world = next((x.world for x in scene.traverse() if isinstance(x, WorldObject)), None)
    else:
        checks.instance(world, "world", PhysicsWorld)
    if checks.flag(debug, "debug") and world is None:
        raise ValidationError("it has no body, so debug=True has no world. Pass world=.", scene)
    drawn = DrawList(scene, world)
    view = Camera(drawn, width / height, eye, target)._view()
    staged = stage(drawn.frame(), view)
    lines = world.debug_lines() if world is not None and debug else None

    display.load_opengl()
    from drawcall_physics.viewer.gpu import gl

    previous = gl.current_context
    try:
        window, renderer = _studio()
        window.switch_to()
        picture = renderer.draw(staged, (width, height), lines).image()
        renderer.forget_scene()
    finally:
        if previous is not None and previous.canvas is not None:
            previous.set_current()
    write_whole(path, as_png(picture))


@cache
def _studio() -> tuple[Any, "Renderer"]:
    """A hidden window, for a context of our own. It is kept, as compiling shaders takes long."""
    from drawcall_physics.viewer.renderer import Renderer

    return display.open_window(width=1, height=1, visible=False), Renderer()
