"""What all joints share: bodies, frames, reactions, breaking, and their life with the engine."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, Unpack

from drawcall_physics.attributes import KEEP, Keep
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.joints.drive import DriveSettings, JointDrive
from drawcall_physics.listeners import Unsubscribe
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_COORDINATE
from drawcall_physics.math.pose import Pose, PoseLike, as_rigid, pose_of
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Quat, Rigid, Transform
from drawcall_physics.math.vector3 import Vector3, vector3
from drawcall_physics.registry import WorldObject
from drawcall_physics.scene.node import Node, NodeOptions
from drawcall_physics.seam import BREAK, JointRecord, JointState, LimitRecord, SideRecord

_ORIGIN: Rigid = (ZERO, UNTURNED)


class JointOptions(NodeOptions, total=False):
    """The keywords that every joint takes. Joint explains them."""

    frame0: PoseLike | None
    frame1: PoseLike | None
    collide_connected: bool
    enabled: bool
    break_force: float | None
    break_torque: float | None
    measure: bool


class Reaction(NamedTuple):
    """The `force` (N) and the `torque` about the anchor (N·m) on body1, in world axes."""

    force: Vector3
    torque: Vector3


@dataclass(frozen=True)
class BreakEvent:
    """A `joint` broke under this `force` (N) and `torque` (N·m) on its body1, in world axes."""

    joint: Joint
    force: Vector3
    torque: Vector3


class JointSettings(NamedTuple):
    frames: tuple[Rigid | None, Rigid | None]  # as given; both are set once it is prepared
    enabled: bool
    collide_connected: bool
    break_force: float | None
    break_torque: float | None
    measure: bool
    limits: Any = None  # each kind has its own
    start_distance: float | None = None  # between the anchors, when the frames were captured
    automatic: bool = False  # whether the frames came from the node


class Joint(WorldObject):
    """Ties a frame on `body1` to a frame on `body0`, which is the world if it is None.

    frame0, frame1: poses in each body's own frame. With neither, both are where this node is when
        it is prepared, or at body1's origin if the node was never given a position. With one, the
        other is its body's origin. Moving the node later changes nothing.
    collide_connected: whether the two bodies still collide with each other.
    break_force, break_torque: the reaction (N, N·m) above which it breaks.
    measure: whether get_reaction() works without a threshold. A world with any measured or
        breakable joint is solved in finer pieces, which costs up to 2.5 times as much.
    """

    _TRANSIENT: ClassVar[tuple[str, ...]] = (*WorldObject._TRANSIENT, "_cloned_at")
    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("break_force", "break_torque"), "Call set_break_thresholds(...)."),
        **dict.fromkeys(("frame0", "frame1"), "Call get_frames() or set_frames(...)."),
        "broken": "Call repair(), or set_enabled(False).",
    }

    _settings: JointSettings
    _drives: Mapping[int, JointDrive] = {}  # by their axes
    _drive_log: Mapping[int, JointDrive] = {}  # the latest to be attached, by serial number
    _alignment: Quat = UNTURNED  # the engine's joints act along X
    _positioned = False
    _cloned_at: Transform | None = None

    def __init__(
        self, body0: RigidBody | None, body1: RigidBody, **options: Unpack[JointOptions]
    ) -> None:
        if type(self) is Joint:
            raise TypeError("Joint allows no motion in particular. Use one such as FixedJoint.")
        self._configure_new(body0, body1, options)
        self._enter()

    @property
    def body0(self) -> RigidBody | None:
        """The first body, or None for the world."""
        return self._body0

    @property
    def body1(self) -> RigidBody:
        """The second body. States are of its frame, relative to the first."""
        return self._body1

    @property
    def enabled(self) -> bool:
        """Whether it is switched on."""
        return self._settings.enabled

    @property
    def collide_connected(self) -> bool:
        """Whether its two bodies collide with each other while it acts."""
        return self._settings.collide_connected

    @property
    def break_force(self) -> float | None:
        """The force above which it breaks (N), if any."""
        return self._settings.break_force

    @property
    def break_torque(self) -> float | None:
        """The torque above which it breaks (N·m), if any."""
        return self._settings.break_torque

    @property
    def measure(self) -> bool:
        """Whether its reaction is measured even without a break threshold."""
        return self._settings.measure

    @property
    def broken(self) -> bool:
        """Whether it has broken, and acts no more."""
        self._check_usable()
        return self._prepared and self._registry.engine.is_broken(self._id)

    def set_enabled(self, enabled: bool) -> None:
        """Switch it off or on. Back on, it pulls its frames together again."""
        self._set(enabled=checks.flag(enabled, "enabled", self))

    def set_collide_connected(self, collide_connected: bool) -> None:
        """Let its two bodies collide with each other, or not."""
        self._set(collide_connected=checks.flag(collide_connected, "collide_connected", self))

    def set_break_thresholds(
        self, force: float | Keep | None = KEEP, torque: float | Keep | None = KEEP
    ) -> None:
        """Set the force (N) or torque (N·m) above which it breaks. None removes a threshold."""
        self._set(
            break_force=self.break_force if force is KEEP else self._threshold(force, "force"),
            break_torque=self.break_torque if torque is KEEP else self._threshold(torque, "torque"),
        )

    def set_frames(
        self, frame0: PoseLike | Keep | None = KEEP, frame1: PoseLike | Keep | None = KEEP
    ) -> None:
        """Move its frames, each in its body's own frame. None is as at construction."""
        self._check_usable()
        old = self._settings.frames
        frames = (
            old[0] if frame0 is KEEP else self._frame(frame0, "frame0"),
            old[1] if frame1 is KEEP else self._frame(frame1, "frame1"),
        )
        settings = self._settings._replace(frames=frames, start_distance=None, automatic=False)
        self._configure(self._captured(settings) if self._prepared else settings)
        self._cloned_at = None

    def get_frames(self) -> tuple[Pose, Pose]:
        """Its frames, each in its body's own frame, as set_frames takes them."""
        self._check_usable()
        first, second = self._captured(self._settings).frames
        return pose_of(first or _ORIGIN), pose_of(second or _ORIGIN)

    def repair(self) -> None:
        """Make a broken joint act again."""
        self._check_usable()
        if self._prepared:
            self._registry.engine.set_broken(self._id, False)

    def get_reaction(self) -> Reaction:
        """What it exerted on body1, averaged over the last step. Zero while it does not act."""
        self._check_usable()
        if self._strength(self._settings) is None:
            raise StateError(
                "its reaction is not measured. Build it with measure=True, "
                "or give it a break threshold.",
                self,
            )
        force, torque = self._registry.engine.reaction(self._id) if self._prepared else (ZERO, ZERO)
        return Reaction(vector3(force), vector3(torque))

    def on_break(self, callback: Callable[[BreakEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when it breaks. Returns a function that unsubscribes."""
        return self._listen(BREAK, callback)

    # For the kinds of joint

    def _limit_records(self, settings: JointSettings) -> list[LimitRecord]:
        raise NotImplementedError

    def _automatic_anchors(self, place: Rigid) -> tuple[Rigid, Rigid]:
        """Where the frames go in the world, if none are given and the node counts as at `place`."""
        return place, place

    def _check_drivable(self, axes: int, settings: JointSettings) -> None:
        """Raise if a drive on these axes could do nothing."""

    def _configure_new(self, body0: RigidBody | None, body1: RigidBody, options: Any) -> None:
        options = dict(options)
        frames = options.pop("frame0", None), options.pop("frame1", None)
        flags = [options.pop(name, default) for name, default in _FLAGS.items()]
        thresholds = options.pop("break_force", None), options.pop("break_torque", None)
        Node.__init__(self, **options)
        self._positioned = "position" in options
        self._body0 = None if body0 is None else checks.instance(body0, "body0", RigidBody, self)
        if body1 is None:
            wanted = "a RigidBody (for the world, pass None as body0)"
            raise checks.wrong_type(body1, "body1", wanted, self)
        self._body1 = checks.instance(body1, "body1", RigidBody, self)
        if body0 is body1:
            raise ValidationError(
                f"it joins {body1.path} to itself. Name two bodies, or None for the world.",
                self,
            )
        for body in self._bodies():
            body._check_usable()
        if body0 is not None and body0._registry is not body1._registry:
            raise StateError(
                f"{body0.path} and {body1.path} are in different worlds. "
                "Build both in one world, with world=.",
                self,
            )
        body1._registry.require("joints", self)
        body1._registry.check_room(self)
        enabled, collide, measure = (
            checks.flag(value, name, self) for value, name in zip(flags, _FLAGS, strict=True)
        )
        self._settings = JointSettings(
            (self._frame(frames[0], "frame0"), self._frame(frames[1], "frame1")),
            enabled,
            collide,
            self._threshold(thresholds[0], "break_force"),
            self._threshold(thresholds[1], "break_torque"),
            measure,
        )

    def _enter(self) -> None:
        self._join(self._body1._registry)
        for body in self._bodies():
            if body._dependants is None:
                body._dependants = {}
            body._dependants[self] = None

    def _set(self, **changes: Any) -> None:
        self._check_usable()
        self._configure(self._settings._replace(**changes))

    def _attach(self, axes: int, drive: JointDrive | None) -> None:
        self._check_usable()
        old = self._drives.get(axes)
        if drive is not None and drive is not old:
            if checks.instance(drive, "drive", JointDrive, self)._joint is not None:
                raise ValidationError(
                    f"this drive is already in use, on {drive._joint and drive._joint.path}. "
                    "Make a JointDrive for each coordinate, or detach it with set_drive(None).",
                    self,
                )
            self._check_drivable(axes, self._settings)
        drives = {**self._drives, axes: drive}
        if drive is not None and drive not in self._drive_log.values():
            recent = list(self._drive_log.items())
            kept = [item for item in recent[:-_DRIVES_REMEMBERED] if item[1]._joint is self]
            serial = max(self._drive_log, default=0) + 1
            self._drive_log = dict([*kept, *recent[-_DRIVES_REMEMBERED:], (serial, drive)])
        self._hold_drives({key: value for key, value in sorted(drives.items()) if value})
        self._send_drives()

    def _state(self) -> JointState:
        self._check_usable()
        engine = self._registry.engine
        if self._prepared and not any(body._id in self._registry.stale for body in self._bodies()):
            return engine.joint_state(self._id)
        sides = _side(self._body0), _side(self._body1)
        return engine.draft_joint_state(
            self._id, self._record(self._captured(self._settings)), sides
        )

    # Internals

    def _bodies(self) -> tuple[RigidBody, ...]:
        return (self._body1,) if self._body0 is None else (self._body0, self._body1)

    def _frame(self, value: PoseLike | None, name: str) -> Rigid | None:
        return None if value is None else as_rigid(value, name, self)

    def _threshold(self, value: float | None, name: str) -> float | None:
        return None if value is None else checks.number(value, name, self, 0, infinite=True)

    def _strength(self, settings: JointSettings) -> tuple[float, float] | None:
        force, torque = settings.break_force, settings.break_torque
        if force is None and torque is None and not settings.measure:
            return None
        return math.inf if force is None else force, math.inf if torque is None else torque

    def _position_assigned(self) -> None:
        self._positioned = True

    def _captured(self, settings: JointSettings) -> JointSettings:
        """The settings with both frames filled in, from the scene as it is now."""
        first, second = settings.frames
        if self._cloned_at is not None and first is not None:
            moved = tf.relative(self._cloned_at, (*first, ONE, None))
            return settings._replace(frames=(tf.compose(self._rigid_world(), moved)[:2], second))
        if settings.start_distance is not None:
            return settings
        worlds = [_frame_of(self._body0), _frame_of(self._body1)]
        automatic = first is None and second is None
        if automatic:
            position, quaternion, _, _ = self._world_transform()
            place = position if self._positioned else worlds[1][0], quaternion
            first, second = (
                (tf.unapply(world, point), tf.multiply(tf.conjugate(world[1]), turn))
                for world, (point, turn) in zip(worlds, self._automatic_anchors(place), strict=True)
            )
        frames = first or _ORIGIN, second or _ORIGIN
        anchors = [tf.apply(world, frame[0]) for world, frame in zip(worlds, frames, strict=True)]
        for anchor in anchors:
            checks.vector(anchor, "each anchor, in world space,", self, MAX_COORDINATE)
        distance = math.dist(*anchors)
        return settings._replace(frames=frames, start_distance=distance, automatic=automatic)

    def _world_frames(self) -> list[Rigid]:
        bodies, frames = (self._body0, self._body1), self._record(self._captured(self._settings))[1]
        return [
            tf.compose((*_frame_of(body)[:2], ONE, None), (*frame, ONE, None))[:2]
            for body, frame in zip(bodies, frames, strict=True)
        ]

    def _rigid_world(self) -> Transform:
        return *self._world_transform()[:2], ONE, None

    def _record(self, settings: JointSettings) -> JointRecord:
        def scaled(body: RigidBody | None, frame: Rigid | None) -> Rigid:
            point, turn = frame or _ORIGIN
            point = point if body is None else tf.apply(body._stretch(), point)
            return point, tf.multiply(turn, self._alignment)

        body0, body1, (first, second) = self._body0, self._body1, settings.frames
        return (
            (None if body0 is None else body0._id, body1._id),
            (scaled(body0, first), scaled(body1, second)),
            self._limit_records(settings),
            settings.enabled,
            settings.collide_connected,
            self._strength(settings),
        )

    def _configure(self, settings: JointSettings) -> None:
        for axes in self._drives:
            self._check_drivable(axes, settings)
        if self._prepared:
            self._registry.engine.set_joint(self._id, self._record(settings))
        self._settings = settings

    def _hold_drives(self, drives: Mapping[int, JointDrive]) -> None:
        for drive in self._drives.values():
            drive._joint = None
        for drive in drives.values():
            drive._joint = self
        self._drives = drives

    def _drive_states(self) -> list[tuple[int, int, DriveSettings]]:
        """Each drive's axes, serial number and settings."""
        if not self._drives:
            return []
        serials = {drive: serial for serial, drive in self._drive_log.items()}
        return [(axes, serials[drive], drive._settings) for axes, drive in self._drives.items()]

    def _restore_drives(self, states: list[tuple[int, int, DriveSettings]]) -> None:
        """Attach the very drives that were attached then, where they are still to be had."""
        drives, log = {}, dict(self._drive_log)
        for axes, serial, settings in states:
            if serial not in log or log[serial]._joint not in (None, self):
                log[serial] = JointDrive()
            drives[axes] = log[serial]
            drives[axes]._settings = settings
        self._drive_log = log
        self._hold_drives(drives)

    def _links(self) -> dict[str, Any]:
        return {"_body0": self._body0, "_body1": self._body1}

    def _send_drives(self) -> None:
        if self._prepared:
            records = (drive._record(axes) for axes, drive in self._drives.items())
            self._registry.engine.set_drives(self._id, [record for record in records if record])

    def _event(self, kind: int, other: Any, details: Any) -> BreakEvent:
        return BreakEvent(self, vector3(details[0]), vector3(details[1]))

    def _prepare(self) -> None:
        self._settings, self._cloned_at = self._captured(self._settings), None
        self._rebuild()

    def _rewind(self) -> None:
        pass

    def _rebuild(self) -> None:
        self._registry.engine.set_joint(self._id, self._record(self._settings))
        self._prepared = True
        if self._drives:
            self._send_drives()

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._drives = {}
        twin._hold_drives({axes: copy.copy(drive) for axes, drive in self._drives.items()})
        twin._drive_log = dict(enumerate(twin._drives.values(), 1))
        if self._body0 is None and self._settings.automatic:
            twin._settings, twin._cloned_at = self._captured(self._settings), self._rigid_world()
        return twin

    def _finish_clone(self, original: Self, twins: Mapping[Node, Any]) -> None:
        self._enter()

    def _dispose(self) -> None:
        if self._prepared:
            self._registry.engine.remove_joint(self._id)
        self._prepared = False
        self._hold_drives({})
        for body in self._bodies():
            (body._dependants or {}).pop(self, None)
        super()._dispose()


_DRIVES_REMEMBERED = 16
_FLAGS = {"enabled": True, "collide_connected": False, "measure": False}


def _frame_of(body: RigidBody | None) -> Transform:
    """The transform that a frame on this body goes through."""
    return IDENTITY if body is None else (*body._world_transform()[:2], *body._stretch()[2:])


def _side(body: RigidBody | None) -> SideRecord:
    if body is None:
        return _ORIGIN, (ZERO, ZERO), ZERO
    twist = body._twist()
    # Only a spinning body needs its centre of mass, which a half-built one lacks.
    return body._world_transform()[:2], twist, body._local_center() if any(twist[1]) else ZERO
