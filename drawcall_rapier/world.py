"""The world that runs on Rapier."""

from drawcall_physics import Backend, PhysicsWorld, SleepSettings
from drawcall_physics.bodies.shapes import ShapeCache
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.registry import set_default_world
from drawcall_physics.world.options import WorldOptions
from drawcall_rapier._native import BUILD_TAG, ENGINE_VERSION, Engine, Shapes


class RapierWorld(PhysicsWorld):
    """A world on the Rapier engine. Unlike setup_world(), this does not make it the default."""

    _BACKEND = Backend(
        "rapier",
        ENGINE_VERSION,
        frozenset({"ccd", "characters", "joints", "queries", "snapshots", "triggers", "vehicles"}),
    )
    _BUILD = f"rapier {ENGINE_VERSION} {BUILD_TAG}"
    _SHAPES = ShapeCache(Shapes())

    @staticmethod
    def _new_engine(options: WorldOptions) -> Engine:
        sleep = options.sleep
        thresholds = None if sleep is None else (sleep.linear, sleep.angular, sleep.time)
        return Engine(
            options.gravity,
            options.fixed_delta,
            options.solver_iterations,
            thresholds,
            options.threads,
        )


def setup_world(
    *,
    gravity: VectorLike = (0, -9.81, 0),
    fixed_delta: float = 1 / 60,
    max_substeps: int = 5,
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
