"""Stepping until something holds, or until all is still."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.errors import printable
from drawcall_physics.interruptions import calls_out, holding_ctrl_c
from drawcall_physics.math import checks
from drawcall_physics.runtime.backend import Doubles

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_NEAR, _NEAR_ANGLE = 0.001, 0.01  # m and rad
_LONG = 0.5  # s, which outlasts the top of any swing or throw
_MOST_NAMED = 10


@calls_out
def step_until(
    world: PhysicsWorld, condition: Callable[[], object], timeout: float
) -> float | None:
    """The simulated seconds until the condition holds, or None if that takes over `timeout`."""
    allowed = checks.number(timeout, "timeout", None, 0) / world.fixed_delta
    world.step(0)
    steps = _steps_until(world, condition, allowed)
    return None if steps is None else steps * world.fixed_delta


@holding_ctrl_c
@calls_out
def _steps_until(
    allow_ctrl_c: Callable[[], None],
    world: PhysicsWorld,
    condition: Callable[[], object],
    allowed: float,
) -> int | None:
    steps = 0
    while not condition():
        if steps >= allowed - 1e-6:
            return None
        allow_ctrl_c()
        world.step()
        steps += 1
    return steps


class _RestWatch:
    """Tells rest by how far bodies get. Their speeds would not do: a jointed heap trembles."""

    def __init__(self, world: PhysicsWorld) -> None:
        self._world = world
        self._characters = [body for body in world.bodies if body._drawcall.kind == "character"]
        self._marks = np.empty((0, 8))
        self._since = world.step_count
        self.steps = -1  # it looks once before the first
        self.all_sleep = False

    def is_at_rest(self) -> bool:
        world, marks = self._world, self._marks
        poses = self.awake_poses()
        self.steps += 1
        # A sleeper learns only in the next step that its support has gone.
        all_slept, self.all_sleep = self.all_sleep, not len(poses)
        if len(poses) and np.array_equal(poses[:, 0], marks[:, 0]):
            ways = np.linalg.norm(poses[:, 1:4] - marks[:, 1:4], axis=1)
            turns = 2 * np.linalg.norm(poses[:, 4:] - marks[:, 4:], axis=1)
            if ways.max() <= _NEAR and turns.max() <= _NEAR_ANGLE:
                return (world.step_count - self._since) * world.fixed_delta >= _LONG
        self._marks, self._since = poses, world.step_count
        return all_slept and self.all_sleep

    def awake_poses(self) -> Doubles:
        """Id, position and quaternion of each awake body or particle and each moving character."""
        registry = self._world._drawcall
        parts = [registry.engine.awake_poses()]
        for own in registry.deformables:
            if own.acts() and not own.node.is_sleeping:
                points = own.node.get_positions(np.empty((own.count(), 3)))
                ends = (0, 0), (own.id, 0)
                parts.append(np.pad(points, ((0, 0), (1, 4)), constant_values=ends))
        for one in self._characters:
            if not one.disposed and one._drawcall.acts() and any(speeds(one)):
                pose = one.world_pose
                parts.append(np.array([(one.id, *pose.position, *pose.quaternion)]))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


def step_until_rest(world: PhysicsWorld, timeout: float) -> float:
    watch = _RestWatch(world)
    seconds = step_until(world, watch.is_at_rest, timeout)
    if seconds is not None:
        return seconds
    if watch.all_sleep:  # in time, though the step that proves it is not
        world.step()
        if watch.is_at_rest():
            return watch.steps * world.fixed_delta
    awake = (world.get(int(id)) for id in dict.fromkeys(watch.awake_poses()[:, 0].tolist()))
    bodies: list[Any] = sorted(awake, key=speeds, reverse=True)
    if not (moving := list(filter(is_moving, bodies))):
        raise TimeoutError(
            f"after {timeout:g} simulated s the bodies have not yet been still for {_LONG:g} s. "
            f"The fastest is {printable(bodies[0].path)} at {motion_text(bodies[0])}."
        )
    named = [f"{body.path} at {motion_text(body)}" for body in moving[:_MOST_NAMED]]
    more = [f"{len(moving) - _MOST_NAMED:,} more"] if len(moving) > _MOST_NAMED else []
    raise TimeoutError(
        printable(f"after {timeout:g} simulated s these still move: {'; '.join(named + more)}.")
    )


def is_moving(body: Any) -> bool:
    linear, angular = speeds(body)
    return linear * _LONG > _NEAR or angular * _LONG > _NEAR_ANGLE


def speeds(body: Any) -> tuple[float, float]:
    """Of a deformable, that of its fastest particle."""
    if not body._drawcall.IS_BODY:
        return float(np.linalg.norm(body.get_velocities(), axis=1).max()), 0
    linear, angular = body._drawcall.velocity()
    return math.hypot(*linear), math.hypot(*angular)


def motion_text(body: Any) -> str:
    return "{:.3g} m/s, {:.3g} rad/s".format(*speeds(body))
