"""A hundred characters walk over kerbs: ours, and on Rapier's stock controller."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.engines import OURS
from benchmarks.measurements import Figures, Trial
from benchmarks.scenes import DT, Body, Scene, Vector

_STARTS = [(-3.0 * (index % 4), 0.0, 2.0 * (index // 4) - 25) for index in range(100)]
_VELOCITY = (2.0, 0.0, 0.0)
_RADIUS, _HEIGHT, _STEP_HEIGHT = 0.3, 1.8, 0.3

_Crowd = tuple[Callable[[], None], Callable[[], list[float]]]
"""A function that steps, and one that gives each character's x."""


def street() -> Scene:
    """A floor with a kerb of 0.2 m every 4 m."""
    kerbs = [Body("box", (1.0, 0.1, 30.0), (x, 0.1, 0.0), 0.0) for x in range(2, 14, 4)]
    return Scene([Body("box", (40.0, 1.0, 40.0), (0.0, -1.0, 0.0), 0.0), *kerbs], steps=300)


def walk(trial: Trial) -> Figures:
    """The time of a step, and the distance covered over the exact one: ideally 1."""
    if trial.engine_name not in _CROWDS:
        raise NotImplementedError("its adapter has no characters")
    step, progress = _CROWDS[trial.engine_name](trial.start().world)
    start = perf_counter()
    for _ in range(trial.scene.steps):
        step()
    seconds = perf_counter() - start
    travel = np.mean(progress()) - np.mean([x for x, _, _ in _STARTS])
    exact = _VELOCITY[0] * DT * trial.scene.steps
    return {"step_ms": seconds * 1e3 / trial.scene.steps, "travel_ratio": float(travel / exact)}


def _ours(world: Any) -> _Crowd:
    from drawcall_physics import Character

    size = {"radius": _RADIUS, "height": _HEIGHT, "step_height": _STEP_HEIGHT}
    crowd = [Character(position=start, **size) for start in _STARTS]
    for character in crowd:
        character.move(_VELOCITY)
    world.update(0)
    return lambda: world.update(DT), lambda: [character.position.x for character in crowd]


def _stock(world: Any) -> _Crowd:
    import rapier3d as rapier

    controller = rapier.KinematicCharacterController(offset=0.01)
    controller.autostep = rapier.CharacterAutostep(
        rapier.CharacterLength.absolute(_STEP_HEIGHT), rapier.CharacterLength.absolute(0.1), True
    )
    controller.max_slope_climb_angle = math.pi / 4
    half_height = _HEIGHT / 2 - _RADIUS
    shape = rapier.SharedShape.capsule_y(half_height, _RADIUS)
    crowd = []
    for x, y, z in _STARTS:
        builder = rapier.RigidBody.kinematic_position_based()
        builder = builder.translation((x, y + _HEIGHT / 2 + 0.01, z))
        handle = world.add_body(builder, [rapier.Collider.capsule_y(half_height, _RADIUS)])
        crowd.append((world.rigid_bodies[handle], rapier.QueryFilter().exclude_rigid_body(handle)))
    world.step()
    # It has no gravity of its own, so it is pressed down.
    motion: Vector = (_VELOCITY[0] * DT, -0.01, _VELOCITY[2] * DT)

    def step() -> None:
        queries = world.query_pipeline
        for body, others in crowd:
            moved = controller.move_shape(
                DT, None, None, queries, shape, body.position, motion, others
            )
            body.set_next_kinematic_translation(body.translation + moved.translation)
        world.step()

    return step, lambda: [body.translation.x for body, _ in crowd]


_CROWDS = {OURS: _ours, "rapier3d": _stock}
