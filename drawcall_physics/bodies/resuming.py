"""What the engine knows of a body, as commands from which a new one goes on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drawcall_physics.bodies.recorder import Command
from drawcall_physics.runtime.backend import CAPABILITIES, FORCE, TORQUE, PassageBackend

if TYPE_CHECKING:
    from drawcall_physics.bodies.member import BodyMember


def is_passing(body: BodyMember) -> bool:
    """Whether it is on its way through a one-way surface."""
    if not body.prepared:
        return bool(body.recorder and body.recorder.has_inherited(PassageBackend.resume_passage))
    is_offered = CAPABILITIES[PassageBackend] in body.registry.backend.capabilities
    return is_offered and body.registry.engine_as(PassageBackend).is_passing(body.id)


def pending_commands(body: BodyMember) -> tuple[Command, ...]:
    """The motion of a prepared body, with the loads, the target and the sleep that it has."""
    engine, commands = body.registry.engine, body.motion()
    if load := engine.load(body.id):
        commands += ("push", FORCE, load[0], None, True), ("push", TORQUE, load[1], None, True)
    if body.settings.type == "kinematic" and (target := engine.target(body.id)):
        commands.append(("set_target", target, False))
    if body.settings.type == "dynamic" and engine.is_sleeping(body.id):
        commands.append(("set_sleeping", True))
    return tuple(commands)
