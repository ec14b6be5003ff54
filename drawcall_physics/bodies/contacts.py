"""What a body's contact listeners are told."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from drawcall_physics.errors import printable
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.backend import CONTACT, CONTACT_POINT, ContactRecord
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.shapes.colliders import Collider

if TYPE_CHECKING:
    from drawcall_physics.bodies.body import RigidBody


@dataclass(frozen=True)
class ContactPoint:
    """One point of a contact, in world space.

    position: m. normal: from the other body towards this one. depth: the overlap (m).
    impulse: along the normal, over the step (N·s).
    collider, other_collider: the Collider on each side, or the Mesh for an automatic one.
    """

    position: Vector3
    normal: Vector3
    depth: float
    impulse: float
    collider: Collider | Mesh
    other_collider: Collider | Mesh


class ContactEvent:
    """One step of the contact between two bodies, as `body` sees it. It stays valid for good.

    Either of the two may be a deformable.
    """

    __slots__ = ("_body", "_other", "_other_parts", "_parts", "_record")

    def __init__(self, body: Any, other: Any, record: ContactRecord) -> None:
        self._body: RigidBody = body.node
        self._other: RigidBody = other.node
        # After a restore, an end may be owed for a body that is gone.
        self._parts, self._other_parts = body.fitted.nodes, other.fitted and other.fitted.nodes
        self._record = record

    def __repr__(self) -> str:
        pair = printable(f"{self._body.path} with {self._other.path}")
        return f"<ContactEvent of {pair}, {self.impulse:g} N·s>"

    @property
    def body(self) -> RigidBody:
        """The body that receives this event."""
        return self._body

    @property
    def other_body(self) -> RigidBody:
        """The body that it touches."""
        return self._other

    @property
    def normal(self) -> Vector3:
        """The unit vector from the other body towards this one, in world axes."""
        return frozen_vector3(CONTACT.unpack_from(self._record)[:3])

    @property
    def impulse(self) -> float:
        """The push along the normal over the step (N·s), without friction. 0 for an end."""
        return float(CONTACT.unpack_from(self._record)[3])

    @property
    def friction_impulse(self) -> Vector3:
        """What friction gave this body over the step (N·s), in world axes. 0 for an end."""
        return frozen_vector3(CONTACT.unpack_from(self._record)[5:])

    @property
    def approach_speed(self) -> float:
        """How fast the surfaces were closing before the step (m/s)."""
        return float(CONTACT.unpack_from(self._record)[4])

    @property
    def points(self) -> tuple[ContactPoint, ...]:
        """Where the two touch. An end has no points."""
        records = CONTACT_POINT.iter_unpack(self._record[CONTACT.size :])
        return tuple(
            ContactPoint(
                frozen_vector3((x, y, z)),
                frozen_vector3((nx, ny, nz)),
                depth,
                impulse,
                self._parts[part],
                self._other_parts[other_part],
            )
            for x, y, z, nx, ny, nz, depth, impulse, part, other_part in records
            if part < len(self._parts) and other_part < len(self._other_parts)
        )
