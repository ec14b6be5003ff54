"""Which drives a joint has, and has had, so that a restore brings back the very same objects."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints.drive import DriveSettings, DriveTarget, JointDrive
from drawcall_physics.math import checks
from drawcall_physics.runtime.member import Record

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember


HeldDrives: TypeAlias = tuple[tuple[int, int, DriveSettings, JointDrive], ...]

ServoRecord: TypeAlias = tuple[float, float, float, bool, tuple[float, float, float] | None] | None
"""The drive of an articulation's joint: its gains, whether by acceleration, and its target."""

_DRIVES_REMEMBERED = 16
NO_DRIVES: Mapping[int, JointDrive] = {}


@uninterrupted
def attach_drive(joint: JointMember, axes: int, drive: JointDrive | None) -> None:
    joint.check_usable()
    joint.pull_drives()
    old = joint.drives.get(axes)
    if drive is not None and drive is not old:
        if checks.instance(drive, "drive", JointDrive, joint.node).joint is not None:
            raise ValidationError(
                f"this drive is already in use, on {drive._joint and drive._joint.path}. "
                "Make a JointDrive for each coordinate, or detach it with set_drive(None).",
                joint.node,
            )
        joint.check_drivable(axes, joint.settings)
    _put_on(joint, axes, drive)
    joint.send_drives()


def _put_on(joint: JointMember, axes: int, drive: JointDrive | None) -> None:
    drives = {**joint.drives, axes: drive}
    if drive is not None and drive not in joint.drive_log.values():
        recent = list(joint.drive_log.items())
        kept = [item for item in recent[:-_DRIVES_REMEMBERED] if item[1]._joint is joint.node]
        serial = max(joint.drive_log, default=0) + 1
        joint.drive_log = dict([*kept, *recent[-_DRIVES_REMEMBERED:], (serial, drive)])
    hold_drives(joint, {key: value for key, value in sorted(drives.items()) if value})


def servo_of(joint: JointMember) -> ServoRecord:
    for drive in joint.drives.values():
        stiffness, damping, max_force, model, target = drive._held
        return stiffness, damping, max_force, model == "acceleration", target
    return None


def take_servo(joint: Any, record: ServoRecord) -> None:
    if record is not None:
        if not joint.drives:
            _put_on(joint, joint.axes, JointDrive())
        drive, (stiffness, damping, max_force, _, target) = joint.drives[joint.axes], record
        aim = target and DriveTarget(*target)
        drive._held = DriveSettings(stiffness, damping, max_force, drive._held.model, aim)


def hold_drives(joint: JointMember, drives: Mapping[int, JointDrive]) -> None:
    for drive in joint.drives.values():
        drive._joint = None
    for drive in drives.values():
        drive._joint = joint.node
    joint.drives = drives


def drive_states(joint: JointMember) -> list[tuple[int, int, DriveSettings]]:
    """Each drive's axes, serial number and settings."""
    joint.pull_drives()
    if not joint.drives:
        return []
    serials = {drive: serial for serial, drive in joint.drive_log.items()}
    return [(axes, serials[drive], drive._settings) for axes, drive in joint.drives.items()]


def take_drives(joint: JointMember, held: HeldDrives) -> None:
    """Attach these, or copies of those that another joint has."""
    drives = {}
    for axes, serial, settings, drive in held:
        drives[axes] = drive if drive._joint is None else copy.copy(drive)
        drives[axes]._settings = settings
        joint.drive_log = {**joint.drive_log, serial: drives[axes]}
    hold_drives(joint, drives or NO_DRIVES)


def restore_drives(joint: JointMember, states: list[tuple[int, int, Record]]) -> None:
    """Attach the very drives that were attached then, where they are still to be had."""
    drives, log = {}, dict(joint.drive_log)
    for axes, serial, fields in states:
        if serial not in log or log[serial]._joint not in (None, joint.node):
            log[serial] = JointDrive()
        drives[axes] = log[serial]
        settings = DriveSettings(**fields)
        target = settings.target and DriveTarget(*settings.target)
        drives[axes]._settings = settings._replace(target=target)
    joint.drive_log = log
    hold_drives(joint, drives)
