"""Ragdoll: the bodies of a skinned figure, and the matrices that move its skin with them."""

from __future__ import annotations

from collections.abc import Container, Mapping
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints.kinds import SphericalJoint
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.transform import ONE, Quat, Rigid
from drawcall_physics.ragdolls.skin import Doubles, Indices
from drawcall_physics.scene.node import Group
from drawcall_physics.scene.place import Place, Portrait
from drawcall_physics.world.batch import BodyBatch

_STRETCH = 0.01  # that a pose may have; compressed animations leave some

_is_disposed = attrgetter("disposed")


class Binding(NamedTuple):
    """How the bones hang on the bodies that are left."""

    members: list[Any]
    batch: BodyBatch
    own_bones: list[int]  # that of each body
    rows: Indices  # the body of each bone
    offsets: Doubles  # (J, 4, 4), from the bind pose to the frame of each bone's body


class RagdollPlace(Place):
    __slots__ = (
        "binding", "bone_names", "carriers", "held_bodies", "held_joints", "limbs", "rest_matrices",
    )  # fmt: skip

    LINKS = "bodies", "joints"
    TRAITS = *Place.TRAITS, *LINKS, "bone_names", "carriers", "limbs", "rest_matrices"

    def __init__(self, node: Any) -> None:
        Place.__init__(self, node)
        self.bone_names: tuple[str, ...] = ()
        self.carriers: tuple[int, ...] = ()  # the limb that each bone rides on
        self.rest_matrices: tuple[float, ...] = ()  # 4 rows of 3 for each bone
        # Each one's bone, the limb that it is tied to, and its rest pose.
        self.limbs: tuple[tuple[int, int | None, Rigid], ...] = ()
        self.held_bodies: tuple[Any, ...] = ()  # by limb
        self.held_joints: tuple[Any, ...] = ()
        self.binding: Binding | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"binding": None}

    @property
    def bodies(self) -> tuple[Any, ...]:
        return _living(self.held_bodies)

    @bodies.setter
    def bodies(self, places: tuple[Any, ...]) -> None:
        self.held_bodies = places

    @property
    def joints(self) -> tuple[Any, ...]:
        return _living(self.held_joints)

    @joints.setter
    def joints(self, places: tuple[Any, ...]) -> None:
        self.held_joints = places

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        # A limb that was moved elsewhere is not copied, and posing the copy must not move it.
        portrait = super().portrait_for_copy(copied, world)
        return portrait | {
            name: tuple(place if place in copied else None for place in portrait[name])
            for name in self.LINKS
        }

    def by_bone(self, places: tuple[Any, ...]) -> dict[str, Any]:
        pairs = zip(self.limbs, places, strict=True)
        return {self.bone_names[limb[0]]: place.node for limb, place in pairs if place}

    def bound(self) -> Binding:
        self.check_usable()
        if self.binding is None or any(map(_is_disposed, self.binding.members)):
            self.binding = self.bind()
        return self.binding

    def bind(self) -> Binding:
        members: list[Any] = []
        rows: list[int] = []  # by limb; one that is gone has that of the limb it was tied to
        limbs = []
        for member, limb in zip(self.bodies, self.limbs, strict=True):
            if member is None:
                rows.append(0 if limb[1] is None else rows[limb[1]])
            else:
                rows.append(len(members))
                members.append(member)
                limbs.append(limb)
        if not members:
            raise StateError("all of its bodies are disposed. Load another ragdoll.", self.node)
        batch = BodyBatch(members[0].registry, [member.node for member in members])
        rests = np.array([tf.to_matrix((*pose, ONE, None)) for _, _, pose in limbs])
        matrices = np.zeros((len(self.bone_names), 4, 4))
        matrices[:, :, :3], matrices[:, 3, 3] = np.reshape(self.rest_matrices, (-1, 4, 3)), 1
        bodies = np.array(rows)[list(self.carriers)]
        offsets = matrices @ np.linalg.inv(rests)[bodies]
        offsets[:, :, 3] = matrices[:, :, 3]  # without the rounding
        return Binding(members, batch, [limb[0] for limb in limbs], bodies, offsets)


