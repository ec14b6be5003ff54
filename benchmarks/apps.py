"""Scenes shaped like real apps, and the same scene at three sizes. Only this library runs them.

A frame here is the app's own edits, an update, and the matrices of everything that is drawn.
"""

import math
import random
from collections import deque
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.engines import BASELINE, OURS
from benchmarks.measurements import Figures, Trial
from benchmarks.scenes import DT, pile1k

_FRAMES = 120


def nested(trial: Trial) -> Figures:
    """1,000 tables, each of five meshes, two groups deep."""
    physics, world = start(trial)
    top, leg = physics.BoxGeometry(1, 0.1, 0.7), physics.BoxGeometry(0.1, 0.6, 0.1)
    scene = physics.Scene().add(floor(physics))
    for storey in range(10):
        scene.add(room := physics.Group(position=(0, 1 + storey, 0)))
        for row in range(10):
            room.add(line := physics.Group(position=(0, 0, 1.5 * row)))
            for column in range(10):
                table = physics.RigidBody(position=(1.5 * column + 0.03 * storey, 0, 0))
                legs = [(x, -0.35, z) for x in (-0.4, 0.4) for z in (-0.25, 0.25)]
                line.add(
                    table.add(physics.Mesh(top), *(physics.Mesh(leg, position=at) for at in legs))
                )
    return _time_frames(
        world, [node for node in scene.traverse() if isinstance(node, physics.Mesh)]
    )


def churn(trial: Trial) -> Figures:
    """100 bodies are made and 100 disposed in every frame, out of 2,000."""
    physics, world = start(trial)
    scene, cube = physics.Scene().add(floor(physics)), physics.BoxGeometry(0.3, 0.3, 0.3)
    alive: deque[Any] = deque()

    def edit() -> None:
        for index in range(100):
            body = physics.RigidBody(position=(index % 10, 2, index // 10))
            body.add(physics.Mesh(cube)).set_velocity(linear=(0, -2, 25))
            scene.add(body)
            alive.append(body)
        while len(alive) > 2000:
            alive.popleft().dispose()

    for _ in range(20):
        edit()
        world.update(DT)
    return _time_frames(world, [], edit)


def movers(trial: Trial) -> Figures:
    """200 kinematic paddles, moved every frame, and 200 triggers, among 2,000 balls."""
    physics, world = start(trial)
    floor(physics)
    balls = _balls(physics, 2000, pitch=1.5)
    cells = [(3.3 * (index % 20), 0.5, 6.6 * (index // 20)) for index in range(200)]
    paddles, entered = [], []
    for cell in cells:
        paddle = physics.RigidBody(type="kinematic", position=cell)
        paddles.append(paddle.add(physics.BoxCollider((0.2, 1, 2))))
        physics.Trigger(position=cell).add(physics.BoxCollider((3, 2, 3))).on_enter(entered.append)

    def edit() -> None:
        shift = math.sin(2 * world.time)
        for paddle, (x, y, z) in zip(paddles, cells, strict=True):
            paddle.position = x + shift, y, z

    return _time_frames(world, balls + paddles, edit) | {"entered": len(entered)}


def level(trial: Trial) -> Figures:
    """1,000 balls roll over hills of 130,000 triangles."""
    physics, world = start(trial)
    x, z = np.meshgrid(np.linspace(-64, 64, 256), np.linspace(-64, 64, 256))
    hills = physics.HeightFieldGeometry(np.sin(x / 3) * np.cos(z / 4) - 1.5, size=(128, 128))
    physics.RigidBody(type="static").add(physics.MeshCollider(hills, "trimesh"))
    balls = _balls(physics, 1000, pitch=1.5)
    figures = _time_frames(world, balls)
    return figures | {"escaped": sum(ball.position.y < -3 for ball in balls)}


def hulls(trial: Trial) -> Figures:
    """1,000 rocks, twelve-sided prisms and cylinders, all tilted, fall as a pile does."""
    physics, world = start(trial)
    rng, scene = np.random.default_rng(1), pile1k()
    points = rng.normal(size=(8, 16, 3))
    points *= 0.55 / np.linalg.norm(points, axis=2, keepdims=True)
    rocks = [physics.MeshGeometry(corners, [(0, 1, 2)]) for corners in points]
    angles = np.arange(12) * math.tau / 12
    rims = [(0.5 * math.cos(a), y, 0.5 * math.sin(a)) for a in angles for y in (-0.4, 0.4)]
    prism = physics.MeshGeometry(rims, [(0, 1, 2)])
    bodies = []
    for index, (_, half_extents, position, mass, *_) in enumerate(scene.bodies):
        if not mass:
            wall = physics.BoxCollider(2 * np.array(half_extents))
            physics.RigidBody(type="static", position=position).add(wall)
            continue
        hull = prism if index % 3 else rocks[index % len(rocks)]
        can = physics.CylinderCollider(0.45, 0.8)
        tilt = physics.Quaternion.from_axis_rotation(rng.normal(size=3), 0.4)
        body = physics.RigidBody(mass=mass, position=position, quaternion=tilt)
        bodies.append(body.add(physics.MeshCollider(hull, "convex_hull") if index % 3 < 2 else can))
    figures = _time_frames(world, bodies, frames=scene.steps)
    return figures | {"escaped": sum(body.position.y < 0 for body in bodies)}


def field(count: int) -> Callable[[Trial], Figures]:
    """`count` boxes lie awake on a floor, in stacks of two."""

    def measure(trial: Trial) -> Figures:
        physics, world = start(trial)
        floor(physics)
        side = math.ceil(math.sqrt(count / 2))
        cells = ((2 * (i // 2 % side), 0.5 + i % 2, 2 * (i // 2 // side)) for i in range(count))
        boxes = [physics.RigidBody(position=cell).add(physics.BoxCollider()) for cell in cells]
        figures = _time_frames(world, boxes, frames=20)
        return figures | {"per_body_us": figures["frame_ms"] * 1e3 / count}

    return measure


def start(trial: Trial) -> tuple[Any, Any]:
    """The library, which only its own worker may import, and an empty world."""
    if trial.engine_name not in (OURS, BASELINE):
        raise NotImplementedError("it is a scene of this library's own nodes")
    import drawcall_physics

    return drawcall_physics, trial.start().world


def floor(physics: Any) -> Any:
    """A static slab whose top is y = 0."""
    slab = physics.BoxCollider((1000, 1, 1000))
    return physics.RigidBody(type="static", position=(0, -0.5, 0)).add(slab)


def _balls(physics: Any, count: int, pitch: float) -> list[Any]:
    rng, side = random.Random(1), math.ceil(math.sqrt(count))
    cells = ((pitch * (i % side), rng.uniform(0.5, 2), pitch * (i // side)) for i in range(count))
    return [physics.RigidBody(position=cell).add(physics.SphereCollider(0.4)) for cell in cells]


def _time_frames(
    world: Any, drawn: Iterable[Any], edit: Callable[[], None] = lambda: None, frames: int = _FRAMES
) -> Figures:
    nodes = tuple(drawn)
    world.update(DT)
    world.render_matrices(nodes)
    totals = np.zeros(3)
    for _ in range(frames):
        marks = [perf_counter()]
        for stage in (edit, lambda: world.update(DT), lambda: world.render_matrices(nodes)):
            stage()
            marks.append(perf_counter())
        totals += np.diff(marks) * 1e3 / frames
    names = "frame_ms", "edit_ms", "update_ms", "matrices_ms"
    return dict(zip(names, (float(totals.sum()), *totals.tolist()), strict=True))
