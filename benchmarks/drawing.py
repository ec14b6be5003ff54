"""What a frame costs before anything is drawn: in the viewer, a RenderList and the adapters."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from time import perf_counter
from timeit import repeat
from typing import Any

import numpy as np

from benchmarks.engines import OURS
from benchmarks.measurements import Figures, Trial
from benchmarks.scenes import DT, Scene, asleep, pile

RENDERERS = "pygfx", "panda3d", "ursina", "viser", "rerun"


def heap() -> Scene:
    """Ten thousand bodies, timed as they fall into a bin."""
    return pile(25, 16, 25, steps=60)


def prepare(trial: Trial) -> Figures:
    """The mean times of preparing a frame and of a step, and the fewest meshes that moved."""
    engine, steps = _start(trial), trial.scene.steps
    from drawcall_physics.viewer.camera import Camera
    from drawcall_physics.viewer.draw_list import DrawList
    from drawcall_physics.viewer.staging import stage

    world = engine.world
    drawn = DrawList(engine.root, world)
    camera = Camera(drawn, 16 / 9, None, None)
    last = stage(drawn.frame(), camera._view()).frame.matrices.copy()

    seconds, moved = np.zeros(2), []
    for _ in range(steps):
        start = perf_counter()
        world.update(DT)
        stepped = perf_counter()
        camera._advance(DT)
        matrices = stage(drawn.frame(), camera._view()).frame.matrices
        seconds += stepped - start, perf_counter() - stepped
        moved.append(int((matrices != last).any(axis=(1, 2)).sum()))
        last[:] = matrices
    step_ms, prepare_ms = (seconds * 1e3 / steps).tolist()
    return {"prepare_ms": prepare_ms, "step_ms": step_ms, "moving": min(moved)}


def update_list(trial: Trial) -> Figures:
    """The times of `RenderList.update` and of a step, and the meshes that the last one moved."""
    engine = _start(trial)
    from drawcall_physics import RenderList

    drawn = RenderList(engine.root, engine.world)
    step_ms, update_ms = _frames(engine, drawn.update, trial.scene.steps)
    return {"update_ms": update_ms, "step_ms": step_ms, "moving": int(drawn.moved.sum())}


def syncing(renderer: str) -> Callable[[Trial], Figures]:
    """The times of an adapter's `sync`, and of its making for 10,000 meshes."""

    def measure(trial: Trial) -> Figures:
        if trial.engine_name != OURS or find_spec(renderer) is None:
            raise NotImplementedError(f"it times this library's adapter, and needs {renderer}")
        with _adapters(renderer) as attach:
            few, some, many = (
                _sync_times(replace(trial, scene=asleep(*grid)), attach)
                for grid in ((10, 10), (25, 40), (100, 100))
            )
        return {
            "asleep100_us": few["asleep"] * 1e3,
            "asleep10k_us": many["asleep"] * 1e3,
            "moving1k_ms": some["moving"],
            "moving10k_ms": many["moving"],
            "spawn10k_ms": many["spawn"],
            "make10k_ms": many["make"],
        }

    return measure


def _start(trial: Trial) -> Any:
    """The trial's engine, with a mesh on each dynamic body."""
    if trial.engine_name != OURS:
        raise NotImplementedError("it times this library's own drawing")
    from drawcall_physics import BoxGeometry, Mesh, SphereGeometry

    engine, geometries = trial.start(), {"box": BoxGeometry(), "sphere": SphereGeometry()}
    for body, described in zip(engine.bodies, trial.scene.bodies, strict=False):
        body.add(Mesh(geometries[described.shape]))
    engine.world.update(1.5 * DT)  # from here on, every frame falls halfway between two steps
    for _ in range(trial.scene.warmup):  # in case the meshes woke their bodies
        engine.step()
    return engine


def _frames(engine: Any, draw: Callable[[], None], count: int) -> Any:
    """The median times (ms) of a step, and of the `draw` that follows it."""
    moments = []
    for _ in range(count):
        start = perf_counter()
        engine.step()
        stepped = perf_counter()
        draw()
        moments.append((start, stepped, perf_counter()))
    return (np.median(np.diff(moments), axis=0) * 1e3).tolist()


def _sync_times(trial: Trial, attach: Callable[[Any, Any], Any]) -> dict[str, float]:
    """In ms: making an adapter, and its `sync` at rest, after one new mesh, and with all flying."""
    from drawcall_physics import BoxGeometry, Mesh

    engine = _start(trial)
    start = perf_counter()
    adapter = attach(engine.root, engine.world)
    times = {"make": (perf_counter() - start) * 1e3}
    times["asleep"] = _frames(engine, adapter.sync, 1000)[1]
    spawns = repeat(adapter.sync, lambda: engine.root.add(Mesh(BoxGeometry())), repeat=20, number=1)
    times["spawn"] = float(np.median(spawns)) * 1e3
    for body in engine.bodies:
        body.set_velocity(linear=(0, 10, 0), angular=(1, 2, 3))
    times["moving"] = _frames(engine, adapter.sync, 30)[1]
    adapter.close()
    return times


@contextmanager
def _adapters(renderer: str) -> Iterator[Callable[[Any, Any], Any]]:
    """Makes adapters that nobody watches."""
    from drawcall_physics import adapters

    match renderer:
        case "pygfx":
            import pygfx

            stage = pygfx.Scene()
            yield lambda *ours: adapters.PygfxAdapter(*ours, stage)
        case "panda3d":
            from panda3d.core import NodePath

            yield lambda *ours: adapters.PandaAdapter(*ours, NodePath("stage"))
        case "ursina":
            import ursina

            ursina.Ursina(window_type="none")
            yield adapters.UrsinaAdapter
        case "viser":
            import viser

            server = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
            yield lambda *ours: adapters.ViserAdapter(*ours, server)
            server.stop()
        case "rerun":
            import rerun

            with TemporaryDirectory() as folder:
                recording = rerun.RecordingStream("benchmark")
                recording.save(f"{folder}/benchmark.rrd")
                yield lambda *ours: adapters.RerunAdapter(*ours, recording)
                recording.disconnect()
