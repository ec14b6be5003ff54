"""A rope over two pulleys."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.joints.arguments import configure_new
from drawcall_physics.joints.backend import LimitRecord, PulleyRecord
from drawcall_physics.joints.frames import ENGINE_ROUNDING, placing
from drawcall_physics.joints.freedoms import OriginAnchoredMember
from drawcall_physics.joints.joint import Joint, JointOptions
from drawcall_physics.joints.settings import JointSettings
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_COEFFICIENT
from drawcall_physics.math.transform import IDENTITY, Transform, Vec, apply, minus, unapply
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.scene.place import Place, Portrait


class PulleyState(NamedTuple):
    """From each anchor to its pulley, `length0` and `length1`, and the rope's `slack` (m)."""

    length0: float
    length1: float
    slack: float


class PulleyMember(OriginAnchoredMember):
    """Its `limits` are both pulleys and the ratio, and its `start_distance` the rope's length."""

    __slots__ = ()

    kind = "pulley joint"

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        return []

    def pulley_record(self, settings: JointSettings) -> PulleyRecord:
        first, second, ratio = settings.limits
        return first, second, ratio, settings.start_distance or 0.0

    def span(self, anchors: list[Vec], settings: JointSettings) -> float:
        first, second, ratio = settings.limits
        return math.dist(anchors[0], first) + float(ratio) * math.dist(anchors[1], second)

    def assembly(self) -> Transform:
        """That of the nearest node with both ends in it. Unprepared pulleys follow this."""
        first = self.body0 or self
        above = set(first.lineage())
        shared = next((place for place in self.body1.lineage() if place in above), None)
        if shared is self.body1 and first is self:  # a weight does not carry what it hangs from
            shared = self.body1.parent
        return IDENTITY if shared is None else placing(shared)

    def footed(self, settings: JointSettings) -> JointSettings:
        # A solver-driven weight stays behind when its assembly moves.
        is_held = self.prepared or any(body.solver_led for body in self.bodies())
        return settings._replace(footing=None if is_held else self.assembly())

    def placed(self, settings: JointSettings) -> JointSettings:
        """With its pulleys where they are now."""
        if (old := settings.footing) is None:
            return settings
        *points, ratio = settings.limits
        if (new := self.assembly()) != old:
            points = [apply(new, unapply(old, point)) for point in points]
        return settings._replace(limits=(*points, ratio), footing=None)

    def placed_settings(self) -> JointSettings:
        return self.placed(self.settings)

    def captured(self, settings: JointSettings) -> JointSettings:
        return super().captured(self.placed(settings))

    def dependents(self) -> Iterable[Any]:
        return (self,)

    def before_attach(self) -> None:
        self.settings = self.placed_settings()

    def after_attach(self) -> None:
        self.settings = self.footed(self.settings)

    def tie_to_tree(self) -> None:
        self.loosen_frames()
        super().tie_to_tree()

    def shift(self, offset: Vec) -> None:
        super().shift(offset)
        first, second, ratio = (settings := self.placed_settings()).limits
        limits = minus(first, offset), minus(second, offset), ratio
        self.settings = settings._replace(limits=limits)

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait, settings = super().portrait_for_copy(copied, world), self.placed_settings()
        if settings.start_distance is not None:
            settings = self.loosened(self.captured(settings), ENGINE_ROUNDING)
        return portrait | {"settings": settings, "cloned_at": None}

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        super().finish_clone(original, twins)
        if all(body in twins for body in original.bodies()):
            self.settings = self.settings._replace(footing=original.assembly())
        else:
            self.settings = self.footed(self.settings)

    def checked(self, pulley0: Any, pulley1: Any, ratio: Any) -> tuple[Vec, Vec, float]:
        return (
            checks.vector(pulley0, "pulley0", self.node),
            checks.vector(pulley1, "pulley1", self.node),
            checks.number(ratio, "ratio", self.node, 1 / MAX_COEFFICIENT, MAX_COEFFICIENT),
        )


class PulleyJoint(Joint, inner=PulleyMember):
    """A rope from `body0` up to `pulley0`, and from `pulley1` down to `body1`. It can go slack.

    The first length plus `ratio` times the second stays at or below its starting value. With no
    frames, the anchors are the bodies' origins. Its bodies collide, unless `collide_connected` is
    False.

    pulley0, pulley1: fixed points in world space (m). Until it is prepared, they move along with
        a node that holds both bodies.
    ratio: how many strands hold body1, as in a block and tackle.
    Joint explains the other arguments.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("pulley0", "pulley1", "ratio"), "Call set_pulleys(...)."
    )

    _drawcall: PulleyMember

    def __init__(
        self,
        body0: RigidBody | None,
        body1: RigidBody,
        *,
        pulley0: VectorLike,
        pulley1: VectorLike,
        ratio: float = 1,
        **options: Unpack[JointOptions],
    ) -> None:
        configure_new(self._drawcall, body0, body1, {"collide_connected": True, **options})
        member = self._drawcall
        member.set_limits(member.checked(pulley0, pulley1, ratio))
        member.settings = member.footed(member.settings)
        member.begin()

    @property
    def pulley0(self) -> Vector3:
        """The point that body0's rope runs to, in world space (m)."""
        return frozen_vector3(self._drawcall.placed_settings().limits[0])

    @property
    def pulley1(self) -> Vector3:
        """The point that body1's rope runs to, in world space (m)."""
        return frozen_vector3(self._drawcall.placed_settings().limits[1])

    @property
    def ratio(self) -> float:
        """The factor on body1's length of rope, as in a block and tackle."""
        return float(self._drawcall.settings.limits[2])

    def set_pulleys(
        self,
        pulley0: VectorLike | Keep = KEEP,
        pulley1: VectorLike | Keep = KEEP,
        ratio: float | Keep = KEEP,
    ) -> None:
        """Move a pulley or change the ratio. The rope is made taut anew, where the bodies are."""
        member = self._drawcall
        member.check_usable()
        settings = member.placed_settings()
        pairs = zip((pulley0, pulley1, ratio), settings.limits, strict=True)
        limits = member.checked(*(old if new is KEEP else new for new, old in pairs))
        member.recapture(settings._replace(limits=limits))

    def get_state(self) -> PulleyState:
        """How much rope hangs on each side, and how much is to spare."""
        member = self._drawcall
        member.check_usable()
        one, two, ratio, length = member.pulley_record(member.captured(member.settings))
        frames = zip(member.world_frames(), (one, two), strict=True)
        first, second = (math.dist(frame[0], pulley) for frame, pulley in frames)
        return PulleyState(first, second, max(0.0, length - first - ratio * second))
