"""Keeping an unprepared assembly within its joints' limits, which are in metres, as it is scaled.

The scale is tried first. A joint that it would take past a limit asks for its old length back. The
bodies then move along a spanning tree of the joints, except in loops that this would tear apart.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.errors import ValidationError
from drawcall_physics.joints.backend import LimitRecord
from drawcall_physics.joints.frames import ENGINE_ROUNDING
from drawcall_physics.joints.gears import geared_followers
from drawcall_physics.joints.lengths import (
    Gap,
    coordinate,
    excess,
    gap_of,
    has_play,
    is_lock,
    linear_limits,
    with_coordinate,
)
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import TINY
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.scene.place import Place, top_down

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember

_GIVE = 0.001  # m that a loop may be past a limit, as a simulated one that leans on it is

_End: TypeAlias = BodyMember | None  # None is the world, and each body that must stay


class _Tie:
    """A joint under the new scale."""

    def __init__(
        self, joint: JointMember, before: Gap | None = None, is_whole: bool = False
    ) -> None:
        self.joint, self.is_whole = joint, is_whole  # whether both of its sides are scaled
        self.gap = gap_of(joint) if has_play(joint) else None  # None if it moves as one piece
        self.before = before and before.offset
        self.limits = linear_limits(joint) if self.gap else []
        self.way = ZERO  # what it asks of its second body, in world space

    def past(self, offset: Vec, give: float) -> Iterator[LimitRecord]:
        """The limits that it would be farther outside than it is anyway."""
        assert self.gap is not None
        for limit in self.limits:
            is_own = self.is_whole and not is_lock(limit)
            known = self.before if is_own else self.gap.offset
            allowed = max(excess(known, limit) if known else 0, 0 if is_lock(limit) else give)
            if excess(offset, limit) > allowed + ENGINE_ROUNDING:
                yield limit

    def violated(self, way: Vec) -> LimitRecord | None:
        """A limit that would throw its bodies, if the second moved so."""
        if self.gap is None or not self.joint.holds():
            return None
        return next((x for x in self.past(self.gap.after(way), _GIVE) if x[3] is None), None)

    def ask_for_old_length(self) -> None:
        assert self.gap is not None
        offset = self.gap.offset
        limits = [limit for limit in self.limits if not is_lock(limit)]
        free = (bit for bit in (1, 2, 4) if not any(bit & limit[0] for limit in self.limits))
        for axes, lower, upper, spring in (
            *((bit, -math.inf, math.inf, None) for bit in free),
            *limits,
        ):
            value = coordinate(self.before or offset, axes)
            offset = with_coordinate(
                offset, axes, value if spring else min(max(value, lower), upper)
            )
        if math.dist(offset, self.gap.offset) > ENGINE_ROUNDING:
            self.way = self.gap.way_to(offset)


def plan(
    joints: list[JointMember], scaled: Container[Place], trial: AbstractContextManager[None]
) -> Callable[[], None]:
    """What to do once the `scaled` places are as `trial` shows them. Raises if nothing would do."""
    before = {joint: gap_of(joint) for joint in joints}
    with trial:
        ties = {joint: _Tie(joint, before[joint], _is_whole(joint, scaled)) for joint in joints}
        lengths = _rod_lengths(ties)
        for tie in ties.values():
            is_past = tie.gap and tie.is_whole and any(tie.past(tie.gap.offset, 0))
            if is_past or (tie.gap and tie.joint.keeps_length(tie.is_whole)):
                tie.ask_for_old_length()
        asked: set[_Tie] = set()
        while slipping := {*_slipping(ties, lambda tie: tie.way, 0)} - asked:
            for tie in slipping:
                tie.ask_for_old_length()
            asked |= slipping
        moves = _moves(ties)
        _check(ties, moves)
    posed = [joint for joint, tie in ties.items() if any(tie.way) and any(_way(tie, moves))]
    return partial(_carry_out, moves, posed, lengths)


def _is_whole(joint: JointMember, scaled: Container[Place]) -> bool:
    """To scale only one side is like moving it, which may be one of several edits."""
    if not all(body in scaled and not body.driven for body in joint.bodies()):
        return False
    is_given = any(joint.settings.frames) and joint.cloned_at is None
    return joint.body0 is not None or is_given or joint in scaled


def _is_movable(body: BodyMember) -> bool:
    return not body.prepared and min(map(abs, body.above()[2])) >= TINY


def _can_kick(joint: JointMember) -> bool:
    return any(body.settings.type == "dynamic" for body in joint.bodies())


def _is_pulley(joint: JointMember) -> bool:
    """Its rope is measured at preparation, so until then its bodies may go anywhere."""
    return joint.pulley_record(joint.settings) is not None


def _rod_lengths(ties: Mapping[JointMember, _Tie]) -> dict[JointMember, float]:
    """The new lengths of the rods that have been measured already, as a clone's have."""
    return {
        joint: length * math.hypot(*gap.offset) / math.hypot(*tie.before)
        for joint, tie in ties.items()
        if joint.is_plain_rod() and tie.is_whole and tie.before and any(tie.before)
        if (length := joint.settings.start_distance) and (gap := gap_of(joint))
    }


