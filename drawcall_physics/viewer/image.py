"""save_image: one picture of a scene, with or without a screen."""

import os
from collections.abc import Iterable

from drawcall_physics.errors import ValidationError
from drawcall_physics.files import write_whole
from drawcall_physics.images import as_png
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer import display, studio
from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.draw_list import DrawList
from drawcall_physics.viewer.sight import checked_debug, layers_of
from drawcall_physics.viewer.staging import stage
from drawcall_physics.world.world import PhysicsWorld


def save_image(
    scene: Node,
    path: str | os.PathLike[str],
    *,
    world: PhysicsWorld | None = None,
    size: VectorLike = (960, 540),
    eye: VectorLike | None = None,
    target: VectorLike | None = None,
    debug: bool | Iterable[str] = False,
    ortho_height: float | None = None,
) -> None:
    """Draw the scene as it is now into a PNG file. It needs no screen, and steps nothing.

    world: by default, that of the scene's first body. Its gravity says which way is up.
    size: the width and the height in pixels.
    eye, target: where the camera is and what it looks at, in world space (m). By default they
        frame all but the ground.
    debug: whether `world.debug_lines()` are drawn over a dimmed picture, or a set of their layers.
    ortho_height: makes the view orthographic, and this high from bottom to top (m).
    """
    checks.instance(scene, "scene", Node)
    display.checked_suffix(path, ".png")
    width, height = display.checked_size(size)
    if world is None:
        world = next((x.world for x in scene.traverse() if isinstance(x, WorldObject)), None)
    else:
        checks.instance(world, "world", PhysicsWorld)
    if (layers := layers_of(checked_debug(debug))) and world is None:
        raise ValidationError("it has no body, so debug has no world. Pass world=.", scene)
    drawn = DrawList(scene, world)
    view = Camera(drawn, width / height, eye, target, ortho_height)._view()
    lines = world.debug_lines(layers) if world is not None and layers else None
    write_whole(path, as_png(studio.picture(stage(drawn.frame(), view, lines), (width, height))))
