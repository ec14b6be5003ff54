"""Commands to a body that may be a link, which then concern its whole articulation.

The engine sees to that once the tree is prepared. Until then, they go through the tree's member.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from drawcall_physics.math.transform import Rigid, Vec

if TYPE_CHECKING:
    from drawcall_physics.bodies.member import BodyMember


def check_whole(body: BodyMember) -> Any:
    """Raise if it is a link other than the root. Returns any unprepared tree rooted in it."""
    if (tree := body.tree()) is None or not body.joints:
        return None
    tree.check_whole(body)
    return None if tree.prepared else tree


def jump(body: BodyMember, pose: Rigid, wake: bool) -> None:
    """Teleport it, with the articulation whose root it is."""
    if (tree := check_whole(body)) is None:
        return body.teleport(pose, wake)
    body.validate_teleport(pose)
    tree.move_root(pose, lambda engine: engine.teleport(body.id, pose, wake))
    return None


def set_velocity(body: BodyMember, linear: Vec | None, angular: Vec | None, wake: bool) -> None:
    if not body.registry.articulations or (tree := check_whole(body)) is None:
        return body.commands.set_velocity(body.id, linear, angular, wake)
    tree.move_root(None, lambda engine: engine.set_velocity(body.id, linear, angular, wake))
    return None


def set_sleeping(body: BodyMember, sleeping: bool) -> None:
    if (tree := body.tree()) is None or tree.prepared or body.settings.type != "dynamic":
        return body.commands.set_sleeping(body.id, sleeping)
    tree.set_sleeping(sleeping)
    return None
