"""Attachment: ties particles of a deformable to a body, or to the world."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.deformables.backend import POSITIONS
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.deformables.member import DeformableMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ONE, ZERO, Vec
from drawcall_physics.math.vector3 import Vector3, vector3
from drawcall_physics.runtime.member import Member, Record, WorldObject
from drawcall_physics.runtime.settings import Flag, amended
from drawcall_physics.scene.node import Placement
from drawcall_physics.state.codec import stored_as

_MOST_STRAIN = 0.01


class AttachmentReaction(NamedTuple):
    """The `force` (N) on the deformable, in world axes."""

    force: Vector3


@stored_as("attachment settings")
class AttachmentSettings(NamedTuple):
    enabled: Flag = True
    collide_connected: Flag = False


class AttachmentMember(Member):
    __slots__ = ("anchors", "body", "deformable", "particles")

    kind = "attachment"
    LINKS: ClassVar[tuple[str, ...]] = "body", "deformable"
    TRAITS: ClassVar[tuple[str, ...]] = *Member.TRAITS, *LINKS, "settings", "particles"
    PROGRESS: ClassVar[tuple[str, ...]] = *Member.PROGRESS, "anchors"

    settings: AttachmentSettings
    deformable: DeformableMember

    def __init__(self, node: Any) -> None:
        Member.__init__(self, node)
        self.settings = AttachmentSettings()
        self.body: BodyMember | None = None
        self.particles: tuple[int, ...] = ()
        self.anchors: tuple[Vec, ...] = ()  # in the body's rigid frame, or in world space

    def ends(self) -> list[Any]:
        return [self.deformable] if self.body is None else [self.deformable, self.body]

    def attach(self) -> None:
        kinds = zip(self.ends(), (DeformableMember, BodyMember), strict=False)
        if not all(isinstance(end, kind) for end, kind in kinds):
            raise ValidationError("it must tie a deformable to a body.", self.node)
        for end in self.ends():
            end.attachments = end.attachments or {}
            end.attachments[self] = None

    def needed(self) -> list[Any]:
        return self.ends()

    def links(self) -> dict[str, Any]:
        return {"body": self.body, "deformable": self.deformable}

    @uninterrupted
    def set(self, **changes: Any) -> None:
        self.check_usable()
        settings = amended(self.settings, self.node, **changes)
        if settings != self.settings:
            self.settings = settings
            self.suspension_changed()

    def suspension_changed(self) -> None:
        if self.prepared:
            self.rebuild()

    def prepare(self) -> None:
        if self.prepared:
            return
        points = self.deformable.read(POSITIONS)
        if not self.particles or not 0 <= min(self.particles) <= max(self.particles) < len(points):
            raise ValidationError(
                f"{self.deformable.node.path} has only {len(points)} particles now, as its tears "
                "were undone. Dispose this attachment.",
                self.node,
            )
        self.check_load()
        frame = (*self.body.world_transform()[:2], ONE, None) if self.body else tf.IDENTITY
        held = points[list(self.particles)].tolist()
        self.anchors = tuple(tf.unapply(frame, point) for point in held)
        self.rebuild()
        self.prepared = True

    def check_load(self) -> None:
        """All the tied bodies but the heaviest hang from it."""
        own = self.deformable
        if own.settings.solver_iterations is not None or not self.acts():
            return
        acting = [one for one in own.attachments or () if one.acts()]
        masses = sorted(_mass(body) for body in {one.body for one in acting})[:-1]
        load = sum(mass for mass in masses if mass < math.inf)
        bearers = 1 if own.kind == "rope" else sum(len(one.particles) for one in acting)
        weight = load * math.hypot(*self.registry.world._options.gravity) / bearers
        if (strain := weight * own.engine.slackness(own.id)) > _MOST_STRAIN:
            raise ValidationError(
                f"{load:g} kg would stretch the {own.node.mass:g} kg of {own.node.path} by "
                f"{strain:.1%} even in the finest substeps. Give that more mass or fewer "
                "particles, or set its solver_iterations to accept the stretch.",
                self.node,
            )

    def rewind(self) -> None:
        """A copy that a tear made is about to go, so its original is held instead."""
        own = self.deformable
        if self.prepared and max(self.particles) >= own.made_form().tissue.count:
            origins = own.engine.topology(own.id)[1]
            self.particles = tuple(origins[list(self.particles)].tolist())

    def rebuild(self) -> None:
        holds = list(zip(self.particles, self.anchors, strict=True))
        body, own = None if self.body is None else self.body.id, self.deformable
        own.engine.set_tie(
            self.id, own.id, body, holds, self.acts(), self.settings.collide_connected
        )

    def shift(self, offset: Vec) -> None:
        if self.body is None:
            self.anchors = tuple(tf.minus(anchor, offset) for anchor in self.anchors)

    def state(self) -> Record:
        ends = [end.id for end in self.ends()]
        return {"settings": self.settings, "ends": ends, "holds": (self.particles, self.anchors)}

    def mismatch(self, record: Record, final: Any) -> str:
        ours = tuple(end.id for end in self.ends()), len(self.particles)
        is_same = ours == (record["ends"], len(record["holds"][0]))
        return "" if is_same else "it ties other things than in the snapshot"

    def restore(self, record: Record) -> None:
        self.settings = AttachmentSettings(**record["settings"])
        self.particles, self.anchors = record["holds"]
        self.pass_switch_on()
        super().restore(record)

    def release(self) -> None:
        if self.prepared:
            self.deformable.engine.remove_tie(self.id)
        for end in self.ends():
            del end.attachments[self]
        self.prepared = False
        super().release()


class Attachment(WorldObject, inner=AttachmentMember):
    """Ties particles, where they are when it is prepared, to `body`, or to the world for None.

    It pulls both ways, and is disposed with either end. Its own transform does not matter.

    particles: an index, a list of them, a slice or a mask, as in numpy.
    collide_connected: whether the deformable still collides with the body.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("body", "deformable", "particles", "collide_connected"), PASS_TO_CONSTRUCTOR
    )
    _drawcall: AttachmentMember

    def __init__(
        self,
        body: RigidBody | None,
        deformable: Deformable,
        particles: ArrayLike | slice,
        *,
        collide_connected: bool = False,
        enabled: bool = True,
        **node: Unpack[Placement],
    ) -> None:
        super().__init__(**node)
        own = self._drawcall
        own.deformable = checks.instance(deformable, "deformable", Deformable, self)._drawcall
        registry = own.deformable.registry
        own.deformable.check_usable()
        registry.check_room(self)
        if body is not None:
            own.body = checks.instance(body, "body", RigidBody, self)._drawcall
            registry.check_member(own.body)
        own.particles = _picked(particles, own.deformable.count(), self)
        own.settings = amended(
            own.settings, self, collide_connected=collide_connected, enabled=enabled
        )
        own.enroll(registry)

    @property
    def body(self) -> RigidBody | None:
        """The body, or None for the world."""
        body = self._drawcall.body
        return None if body is None else body.node

    @property
    def deformable(self) -> Deformable:
        """The deformable whose particles it ties."""
        node: Deformable = self._drawcall.deformable.node
        return node

    @property
    def particles(self) -> tuple[int, ...]:
        """The indices of the particles that it ties, in rising order."""
        return self._drawcall.particles

    @property
    def collide_connected(self) -> bool:
        """Whether the deformable still collides with the body."""
        return self._drawcall.settings.collide_connected

    def set_enabled(self, enabled: bool) -> None:
        """Switch it off or on. Back on, it pulls the particles to where they were tied."""
        self._drawcall.set_enabled(enabled)

    def get_reaction(self) -> AttachmentReaction:
        """The total force on its particles, at the end of the last step that moved them."""
        own = self._drawcall
        own.check_usable()
        force = own.deformable.engine.tie_reaction(own.id) if own.prepared else ZERO
        return AttachmentReaction(vector3(force))


def _mass(body: BodyMember | None) -> float:
    return body.node.mass if body and body.takes_pushes() and not body.tree() else math.inf


def _picked(particles: Any, count: int, node: Attachment) -> tuple[int, ...]:
    if not isinstance(particles, slice):
        given = np.asarray(list(particles) if isinstance(particles, set | frozenset) else particles)
        if given.size and (given.dtype.kind not in "biu" or isinstance(particles, bool)):
            raise checks.wrong_type(
                particles, "particles", "an index, a list of them or a mask", node
            )
        particles = given if given.size else []
    try:
        picked = np.unique(np.arange(count)[particles])
    except IndexError as error:
        raise ValidationError(f"the deformable has {count} particles, but {error}.", node) from None
    if not picked.size:
        raise ValidationError("particles picks none. Name one or more.", node)
    return tuple(picked.tolist())
