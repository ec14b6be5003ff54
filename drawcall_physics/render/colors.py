"""The colours of what has been given none, and sRGB as light."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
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


def color_for(body: RigidBody | Deformable | None) -> Color:
    """Grey for a static body, and one of a few for any other."""
    if body is None:
        return _PALETTE[0]
    is_static = isinstance(body, RigidBody) and body.type == "static"
    return _STATIC if is_static else _PALETTE[body.id % len(_PALETTE)]


def color_of(node: Mesh | Deformable, is_textured: bool) -> Color:
    if node.color or is_textured:
        return node.color or _WHITE
    return color_for(body_of(node) if isinstance(node, Mesh) else node)


def linear(srgb: ArrayLike) -> NDArray[np.float64]:
    """sRGB channels as shares of light, both from 0 to 1."""
    coded = np.asarray(srgb, np.float64)
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
