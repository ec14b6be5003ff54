"""The checks that a body's commands pass, whether they come alone or in a batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drawcall_physics.bodies.settings import SOLVER_LED
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST
from drawcall_physics.math.pose import PoseLike, as_rigid
from drawcall_physics.math.transform import Rigid
from drawcall_physics.runtime.backend import ANGULAR_IMPULSE, FORCE, IMPULSE, TORQUE

if TYPE_CHECKING:
    from drawcall_physics.bodies.member import BodyMember


def push_checked(
    body: BodyMember, kind: int, vector: VectorLike, point: VectorLike | None, wake: bool
) -> None:
    body.check_usable()
    name = "force" if kind == FORCE else "torque" if kind == TORQUE else "impulse"
    vector = checks.vector(vector, name, body.node, LARGEST)
    point = None if point is None else checks.vector(point, "point", body.node)
    wake = checks.flag(wake, "wake", body.node)
    if kind in (IMPULSE, ANGULAR_IMPULSE) or point is not None:
        refresh_mass(body)
    if body.prepared and body.described is body.fitted and not _shares_edits(body):
        body.push = body.registry.push  # an unpickled body has yet to find it
    if body.takes_pushes():
        body.commands.push(body.id, kind, vector, point, wake)


def check_takes_velocity(body: BodyMember) -> None:
    body.check_usable()
    if body.settings.type not in SOLVER_LED:
        raise StateError(
            f'a "{body.settings.type}" body takes no velocity. Assign its position, '
            'or set_type("kinematic_velocity") first.',
            body.node,
        )


def checked_pose(
    body: BodyMember,
    pose: PoseLike | None,
    position: VectorLike | None,
    quaternion: VectorLike | None,
    base: Rigid | None,
) -> Rigid:
    if (pose is None) == (position is None and quaternion is None):
        raise ValidationError("give either a pose, or position= and quaternion=.", body.node)
    if pose is not None:
        return as_rigid(pose, "pose", body.node)
    base = base or body.world_transform()[:2]
    return (
        base[0] if position is None else checks.vector(position, "position", body.node),
        base[1] if quaternion is None else checks.rotation(quaternion, "quaternion", body.node),
    )


def _shares_edits(body: BodyMember) -> bool:
    """Whether it is a link of a tree that may have an edited mass."""
    return body.articulation is not None and bool(body.registry.stale)


def refresh_mass(body: BodyMember) -> None:
    """Let a command that comes before the next update meet the edited mass."""
    for one in body.articulation.layout().links if _shares_edits(body) else (body,):
        if one.prepared and one.described is not one.fitted:
            one.registry.engine.set_mass(one.id, one.sound_description().assembly)
