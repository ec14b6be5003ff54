"""What water, a field and a breakable joint add to a step of bodies that stay awake."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

from benchmarks import apps
from benchmarks.measurements import Figures, Trial

Rig = Callable[[Any], None]

_ROUNDS, _STEPS = 12, 10


def afloat(physics: Any) -> None:
    _crates(physics, 1000, layers=1, position=(0, 5, 0))
    physics.Water(position=(0, 5.5, 0)).add(physics.BoxCollider((200, 4, 200)))


def aground(physics: Any) -> None:
    _crates(physics, 1000, layers=1)


def adrift(physics: Any) -> None:
    """The cheapest step that bodies can have: they touch nothing."""
    _crates(physics, 1000, layers=1, position=(0, 5, 0), gravity_scale=0)


def in_a_field(physics: Any) -> None:
    aground(physics)
    _field(physics)


def gliding(physics: Any) -> None:
    ice = physics.PhysicsMaterial(friction=0, friction_combine="min")
    _crates(physics, 1000, layers=1, material=ice)
    for crate in physics.get_default_world().bodies[1:]:
        crate.set_velocity((1, 0, 0))


def gliding_in_a_field(physics: Any) -> None:
    """Every crate's force changes in every step."""
    gliding(physics)
    _field(physics)


def stacked(physics: Any) -> None:
    _crates(physics, 500, layers=5)


def beside_a_breakable_joint(physics: Any) -> None:
    stacked(physics)
    bob = physics.RigidBody(mass=400, position=(-20, 5, 0)).add(physics.BoxCollider())
    physics.SphericalJoint(None, bob, position=(-22, 5, 0), break_force=1e5)


def beside_a_loop(physics: Any, break_force: float | None = None) -> None:
    """Two links hang between two points of the world, and swing about the line of those."""
    stacked(physics)
    ends = [
        physics.RigidBody(mass=400, position=(-20, 5, z)).add(physics.BoxCollider())
        for z in (-1, 1)
    ]
    physics.SphericalJoint(*ends, position=(-20, 5, 0), break_force=break_force)
    for end in ends:
        physics.SphericalJoint(None, end, position=(-22, 5, end.position.z))


def beside_a_breakable_loop(physics: Any) -> None:
    beside_a_loop(physics, break_force=1e7)


def compared(**rigs: Rig) -> Callable[[Trial], Figures]:
    """Each rig's best step, with the worlds taking turns."""

    def measure(trial: Trial) -> Figures:
        physics, _ = apps.start(trial)
        from drawcall_rapier import setup_world

        worlds, figures = {}, dict.fromkeys(rigs, float("inf"))
        for name, rig in rigs.items():
            worlds[name] = setup_world(sleep=False, threads=trial.threads)
            apps.floor(physics)
            rig(physics)
            worlds[name].step(30)
        for name, world in [*worlds.items()] * _ROUNDS:
            began = perf_counter()
            world.step(_STEPS)
            figures[name] = min(figures[name], (perf_counter() - began) * 1e3 / _STEPS)
        return figures

    return measure


def _field(physics: Any) -> None:
    # Its centre is far off, so that the crates do not run into each other.
    field = physics.ForceField(pull=1, wind=(3, 0, 0), position=(5000, 0, 0))
    field.add(physics.BoxCollider((200, 20, 200), position=(-5000, 0, 0)))


def _crates(physics: Any, count: int, layers: int, position=(0, 0, 0), **options: Any) -> None:
    for index in range(count):
        column, layer = divmod(index, layers)
        place = physics.Vector3((2 * (column % 32), 0.25 + layer / 2, 2 * (column // 32)))
        crate = physics.RigidBody(mass=400, position=place + position, **options)
        crate.add(physics.BoxCollider((1, 0.5, 1)))
