"""What queries find."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import printable
from drawcall_physics.math.value import FLOAT64, frozen
from drawcall_physics.math.vector3 import Vector3
from drawcall_physics.runtime.backend import HIT_HEAD
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import PhysicsMaterial
from drawcall_physics.shapes.owner import Description, Parts

if TYPE_CHECKING:
    from drawcall_physics.deformables.deformable import Deformable
    from drawcall_physics.triggers.trigger import Trigger


class Hit:
    """A collider that a query found. An overlap has no distance, point or normal: they are None."""

    __slots__ = ("_description", "_owner", "_record")

    def __init__(self, members: dict[int, Any], record: tuple[Any, ...], meshes: Any) -> None:
        owner = members[record[0]]
        self._owner = owner.node
        self._description: Description = (meshes and owner.IS_BODY and meshes) or owner.described
        self._record: bytes | int = record[1]  # an overlap has only its part

    def __repr__(self) -> str:
        where = "" if self.distance is None else f" at {self.distance:g} m"
        return printable(f"<Hit on {self._owner.path}{where}>")

    @property
    def kind(self) -> Literal["body", "trigger"]:
        """What was hit: the string "body" if `body` is set, or "trigger" if `trigger` is.

        A deformable counts as a body.
        """
        return "trigger" if self.body is None else "body"

    @property
    def body(self) -> RigidBody | Deformable | None:
        """The body or the deformable that was hit, or None for a trigger."""
        return self._owner if self._owner._drawcall.COLLIDES else None

    @property
    def trigger(self) -> Trigger | None:
        """The trigger that was hit, or None for a body."""
        return None if self._owner._drawcall.COLLIDES else self._owner

    @property
    def collider(self) -> Collider | Mesh | Deformable:
        """The Collider that was hit, or the deformable itself.

        It is the Mesh for an automatic collider, and for a ray with `against="meshes"`.
        """
        return self._description.nodes[self._part()]

    @property
    def material(self) -> PhysicsMaterial | None:
        """The material in effect there, or None for a trigger."""
        return None if self.body is None else self._description.parts[self._part()].material

    @property
    def distance(self) -> float | None:
        """How far the ray or shape travelled, or how far the point is from the surface (m)."""
        return None if isinstance(self._record, int) else HIT_HEAD.unpack_from(self._record)[1]

    @property
    def point(self) -> Vector3 | None:
        """The place on the collider's surface, in world space (m)."""
        return None if isinstance(self._record, int) else _vector(self._record[8:32])

    @property
    def normal(self) -> Vector3 | None:
        """The outward unit normal there. On a triangle mesh or height field it faces the query."""
        return None if isinstance(self._record, int) else _vector(self._record[32:])

    def _part(self) -> int:
        record = self._record
        return record if isinstance(record, int) else HIT_HEAD.unpack_from(record)[0]


def hit_on(
    body: RigidBody | Deformable,
    part: Collider | Mesh | Deformable,
    material: PhysicsMaterial,
    distance: float,
    point: NDArray[Any],
    normal: NDArray[Any],
) -> Hit:
    """One that was found without the engine."""
    record = HIT_HEAD.pack(0, distance) + np.array((point, normal), float).tobytes()
    return Hit({0: body._drawcall}, (0, record), Parts.of(part, material))


_vector = partial(frozen, Vector3, 3, FLOAT64)
