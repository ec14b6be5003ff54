"""Makes the bodies and joints of a ragdoll."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.joints.kinds import SphericalJoint
from drawcall_physics.math import transform as tf
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.quaternion import Quaternion
from drawcall_physics.math.transform import ONE, Rigid, Vec
from drawcall_physics.ragdolls.capsules import Capsule, overlapping
from drawcall_physics.ragdolls.limbs import Limb
from drawcall_physics.ragdolls.ragdoll import Ragdoll
from drawcall_physics.ragdolls.skin import Skin
from drawcall_physics.shapes.colliders import CapsuleCollider
from drawcall_physics.shapes.material import PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_MUSCLE_TONE = 3.0  # angular damping, in 1/s
_FLESH = PhysicsMaterial(rolling_friction=0.3, spinning_friction=0.3)
# A thin limb's own inertia is so small that it trembles between a limit and the ground for ever.
# So each gets at least this radius of gyration, as a share of the limbs' mean length.
_GYRATION = 0.5


def build(
    ragdoll: Ragdoll,
    skin: Skin,
    limbs: list[Limb],
    carriers: list[int],
    mass: float,
    limits: dict[str, Any],
    world: PhysicsWorld | None,
) -> None:
    """Fill an empty ragdoll. All that joins the world is below it at once, to be disposed with it.

    carriers: the limb that each bone rides on. limits: the keywords of each SphericalJoint.
    """
    volume = math.fsum(limb.capsule.volume for limb in limbs)
    length = math.fsum(capsule.length * capsule.volume for _, _, capsule in limbs) / volume
    bodies = []
    for bone, _, capsule in limbs:
        pose = skin.poses[bone]
        body = RigidBody(
            name=skin.names[bone],
            position=pose[0],
            quaternion=pose[1],
            mass=mass * (capsule.volume / volume),
            angular_damping=_MUSCLE_TONE,
            material=_FLESH,
            world=world,
        )
        ragdoll.add(body)
        own = capsule.length / math.sqrt(10)  # that of a ball, and a little over that of a rod
        body._drawcall.set(gyration_radius=max(own, _GYRATION * length), trembles=True)
        bodies.append(body.add(_collider(capsule, pose)))
    joints: list[SphericalJoint | None] = []
    for body, (bone, parent, capsule) in zip(bodies, limbs, strict=True):
        if parent is None:
            joints.append(None)
            continue
        pose, above = skin.poses[bone], skin.poses[limbs[parent].bone]
        # With frames of its own, its limits are about the rest pose, whatever pose it starts in.
        joint = SphericalJoint(
            bodies[parent],
            body,
            name=f"{body.name} joint",
            position=pose[0],
            frame0=Pose(*above).inverse() * Pose(*pose),
            frame1=Pose(),
            axis=_twist_axis(capsule, pose, limbs[parent].capsule),
            **limits,
        )
        ragdoll.add(joint)
        joints.append(joint)
    for one, other in overlapping([limb.capsule for limb in limbs]):
        bodies[one].ignore_collisions(bodies[other])

    place = ragdoll._drawcall
    place.bone_names, place.carriers = skin.names, tuple(carriers)
    place.rest_matrices = tuple(skin.matrices[:, :, :3].ravel().tolist())
    place.limbs = tuple((limb.bone, limb.parent, skin.poses[limb.bone]) for limb in limbs)
    place.bodies = tuple(body._drawcall for body in bodies)
    place.joints = tuple(joint and joint._drawcall for joint in joints)


def _collider(capsule: Capsule, pose: Rigid) -> CapsuleCollider:
    return CapsuleCollider(
        capsule.radius,
        capsule.height,
        position=tf.unapply((*pose, ONE, None), tuple(capsule.center.tolist())),
        quaternion=Quaternion.from_to((0, 1, 0), _seen_from(pose, capsule.axis)),
    )


def _twist_axis(capsule: Capsule, pose: Rigid, parent: Capsule) -> Vec:
    """The way that the limb points, in its own frame. Files agree on no axis for a bone."""
    for way in capsule.center - pose[0], capsule.center - parent.center:
        if np.linalg.norm(way) > capsule.radius / 4:
            return _seen_from(pose, way)
    return _seen_from(pose, capsule.axis)


def _seen_from(pose: Rigid, direction: Any) -> Vec:
    return tf.rotate(tf.conjugate(pose[1]), tuple(direction.tolist()))
