"""A hundred cars accelerate through a bend: ours, and on Rapier's stock controller."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.engines import OURS
from benchmarks.measurements import Figures, Trial
from benchmarks.scenes import DT, Body, Scene

_STARTS = [(10.0 * (index % 10), 0.0, 10.0 * (index // 10)) for index in range(100)]
_STEERING_ANGLE = 0.03

_Fleet = tuple[Callable[[], None], Callable[[], list[float]]]
"""A function that steps, and one that gives each car's speed."""


def airfield() -> Scene:
    """A floor with room for ten seconds of driving."""
    return Scene([Body("box", (400.0, 1.0, 400.0), (0.0, -1.0, 0.0), 0.0)], steps=600)


def drive(trial: Trial) -> Figures:
    """The time of a step, and the speed (m/s) that the slowest car reaches: some 20."""
    if trial.engine_name not in _FLEETS:
        raise NotImplementedError("its adapter has no cars")
    step, speeds = _FLEETS[trial.engine_name](trial.start().world)
    start = perf_counter()
    for _ in range(trial.scene.steps):
        step()
    step_ms = (perf_counter() - start) * 1e3 / trial.scene.steps
    return {"step_ms": step_ms, "slowest": float(np.min(speeds()))}


def _ours(world: Any) -> _Fleet:
    from drawcall_physics import Vehicle

    fleet = [Vehicle("hatchback", position=start) for start in _STARTS]
    for car in fleet:
        car.set_input(throttle=0.8, steering=_STEERING_ANGLE / car.definition.max_steering_angle)
    world.update(0)
    return lambda: world.update(DT), lambda: [car.speed for car in fleet]


def _stock(world: Any) -> _Fleet:
    import rapier3d as rapier

    tuning = rapier.WheelTuning(
        suspension_stiffness=20, suspension_compression=1.6, suspension_damping=2.4
    )
    fleet = []
    for x, y, z in _STARTS:
        builder = rapier.RigidBody.dynamic().can_sleep(False).translation((x, y + 0.8, z))
        handle = world.add_body(builder, [rapier.Collider.cuboid(0.85, 0.6, 2).mass(1220)])
        car = rapier.DynamicRayCastVehicleController(handle)
        car.index_forward_axis = 2
        for along in (1.275, -1.275):
            for across in (0.75, -0.75):
                car.add_wheel((across, -0.3, along), (0, -1, 0), (-1, 0, 0), 0.35, 0.3, tuning)
        for wheel in (0, 1):
            car.set_steering(wheel, _STEERING_ANGLE)
            car.apply_engine_force(wheel, 1220)
        fleet.append((car, rapier.QueryFilter().exclude_rigid_body(handle)))
    world.step()

    def step() -> None:
        bodies, colliders, queries = world.rigid_bodies, world.colliders, world.query_pipeline
        for car, others in fleet:
            car.update_vehicle(DT, bodies, colliders, queries, others)
        world.step()

    return step, lambda: [car.current_vehicle_speed for car, _ in fleet]


_FLEETS = {OURS: _ours, "rapier3d": _stock}
