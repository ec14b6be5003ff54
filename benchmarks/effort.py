"""Scenes for which the world chooses more effort, beside the same at four fixed substeps."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from benchmarks import apps
from benchmarks.measurements import Figures, Trial

_STEPS = 240


def small_stack(physics: Any) -> None:
    """Six cubes of 8 mm."""
    _stack(physics, 0.008, [1] * 6)


def heavy_stack(physics: Any) -> None:
    """A tonne on a kilogram."""
    _stack(physics, 1, [1, 1000])


def heavy_chain(physics: Any) -> None:
    """24 links swing down from level, the last 1,200 times as heavy."""
    above = None
    for index, mass in enumerate([1] * 23 + [1200]):
        link = physics.RigidBody(mass=mass, position=(0.2 * index + 0.1, 10, -5))
        link.add(physics.BoxCollider((0.2, 0.04, 0.04)))
        physics.SphericalJoint(above, link, position=(0.2 * index, 10, -5))
        above = link


def crowded(rig: Callable[[Any], None]) -> Callable[[Any], None]:
    """The same beside 1,500 boxes that lie awake."""

    def build(physics: Any) -> None:
        rig(physics)
        for index in range(1500):
            position = (5 + 2 * (index % 40), 0.5, 2 * (index // 40))
            physics.RigidBody(position=position).add(physics.BoxCollider())

    return build


def compared(rig: Callable[[Any], None]) -> Callable[[Trial], Figures]:
    """A step's time on the default settings, and with `solver_iterations=4`."""

    def measure(trial: Trial) -> Figures:
        physics, _ = apps.start(trial)
        from drawcall_rapier import setup_world

        figures = {}
        for name, iterations in (("step_ms", None), ("fixed_step_ms", 4)):
            with setup_world(solver_iterations=iterations, sleep=False) as world:
                apps.floor(physics)
                rig(physics)
                world.step()
                began = perf_counter()
                world.step(_STEPS)
                figures[name] = (perf_counter() - began) * 1e3 / _STEPS
        return figures

    return measure


def _stack(physics: Any, size: float, masses: list[int]) -> None:
    for level, mass in enumerate(masses):
        cube = physics.RigidBody(mass=mass, position=(0, (level + 0.5) * size, 0))
        cube.add(physics.BoxCollider((size, size, size)))
