"""Draws the guide's pictures: all of them, or those that are named.

The scenes are simulated and drawn by the library itself. Matplotlib adds the arrows and the words.
"""

import math
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CapsuleGeometry,
    CylinderGeometry,
    Group,
    Mesh,
    PhysicsWorld,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    Scene,
    SphereGeometry,
    Trigger,
)
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

IMAGES = Path(__file__).resolve().parent / "images"
WIDTH = 1200  # pixels
RED, GREEN, BLUE, AMBER = "#d1342f", "#1f8a3b", "#2563c9", "#b36b00"
INK, GREY = "#1d2430", "#5d6675"
MONO = {"family": "monospace"}
X, Y, Z = np.eye(3)

Array = NDArray[np.float64]


def page(height: int) -> Axes:
    """A white page that is measured in pixels from its top left corner."""
    axes = Figure((WIDTH / 100, height / 100), dpi=100).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, WIDTH), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    return axes


def write(axes: Axes, at: ArrayLike, text: str, **style: Any) -> None:
    axes.text(*np.asarray(at), text, **{"size": 15, "color": INK, "va": "center", **style})


def arrow(
    axes: Axes, path: ArrayLike, color: str, width: float = 2.5, dashed: bool = False
) -> None:
    """A line through the points of `path`, with a head at the last."""
    points = np.array(path, float)
    tip = points[-1].copy()
    while len(points) > 2 and np.linalg.norm(tip - points[-2]) < 6 * width:
        points = np.delete(points, -2, axis=0)
    head = 6 * width * (tip - points[-2]) / np.linalg.norm(tip - points[-2])
    side = 0.4 * head[::-1] * (1, -1)
    points[-1] -= 0.9 * head
    axes.plot(*points.T, color=color, lw=width, ls=(0, (2, 1.2)) if dashed else "-", zorder=3)
    axes.add_patch(Polygon([tip, tip - head + side, tip - head - side], color=color, zorder=3))


def circle(center: ArrayLike, radius: float, start: float, end: float) -> Array:
    """Points of an arc about +Y, with angles from +X."""
    angles = np.linspace(start, end, 60)
    return center + radius * (np.outer(np.cos(angles), X) - np.outer(np.sin(angles), Z))


class Shot:
    """The viewer's orthographic picture of a scene, on a page. Calling it projects world points."""

    def __init__(
        self,
        axes: Axes,
        scene: Scene,
        world: PhysicsWorld,
        *,
        size: tuple[int, int],
        target: ArrayLike,
        direction: ArrayLike,
        metres: float,
        debug: Iterable[str] = (),
    ) -> None:
        back = np.divide(direction, np.linalg.norm(direction))
        right = np.cross(Y, back) / np.linalg.norm(np.cross(Y, back))
        self.target, self.middle = np.array(target), np.divide(size, 2)
        self.projection = np.column_stack((right, np.cross(right, back))) * size[1] / metres
        camera = {"eye": self.target + 20 * back, "target": target, "ortho_height": metres}
        viewer = Viewer(scene, world, size=size, debug=set(debug) or False, **camera)
        axes.imshow(viewer.render(), extent=(0, size[0], size[1], 0), aspect="auto")

    def __call__(self, points: ArrayLike) -> Array:
        return self.middle + (np.asarray(points) - self.target) @ self.projection


def box(size: tuple[float, float, float], color: str, position: ArrayLike = (0, 0, 0)) -> Mesh:
    return Mesh(BoxGeometry(*size), color=color, position=position)


def legend(axes: Axes, x: float, y: float, rows: list[tuple[str, str]], pitch: float) -> None:
    for index, (title, text) in enumerate(rows):
        write(axes, (x, y + index * pitch), title, weight="bold")
        write(axes, (x, y + index * pitch + 18), text, va="top", color=GREY, linespacing=1.35)


