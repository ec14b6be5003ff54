"""Writes a body's type, mass and velocity."""

import math
from collections.abc import Callable, Iterable

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyFacts
from drawcall_physics.bodies.settings import SOLVER_LED
from drawcall_physics.characters.character import Character
from drawcall_physics.formats.gltf import mirrors
from drawcall_physics.formats.gltf.entries import DRIVEN_BY_POSES, IMMOVABLE, PHYSICS
from drawcall_physics.formats.gltf.writing_document import Draft, Json, unit_range
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import UNTURNED, ZERO
from drawcall_physics.vehicles.vehicle import Vehicle

_LOSSES: dict[str, Callable[[RigidBody], object]] = {
    "glTF has no damping": lambda body: body.linear_damping or body.angular_damping,
    "glTF has no CCD setting": lambda body: body.ccd,
    "glTF has no axis locks": lambda body: body.lock_translation or body.lock_rotation,
    "glTF has no constant forces": lambda body: any((*body.constant_force, *body.constant_torque)),
    "glTF has no can_sleep setting": lambda body: not body.can_sleep,
    "a vehicle is saved as its chassis alone": lambda body: isinstance(body, Vehicle),
    "a character is saved as a kinematic capsule": lambda body: isinstance(body, Character),
}


def write_body(draft: Draft, body: RigidBody, facts: BodyFacts, index: int) -> None:
    """Make the node at `index` move like `body`. A static body is only its colliders."""
    for what, applies in _LOSSES.items():
        if applies(body):
            draft.withhold(what, body)
    if facts.ignored:
        draft.withhold("glTF has no ignored pairs", body)
    if body.type == "kinematic" and facts.owner is not None and facts.owner.type != "static":
        draft.withhold("in glTF a kinematic body does not ride on the body above it", body)
    if body.type == "static":
        return
    mass, _, moments, _ = facts.mass_properties
    if body.type == "dynamic" and not (mass and all(moments)):
        draft.withhold("glTF cannot say that a link has no mass or no inertia", body)
    motion = _mass(facts) | ({} if body.type == "dynamic" else {"isKinematic": True})
    if body.type == "kinematic":
        motion["extras"] = {DRIVEN_BY_POSES: True}
    # A character's velocity would carry the bare capsule on through walls and floors.
    if body.type in SOLVER_LED and not isinstance(body, Character):
        _, turn, scale, _ = facts.world
        linear, angular = (tf.rotate(tf.conjugate(turn), value) for value in facts.velocity)
        if any(linear):
            motion["linearVelocity"] = mirrors.vector(linear, scale)
        if any(angular):
            motion["angularVelocity"] = mirrors.spin(angular, scale)
    if body.type == "dynamic" and body.mass == math.inf:
        motion["gravityFactor"] = 0  # or it would fall where its mass is taken as finite
    elif body.gravity_scale != 1:
        motion["gravityFactor"] = body.gravity_scale
    draft.node(index, PHYSICS)["motion"] = motion


def _mass(facts: BodyFacts) -> Json:
    """All of the mass properties, because glTF has no densities to compute any from.

    A kinematic body spins about its centre too, and needs the rest if it is made dynamic. It may
    have no mass or no inertia, which glTF would take as infinite.
    """
    mass, center, moments, axes = facts.mass_properties
    fields: Json = {"mass": _finite([mass])[0]} if mass else {}
    fields["centerOfMass"] = center if center == ZERO else tf.unapply(facts.world_scale, center)
    if all(moments):
        fields["inertiaDiagonal"] = _finite(moments)
        if axes != UNTURNED:
            fields["inertiaOrientation"] = unit_range(tf.mirrored(axes, facts.world_scale[2]))
    return fields


def _finite(values: Iterable[float]) -> list[float]:
    return [min(value, IMMOVABLE) for value in values]
