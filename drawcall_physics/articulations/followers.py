"""The limits of joints that mimic, which bound the coordinates that they follow."""

from collections.abc import Iterator

from drawcall_physics.articulations.checks import PAST_LIMIT, outside_limits
from drawcall_physics.articulations.layout import Layout
from drawcall_physics.joints.gears import gearing_to_first
from drawcall_physics.joints.limits import ends
from drawcall_physics.joints.member import JointMember
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_COORDINATE, MAX_SPEED
from drawcall_physics.runtime.backend import Doubles


def check_followers(
    layout: Layout, columns: list[int], positions: Doubles | None, velocities: Doubles | None
) -> None:
    """Raise unless the followers of these coordinates can go along to this state."""
    for joint, at, multiplier, offset in _followers(layout, columns):
        if positions is not None:
            position = multiplier * float(positions[at]) + offset
            checks.number(position, "position", joint.node, -MAX_COORDINATE, MAX_COORDINATE)
            if _excess(joint, position) > PAST_LIMIT:
                leader = layout.coordinates[columns[at]].node.path
                raise outside_limits(joint, f"mimicking {leader}, its position {position:g}")
        if velocities is not None:
            velocity = multiplier * float(velocities[at])
            checks.number(velocity, "velocity", joint.node, -MAX_SPEED, MAX_SPEED)


def _followers(
    layout: Layout, columns: list[int]
) -> Iterator[tuple[JointMember, int, float, float]]:
    """Each follower of these columns, with its leader's place among them, and its gearing."""
    for joint in layout.followers:
        leader, multiplier, offset = gearing_to_first(joint)
        if (column := layout.coordinates.index(leader)) in columns:
            yield joint, columns.index(column), multiplier, offset


def _excess(joint: JointMember, position: float) -> float:
    lower, upper = ends(joint.settings.limits)
    return max(lower - position, position - upper)
