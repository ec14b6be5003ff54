"""Where a joint's frames come from, and how they follow clones and mirrors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.joints.settings import UNMIRRORED, JointSettings
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_COORDINATE
from drawcall_physics.math.transform import (
    IDENTITY,
    ONE,
    UNTURNED,
    ZERO,
    Quat,
    Rigid,
    Transform,
    Vec,
)
from drawcall_physics.scene.place import Place

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember

ORIGIN: Rigid = (ZERO, UNTURNED)
ENGINE_ROUNDING = 2e-5  # m or rad; frames are captured from poses that the engine has rounded
_NONE = ORIGIN, ORIGIN


def captured(joint: JointMember, settings: JointSettings) -> JointSettings:
    """The settings with both frames filled in, from the scene as it is now."""
    if (origin := joint.cloned_at) is not None and (now := placing(joint)) != origin:
        turn = tf.multiply(_axes(now), tf.conjugate(_axes(origin)))
        carried = joint.carried(
            settings,
            lambda pose: (tf.apply(now, tf.unapply(origin, pose[0])), tf.multiply(turn, pose[1])),
        )
        return reflected(joint, carried, signs(joint), tf.times(now[2], origin[2]))
    if settings.start_distance is not None:
        return reflected(joint, settings, signs(joint))
    worlds = [frame_of(joint.body0), frame_of(joint.body1)]
    first, second = settings.frames
    if automatic := first is None and second is None:
        seats = _seats(joint)
        first, second = (
            _into(world, world[1], _out_of(seat, _axes(seat), offset))
            for world, seat, offset in zip(worlds, seats, settings.offsets or _NONE, strict=True)
        )
        is_mirrored = settings.mirrored ^ tf.is_left_handed(seats[0][2])
        settings = settings._replace(signs=signs(joint), mirrored=is_mirrored)
    frames = first or ORIGIN, second or ORIGIN
    anchors = [tf.apply(world, frame[0]) for world, frame in zip(worlds, frames, strict=True)]
    for anchor in anchors:
        checks.vector(anchor, "each anchor, in world space,", joint.node, MAX_COORDINATE)
    distance = max(0.0, joint.span(anchors, settings) + settings.slack)
    settings = settings._replace(
        frames=frames, start_distance=distance, automatic=automatic, slack=0.0
    )
    return reflected(joint, settings, signs(joint))


def loosened(joint: JointMember, settings: JointSettings, rounding: float) -> JointSettings:
    """Undoes `captured`. The frames stay where they are now, until the node or a body is moved.

    Frames within `rounding` (m or rad) of where they came from go back there, to the last bit.
    """
    if not settings.automatic:
        return settings._replace(start_distance=None)
    seats = _seats(joint)
    worlds = (IDENTITY if body is None else body.world_transform() for body in joint.sides())
    first, second = (
        _into(seat, _axes(seat), _out_of(world, world[1], frame or ORIGIN))
        for world, seat, frame in zip(worlds, seats, settings.frames, strict=True)
    )
    has_moved = any(
        math.dist(*(tf.times(pose[0], seats[0][2]) for pose in (new, old))) > rounding
        or 2 * math.hypot(*tf.multiply(tf.conjugate(new[1]), old[1])[:3]) > rounding
        for new, old in zip((first, second), settings.offsets or _NONE, strict=True)
    )
    return settings._replace(
        frames=(None, None),
        start_distance=None,
        automatic=False,
        signs=UNMIRRORED,
        mirrored=settings.mirrored ^ tf.is_left_handed(seats[0][2]),
        offsets=(first, second) if has_moved else settings.offsets,
    )


def reflected(
    joint: JointMember, settings: JointSettings, signs: tuple[Vec, Vec], world: Vec = ONE
) -> JointSettings:
    """The settings for bodies whose scales have these signs, and a world that is mirrored so.

    If only one side changes hands, no joint could follow, and its frames keep their turns.
    """
    if signs == settings.signs:
        return settings
    first, second = map(tf.is_left_handed, map(tf.times, signs, settings.signs))
    if (tf.is_left_handed(world) if joint.body0 is None else first) != second:
        return settings._replace(signs=signs)
    turns = [
        tf.multiply(tf.turn_of(new), tf.conjugate(tf.turn_of(old)))
        for new, old in zip(signs, settings.signs, strict=True)
    ]
    pairs = zip(settings.frames, turns, strict=True)
    frames: Any = tuple(frame and (frame[0], tf.multiply(turn, frame[1])) for frame, turn in pairs)
    return settings._replace(frames=frames, signs=signs, mirrored=settings.mirrored ^ second)


def signs(joint: JointMember) -> tuple[Vec, Vec]:
    """Those of its bodies' world scales."""
    return _signs_of(joint.body0), _signs_of(joint.body1)


def placing(place: Place) -> Transform:
    """Its world transform, as one that can be undone."""
    position, quaternion, scale, _ = place.world_transform()
    is_usable = all(1e-15 <= abs(factor) <= 1e15 for factor in scale)
    return position, quaternion, scale if is_usable else ONE, None


def frame_of(body: BodyMember | None) -> Transform:
    """The transform that a frame on this body goes through."""
    return IDENTITY if body is None else (*body.world_transform()[:2], *body.world_scale()[2:])


def _signs_of(body: BodyMember | None) -> Vec:
    world = IDENTITY if body is None else body.pinned or body.world_transform()
    return ONE if world is IDENTITY else tf.signs(world[2])


def _seats(joint: JointMember) -> list[Transform]:
    """Where its frames go, if none are given."""
    position, quaternion, scale, _ = placing(joint)
    place = position if joint.positioned else joint.body1.world_transform()[0], quaternion
    return [(point, turn, scale, None) for point, turn in joint.automatic_anchors(place)]


def _axes(transform: Transform) -> Quat:
    turn = tf.turn_of(transform[2])
    return transform[1] if turn is UNTURNED else tf.multiply(transform[1], turn)


def _out_of(transform: Transform, axes: Quat, pose: Rigid) -> Rigid:
    if pose is ORIGIN:
        return transform[0], axes
    return tf.apply(transform, pose[0]), tf.multiply(axes, pose[1])


def _into(transform: Transform, axes: Quat, pose: Rigid) -> Rigid:
    return tf.unapply(transform, pose[0]), tf.multiply(tf.conjugate(axes), pose[1])
