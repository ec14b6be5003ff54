"""Pulling a body or a deformable with the mouse."""

from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.kinds import GenericJoint
from drawcall_physics.joints.limits import Dof
from drawcall_physics.viewer.view import Array, Ray, View

_RATE = 15  # rad/s, of the spring between the pointer and the body
_STRONGEST = 60  # m/s² along each axis, or three times gravity if that is more
_SPIN_DAMPING = 4  # 1/s
_NO_MASS = 1  # kg, for links that have only the armature of their joints
_PATCH = 1 / 8  # of a deformable's particles; one alone is too light to lift the rest
_FASTEST = 4  # m/s, at which those are pulled
_BEARING = 3  # 1/s, the rate at which a pinch takes over a lasting load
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
        self._goal = _as_deep(self._goal, view, ray)
        for drive, offset in zip(self._drives, self._goal - self._origin, strict=True):
            drive.set_target(position=offset)
        self._body.wake()

    def release(self) -> None:
        if not self._joint.disposed:
            self._joint.dispose()
            self._body.wake()


class Pinch:
    """Pulls a particle to the pointer, by limited forces on it and on those around it."""

    def __init__(self, node: Deformable, point: Array) -> None:
        points = node.get_positions()
        self._node, self._goal = node, point
        self._held = np.linalg.norm(points - point, axis=1).argmin()
        self._offset = point - points[self._held]
        ranks = np.linalg.norm(points - points[self._held], axis=1).argsort().argsort()
        self._weights = np.exp(-ranks / (_PATCH * len(points)))
        self._borne: Array = np.zeros(3)  # N
        self.release = node.world.on_before_step(self._apply_forces)

    def pull(self, view: View, ray: Ray) -> None:
        self._goal = _as_deep(self._goal, view, ray)

    def _apply_forces(self, delta: float) -> None:
        node = self._node
        if node.disposed or not node._drawcall.acts():
            return
        points = node.get_positions()
        if self._held >= len(points):  # it was the copy from a tear that a reset has undone
            return
        weights = np.pad(self._weights, (0, len(points)))[: len(points)]
        masses = node.get_masses() * weights
        way = self._goal - self._offset - points[self._held]
        wanted = _capped(way * min(_RATE, 0.5 / delta), _FASTEST)
        lacks = (wanted - node.get_velocities()) * (masses / delta)[:, None]  # N
        most = node.mass * max(_STRONGEST, 3 * node.world.gravity.length)
        self._borne = _capped(
            self._borne + lacks.sum(axis=0) * min(_BEARING * delta, 0.1), most / 2
        )
        forces = lacks + np.outer(masses / masses.sum(), self._borne)
        # As forces, which the substeps share. An impulse would make a taut rope rebound.
        node.apply_forces(forces * (most / max(np.linalg.norm(forces, axis=1).sum(), most)))


Hold: TypeAlias = Grab | Pinch


def hold(body: RigidBody | Deformable, point: Array) -> Hold | None:
    """Take hold at a point in world space, of what can be moved."""
    if isinstance(body, Deformable):
        return Pinch(body, point) if body._drawcall.acts() else None
    return Grab(body, point) if body._drawcall.takes_pushes() else None


def _as_deep(point: Array, view: View, ray: Ray) -> Array:
    (start, direction), back = ray, view.axes[2]
    found: Array = start + direction * ((point - start) @ back / (direction @ back))
    return found


def _capped(vector: Array, most: float) -> Array:
    return vector * (most / max(float(np.linalg.norm(vector)), most))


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
