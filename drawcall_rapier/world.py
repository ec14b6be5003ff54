"""The world that runs on Rapier."""

import os
from collections.abc import Iterable, Mapping

import drawcall_physics
from drawcall_physics import Backend, PhysicsWorld, SleepSettings
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.runtime.default import set_default_world
from drawcall_physics.runtime.registry import Provider
from drawcall_physics.shapes.baking import ShapeCache
from drawcall_physics.world.options import DEFAULT_GRAVITY, WorldOptions
from drawcall_rapier._native import BUILD_TAG, ENGINE_VERSION, Engine, Shapes

_CAPABILITIES = (
    *("articulations", "ccd", "characters", "deformables", "joints", "queries", "snapshots"),
    *("triggers", "vehicles"),
)


def _new_engine(options: WorldOptions) -> Engine:
    gravity, fixed_delta, _, iterations, sleep, threads = options
    thresholds = None if sleep is None else (sleep.linear, sleep.angular, sleep.time)
    return Engine(gravity, fixed_delta, iterations, thresholds, threads)  # type: ignore[abstract]


class RapierWorld(PhysicsWorld):
    """A world on the Rapier engine. Unlike setup_world(), this does not make it the default."""

    _PROVIDER = Provider(
        Backend("rapier", ENGINE_VERSION, frozenset(_CAPABILITIES)),
        f"rapier {ENGINE_VERSION} {BUILD_TAG}",
        ShapeCache(Shapes()),  # type: ignore[abstract]
        _new_engine,
    )


def setup_world(
    *,
    gravity: VectorLike = DEFAULT_GRAVITY,
    fixed_delta: float = 1 / 60,
    max_substeps: int | None = None,
    solver_iterations: int | None = None,
    sleep: bool | SleepSettings = True,
    threads: int | None = None,
) -> RapierWorld:
    """Make a world, and have new bodies and triggers join it. PhysicsWorld explains the options.

    An earlier default world lives on, with its objects.
    """
    world = RapierWorld(
        gravity=gravity,
        fixed_delta=fixed_delta,
        max_substeps=max_substeps,
        solver_iterations=solver_iterations,
        sleep=sleep,
        threads=threads,
    )
    set_default_world(world)
    return world


def load_world(
    path: str | os.PathLike[str],
    *,
    classes: Iterable[type] | Mapping[str, type] = (),
    threads: int | None = None,
) -> RapierWorld:
    """Make the world that `world.save(path)` wrote, and have new bodies and triggers join it.

    classes: your subclasses of nodes that it has, or a dict from their names to classes. Their
        `__init__` is not called. Nothing that the file names is imported.
    threads: as for setup_world().
    """
    from drawcall_physics.world.saving import load

    # Importing the kinds registers the classes of their settings.
    library = {
        name: getattr(drawcall_physics, name)
        for name in drawcall_physics.__all__
        if name[0].isupper()
    }
    world = load(RapierWorld, library.__getitem__, path, classes, threads)
    set_default_world(world)
    return world
