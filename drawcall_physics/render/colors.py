"""The colours of what has been given none."""

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.scene.mesh import Color, Mesh, as_color
from drawcall_physics.scene.node import Node

_PALETTE = [
    as_color(code)
    for code in ("#e8644a", "#f4b942", "#2fa79b", "#4381d1", "#f08a3c", "#8a6fd1", "#7cb854")
]
_STATIC, _WHITE = as_color("#d2cdc3"), as_color("#fff")


def body_of(node: Node) -> RigidBody | None:
    """The body that the node is, or is a part of."""
    place = node._drawcall
    owner = place if place.IS_OWNER else place.owner
    return owner.node if owner is not None and isinstance(owner.node, RigidBody) else None


def color_for(body: RigidBody | None) -> Color:
    """Grey for a static body, and one of a few for any other."""
    if body is None:
        return _PALETTE[0]
    return _STATIC if body.type == "static" else _PALETTE[body.id % len(_PALETTE)]


def color_of(mesh: Mesh, is_textured: bool) -> Color:
    return mesh.color or (_WHITE if is_textured else color_for(body_of(mesh)))
