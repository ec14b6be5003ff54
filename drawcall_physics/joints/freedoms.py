"""What each kind of joint leaves free."""

from typing import Any, ClassVar

from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints.backend import JointState, LimitRecord
from drawcall_physics.joints.frames import ORIGIN, frame_of
from drawcall_physics.joints.limits import (
    AXES,
    ROTATIONS,
    TRANSLATIONS,
    is_wide,
    locks,
    record,
    sense,
)
from drawcall_physics.joints.member import JointMember
from drawcall_physics.joints.reading import allows
from drawcall_physics.joints.settings import JointSettings
from drawcall_physics.math.transform import ZERO, Rigid, apply

SLIDE, TURN, SWING = AXES["trans_x"], AXES["rot_x"], AXES["rot_y"] | AXES["rot_z"]


class OneCoordinateMember(JointMember):
    __slots__ = ()

    axes: ClassVar[int]

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        limit = [record(self.axes, settings.limits)] if settings.limits else []
        return locks((TRANSLATIONS | ROTATIONS) ^ self.axes) + limit

    def sense(self, settings: JointSettings) -> int:
        return sense(self.axes, settings.mirrored)

    def read_state(self) -> JointState:
        coordinates, pose, twist = super().read_state()
        if (tree := self.prepared_tree()) is not None:
            coordinates[3 * (self.axes == TURN)], velocity, _ = tree.joint_state(self)
            way = velocity, 0.0, 0.0
            twist = (ZERO, way) if self.axes == TURN else (way, ZERO)
        return coordinates, pose, twist


class FixedMember(JointMember):
    __slots__ = ()

    kind = "fixed joint"
    FORMS_TREES = True

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        return locks(TRANSLATIONS | ROTATIONS)


class PrismaticMember(OneCoordinateMember):
    __slots__ = ()

    kind = "prismatic joint"
    FORMS_TREES = True
    axes = SLIDE
    HAS_LENGTHS = True

    def keeps_length(self, is_whole: bool) -> bool:
        """A gap between frames that were merely given is part of the model, and scales with it."""
        settings = self.settings
        return settings.posed or settings.automatic or settings.offsets is not None


class RevoluteMember(OneCoordinateMember):
    __slots__ = ()

    kind = "revolute joint"
    FORMS_TREES = True
    axes = TURN
    COUNTS_TURNS = True

    @uninterrupted
    def set_limits(self, limits: Any) -> None:
        if not (limits and is_wide(limits)):
            return super().set_limits(limits)
        # The engine would take it to be on the turn in the middle of such a range.
        angle = self.read_state()[0][3] if self.prepared else None
        super().set_limits(limits)
        self.start_angle = self.start_angle or 0.0
        if angle is not None and allows(self, angle):
            self.engine.set_turns(self.id, angle)


class SphericalMember(JointMember):
    __slots__ = ()

    kind = "spherical joint"
    FORMS_TREES = True

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        swing, twist = settings.limits
        swing = (0.0, swing) if isinstance(swing, float) else swing
        cone = [record(SWING, swing)] if swing else []
        return locks(TRANSLATIONS) + cone + ([record(TURN, twist)] if twist else [])


class OriginAnchoredMember(JointMember):
    __slots__ = ()

    def automatic_anchors(self, place: Rigid) -> tuple[Rigid, Rigid]:
        first = place if self.body0 is None else self.body0.world_transform()[:2]
        return first, self.body1.world_transform()[:2]

    def loosened(self, settings: JointSettings, rounding: float) -> JointSettings:
        """A rope or a rod keeps its length, though its ends may be nearer or farther now."""
        pairs = zip(self.sides(), settings.frames, strict=True)
        anchors = [apply(frame_of(body), (frame or ORIGIN)[0]) for body, frame in pairs]
        slack = (settings.start_distance or 0.0) - self.span(anchors, settings)
        loose = super().loosened(settings, rounding)
        return loose._replace(slack=slack) if abs(slack) > rounding else loose


class DistanceMember(OneCoordinateMember, OriginAnchoredMember):
    __slots__ = ()

    kind = "distance joint"
    axes = TRANSLATIONS
    HAS_LENGTHS = True

    def is_plain_rod(self) -> bool:
        return self.settings.limits is None

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        length = settings.start_distance or 0.0
        return [record(TRANSLATIONS, settings.limits or (length, length))]

    def check_drivable(self, axes: int, settings: JointSettings) -> None:
        limits = settings.limits
        if limits is None or (isinstance(limits, tuple) and limits[0] == limits[1]):
            raise ValidationError(
                "a rod's length cannot change, so it takes no drive. "
                "For a spring, give it limits=(0, math.inf).",
                self.node,
            )


class GenericMember(JointMember):
    __slots__ = ()

    kind = "generic joint"
    HAS_LENGTHS = True

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        return [
            record(axes, (0.0, 0.0) if freedom == "locked" else freedom)
            for axes, freedom in freedoms(settings).items()
            if freedom != "free"
        ]

    def check_drivable(self, axes: int, settings: JointSettings) -> None:
        if any(key & axes and value == "locked" for key, value in freedoms(settings).items()):
            raise ValidationError(
                f'{dof_names(axes)} is locked, so it takes no drive. Make it "free" or limited.',
                self.node,
            )


def freedoms(settings: JointSettings) -> dict[int, Any]:
    given = dict(settings.limits)
    shared = [axes for axes in given if axes.bit_count() > 1]
    defaults = {
        bit: "free" if any(bit & axes for axes in shared) else "locked" for bit in AXES.values()
    }
    return defaults | given


def dof_names(axes: int) -> Any:
    names = tuple(name for name, bit in AXES.items() if bit & axes)
    return names if len(names) > 1 else names[0]
