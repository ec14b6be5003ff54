"""Textures and colours, as scene files have them."""

import io
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.extras import install_advice
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.losses import Losses
from drawcall_physics.images import as_png, pixels_of
from drawcall_physics.scene.mesh import TextureLike
from drawcall_physics.scene.node import Node

UNREADABLE = "textures that cannot be read are left out"
_MAX_PIXELS = 8192**2  # of one picture


class Picture(NamedTuple):
    data: bytes
    media_type: str
    has_alpha: bool


class Pictures:
    """Encodes the textures of one file, each once."""

    def __init__(self, losses: Losses) -> None:
        self._losses = losses
        self._known: dict[Path | int, Picture] = {}

    def of(self, node: Node, texture: TextureLike | None, has_uvs: bool) -> Picture | None:
        """None if there is none, or it is left out. An array must outlive this object."""
        if texture is None:
            return None
        if not has_uvs:
            self._losses.lose("a texture on a geometry without uvs is left out", node)
            return None
        key = id(texture) if isinstance(texture, np.ndarray) else Path(texture)
        if key not in self._known:
            try:
                self._known[key] = Picture(*_encoded(texture))
            except ImportError:
                advice = install_advice("formats")
                self._losses.lose(f"a texture that needs Pillow ({advice}) is left out", node)
            except MemoryError:
                raise
            except Exception:  # Pillow's decoders raise many kinds
                self._losses.lose("a texture whose file is missing or no image is left out", node)
        return self._known.get(key)


def decoded(
    data: bytes | memoryview, alpha: bool | None, budget: Budget, place: str
) -> NDArray[np.uint8]:
    """The pixels of a picture within a file, or a Flaw that says why not.

    alpha: whether they have that channel; None is as the picture has it.
    """
    try:
        from PIL import Image, UnidentifiedImageError
    except ImportError as error:
        raise Flaw(f"it needs Pillow. {install_advice('formats')}") from error
    try:
        budget.reserve(len(data), place)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about metadata, and about sizes that we refuse
            image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
            if (count := image.width * image.height) > _MAX_PIXELS:
                raise Flaw(f"it has more than {_MAX_PIXELS:,} pixels")
            copies = 3 if image.format == "WEBP" else 1  # that the decoder holds meanwhile
            budget.reserve(4 * count, place, passing=4 * count * copies)
            budget.spend("texture pixels", count, place)
            return pixels_of(image, _has_alpha(image) if alpha is None else alpha)
    except UnidentifiedImageError as error:
        raise Flaw("it is no PNG, JPEG or WebP image") from error
    except Exception as error:  # a Flaw of the budget, or any of Pillow's many kinds
        raise Flaw(str(error) or type(error).__name__) from error


def linear(srgb: float) -> float:
    return srgb / 12.92 if srgb <= 0.04045 else min(1.0, float(((srgb + 0.055) / 1.055) ** 2.4))


def srgb(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else 1 + 1.055 * (float(linear ** (1 / 2.4)) - 1)


def _encoded(texture: TextureLike) -> tuple[bytes, str, bool]:
    """The image, its media type, and whether it has alpha. Files take PNG and JPEG only."""
    from PIL import Image

    if isinstance(texture, np.ndarray):
        pixels = texture
    else:
        data = Path(texture).read_bytes()
        image = Image.open(io.BytesIO(data))
        if image.format in ("PNG", "JPEG"):
            return data, Image.MIME[image.format], _has_alpha(image)
        pixels = pixels_of(image, alpha=True)
    opaque = (pixels[..., 3:] == 255).all()
    return as_png(Image.fromarray(pixels[..., :3] if opaque else pixels)), "image/png", not opaque


def _has_alpha(image: Any) -> bool:
    return "A" in image.getbands() or "transparency" in image.info
