"""How far apart a joint's frames are, and what its limits make of that."""

from __future__ import annotations

import math
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.joints.backend import LimitRecord
from drawcall_physics.joints.limits import TRANSLATIONS
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Quat, Vec

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember


class Gap(NamedTuple):
    """From a joint's first anchor to its second."""

    offset: Vec  # as its limits read it
    axes: Quat  # of its first frame, in world space
    sign: Vec  # a mirrored joint has those reversed

    def way_to(self, offset: Vec) -> Vec:
        """How far its second body must move, in world space, for it to have this offset."""
        return tf.rotate(self.axes, tf.times(tf.minus(offset, self.offset), self.sign))

    def after(self, way: Vec) -> Vec:
        """Its offset if its second body moved so."""
        return tf.plus(self.offset, tf.times(tf.rotate(tf.conjugate(self.axes), way), self.sign))


def gap_of(joint: JointMember) -> Gap | None:
    """None if it is half built, or has a scale of zero."""
    try:
        (first, axes), (second, _) = joint.world_frames()
        sign = -1.0 if joint.captured(joint.settings).mirrored else 1.0
    except (StateError, ValidationError):
        return None
    offset = tf.rotate(tf.conjugate(axes), tf.minus(second, first))
    return Gap(tf.times(offset, (sign, sign, sign)), axes, (sign, sign, sign))


def linear_limits(joint: JointMember) -> list[LimitRecord]:
    return [limit for limit in joint.limit_records(joint.settings) if limit[0] & TRANSLATIONS]


def is_lock(limit: LimitRecord) -> bool:
    return limit[1:] == (0, 0, None)


def has_play(joint: JointMember) -> bool:
    """Whether it lets its anchors part, or holds them apart by a length that it was given."""
    locked = reduce(or_, (limit[0] for limit in linear_limits(joint) if is_lock(limit)), 0)
    return locked != TRANSLATIONS and not joint.is_plain_rod()


def coordinate(offset: Vec, axes: int) -> float:
    """A place along one axis, or a distance in several."""
    parts = [part for bit, part in enumerate(offset) if axes >> bit & 1]
    return parts[0] if len(parts) == 1 else math.hypot(*parts)


def excess(offset: Vec, limit: LimitRecord) -> float:
    """How far it is outside the limit (m)."""
    value = coordinate(offset, limit[0])
    return max(limit[1] - value, value - limit[2], 0.0)


def with_coordinate(offset: Vec, axes: int, value: float) -> Vec:
    """The nearest offset that has this coordinate."""
    is_single, now = axes.bit_count() == 1, coordinate(offset, axes)
    x, y, z = (
        part if not axes >> bit & 1 else value if is_single else part * value / (now or 1)
        for bit, part in enumerate(offset)
    )
    return x, y, z
