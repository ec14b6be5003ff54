"""Taking a world back to an earlier moment, by a play or a snapshot, and comparing moments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import StateError, warn
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import ZERO, minus
from drawcall_physics.runtime.backend import SnapshotBackend
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.state import play, snapshot
from drawcall_physics.state.origin import shift_origin
from drawcall_physics.vehicles.backend import DEFAULT_SURFACES
from drawcall_physics.world.clock import Clock
from drawcall_physics.world.options import DEFAULT_GRAVITY, checked_gravity
from drawcall_physics.world.stepping import turn

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_START = {"steps": 0, "banked": 0.0, "dropped": 0}


def begin_play(world: PhysicsWorld) -> None:
    registry = world._drawcall
    with turn(world, "begin_play"):
        if world.playing:
            raise StateError("the world is playing already. Call end_play() first.")
        recorded = play.record(registry, moment_of(world) | _START)
        go_to(world, recorded.settings)
        play.put_back(registry, recorded)
        registry.play = recorded


def end_play(world: PhysicsWorld) -> None:
    registry = world._drawcall
    with turn(world, "end_play"):
        if (recorded := registry.play) is None:
            raise StateError("the world is not playing. Call begin_play() first.")
        go_to(world, recorded.settings)
        play.put_back(registry, recorded)
        registry.play = None


def take_snapshot(world: PhysicsWorld) -> bytes:
    registry = world._drawcall
    registry.check_usable()
    registry.catch_up()
    registry.prepare()
    data = snapshot.take(registry, fixed_options(world) | moment_of(world))
    registry.catch_up()
    return data


def restore(world: PhysicsWorld, data: bytes) -> None:
    from drawcall_physics.joints import limits  # noqa: F401, as a snapshot may hold some

    registry = world._drawcall
    with turn(world, "restore"):
        restoration = snapshot.Restoration(registry, data, fixed_options(world))
        saved = restoration.world
        if (origin := saved.get("origin", ZERO)) != world._origin:
            shift_origin(registry, minus(origin, world._origin))
            # What differs from the snapshot has to be found anew.
            restoration = snapshot.Restoration(registry, data, fixed_options(world))
        go_to(world, saved)
        restoration.apply()
    if not restoration.exact:
        warn(
            f"this snapshot is from another build of the engine ({saved['build']}). The world "
            "was rebuilt from its poses and velocities, so the continuation may differ."
        )


def checksum(registry: Registry) -> int:
    from hashlib import blake2b  # it loads OpenSSL, 4 MB that few programs need

    unprepared = [
        (id, body.world_transform()[:2], body.velocity(), body.node.is_sleeping)
        for id, body in registry.stale.items()
        if isinstance(body, BodyMember) and not body.prepared
    ]
    for deformable in registry.deformables:
        deformable.reader()
    motions = registry.engine_as(SnapshotBackend).motions(unprepared)
    return int.from_bytes(blake2b(motions, digest_size=8).digest(), "little")


def fixed_options(world: PhysicsWorld) -> dict[str, Any]:
    sleep = world._options.sleep
    return {
        "fixed_delta": world.fixed_delta,
        "solver_iterations": world._options.solver_iterations,
        "sleep": sleep and (sleep.linear, sleep.angular, sleep.time),
    }


def moment_of(world: PhysicsWorld) -> dict[str, Any]:
    """The clock, and the settings that can change."""
    clock = world._clock
    time = {"steps": clock.completed, "banked": clock.accumulated, "dropped": clock.dropped}
    settings: dict[str, Any] = {"gravity": world._options.gravity, "surfaces": world._surfaces}
    if world._gravity_given == (world._options.gravity == DEFAULT_GRAVITY):
        settings["gravity_given"] = world._gravity_given
    if world._systems:
        settings["collision_systems"] = world._systems
    return time | settings | ({} if world._origin == ZERO else {"origin": world._origin})


def go_to(world: PhysicsWorld, moment: Mapping[str, Any]) -> None:
    """Take on what `moment_of` gave, which the next engine will have."""
    world._options = world._options._replace(gravity=checked_gravity(moment["gravity"]))
    is_unusual = world._options.gravity != DEFAULT_GRAVITY
    world._gravity_given = bool(moment.get("gravity_given", is_unusual))
    world._surfaces = tuple(map(tuple, moment.get("surfaces", DEFAULT_SURFACES)))
    world._systems = _tuples(moment.get("collision_systems", ()))
    world._origin = checks.vector(moment.get("origin", ZERO), "origin", None, LARGEST)
    world._clock = Clock(moment["steps"], moment["banked"], moment["dropped"])


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
