"""Pulling a body with the mouse."""

from collections import defaultdict
from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.kinds import GenericJoint
from drawcall_physics.joints.limits import Dof
from drawcall_physics.viewer.view import Array, Ray, View

_RATE = 15  # rad/s, of the spring between the pointer and the body
_STRONGEST = 60  # m/s² along each axis, or three times gravity if that is more
_SPIN_DAMPING = 4  # 1/s
_NO_MASS = 1  # kg, for links that have only the armature of their joints
_SLIDES: tuple[Dof, ...] = "trans_x", "trans_y", "trans_z"
_TURNS: tuple[Dof, ...] = "rot_x", "rot_y", "rot_z"


class Grab:
    """A force-limited spring from a point of a body to the pointer."""

    def __init__(self, body: RigidBody, point: Array) -> None:
        self._body, self._origin, self._goal = body, point, point
        mass = _joined_mass(body) or _NO_MASS
        limit = mass * max(_STRONGEST, 3 * body.world.gravity.length)
        free: dict[Any, Any] = dict.fromkeys((*_SLIDES, *_TURNS), "free")
        self._joint = GenericJoint(None, body, dofs=free, position=point, name="mouse")
        self._drives = [JointDrive(mass * _RATE**2, 2 * mass * _RATE, limit) for _ in range(3)]
        for dof, drive in zip(_SLIDES, self._drives, strict=True):
            self._joint.set_drive(dof, drive.set_target(position=0))
        for turn in _TURNS:
            brake = JointDrive(damping=_SPIN_DAMPING, model="acceleration")
            self._joint.set_drive(turn, brake.set_target())

    def pull(self, view: View, ray: Ray) -> None:
        """Aim for the point of the ray that is as deep in the picture as the last aim."""
        if self._joint.disposed:
            return
        (start, direction), back = ray, view.axes[2]
        self._goal = start + direction * ((self._goal - start) @ back / (direction @ back))
        for drive, offset in zip(self._drives, self._goal - self._origin, strict=True):
            drive.set_target(position=offset)
        self._body.wake()

    def release(self) -> None:
        if not self._joint.disposed:
            self._joint.dispose()
            self._body.wake()


def _joined_mass(body: RigidBody) -> float:
    """The mass of a body and of all that hangs on it, so that a ragdoll lifts by its hand."""
    neighbours = defaultdict(list)
    for joint in body.world.joints:
        if joint.body0 is not None and joint._drawcall.acts() and not joint.broken:
            neighbours[joint.body0].append(joint.body1)
            neighbours[joint.body1].append(joint.body0)
    found, stack = {body: None}, [body]
    while stack:
        for other in neighbours[stack.pop()]:
            if other not in found and other.type == "dynamic":
                found[other] = None
                stack.append(other)
    return sum(part.mass for part in found)
