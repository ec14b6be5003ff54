"""Reading the texture of a mesh or a deformable."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import warn
from drawcall_physics.images import pixels_of
from drawcall_physics.scene.geometry import primitive_of
from drawcall_physics.scene.mesh import Mesh, TextureLike

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

CUTOFF = 0.5  # a texel with less alpha is a hole


def usable_texture(node: Mesh | Deformable) -> TextureLike | None:
    """Its texture, unless its geometry has no uvs, which warns."""
    if node.texture is not None and not _has_uvs(node):
        warn("its geometry has no uvs, so its texture is not drawn. Give the geometry uvs.", node)
        return None
    return node.texture


def _has_uvs(node: Mesh | Deformable) -> bool:
    if isinstance(node, Mesh):  # a primitive makes its arrays only when they are read
        return primitive_of(node.geometry) is not None or node.geometry.uvs is not None
    return node.uvs is not None


def is_blocky(picture: Picture) -> bool:
    """Whether it has so few texels that they are a pattern, which blurring would spoil."""
    return max(picture.size) <= 32


def read_texture(source: TextureLike) -> Picture:
    """As RGBA. One that cannot be read is white, with a warning."""
    from PIL import Image

    if isinstance(source, np.ndarray):
        return Image.fromarray(source).convert("RGBA")
    try:
        with Image.open(source) as image:
            return Image.fromarray(pixels_of(image, alpha=True))
    except Exception as error:  # Pillow's decoders raise many kinds
        warn(f"the texture {source} cannot be read, so it is left out: {error}")
        return Image.new("RGBA", (1, 1), "white")
