"""What is measured. Each measurement takes a `Trial` and returns named figures.

A name that ends in `_ms` or `_us` is a time. The other figures show whether the engine did the
work properly, since a fast wrong answer is worth nothing.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from time import perf_counter, process_time
from typing import Any

import numpy as np

from benchmarks import engines
from benchmarks.engines.base import Array, Engine
from benchmarks.scenes import DT, Body, Scene

# A list holds a time for each frame. The runner takes each frame's best, then their mean.
Figures = dict[str, Any]


def is_time(figure: str) -> bool:
    """Whether a figure of this name is a time, which noise can only make larger."""
    return figure.endswith(("_ms", "_us"))


def peak_megabytes() -> float:
    """The most memory that this process has had resident."""
    import resource  # not on Windows, where the measurements also train the wheel

    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_mb


@dataclass(frozen=True)
class Trial:
    """One engine and one scene, with nothing imported or built yet."""

    engine_name: str
    scene: Scene
    threads: int

    def start(self) -> Engine:
        """Build the scene and run its warm-up steps."""
        engine = engines.load(self.engine_name)(self.scene, self.threads)
        for _ in range(self.scene.warmup):
            engine.step()
        return engine


def pile(trial: Trial) -> Figures:
    """Frame times, the bodies that left the bin, and the mean height (m) of the others."""
    return _time_pile(trial.start(), trial.scene)


def heard_pile(trial: Trial) -> Figures:
    """The figures of `pile` with a begin listener on every body, and the number of its calls."""
    engine, begins = trial.start(), 0

    def count(event: object) -> None:
        nonlocal begins
        begins += 1

    engine.listen_to_contacts(count)
    figures = _time_pile(engine, trial.scene)
    return figures | {"begins": begins}


def stack(trial: Trial) -> Figures:
    """Frame times, and how far (m) the top body has moved."""
    engine, scene = trial.start(), trial.scene
    times = _time_frames(engine, scene)
    top = scene.dynamic_count - 1
    drift = np.linalg.norm(engine.poses()[0][top] - scene.bodies[top].position)
    return times | {"top_drift": float(drift)}


def chains(trial: Trial) -> Figures:
    """Frame times, the mean and widest gap at a joint, and the swing's depth: 2.5 m at most."""
    engine, scene = trial.start(), trial.scene
    positions = np.array([body.position for body in scene.bodies])
    quaternions = np.tile([0.0, 0.0, 0.0, 1.0], (len(positions), 1))
    parents, children, anchors = map(np.array, zip(*scene.joints, strict=True))
    sides = [(bodies, anchors - positions[bodies]) for bodies in (parents, children)]
    gaps, heights = [], []

    def watch(new_positions: Array, new_quaternions: Array) -> None:
        positions[: len(new_positions)] = new_positions
        quaternions[: len(new_quaternions)] = new_quaternions
        on_parent, on_child = (
            positions[bodies] + _rotate(quaternions[bodies], arms) for bodies, arms in sides
        )
        gaps.append(np.linalg.norm(on_parent - on_child, axis=1))
        heights.append(new_positions[:, 1].mean())

    times = _time_frames(engine, scene, watch=watch)
    return times | {
        "mean_gap_mm": float(np.mean(gaps)) * 1e3,
        "worst_gap_mm": float(np.max(gaps)) * 1e3,
        "swing_depth": scene.bodies[0].position[1] - float(np.min(heights)),
    }


def sleep(trial: Trial) -> Figures:
    """Frame times, and the bodies that moved although all should be asleep."""
    engine = trial.start()
    start = engine.poses()[0].copy()
    times = _time_frames(engine, trial.scene)
    end = engine.poses()[0]
    moved = int((end != start).any(axis=1).sum())
    return times | {"moved": moved, "mean_height": float(end[:, 1].mean())}


def sleep_viewed(trial: Trial) -> Figures:
    """The time of a frame that reads every pose through the engine's own arrays."""
    engine = trial.start()

    def frames() -> None:
        for _ in range(trial.scene.steps):
            engine.step()
            engine.pose_views()

    seconds = _fastest(frames, tries=10) / trial.scene.steps
    return {"frame_us": seconds * 1e6, "mean_height": float(engine.pose_views()[0][:, 1].mean())}


