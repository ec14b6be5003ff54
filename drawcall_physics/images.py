"""Converts between Pillow's images, arrays of 8-bit pixels and PNG. Callers import Pillow."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

_STRIP = 2**20  # pixels


def pixels_of(image: Image, alpha: bool) -> NDArray[np.uint8]:
    """The image as RGB or RGBA, whatever its own mode and depth."""
    width, height = image.size
    pixels = np.empty((height, width, 4 if alpha else 3), np.uint8)
    # In strips, because Pillow makes three copies of what it converts and hands over.
    rows = max(1, _STRIP // width)
    for top in range(0, height, rows):
        strip, out = image.crop((0, top, width, min(top + rows, height))), pixels[top : top + rows]
        if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
            grey = np.asarray(strip).astype(np.int32)[..., None]
            out[..., :3] = grey.clip(0, 0xFFFF) >> 8
            out[..., 3:] = np.where(grey == image.info.get("transparency", -1), 0, 255)
        else:
            out[:] = np.asarray(strip.convert("RGBA" if alpha else "RGB"))
    return pixels


def as_png(image: Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
