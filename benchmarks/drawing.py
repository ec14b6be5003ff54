"""What the viewer does for a frame before it calls OpenGL, beside that frame's physics step."""

from time import perf_counter

import numpy as np

from benchmarks.engines import OURS
from benchmarks.measurements import Figures, Trial
from benchmarks.scenes import DT, Scene, pile


def heap() -> Scene:
    """Ten thousand bodies, timed as they fall into a bin."""
    return pile(25, 16, 25, steps=60)


def prepare(trial: Trial) -> Figures:
    """The mean times of preparing a frame and of a step, and the fewest meshes that moved."""
    if trial.engine_name != OURS:
        raise NotImplementedError("it times this library's own viewer")
    from drawcall_physics import BoxGeometry, Mesh, SphereGeometry
    from drawcall_physics.viewer.camera import Camera
    from drawcall_physics.viewer.draw_list import DrawList
    from drawcall_physics.viewer.staging import stage

    engine, steps = trial.start(), trial.scene.steps
    world, geometries = engine.world, {"box": BoxGeometry(), "sphere": SphereGeometry()}
    for body, described in zip(engine.bodies, trial.scene.bodies, strict=False):
        body.add(Mesh(geometries[described.shape]))
    world.update(1.5 * DT)  # from here on, every frame falls halfway between two steps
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