def _slipping(
    ties: Mapping[JointMember, _Tie], way: Callable[[_Tie], Vec], give: float
) -> Iterator[_Tie]:
    """The sliders that would be farther from where their gears want them than before."""

    def positions(joint: JointMember) -> tuple[float, float]:
        if (tie := ties.get(joint)) and tie.gap and tie.before:
            return tie.before[0], tie.gap.after(way(tie))[0]
        position = joint.read_state()[0][3 * joint.COUNTS_TURNS]
        return position, position

    for joint, tie in ties.items():
        for follower in (joint, *geared_followers(joint)) if tie.gap and tie.is_whole else ():
            leader, gearing = follower.leader, follower.settings.gearing
            if leader and gearing and all(x.holds() and gap_of(x) for x in (leader, follower)):
                pairs = zip(positions(follower), positions(leader), strict=True)
                old, new = (abs(own - gearing[0] * led - gearing[1]) for own, led in pairs)
                metre = 1 if follower is joint else abs(gearing[0])
                if metre and new > max(old, give * metre) + ENGINE_ROUNDING * metre:
                    yield tie


def _moves(ties: dict[JointMember, _Tie]) -> dict[_End, Vec]:
    """How far each body goes. `ties` gains the other joints that this reaches."""
    asking = [tie for tie in ties.values() if any(tie.way)]
    # set_state() moves a kinematic drawer too.
    led = {x.joint.body1 for x in asking if x.joint.keeps_length(False) and not _can_kick(x.joint)}

    def end(body: _End) -> _End:
        is_free = body and _is_movable(body) and (body.settings.type == "dynamic" or body in led)
        return body if is_free else None

    ends = {tie: (end(tie.joint.body0), end(tie.joint.body1)) for tie in asking}
    reached = list({body: None for pair in ends.values() for body in pair if body})
    seen = set(reached)
    for body in reached:
        for joint in body.joints or ():
            if joint.holds() and not _is_pulley(joint):
                tie = ties[joint] = ties.get(joint) or _Tie(joint)
                ends[tie] = end(joint.body0), end(joint.body1)
                fresh = [other for other in ends[tie] if other and other not in seen]
                seen.update(fresh)
                reached += fresh

    tree, closing = _spanning_tree(ends, [None, *reached])
    while True:
        moves: dict[_End, Vec] = {}
        for below, (tie, above, _) in tree.items():
            step = tf.plus if below is tie.joint.body1 else tf.minus
            moves[below] = step(moves.get(above, ZERO), tie.way)
        torn = (tie for tie in closing if tie.violated(_way(tie, moves)))
        yielding = [one for tie in torn for one in _path(tree, *ends[tie]) if any(one.way)]
        if not yielding:
            return {body: way for body, way in moves.items() if any(way)}
        for tie in yielding:
            tie.way = ZERO