class Ragdoll(Group, inner=RagdollPlace):
    """A skinned figure as bodies and joints, which `load_ragdoll` makes.

    Place or scale it as a group before it is prepared, and with set_pose at any time.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("bodies", "joints", "bone_names"), "Pass bones= to load_ragdoll(...)."),
        "skin_matrices": "Call get_skin_matrices() or set_pose(matrices).",
    }

    _drawcall: RagdollPlace

    def __init__(self, *arguments: Never, **options: Never) -> None:
        raise TypeError("A Ragdoll is made from a skinned file. Call load_ragdoll(path).")

    @property
    def bone_names(self) -> tuple[str, ...]:
        """All bones of the skin, in its order, which is that of the matrices."""
        return self._drawcall.bone_names

    @property
    def bodies(self) -> dict[str, RigidBody]:
        """The bodies by their bones' names, each after the one that it is tied to."""
        return self._drawcall.by_bone(self._drawcall.bodies)

    @property
    def joints(self) -> dict[str, SphericalJoint]:
        """The joints by their bones' names. Each is at its bone's origin; the root has none."""
        return self._drawcall.by_bone(self._drawcall.joints)

    def get_skin_matrices(self) -> NDArray[np.float32]:
        """The (J, 4, 4) matrices that take bind-pose vertices to world space (m), by bone.

        They are interpolated as `render_matrix` is, and have their translation in the last row.
        """
        binding = self._drawcall.bound()
        matrices: Doubles = binding.offsets @ binding.batch.get_matrices(True)[binding.rows]
        return matrices.astype(np.float32)

    @uninterrupted
    def set_pose(self, matrices: ArrayLike) -> None:
        """Teleport each body to where these skin matrices put its bone. Velocities are kept.

        matrices: (J, 4, 4), as get_skin_matrices gives them. Those of bones without a body have no
            effect. They may turn and move a bone, but not stretch it by more than 1%.
        """
        binding, names = self._drawcall.bound(), self.bone_names
        given = checks.array(matrices, "matrices", (len(names), 4, 4), self, LARGEST)
        for bone in np.flatnonzero(np.abs(given[:, :, 3] - (0, 0, 0, 1)).max(axis=1) > 1e-5):
            raise ValidationError(
                f"the matrix of {names[bone]!r} has {checks.show(given[bone, :, 3])} in its last "
                "column. Translation goes in the last row: pass matrices.transpose(0, 2, 1).",
                self,
            )
        worlds = np.linalg.solve(binding.offsets[binding.own_bones], given[binding.own_bones])
        for member, world in zip(binding.members, worlds, strict=True):
            checks.vector(world[3, :3], "the position that matrices give it", member.node)
        binding.batch.teleport(worlds[:, 3, :3], _turns(binding.members, worlds))


def _turns(members: list[Any], worlds: NDArray[Any]) -> list[Quat]:
    """The rotations in the bodies' world matrices, which must have the scale that they have now."""
    scales = np.array([tf.linear_part(member.world_scale()).T for member in members])
    left, stretches, right = np.linalg.svd(np.linalg.solve(scales, worlds[:, :3, :3]))
    turns = left @ right
    stretches *= np.sign(np.linalg.det(turns))[:, None]
    for row in np.flatnonzero(np.abs(stretches - 1).max(axis=1) > _STRETCH):
        factors = ", ".join(f"{factor:.3g}" for factor in stretches[row])
        raise ValidationError(
            f"its matrix would scale it by ({factors}), and a pose can only turn and move it. Give "
            "the matrices the ragdoll's own scale, as get_skin_matrices() does.",
            members[row].node,
        )
    return [tf.quaternion_of(turn.T) for turn in turns]


def _living(places: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(None if place is None or place.disposed else place for place in places)
