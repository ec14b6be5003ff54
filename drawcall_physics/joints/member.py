"""What is behind a Joint: its frames and drives, and its life with the engine."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, cast

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import HeldSignals, uninterrupted
from drawcall_physics.joints import driving, frames, gears, reading, scaling
from drawcall_physics.joints.backend import (
    JointBackend,
    JointRecord,
    JointState,
    LimitRecord,
    PulleyRecord,
)
from drawcall_physics.joints.drive import JointDrive
from drawcall_physics.joints.driving import NO_DRIVES, HeldDrives
from drawcall_physics.joints.frames import ENGINE_ROUNDING, ORIGIN, frame_of
from drawcall_physics.joints.limits import mirrored, sense
from drawcall_physics.joints.settings import DEFAULTS, JointSettings, has_dynamics
from drawcall_physics.joints.tethers import check_untethered
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.pose import PoseLike, as_rigid
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Quat, Rigid, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, vector3
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.place import Facts, Place, Portrait
from drawcall_physics.state.codec import alike, given

if TYPE_CHECKING:
    from drawcall_physics.joints.joint import Joint


@dataclass(frozen=True)
class BreakEvent:
    """A `joint` broke under this `force` (N) and `torque` (N·m) on its body1, in world axes."""

    joint: Joint
    force: Vector3
    torque: Vector3


@dataclass(eq=False, repr=False)
class JointFacts(Facts):
    """As the engine has it: the axis is X."""

    frames: list[Rigid]  # in world space
    limits: list[LimitRecord]
    drives: Mapping[int, JointDrive]
    is_measured: bool
    is_geared: bool
    is_mirrored: bool  # its drives' targets do not allow for that


class JointMember(Member):
    __slots__ = (
        "alignment", "axis", "body0", "body1", "cloned_at", "drive_log", "drives", "has_led",
        "mimicked", "positioned", "start_angle", "starts_broken",
    )  # fmt: skip

    LINKS = "body0", "body1", "leader"
    TRAITS = (
        *(*Member.TRAITS, *LINKS, "settings", "axis", "alignment", "positioned", "cloned_at"),
        *("start_angle", "starts_broken", "held_drives"),
    )
    LASTING = *Member.LASTING, "drive_log"
    COUNTS_TURNS: ClassVar[bool] = False
    FORMS_TREES: ClassVar[bool] = False  # whether it is a part of an articulation that it is below
    HAS_LENGTHS: ClassVar[bool] = False  # whether its limits may be in metres

    plan_scaling = staticmethod(scaling.plan)  # for the scene, which cannot import it

    body1: BodyMember
    settings: JointSettings

    def __init__(self, node: Any) -> None:
        Member.__init__(self, node)
        self.body0: BodyMember | None = None
        self.drives: Mapping[int, JointDrive] = NO_DRIVES  # by their axes
        self.drive_log: Mapping[int, JointDrive] = NO_DRIVES  # the latest, by serial number
        self.settings = DEFAULTS
        self.mimicked: JointMember | None = None  # it may have been disposed since
        self.has_led = False
        self.start_angle: float | None = None  # a hinge's, if that has whole turns in it
        self.axis: Vec = ZERO
        self.alignment: Quat = UNTURNED
        self.positioned = False
        self.starts_broken = False  # as the clone of a broken joint does, also after a reset
        self.cloned_at: Transform | None = None

    @property
    def engine(self) -> JointBackend:
        return self.registry.engine_as(JointBackend, self.node)

    def tree(self) -> Any:
        return super().tree() if self.FORMS_TREES else None

    def prepared_tree(self) -> Any:
        return self.articulation if self.FORMS_TREES else None

    # For the kinds of joint

    def limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        raise NotImplementedError

    def automatic_anchors(self, place: Rigid) -> tuple[Rigid, Rigid]:
        """Where the frames go in the world, if none are given and the node counts as at `place`."""
        return place, place

    def span(self, anchors: list[Vec], settings: JointSettings) -> float:
        """Its `start_distance`, for these anchors in world space."""
        return math.dist(*anchors)

    def pulley_record(self, settings: JointSettings) -> PulleyRecord | None:
        return None

    def is_plain_rod(self) -> bool:
        """Whether it holds its anchors at `start_distance`."""
        return False

    def keeps_length(self, is_whole: bool) -> bool:
        """Whether its metres outlast any scale, of both its sides or else of one."""
        return is_whole and self.settings.posed

    def carried(self, settings: JointSettings, move: Callable[[Rigid], Rigid]) -> JointSettings:
        """A clone's settings, with its anchor in the world moved as the clone was."""
        first, second = settings.frames
        is_carried = self.body0 is None
        return settings._replace(frames=(move(first), second)) if first and is_carried else settings

    def check_drivable(self, axes: int, settings: JointSettings) -> None:
        """Raise if a drive on these axes could do nothing."""

    def begin(self) -> None:
        """The last step of its node's constructor."""
        self.enroll(self.body1.registry)

    def attach(self) -> None:
        for body in self.bodies():
            if body.joints is None:
                body.joints = {}
            body.joints[self] = None
            if body.WALKS:
                self.registry.tethered.add(body.id)
            if self.HAS_LENGTHS:
                body.watch()  # so that a new scale above it comes to `plan_scaling`
        self.registry.has_new_joints = True

    def set(self, **changes: Any) -> None:
        self.check_usable()
        self.configure(amended(self.settings, self.node, **changes))

    def suspension_changed(self) -> None:
        if self.prepared:
            self.engine.set_joint(self.id, self.engine_record(self.settings))
            self.await_tree()

    def await_tree(self) -> None:
        """An unprepared articulation keeps it out of the engine, and it may yet leave that."""
        if self.prepared and self.articulation is None and self.tree() is not None:
            self.registry.enqueue(self)

    def set_limits(self, limits: Any) -> None:
        self.check_usable()
        self.configure(self.settings._replace(limits=limits))

    def align(self, axis: Vec) -> None:
        """The engine's joints act along X, so their frames are turned from that to `axis`."""
        self.axis = x, y, z = axis
        halfway = (0.0, -z, y, 1 + x) if x > -1 + 1e-12 else (0.0, 0.0, 1.0, 0.0)
        self.alignment = checks.rotation(halfway, "axis", self.node)

    @property
    def leader(self) -> JointMember | None:
        return None if self.mimicked is None or self.mimicked.disposed else self.mimicked

    @leader.setter
    def leader(self, leader: JointMember | None) -> None:
        if leader is not None:
            leader.has_led = True
        self.mimicked = leader

    def sense(self, settings: JointSettings) -> int:
        """The sign that the engine gives the coordinate that gears act on."""
        return 1

    @uninterrupted
    def recapture(self, settings: JointSettings) -> None:
        """Take on settings whose frames or length are to be found anew."""
        cloned_at, self.cloned_at = self.cloned_at, None
        try:
            settings = settings._replace(start_distance=None, slack=0.0)
            self.configure(self.captured(settings) if self.prepared else self.footed(settings))
        except ValidationError:
            self.cloned_at = cloned_at
            raise

    def read_state(self) -> JointState:
        return reading.read_state(self)

    # Internals

    def bodies(self) -> tuple[BodyMember, ...]:
        return (self.body1,) if self.body0 is None else (self.body0, self.body1)

    def sides(self) -> tuple[BodyMember | None, BodyMember]:
        return self.body0, self.body1

    def frame(self, value: PoseLike | None, name: str) -> Rigid | None:
        return None if value is None else as_rigid(value, name, self.node)

    def strength(self, settings: JointSettings) -> tuple[float, float] | None:
        force, torque = settings.break_force, settings.break_torque
        if force is None and torque is None and not settings.measure:
            return None
        return math.inf if force is None else force, math.inf if torque is None else torque

    def position_assigned(self) -> None:
        self.positioned = True

    def placed_settings(self) -> JointSettings:
        """Its settings, for where a clone is now."""
        return self.settings if self.cloned_at is None else self.captured(self.settings)

    def captured(self, settings: JointSettings) -> JointSettings:
        return frames.captured(self, settings)

    def loosened(self, settings: JointSettings, rounding: float) -> JointSettings:
        return self.footed(frames.loosened(self, settings, rounding))

    def footed(self, settings: JointSettings) -> JointSettings:
        """Settings that hold for the scene as it is now, fit to follow its edits until prepared."""
        return settings

    def before_attach(self) -> None:
        """It or one of its bodies is about to get other ancestors, and stay where it is."""

    def after_attach(self) -> None:
        pass

    def shift(self, offset: Vec) -> None:
        first, second = self.settings.frames
        if self.body0 is None and (first or second):
            frames = tf.shifted(first or ORIGIN, offset), second
            self.settings = self.settings._replace(frames=frames)
        self.cloned_at = self.cloned_at and tf.shifted(self.cloned_at, offset)

    def after_shift(self) -> None:
        self.after_attach()

    def handles(self) -> tuple[object, ...]:
        self.pull_drives()
        return self.node, *self.drives.values()

    def take_frames_as_rigid(self) -> None:
        """The frames that it was given allow for its bodies' mirrors already."""
        self.settings = self.settings._replace(signs=frames.signs(self))

    def world_frames(self) -> list[Rigid]:
        local = self.engine_record(self.captured(self.settings))[1]
        return [
            tf.compose((*frame_of(body)[:2], ONE, None), (*frame, ONE, None))[:2]
            for body, frame in zip(self.sides(), local, strict=True)
        ]

    def engine_limits(self, settings: JointSettings) -> list[LimitRecord]:
        limits = self.limit_records(settings)
        return list(map(mirrored, limits)) if settings.mirrored else limits

    def engine_record(self, settings: JointSettings) -> JointRecord:
        def scaled(body: BodyMember | None, frame: Rigid | None) -> Rigid:
            point, turn = frame or ORIGIN
            point = point if body is None else tf.apply(body.world_scale(), point)
            return point, tf.multiply(turn, self.alignment)

        body0, body1, (first, second) = self.body0, self.body1, settings.frames
        is_ordinary = self.tree() is None  # or else its articulation does its work
        return (
            (None if body0 is None else body0.id, body1.id),
            (scaled(body0, first), scaled(body1, second)),
            self.engine_limits(settings),
            settings.enabled and not self.suspended and is_ordinary,
            settings.collide_connected,
            self.strength(settings) if is_ordinary else None,
            gears.mimic_record(self, settings),
            self.pulley_record(settings),
        )

    def configure(self, settings: JointSettings) -> None:
        for axes in self.drives:
            self.check_drivable(axes, settings)
        if not self.prepared:
            self.settings = settings
            return
        self.check_dynamics(settings)
        if (tree := self.prepared_tree()) is not None:
            tree.check_joint_edit(self, settings)
        with HeldSignals():
            self.engine.set_joint(self.id, self.engine_record(settings))
            old, self.settings = self.settings, settings
            if settings.mirrored != old.mirrored:
                self.send_drives()
                gears.tell_followers(self)
            if tree is not None:
                tree.remodel()
            self.await_tree()

    def check_dynamics(self, settings: JointSettings) -> None:
        if has_dynamics(settings) and self.tree() is None:
            raise ValidationError(
                "what set_dynamics(...) gives a joint acts only in an Articulation. Add the joint "
                "and its bodies to one, or use a JointDrive for a spring or a damper.",
                self.node,
            )

    def pull_drives(self) -> None:
        if (tree := self.prepared_tree()) is not None:
            tree.pull_drives()

    @property
    def held_drives(self) -> HeldDrives:
        states = driving.drive_states(self)
        return tuple((*state, self.drives[state[0]]) for state in states)

    @held_drives.setter
    def held_drives(self, held: HeldDrives) -> None:
        driving.take_drives(self, held)

    def links(self) -> dict[str, Any]:
        return {"body0": self.body0, "body1": self.body1, "mimicked": self.leader}

    def needed(self) -> Iterable[Member | None]:
        return self.body0, self.body1, self.leader

    def send_drives(self) -> None:
        if (tree := self.tree()) is not None:
            tree.send_drive(self)
            self.await_tree()
        elif self.prepared:
            is_mirrored, drives = self.settings.mirrored, self.drives.items()
            records = (drive._record(axes, sense(axes, is_mirrored)) for axes, drive in drives)
            self.engine.set_drives(self.id, [record for record in records if record])

    def event(self, kind: int, other: Any, details: Any) -> BreakEvent:
        return BreakEvent(self.node, vector3(details[0]), vector3(details[1]))

    def prepare(self) -> None:
        if self.registry.tethered and self.registry.has_new_joints:
            self.check_tethers({})
        self.registry.has_new_joints = False
        self.check_dynamics(self.settings)
        if self.leader is not None:
            gears.check_same_tree(self, self.leader)
        if self.prepared:  # it is or was below an articulation that is not
            self.engine.set_joint(self.id, self.engine_record(self.settings))
            return self.send_drives()
        self.settings, self.cloned_at = self.captured(self.settings), None
        self.rebuild()
        if self.settings.mirrored:
            gears.tell_followers(self)
        return None

    def check_tethers(self, retyped: Mapping[BodyMember, str]) -> None:
        registry = self.registry
        for id in sorted(registry.tethered):
            walker = registry.members.get(id)
            if isinstance(walker, BodyMember) and walker.WALKS and walker.joints:
                check_untethered(walker, retyped)
            else:
                registry.tethered.discard(id)

    def is_broken(self) -> bool:
        return self.engine.is_broken(self.id) if self.prepared else self.starts_broken

    def holds(self) -> bool:
        # A body's switch does not count, so that a disabled assembly can be posed too.
        return self.is_enabled() and not self.is_broken()

    def rebuild(self) -> None:
        self.engine.set_joint(self.id, self.engine_record(self.settings))
        self.prepared = True
        if self.start_angle is not None:
            self.engine.set_turns(
                self.id, reading.wound(self, self.engine.joint_state(self.id)[0][3])
            )
        if self.starts_broken:
            self.engine.set_broken(self.id, True)
        if self.drives:
            self.send_drives()

    def rescaled(self) -> None:
        if self.prepared:
            self.configure(self.captured(self.settings))

    def reseat(self, settings: JointSettings, angle: float | None) -> None:
        """Its bodies have been posed. Keep the frames that were captured before, and this angle."""
        if self.prepared:
            if angle is not None:
                self.engine.set_turns(self.id, angle)
            return
        self.start_angle = reading.if_unclear(self, angle)
        if self.cloned_at is not None:
            self.settings, self.cloned_at = settings, frames.placing(self)
        elif self.settings.start_distance is None and settings.automatic:
            self.settings = self.loosened(settings, 0)

    def loosen(self) -> None:
        self.loosen_frames()
        if self.strength(self.settings) is not None:  # only a step tells what it bears
            for body in self.bodies():
                if body.settings.type == "dynamic" and body.node.is_sleeping:
                    body.node.wake()

    def loosen_frames(self) -> None:
        if self.settings.start_distance is not None:
            settings = self.loosened(self.captured(self.settings), ENGINE_ROUNDING)
            self.settings, self.cloned_at = settings, None
        elif self.settings.footing is None:
            self.settings = self.footed(self.settings)

    def tie_to_tree(self) -> None:
        if self.body0 is None and any(self.settings.frames):
            self.settings, self.cloned_at = self.captured(self.settings), frames.placing(self)

    def start_over(self) -> None:
        driving.hold_drives(self, {})
        super().start_over()

    def portrait(self) -> Portrait:
        portrait = super().portrait()
        if self.prepared:
            angle = None
            if self.COUNTS_TURNS:
                tree = self.prepared_tree()
                angle = reading.angle_of(self) if tree is None else tree.joint_state(self)[0]
            portrait["start_angle"] = reading.if_unclear(self, angle)
            portrait["starts_broken"] = self.is_broken()
        return portrait

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait = super().portrait_for_copy(copied, world)
        if self.body0 is None and (self.settings.automatic or self.cloned_at):
            portrait["cloned_at"] = frames.placing(self)
        stays_behind = self.parent not in copied and self.body0 in copied and self.body1 in copied
        if stays_behind or portrait["cloned_at"]:
            portrait["settings"] = self.captured(self.settings)
        return portrait

    def facts(self) -> JointFacts:
        self.pull_drives()
        settings = self.captured(self.settings)
        return JointFacts(
            **vars(super().facts()),
            frames=self.world_frames(),
            limits=self.engine_limits(settings),
            drives=self.drives,
            is_measured=self.strength(self.settings) is not None,
            is_geared=self.leader is not None,
            is_mirrored=settings.mirrored,
        )

    def state(self) -> Record:
        leader = self.leader
        return {
            "settings": self.settings,
            "drives": driving.drive_states(self),
            "leader": leader and leader.id,
            "starts_broken": self.starts_broken,
            "start_angle": self.start_angle,
        }

    def record(self, state: Record) -> Record:
        drives = [(axes, serial, given(settings)) for axes, serial, settings in state["drives"]]
        record = {"settings": state["settings"], "joins": self.joins(), "drives": drives}
        if state["start_angle"] is not None:
            record["start_angle"] = state["start_angle"]
        return record | {key: value for key, value in state.items() if value and key not in record}

    def joins(self) -> tuple[Any, ...]:
        return self.body0 and self.body0.id, self.body1.id, self.alignment

    def mismatch(self, record: Record, final: Callable[[Member], Record | None]) -> str:
        return "" if alike(self.joins(), record["joins"]) else "its bodies or its axis differ"

    def make_way(self, record: Record) -> None:
        self.pull_drives()
        driving.hold_drives(self, {})  # a drive may have changed joints

    def restore(self, record: Record) -> None:
        # A snapshot from before joints heeded mirrors has no signs.
        settings = JointSettings(**record["settings"] | {"signs": frames.signs(self)})
        self.settings, self.cloned_at = settings, None
        self.pass_switch_on()
        self.start_angle = record.get("start_angle")
        self.starts_broken = record.get("starts_broken", False)
        self.leader = cast("JointMember | None", self.registry.members.get(record.get("leader", 0)))
        driving.restore_drives(self, record["drives"])
        if (tree := self.prepared_tree()) is not None:
            tree.restore_joint(self)
        super().restore(record)

    def release(self) -> None:
        if self.prepared:
            self.pull_drives()
            self.engine.remove_joint(self.id)
        self.prepared, self.leader = False, None
        driving.hold_drives(self, {})
        for body in self.bodies():
            (body.joints or {}).pop(self, None)
        super().release()