def rays(trial: Trial) -> Figures:
    """10,000 rays straight down into the bin as a batch, and some of them one by one."""
    engine, side, reach, down = trial.start(), 100, 30.0, (0.0, -1.0, 0.0)
    half_x, half_z = trial.scene.bin_half_widths
    across = [(2 * index + 1) / side - 1 for index in range(side)]
    points = [(u * half_x, 20.0, v * half_z) for u in across for v in across]
    origins, directions = np.array(points), np.tile(down, (len(points), 1))
    some, raycast = points[::7], engine.raycast

    batch = _fastest(lambda: engine.raycast_many(origins, directions, reach), tries=5)
    singly = _fastest(lambda: [raycast(origin, down, reach) for origin in some], tries=20)
    distances = engine.raycast_many(origins, directions, reach)
    hit = np.isfinite(distances)
    return {
        "batch_ms": batch * 1e3,
        "raycast_us": singly * 1e6 / len(some),
        "hits": int(hit.sum()),
        "mean_distance": float(distances[hit].mean()),
    }


def forces(trial: Trial) -> Figures:
    """The cost of calls on single bodies, and their travel over the exact one: ideally 1."""
    engine, scene = trial.start(), trial.scene
    indices, force = range(scene.dynamic_count), (1.0, 0.0, 0.0)
    apply_force, position = engine.apply_force, engine.position

    def push_all() -> None:
        for index in indices:
            apply_force(index, force)

    start = engine.poses()[0].copy()
    times = _time_frames(engine, scene, before=push_all)
    times["apply_force_us"] = [ms * 1e3 / len(indices) for ms in times.pop("before_ms")]
    reading = _fastest(lambda: [position(index) for index in indices], tries=20)
    with suppress(NotImplementedError):
        quaternion = engine.quaternion
        turning = _fastest(lambda: [quaternion(index) for index in indices], tries=20)
        times["quaternion_us"] = turning * 1e6 / len(indices)
    acceleration = force[0] / scene.bodies[0].mass
    exact = acceleration * DT**2 * scene.steps * (scene.steps + 1) / 2  # symplectic Euler
    travel = float((engine.poses()[0] - start)[:, 0].mean())
    return times | {"position_us": reading * 1e6 / len(indices), "travel_ratio": travel / exact}


def spawn(trial: Trial) -> Figures:
    """The time to build the scene and take the first step, where engines do deferred work."""
    adapter = engines.load(trial.engine_name)
    start = perf_counter()
    engine = adapter(trial.scene, trial.threads)
    built = perf_counter()
    engine.step()
    stepped = perf_counter()
    positions = engine.poses()[0]
    return {
        "spawn_ms": (stepped - start) * 1e3,
        "first_step_ms": (stepped - built) * 1e3,
        "bodies": len(positions),
        "mean_height": float(positions[:, 1].mean()),
    }


def place(trial: Trial) -> Figures:
    """The time to add a body and cast a ray at it, with no step between. Every ray should hit."""
    scene, down = trial.scene, (0.0, -1.0, 0.0)
    loose, ground = scene.bodies[: scene.dynamic_count], scene.bodies[scene.dynamic_count :]

    def place_in_new_world(bodies: Sequence[Body]) -> Figures:
        engine = replace(trial, scene=replace(scene, bodies=ground)).start()
        hits, start = 0, perf_counter()
        for body in bodies:
            engine.add(body)
            x, y, z = body.position
            # The ray ends at the body's centre, so it cannot hit the ground in its place.
            hits += engine.raycast((x, y + 5, z), down, 5.0) is not None
        return {"per_body_us": (perf_counter() - start) * 1e6 / len(bodies), "hits": hits}

    place_in_new_world(loose[:50])  # the cost of first calls would weigh more on a small scene
    return place_in_new_world(loose)


