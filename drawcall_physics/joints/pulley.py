"""A rope over two pulleys."""

import math
from collections.abc import Callable, Container, Mapping
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.joints.backend import LimitRecord, PulleyRecord
from drawcall_physics.joints.frames import placing
from drawcall_physics.joints.freedoms import OriginAnchoredMember
from drawcall_physics.joints.joint import Joint, JointOptions
from drawcall_physics.joints.settings import JointSettings
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_COEFFICIENT
from drawcall_physics.math.transform import UNTURNED, Rigid, Vec, relative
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

    def carried(self, settings: JointSettings, move: Callable[[Rigid], Rigid]) -> JointSettings:
        *points, ratio = settings.limits
        limits = (*(move((point, UNTURNED))[0] for point in points), ratio)
        return super().carried(settings, move)._replace(limits=limits)

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait = super().portrait_for_copy(copied, world)
        return portrait | {"settings": self.captured(self.settings), "cloned_at": placing(self)}

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        root = next(iter(twins.values()))
        if self.parent is None and self is not root:  # so that its pulleys move with the copy
            self.local = relative(next(iter(twins)).invertible_world(), original.world_transform())
            self.relink(root)
            self.forget_world()
        super().finish_clone(original, twins)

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

    pulley0, pulley1: fixed points in world space (m).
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
        self._drawcall.configure_new(body0, body1, {"collide_connected": True, **options})
        self._drawcall.set_limits(self._drawcall.checked(pulley0, pulley1, ratio))
        self._drawcall.enter()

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
        """How many times body1's length counts."""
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