_Tree: TypeAlias = dict[_End, tuple[_Tie, _End, int]]  # from what each hangs, and how deep


def _spanning_tree(
    ends: Mapping[_Tie, tuple[_End, _End]], bodies: list[_End]
) -> tuple[_Tree, list[_Tie]]:
    """From the top down, and the joints that are left over. The strictest joints get in first."""

    def laxness(tie: _Tie) -> tuple[bool, ...]:
        return tie.gap is not None, not tie.violated(ZERO), not any(tie.way), not tie.joint.holds()

    groups = {body: [body] for body in bodies}
    branches: dict[_End, list[tuple[_Tie, _End]]] = {body: [] for body in bodies}
    closing = []
    for tie in sorted(ends, key=laxness):
        first, second = ends[tie]
        small, large = sorted((groups[first], groups[second]), key=len)
        if small is large:
            closing.append(tie)
            continue
        large += small
        groups.update(dict.fromkeys(small, large))
        branches[first].append((tie, second))
        branches[second].append((tie, first))

    tree: _Tree = {}
    for root in bodies:
        stack = [] if root in tree else [(root, 0)]
        while stack:
            above, depth = stack.pop()
            for tie, body in branches[above]:
                if body is not root and body not in tree:
                    tree[body] = tie, above, depth + 1
                    stack.append((body, depth + 1))
    return tree, closing


def _path(tree: _Tree, first: _End, second: _End) -> Iterator[_Tie]:
    while first is not second:
        first, second = sorted((first, second), key=lambda end: tree[end][2] if end in tree else 0)
        tie, second, _ = tree[second]
        yield tie


def _way(tie: _Tie, moves: Mapping[_End, Vec]) -> Vec:
    return tf.minus(moves.get(tie.joint.body1, ZERO), moves.get(tie.joint.body0, ZERO))


def _check(ties: Mapping[JointMember, _Tie], moves: Mapping[_End, Vec]) -> None:
    held = "and other joints keep its bodies from moving back, as in a closed loop"
    for joint, tie in ties.items():
        if tie.gap and _can_kick(joint) and (limit := tie.violated(way := _way(tie, moves))):
            raise ValidationError(
                f"this scale would take it to {coordinate(tie.gap.after(way), limit[0]):g} m, "
                f"outside its limits, ({limit[1]:g}, {limit[2]:g}), {held}. Limits do not scale: "
                "call set_limits(...) with those for the new size first.",
                joint.node,
            )
    for tie in _slipping(ties, lambda tie: _way(tie, moves), _GIVE):
        raise ValidationError(
            f"this scale would take it out of step with its gear, {held}. Gears do not scale: "
            "call set_mimic(...) with the multiplier and the offset for the new size first.",
            tie.joint.node,
        )


def _carry_out(
    moves: Mapping[_End, Vec], posed: list[JointMember], lengths: Mapping[JointMember, float]
) -> None:
    for joint, length in lengths.items():
        joint.configure(joint.settings._replace(start_distance=length))
    joints = {joint: None for body in moves if body for joint in body.joints or ()}
    held = {x: x.captured(x.settings) for x in joints if not _is_pulley(x) and gap_of(x)}
    # A body that hangs below one that moves has its own way to go, which may be none.
    bodies = {body: None for joint in joints for body in joint.bodies() if _is_movable(body)}
    goals = {body: tf.plus(body.world_transform()[0], moves.get(body, ZERO)) for body in bodies}
    for body in top_down(goals):
        if body.world_transform()[0] != goals[body]:
            body.commit(body.parent, (tf.unapply(body.above(), goals[body]), *body.local[1:]))
    for joint, settings in held.items():
        slack = joint.settings.slack
        joint.reseat(settings, joint.start_angle)
        joint.settings = joint.settings._replace(slack=slack)
    for joint in posed:
        joint.settings = joint.settings._replace(posed=True)