def draw_axes() -> Axes:
    axes = page(520)
    car = Group().add(
        box((1.1, 0.36, 2.2), "#e9e4d8", (0, 0.4, 0)),
        box((0.96, 0.34, 1), "#9fb4c7", (0, 0.75, -0.25)),
        *(box((0.24, 0.12, 0.04), "#ffd23f", (x, 0.44, 1.1)) for x in (-0.36, 0.36)),
    )
    on_its_side = Quaternion.from_z_rotation(math.pi / 2)
    for hub in ((x, 0.25, z) for x in (-0.54, 0.54) for z in (-0.7, 0.7)):
        tyre = CylinderGeometry(0.25, 0.18)
        car.add(Mesh(tyre, color="#3a3f47", position=hub, quaternion=on_its_side))
    scene = Scene().add(car, box((60, 0.1, 60), "#ffffff", (0, -0.05, 0)))
    with setup_world() as world:
        view = {"target": (0.25, 0.75, 0.3), "direction": (1, 0.72, 1.1), "metres": 4.3}
        shot = Shot(axes, scene, world, size=(760, 520), **view)

    origin = np.array((0, 0.4, 0))
    for way, surface, length, color, name, offset in (
        (X, 0.55, 2.2, RED, "+X  its left", (25, 28)),
        (Y, 0.52, 2.3, GREEN, "+Y  up", (62, 10)),
        (np.array(car.forward), 1.1, 2.5, BLUE, "+Z  forward", (-25, 28)),
    ):
        path = shot([origin + surface * way, origin + length * way])
        arrow(axes, path, color, 4)
        write(axes, path[1] + offset, name, color=color, size=18, weight="bold", ha="center")
    arrow(axes, shot(circle(origin + 1.45 * Y, 0.42, -4, 1.3)), INK, 2)
    write(axes, shot(origin + 1.45 * Y) + (66, 0), "a positive turn")
    arrow(axes, [(80, 100), (80, 220)], GREY, 3)
    write(axes, (100, 160), "gravity\n(0, −9.81, 0)", color=GREY)

    rows = [
        ("Right-handed, with Y up", "A positive turn is anticlockwise,\nseen from the axis's tip."),
        ("Forward is +Z", "node.forward reads it, and\nlook_at() aims it."),
        ("Metres, kilograms, seconds", "Forces are in N, and\ntorques in N·m."),
        ("Radians", "Quaternions are (x, y, z, w)."),
    ]
    legend(axes, 795, 65, rows, 118)
    return axes