def rewind(trial: Trial) -> Figures:
    """The times to save a moment and to go back to it, and how far (m) a replay strays: 0."""
    engine, saving, restoring, strayed = trial.start(), [], [], []

    def play_on() -> Array:
        for _ in range(3):
            engine.step()
        return engine.poses()[0].copy()

    for _ in range(20):
        start = perf_counter()
        snapshot = engine.snapshot()
        saving.append(perf_counter() - start)
        first = play_on()

        start = perf_counter()
        switch_over = engine.restore(snapshot)
        restoring.append(perf_counter() - start)
        if switch_over:
            switch_over()
        strayed.append(np.abs(play_on() - first).max())
    return {
        "snapshot_ms": float(np.median(saving)) * 1e3,
        "restore_ms": float(np.median(restoring)) * 1e3,
        "size_mb": len(snapshot) / 1e6,
        "replay_error": float(np.max(strayed)),
    }


def two_worlds(trial: Trial) -> Figures:
    """A step of two worlds, on one Python thread and on two, and how far (m) the ends differ: 0."""
    if not engines.load(trial.engine_name).many_worlds:
        raise NotImplementedError("its adapter holds one world per process")

    def run(engine: Engine) -> Array:
        for _ in range(trial.scene.steps):
            engine.step()
        return engine.poses()[0]

    figures, ends = {}, []
    for name, workers in (("one_thread_ms", 1), ("two_threads_ms", 2)):
        worlds = [trial.start(), trial.start()]
        with ThreadPoolExecutor(workers) as pool:
            start = perf_counter()
            ends += pool.map(run, worlds)
            figures[name] = (perf_counter() - start) * 1e3 / trial.scene.steps
    return figures | {"difference": float(np.ptp(ends, axis=0).max())}


def importing(trial: Trial) -> Figures:
    """The time to import the engine, with numpy already loaded, and on to the first step's end."""
    importing = _fastest(lambda: engines.load(trial.engine_name), tries=1)
    starting = _fastest(lambda: trial.start().step(), tries=1)
    return {"import_ms": importing * 1e3, "ready_ms": (importing + starting) * 1e3}


def _time_pile(engine: Engine, scene: Scene) -> Figures:
    times = _time_frames(engine, scene)
    x, y, z = engine.poses()[0].T
    half_x, half_z = scene.bin_half_widths
    inside = (abs(x) < half_x) & (abs(z) < half_z) & (y > 0)  # NaN counts as escaped
    return times | {"escaped": int((~inside).sum()), "mean_height": float(y[inside].mean())}


def _time_frames(
    engine: Engine,
    scene: Scene,
    before: Callable[[], None] | None = None,
    watch: Callable[[Array, Array], None] | None = None,
) -> Figures:
    """The times of each frame: `before`, a step, and reading every pose. `watch` is not timed."""
    frames = []
    for _ in range(scene.steps):
        began = perf_counter()
        if before:
            before()
        preparing = perf_counter() - began if before else 0

        cpu_start, start = process_time(), perf_counter()
        engine.step()
        stepping = perf_counter() - start
        stepping_cpu = process_time() - cpu_start

        start = perf_counter()
        poses = engine.poses()
        reading = perf_counter() - start
        frames.append((preparing + stepping + reading, stepping, stepping_cpu, preparing))
        if watch:
            watch(*poses)

    frame, step, cpu, prepare = (np.array(frames).T * 1e3).tolist()
    times = {"frame_ms": frame, "step_ms": step, "step_cpu_ms": cpu}
    return times | {"before_ms": prepare} if before else times


def _fastest(call: Callable[[], object], tries: int = 3) -> float:
    """Seconds for the fastest of a few calls."""
    spans = []
    for _ in range(tries):
        start = perf_counter()
        call()
        spans.append(perf_counter() - start)
    return min(spans)


def _rotate(quaternions: Array, vectors: Array) -> Array:
    axes, cosines = quaternions[:, :3], quaternions[:, 3:]
    twice_cross = 2 * np.cross(axes, vectors)
    rotated: Array = vectors + cosines * twice_cross + np.cross(axes, twice_cross)
    return rotated
