"""What it costs to make, move, copy, save and dispose nodes, and whether that leaks. Ours only."""

import gc
import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from benchmarks.apps import floor, start
from benchmarks.measurements import Figures, Trial, peak_megabytes


def handling(count: int) -> Callable[[Trial], Figures]:
    """The time per body of each operation with its preparation, and of the step after it."""

    def measure(trial: Trial) -> Figures:
        physics, world = start(trial)
        ground, here, there = floor(physics), physics.Group(), physics.Group()
        bodies: list[Any] = []

        def create() -> None:
            for index in range(count):
                place = 2 * (index % 100), 0.5, 2 * (index // 100)
                bodies.append(_equipped(physics, place, ground, bodies[-1] if index % 4 else None))
                here.add(bodies[-1])

        def reparent() -> None:
            for body in bodies:
                there.attach(body)

        def clone() -> None:
            twins = there.clone().children
            for twin in twins:
                twin.teleport(position=twin.position - (250, 0, 0))
                twin.children[2].set_frames(physics.Pose(twin.position - ground.position))
            bodies.extend(twins)

        def dispose() -> None:
            for body in bodies[:count]:
                body.dispose()

        figures = {}
        for operation in (create, reparent, clone, dispose):
            began = perf_counter()
            operation()
            world.update(0)
            prepared = perf_counter()
            world.step()
            figures[f"{operation.__name__}_us"] = (prepared - began) * 1e6 / count
            figures[f"{operation.__name__}_step_us"] = (perf_counter() - prepared) * 1e6 / count
        return figures | {"left": len(world.bodies) - 1}

    return measure


def saves(count: int) -> Callable[[Trial], Figures]:
    """Building and preparing named crates, beside saving and loading them, and ending a play."""

    def measure(trial: Trial) -> Figures:
        physics, world = start(trial)
        from drawcall_rapier import load_world

        figures: Figures = {}

        @contextmanager
        def timed(name: str) -> Iterator[None]:
            gc.collect()
            began = perf_counter()
            yield
            figures[f"{name}_ms"] = (perf_counter() - began) * 1e3

        with timed("build"):
            scene, side = physics.Scene().add(floor(physics)), math.isqrt(count)
            for index in range(count):
                place = 1.5 * (index % side), 0.5, 1.5 * (index // side)
                crate = physics.RigidBody(name=f"crate {index}", position=place)
                scene.add(crate.add(physics.BoxCollider()))
            world.update(0)
        with timed("begin_play"):
            world.begin_play()
        world.step(3)
        with TemporaryDirectory() as folder:
            path = Path(folder, "crates.world")
            with timed("save"):
                world.save(path)
            with timed("load"):
                loaded = load_world(path)
            figures["size_mb"] = path.stat().st_size / 1e6
        for one in world, loaded:
            one.step(3)
        figures["difference"] = int(loaded.checksum() != world.checksum())
        with timed("end_play"):
            world.end_play()
        return figures

    return measure


def soak(trial: Trial) -> Figures:
    """An hour in which a body comes and goes in each step, and what grew after minute 10."""
    physics, world = start(trial)
    ground, scene, rng = floor(physics), physics.Scene(), random.Random(1)
    alive: deque[Any] = deque()
    readings = []
    for step in range(1, 216_001):
        body = _equipped(physics, (step % 7, 0.6, step % 5), ground, None, rng.uniform(0.5, 1))
        body.on_contact_begin(lambda event: None)
        scene.add(body)
        alive.append(body)
        if len(alive) > 20:
            alive.popleft().dispose()
        world.step()
        world.raycast((0, 5, 0), (0, -1, 0))
        if step % 60 == 0:
            world.render_matrices(alive)
        if step in (36_000, 216_000):
            gc.collect()
            readings.append((len(gc.get_objects()), len(world.snapshot()), peak_megabytes()))
    names = "more_objects", "more_snapshot_bytes", "more_rss_mb"
    return {name: last - first for name, first, last in zip(names, *readings, strict=True)}


def _equipped(physics: Any, place: Any, ground: Any, neighbour: Any, size: float = 1) -> Any:
    """A box with a trigger on it, tied to the ground and perhaps to a neighbour."""
    body = physics.RigidBody(position=place).add(physics.BoxCollider((size, size, size)))
    trigger = physics.Trigger().add(physics.SphereCollider(0.8))
    trigger.on_enter(lambda event: None)
    body.add(trigger, physics.SphericalJoint(ground, body))
    if neighbour is not None:
        body.add(physics.DistanceJoint(neighbour, body))
    return body
