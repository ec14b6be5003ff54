"""Putting a hinge or a slider at a position and a speed, with all that hangs from it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drawcall_physics.bodies.commands import check_takes_velocity
from drawcall_physics.bodies.member import AT_REST, BodyMember
from drawcall_physics.bodies.settings import SOLVER_LED
from drawcall_physics.errors import ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints.freedoms import TURN, OneCoordinateMember
from drawcall_physics.joints.gears import geared_followers
from drawcall_physics.joints.limits import ends
from drawcall_physics.joints.member import JointMember
from drawcall_physics.math import checks, turns
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_COORDINATE, MAX_SPEED
from drawcall_physics.math.transform import UNTURNED, Quat, Rigid
from drawcall_physics.runtime.backend import Doubles, Twist
from drawcall_physics.scene.place import top_down

_PAST_LIMIT = 1e-9


class _Goal(NamedTuple):
    position: float | None
    velocity: float | None


@uninterrupted
def pose(joint: OneCoordinateMember, position: float | None, velocity: float | None) -> None:
    """None keeps what it has. The joints that are geared to it follow."""
    goals = _gear_train(joint, _Goal(position, velocity))
    if (tree := joint.prepared_tree()) is not None:
        for one, goal in goals.items():
            _check_goal(one, goal)
        tree.pose_joint(*next((one, *goals[one]) for one in goals if one.leader is None))
        return
    hanging = {one: _checked(one, goal) for one, goal in goals.items()}
    for one, goal in goals.items():
        _move(one, goal, hanging[one])


def _gear_train(first: JointMember, goal: _Goal) -> dict[JointMember, _Goal]:
    goals, train = {first: goal}, [first]
    for joint in train:
        ties = [(joint.leader, joint), *((joint, other) for other in geared_followers(joint))]
        for leader, follower in ties:
            other = follower if leader is joint else leader
            if other is None or other in goals or not (joint.holds() and other.holds()):
                continue
            (position, velocity), (ratio, offset) = (
                goals[joint],
                follower.settings.gearing or (1, 0),
            )
            if other is leader and not ratio:
                raise ValidationError("its gear's multiplier of 0 holds it still.", joint.node)
            if other is leader:
                ratio, offset = 1 / ratio, -offset / ratio
            goals[other] = _Goal(
                None if position is None else ratio * position + offset,
                None if velocity is None else ratio * velocity,
            )
            train.append(other)
    return goals


def _check_goal(joint: JointMember, goal: _Goal) -> None:
    if goal.position is not None:
        checks.number(goal.position, "position", joint.node, -MAX_COORDINATE, MAX_COORDINATE)
        lower, upper = ends(joint.settings.limits)
        if not lower - _PAST_LIMIT <= goal.position <= upper + _PAST_LIMIT:
            raise ValidationError(
                f"the position {goal.position:g} is outside its limits, ({lower:g}, {upper:g}). "
                "Choose one within them, or call set_limits(...).",
                joint.node,
            )
    if goal.velocity:
        checks.number(goal.velocity, "velocity", joint.node, -MAX_SPEED, MAX_SPEED)
        check_takes_velocity(joint.body1)


def _checked(joint: JointMember, goal: _Goal) -> list[BodyMember]:
    """The bodies that move, if the joint can take this state."""
    _check_goal(joint, goal)
    bodies = _hanging(joint, JointMember.holds) or _hanging(joint, _binds)
    if not bodies:
        raise ValidationError(
            f"it is in a closed loop: other joints tie {joint.body1.node.path} to its first body "
            "or to the scenery, so it cannot move alone. Disable one of those, or use a drive.",
            joint.node,
        )
    # Whatever is half built fails here, before anything has moved.
    for one in _joints_of(bodies):
        one.read_state()
    for body in bodies:
        if not body.solver_led:
            body.validate_teleport(body.world_transform()[:2])
        if body.settings.type in SOLVER_LED and (goal.velocity or body.velocity() != AT_REST):
            body.local_center()
    return bodies


def _hanging(joint: JointMember, counts: Callable[[JointMember], bool]) -> list[BodyMember]:
    """Its second body and all that is joined to that, or nothing if those are held otherwise."""
    bodies, seen = [joint.body1], {joint.body1}
    for body in bodies:
        for tie in body.joints or ():
            other = tie.body1 if tie.body0 is body else tie.body0
            if tie is joint or other in seen or not counts(tie):
                continue
            if other is None or other is joint.body0 or other.settings.type != "dynamic":
                return []
            seen.add(other)
            bodies.append(other)
    return bodies


def _binds(joint: JointMember) -> bool:
    """Whether it allows only some poses, unlike a spring."""
    if not joint.holds():
        return False
    limits = joint.limit_records(joint.captured(joint.settings))
    is_free = all(
        spring or (lower <= 0 and upper == math.inf and axes.bit_count() > 1)
        for axes, lower, upper, spring in limits
    )
    return not is_free or joint.pulley_record(joint.captured(joint.settings)) is not None


def _joints_of(bodies: list[BodyMember]) -> dict[JointMember, None]:
    return {joint: None for body in bodies for joint in body.joints or ()}


def _move(joint: JointMember, goal: _Goal, bodies: list[BodyMember]) -> None:
    assert isinstance(joint, OneCoordinateMember)
    is_hinge, joints = joint.axes == TURN, _joints_of(bodies)
    settings = {one: one.captured(one.settings) for one in joints}
    angles = {one: one.read_state()[0][3] for one in joints if one.COUNTS_TURNS}
    coordinates, _, twist = joint.read_state()
    position, velocity = coordinates[3 * is_hinge], twist[is_hinge][0]
    way = 0.0 if goal.position is None else goal.position - position
    gain = 0.0 if goal.velocity is None else goal.velocity - velocity
    point, axes = joint.world_frames()[0]
    pivot, axis = np.array(point), np.array(tf.rotate(axes, turns.X)) * joint.sense(settings[joint])
    turn = turns.about(tuple(axis.tolist()), way) if is_hinge else UNTURNED
    if is_hinge:
        angles[joint] += way

    def carried(point: Doubles) -> Doubles:
        moved: Doubles = pivot + _turned(turn, point - pivot) + (0 if is_hinge else axis * way)
        return moved

    poses: dict[BodyMember, Rigid] = {}
    if joint.body0 is not None and not set(bodies).isdisjoint(joint.body0.lineage()):
        poses[joint.body0] = joint.body0.world_transform()[:2]  # it hangs below one that moves
    twists: dict[BodyMember, Twist] = {}
    for body in bodies:
        origin, rotation, _, _ = body.world_transform()
        poses[body] = tuple(carried(np.array(origin)).tolist()), tf.multiply(turn, rotation)
        moves = gain or any(one.velocity() != AT_REST for one in (body, joint.body0) if one)
        if moves and body.settings.type in SOLVER_LED:
            # It goes on moving as it did, as seen from the first body.
            before = np.array(body.world_center())
            after = carried(before)
            own = np.array(body.velocity()) - _twist_at(joint.body0, before)
            own = np.array([_turned(turn, part) for part in own]) + _twist_at(joint.body0, after)
            own += gain * np.array(
                (np.cross(axis, after - pivot), axis) if is_hinge else (axis, 0 * axis)
            )
            twists[body] = tuple(own[0].tolist()), tuple(own[1].tolist())
    for body in top_down(poses) if way else ():
        body.teleport(poses[body], True)
    for body, twist in twists.items():
        body.commands.set_velocity(body.id, *twist, True)
    for one, held in settings.items():
        one.reseat(held, angles.get(one))
    if way and not is_hinge:
        joint.settings = joint.settings._replace(posed=True)


def _turned(turn: Quat, vector: Doubles) -> Doubles:
    return np.array(tf.rotate(turn, tuple(vector.tolist())))


def _twist_at(body: BodyMember | None, point: Doubles) -> Doubles:
    if body is None:
        return np.zeros((2, 3))
    return np.array((body.node.velocity_at(point), body.velocity()[1]))
