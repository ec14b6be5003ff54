"""Reading a mesh's texture."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from drawcall_physics.errors import warn
from drawcall_physics.images import pixels_of
from drawcall_physics.scene.geometry import primitive_of
from drawcall_physics.scene.mesh import Mesh, TextureLike

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

CUTOFF = 0.5  # a texel with less alpha is a hole


def usable_texture(mesh: Mesh) -> TextureLike | None:
    """Its texture, unless its geometry has no uvs, which warns."""
    geometry = mesh.geometry
    if mesh.texture is not None and primitive_of(geometry) is None and geometry.uvs is None:
        warn("its geometry has no uvs, so its texture is not drawn. Give the geometry uvs.", mesh)
        return None
    return mesh.texture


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
