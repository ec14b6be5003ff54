"""Mesh: the node that gets drawn."""

import os
import re
from typing import Any, Protocol, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.node import Node, NodeOptions
from drawcall_physics.scene.place import Place

Color: TypeAlias = tuple[float, float, float, float]
ColorLike: TypeAlias = str | VectorLike
TextureLike: TypeAlias = str | os.PathLike[str] | NDArray[np.uint8]

_HEX = re.compile(r"#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)


class MeshPlace(Place):
    __slots__ = ("collide", "color", "geometry", "texture")

    TRAITS = *Place.TRAITS, "geometry", "color", "texture", "collide"

    geometry: Geometry

    def __init__(self, node: Any) -> None:
        Place.__init__(self, node)
        self.color: Color | None = None
        self.texture: TextureLike | None = None
        self.collide = True

    def recipe(self) -> Any:
        return self.geometry._primitive if self.collide and self.is_on else None

    def reshaped(self) -> None:
        if self.owner is not None:
            self.owner.part_changed(self, False)

    def outline(self) -> tuple[tuple[Any, ...], Transform]:
        return (self.geometry,), IDENTITY


class _Look(Protocol):
    color: Color | None
    texture: TextureLike | None

    def log_look(self, changed: Any) -> None: ...


class Drawn:
    """The look of a node that has a surface: a mesh or a deformable."""

    _drawcall: _Look

    @property
    def color(self) -> Color | None:
        """sRGBA from 0 to 1, or None to let the renderer choose."""
        return self._drawcall.color

    @color.setter
    def color(self, value: ColorLike | None) -> None:
        self._drawcall.color = None if value is None else as_color(value, self)
        self._drawcall.log_look(self._drawcall)

    @property
    def texture(self) -> TextureLike | None:
        """The image that its `uvs` map onto it: a path or a read-only array."""
        return self._drawcall.texture

    @texture.setter
    def texture(self, value: TextureLike | None) -> None:
        self._drawcall.texture = None if value is None else _as_texture(value, self)
        self._drawcall.log_look(self._drawcall)


class Mesh(Node, Drawn, inner=MeshPlace):
    """A geometry with a look. Below a body that has no Collider, it also gives the body its shape.

    color: sRGB or sRGBA from 0 to 1, or a hex string such as "#ff8800".
    texture: the path of an image, or a (height, width, 3 or 4) uint8 array, top row first.
    collide: False keeps the mesh from becoming an automatic collider.
    """

    _drawcall: MeshPlace

    def __init__(
        self,
        geometry: Geometry,
        *,
        color: ColorLike | None = None,
        texture: TextureLike | None = None,
        collide: bool = True,
        **node: Unpack[NodeOptions],
    ) -> None:
        super().__init__(**node)
        self.geometry = geometry
        if color is not None:
            self.color = color
        if texture is not None:
            self.texture = texture
        if collide is not True:
            self.collide = collide

    @property
    def geometry(self) -> Geometry:
        """The shape, in the mesh's frame. Assign another to change it."""
        return self._drawcall.geometry

    @geometry.setter
    def geometry(self, value: Geometry) -> None:
        checks.instance(value, "geometry", Geometry, self)
        self._drawcall.reshaped()
        self._drawcall.log_look(self._drawcall)
        self._drawcall.geometry = value

    @property
    def collide(self) -> bool:
        """Whether the mesh may become an automatic collider."""
        return self._drawcall.collide

    @collide.setter
    def collide(self, value: bool) -> None:
        collide = checks.flag(value, "collide", self)
        self._drawcall.reshaped()
        self._drawcall.collide = collide


def as_color(value: Any, node: object = None) -> Color:
    """RGBA from a hex string, or from three or four numbers."""
    if isinstance(value, str):
        if not (match := _HEX.fullmatch(value)):
            raise ValidationError(f'color must be hex, such as "#ff8800"; got {value!r}.', node)
        digits = match[1] if len(match[1]) > 4 else "".join(2 * digit for digit in match[1])
        value = [byte / 255 for byte in bytes.fromhex(digits)]
    count = 4 if hasattr(value, "__len__") and len(value) > 3 else 3
    if isinstance(value, int):
        raise checks.wrong_type(value, "color", 'RGB from 0 to 1, or hex such as "#ff8800"', node)
    channels = checks.numbers(value, count, "color", node)
    r, g, b, a = (checks.number(c, "each color channel", node, 0, 1) for c in (*channels, 1)[:4])
    return r, g, b, a


def _as_texture(value: Any, node: object) -> TextureLike:
    if isinstance(value, str | os.PathLike):
        return value
    if not isinstance(value, np.ndarray):
        raise checks.wrong_type(value, "texture", "a path or a numpy array", node)
    if value.dtype != np.uint8 or value.ndim != 3 or value.shape[2] not in (3, 4) or not value.size:
        raise ValidationError(
            "texture must be a uint8 array of shape (height, width, 3 or 4), "
            f"got {value.dtype} of shape {value.shape}.",
            node,
        )
    # A read-only image is shared, so that it is uploaded once.
    image: NDArray[np.uint8] = value.copy() if value.flags.writeable else value
    image.flags.writeable = False
    return image
