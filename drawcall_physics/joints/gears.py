"""Joints that mimic others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from drawcall_physics.errors import UnsupportedError, ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.joints.backend import MimicRecord
from drawcall_physics.joints.settings import JointSettings

if TYPE_CHECKING:
    from drawcall_physics.joints.member import JointMember


def geared_followers(joint: JointMember) -> list[JointMember]:
    members: Iterable[Any] = joint.registry.members.values() if joint.has_led else ()
    return [one for one in members if getattr(one, "leader", None) is joint]


def gearing_to_first(joint: JointMember) -> tuple[JointMember, float, float]:
    """The first joint of its gear train, and the multiplier and the offset from that to it."""
    first, multiplier, offset = joint, 1.0, 0.0
    while first.leader is not None:
        ratio, start = first.settings.gearing or (1, 0)
        first, multiplier, offset = first.leader, multiplier * ratio, offset + multiplier * start
    return first, multiplier, offset


def mimic_record(joint: JointMember, settings: JointSettings) -> MimicRecord | None:
    if (leader := joint.leader) is None or settings.gearing is None:
        return None
    (multiplier, offset), own = settings.gearing, joint.sense(settings)
    return leader.id, multiplier * own * leader.sense(leader.settings), offset * own


@uninterrupted
def follow(
    joint: JointMember, leader: JointMember | None, gearing: tuple[float, float] | None
) -> None:
    above = leader
    while above is not None:
        if above is joint:
            raise ValidationError(
                "it would mimic itself, directly or through others. "
                "Leave one joint of a gear train without a leader.",
                joint.node,
            )
        above = above.leader
    if leader is not None and (
        joint.prepared_tree() or (joint.prepared and leader.prepared_tree())
    ):
        check_same_tree(joint, leader)
    joint.leader = leader
    joint.configure(joint.settings._replace(gearing=gearing))


def check_same_tree(joint: JointMember, other: JointMember) -> None:
    if joint.tree() is not other.tree():
        raise UnsupportedError(
            f"a gear cannot tie it to {other.node.path}, as only one of them is in that "
            "articulation. Put both in it, or neither.",
            joint.node,
        )


def tell_followers(joint: JointMember) -> None:
    """Its sense has changed, which is part of their gearing."""
    for follower in geared_followers(joint):
        follower.configure(follower.settings)