def draw_joint_frames() -> Axes:
    axes = page(560)
    pin, limits, angle = np.array((0, 0.14, 0)), (-0.45, 1.15), 0.65
    with setup_world() as world:
        base = RigidBody(type="static", position=(0.4, -0.08, 0))
        base.add(box((3.3, 0.16, 3.1), "#dfe4ea"))
        arm = RigidBody(position=(0.6, 0.08, 0)).add(box((1.6, 0.12, 0.3), "#f0cf9a"))
        hinge = RevoluteJoint(base, arm, position=pin, axis="y", limits=limits)
        world.update(0)
        hinge.set_state(position=angle)
        scene = Scene().add(base, arm, box((60, 0.1, 60), "#ffffff", (0, -0.21, 0)))
        view = {"target": (0.4, 0.03, 0), "direction": (0.1, 1.25, 1), "metres": 3}
        shot = Shot(axes, scene, world, size=(760, 560), **view)
        frames = [
            [
                np.array(body.local_to_world(frame.position + frame.quaternion * way))
                for way in (X, Z)
            ]
            for body, frame in zip((base, arm), hinge.get_frames(), strict=True)
        ]

    fan = shot([pin, *circle(pin, 1.65, *limits), pin])
    axes.add_patch(Polygon(fan, facecolor="#ffc94d", alpha=0.16))
    axes.plot(*fan.T, color=AMBER, lw=1.5)
    write(axes, fan[1] + (0, 22), "lower limit", color=AMBER, ha="center")
    write(axes, fan[-2] + (0, -18), "upper limit", color=AMBER, ha="center")
    for number, tips in enumerate(frames):
        for tip, color, name in zip(tips, (RED, BLUE), "XZ", strict=True):
            arrow(axes, shot([pin, tip]), color, 3, dashed=number == 0)
            at = shot(pin + 1.15 * (tip - pin))
            write(axes, at, name + "₀₁"[number], color=color, size=18, weight="bold", ha="center")
    arrow(axes, shot([pin, pin + 1.3 * Y]), GREEN, 4)
    write(axes, shot(pin + 1.15 * Y) + (-22, 0), "axis", color=GREEN, weight="bold", ha="right")
    arrow(axes, shot(circle(pin, 0.68, 0, angle)), INK, 2)
    write(axes, shot(circle(pin, 0.74, 0, angle)[28]), "position", weight="bold")
    axes.plot(*shot(pin), "o", color=INK, ms=9, zorder=4)
    write(axes, shot((-0.85, 0, 1.3)), "body0", ha="center", **MONO)
    write(axes, shot(pin + (-0.28, 0, 0.12)), "body1", ha="right", **MONO)

    call = f'RevoluteJoint(body0, body1,\n  axis="y", limits={limits})'
    write(axes, (790, 50), call, size=13.5, **MONO)
    rows = [
        ("Frame 0 (dashed) is on body0", "It is on the world if body0 is None."),
        ("Frame 1 (solid) is on body1", "Both start at the joint's node."),
        ("axis", "Frame 1 turns about it."),
        ("position", "The turn from frame 0 to frame 1."),
        ("limits", "The range of that position."),
    ]
    legend(axes, 790, 135, rows, 86)
    return axes


def draw_step_order() -> Axes:
    axes = page(680)
    library, yours = ("#e8eefb", BLUE), ("#fff1d6", AMBER)

    def card(x: float, y: float, size: tuple[float, float], colors: tuple[str, str]) -> None:
        style = {"boxstyle": "round,pad=0,rounding_size=8", "fc": colors[0], "ec": colors[1]}
        axes.add_patch(FancyBboxPatch((x, y), *size, lw=1.5, **style))

    def column(x: float, width: float, top: float, rows: list[tuple[Any, str, str]]) -> None:
        for index, (colors, title, text) in enumerate(rows):
            y = top + 96 * index
            card(x, y, (width, 70), colors)
            write(axes, (x + 18, y + 23), title, weight="bold")
            write(axes, (x + 18, y + 50), text, size=13.5, color=GREY)
            if index:
                arrow(axes, [(x + width / 2, y - 25), (x + width / 2, y - 2)], GREY, 1.8)

    write(axes, (30, 42), "world.update(delta)", size=18, weight="bold", **MONO)
    update = [
        (library, "Prepare", "new objects and edits"),
        (library, "Accumulate delta", "and count the whole steps in it"),
        (library, "Run the steps that are due", "from none to max_substeps"),
        (library, "Keep the rest as alpha", "render_matrix interpolates by it"),
    ]
    column(30, 390, 80, update)

    axes.add_patch(
        Polygon([(420, 272), (502, 16), (502, 664), (420, 342)], color="#f1f3f6", zorder=0)
    )
    card(500, 14, (685, 652), ("#f1f3f6", "#f1f3f6"))
    write(axes, (530, 42), "One step, of fixed_delta", size=18, weight="bold")
    step = [
        (library, "Prepare", "new objects and edits"),
        (yours, "on_before_step callbacks", "the place for forces and controls"),
        (library, "Prepare again", "what those callbacks made or edited"),
        (
            library,
            "Solve, and advance time",
            "contacts, joints and motion, in solver_iterations substeps",
        ),
        (yours, "Event listeners", "enter, begin → stay → exit, end → break → sleep, wake"),
        (yours, "on_after_step callbacks", "they see the step's result"),
    ]
    column(530, 625, 80, step)

    for y, colors, text in ((560, library, "The library"), (602, yours, "Your code")):
        card(30, y, (44, 28), colors)
        write(axes, (88, y + 15), text)
    return axes


