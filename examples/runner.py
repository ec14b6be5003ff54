"""The command line that the examples share: a window, or a scripted run that prints its outcome."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from drawcall_physics import Node, PhysicsError, Scene, UnsupportedError, get_default_world
from drawcall_physics.viewer import Viewer, can_open_window, save_image

Point = tuple[float, float, float]


def command_line(description: str, seconds: float) -> argparse.ArgumentParser:
    """The common options. A headless run lasts `seconds` unless they say otherwise."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--headless", action="store_true", help="open no window; print the outcome")
    parser.add_argument(
        "--seconds", type=duration, metavar="S", help=f"run headless this long (default: {seconds})"
    )
    parser.add_argument("--image", type=Path, metavar="PNG", help="run headless; draw the end")
    parser.set_defaults(default_seconds=seconds, name=Path(parser.prog).stem)
    return parser


def duration(text: str) -> float:
    if not 0 < float(text) <= 3600:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 3600, got {text}")
    return float(text)


def launch(
    options: argparse.Namespace,
    *,
    open_window: Callable[[], None],
    draw_image: Callable[[Path], None],
    outcome: Callable[[], str],
    start: Callable[[], None] = lambda: None,
    script: Callable[[float], None] | None = None,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Open the window; or else `start`, and step the default world, with `script` each step."""
    wants_window = not (options.headless or options.seconds or options.image)
    if wants_window and can_open_window():
        open_window()
        return
    if wants_window:
        print("No window can be opened here, so this run is headless.")

    world = get_default_world()
    start()
    if script:
        world.on_before_step(script)
    seconds = options.seconds or options.default_seconds
    while world.time < seconds and not until():
        world.step()
    print(outcome())

    if path := Path(f"{options.name}.png") if wants_window else options.image:
        try:
            draw_image(path)
        except (PhysicsError, OSError) as error:
            print(f"{path} was not written: {error}", file=sys.stderr)
            if not (wants_window and isinstance(error, UnsupportedError | OSError)):
                sys.exit(1)
        else:
            print(f"wrote {path}")


def run(
    options: argparse.Namespace,
    scene: Scene,
    *,
    eye: Point,
    target: Point,
    follow: Node | None = None,
    controls: Callable[[Viewer], None] = lambda viewer: None,
    **headless: Callable,
) -> None:
    """`launch` with the viewer, to which `controls` adds keys.

    The camera is at `eye` and looks at `target`; with `follow`, both are offsets from that node.
    """
    world = get_default_world()

    def camera() -> dict:
        if follow is None:
            return {"eye": eye, "target": target}
        return {"eye": follow.world_position + eye, "target": follow.world_position + target}

    def open_window() -> None:
        viewer = Viewer(scene, world, title=options.name, **camera())
        if follow is not None:
            viewer.camera.follow(follow)
        controls(viewer)
        viewer.run()

    def draw_image(path: Path) -> None:
        save_image(scene, path, world=world, size=(1600, 900), **camera())

    launch(options, open_window=open_window, draw_image=draw_image, **headless)


def arrows(viewer: Viewer) -> tuple[int, int]:
    """What the arrow keys or WASD ask for: right and forward, each -1, 0 or 1."""
    right, left, up, down = (
        viewer.is_key_down(arrow) or viewer.is_key_down(letter)
        for arrow, letter in (("right", "d"), ("left", "a"), ("up", "w"), ("down", "s"))
    )
    return right - left, up - down
