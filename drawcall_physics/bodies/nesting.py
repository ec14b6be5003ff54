"""Bodies and triggers below bodies: which may hang there, and how they ride along."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from drawcall_physics.bodies.settings import SOLVER_LED, BodySettings
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, Transform

if TYPE_CHECKING:
    from drawcall_physics.bodies.member import BodyMember


def invalidate_followers(body: BodyMember) -> None:
    """Tell the unprepared bodies and triggers below that this body has jumped."""
    for child in body.children:
        if child.watched:
            for follower in child.followers():
                # The engine has moved its riders already.
                if not (follower.prepared and follower.owner.prepared):
                    follower.after_move(True)


def nested(body: BodyMember) -> Iterator[Any]:
    """The watched bodies and triggers whose owner this body is."""
    stack = list(body.children)
    while stack:
        node = stack.pop()
        if node.watched and node.IS_OWNER:
            yield node
        elif node.watched:
            stack += node.children


def mount(body: BodyMember) -> None:
    """A kinematic body rides on the body above it, so the engine moves it with no help."""
    if body.settings.type == "kinematic":
        owner = body.owner
        rides = owner is not None and owner.IS_BODY and owner.carries(body)
        body.registry.engine.mount(body.id, owner.id if rides else None)
        body.mounted = rides


def check_nesting(body: BodyMember, settings: BodySettings, above: Transform, owner: Any) -> None:
    if (
        above is not IDENTITY
        and settings.type != "static"
        and (above[3] or not tf.is_even(above[2]))
    ):
        raise ValidationError(
            f"a moving body cannot sit below the uneven scale {above[2]}, which would reshape "
            "it as it turns. Put that scale on the body itself, or on its meshes.",
            body.node,
        )
    if owner is None or owner.disposed:
        return
    if not owner.IS_BODY:
        raise ValidationError(
            f"a body cannot be inside the trigger {owner.node.path}. Put it beside or above it.",
            body.node,
        )
    if settings.type == "static" and owner.settings.type != "static":
        raise ValidationError(_STATIC_BELOW_MOVING.format(owner.node.path), body.node)
    if settings.type not in SOLVER_LED:
        body.registry.check_member(owner)


def validate_type(body: BodyMember, settings: BodySettings) -> None:
    if body.prepared:
        check_nesting(body, settings, body.above(), body.owner)
    if body.prepared and body.joints and settings.type != "dynamic":
        next(iter(body.joints)).check_tethers({body: settings.type})
    body.registry.has_new_joints |= bool(body.joints)
    for inner in nested(body) if settings.type != "static" else ():
        if inner.IS_BODY and inner.prepared and inner.settings.type == "static":
            raise ValidationError(_STATIC_BELOW_MOVING.format(body.node.path), inner.node)


_STATIC_BELOW_MOVING = (
    'a static body cannot sit below the moving body {}. Make it "kinematic", '
    "or add its colliders to that body."
)