def draw_debug_overlay() -> Axes:
    axes = page(560)
    with setup_world() as world:
        floor = RigidBody(type="static", position=(0, -0.1, 0)).add(box((6.2, 0.2, 1.6), "#c9ced6"))
        sleeper = RigidBody(position=(-2.4, 0.35, 0)).add(box((0.7, 0.7, 0.7), "#d9c3a0"))
        zone = Trigger(position=(2.45, 0.85, 0)).add(BoxCollider((0.9, 1.3, 0.9)))
        lift = RigidBody(type="kinematic", position=(0.95, 0.6, 0))
        lift.add(box((1.1, 0.12, 1.1), "#8fa3b8"))
        scene = Scene().add(floor, sleeper, zone, lift)
        world.run_until(lambda: sleeper.is_sleeping, timeout=5)
        crate = RigidBody(position=(0.95, 0.96, 0)).add(box((0.6, 0.6, 0.6), "#e6e9ee"))
        arm = RigidBody(position=(-0.75, 1.2, 0))
        arm.add(Mesh(CapsuleGeometry(0.15, 0.7), color="#e6e9ee"))
        pin = np.array((-0.75, 1.95, 0))
        RevoluteJoint(None, arm, position=pin, axis="z").set_state(position=0.6)
        ball = RigidBody(position=(-2.1, 1.2, 0)).add(Mesh(SphereGeometry(0.25), color="#e6e9ee"))
        ball.set_velocity(linear=(4, 6, 0))
        scene.add(crate, arm, ball)
        # Meshes are drawn between the last two steps, and lines at the last. Here they meet.
        world.update(3.99 * world.fixed_delta)
        layers = {"colliders", "triggers", "contacts", "joints", "velocities", "centers_of_mass"}
        view = {"target": (0, 0.92, 0), "direction": (0.25, 0.3, 1), "metres": 3.2}
        shot = Shot(axes, scene, world, size=(WIDTH, 560), debug=layers, **view)
        notes = [
            ("asleep", sleeper.position + (-0.35, 0.35, 0), (-40, -60)),
            ("awake", ball.position + (-0.22, 0.12, 0), (-90, -30)),
            ("velocity", ball.position + (0.28, 0.4, 0), (-90, -35)),
            ("joint frames", pin + (0.04, 0.08, 0), (150, -25)),
            ("centre of mass", arm.position + (0.06, 0.03, 0), (130, -75)),
            ("contact normals", (0.63, 0.76, 0.3), (-200, 45)),
            ("kinematic", (0.95, 0.54, 0.55), (-30, 60)),
            ("trigger", (2.5, 1.5, -0.45), (10, -60)),
            ("static", (-1.6, -0.2, 0.8), (-40, 45)),
        ]
    for text, point, offset in notes:
        axes.annotate(
            text,
            shot(point),
            shot(point) + offset,
            size=15,
            color=INK,
            ha="center",
            va="center",
            bbox={"boxstyle": "round,pad=0.3", "fc": "white", "ec": "none"},
            arrowprops={"arrowstyle": "-", "color": "white", "lw": 1, "ls": ":"},
        )
    return axes


PICTURES: dict[str, Callable[[], Axes]] = {
    "axes": draw_axes,
    "joint_frames": draw_joint_frames,
    "step_order": draw_step_order,
    "debug_overlay": draw_debug_overlay,
}


def save(axes: Axes, path: Path) -> None:
    canvas = FigureCanvasAgg(axes.figure)
    canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    if path.stem != "debug_overlay":  # a palette would lose the colours of its thin lines
        picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    picture.save(path, optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        save(PICTURES[name](), IMAGES / f"{name}.png")
