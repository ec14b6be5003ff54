"""Writes a GIF frame by frame. Pillow's own writer holds all frames, and merges equal ones."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_CLEAR = 255  # the palette's index for pixels that stay as they are
_UNSEEN = 2  # levels of 255 by which a pixel may be off, since drawing it again costs bytes


def write_gif(
    path: Path, pictures: Iterable[Image.Image], size: tuple[int, int], fps: float
) -> None:
    shown = np.full((size[1], size[0], 3), -255, np.int16)  # what a player has on its screen
    with path.open("wb") as file:
        file.write(b"GIF89a" + struct.pack("<HH3B", *size, 0x70, 0, 0) + _LOOP_FOREVER)
        for index, picture in enumerate(pictures):
            pixels = np.asarray(picture, np.int16)
            # What one palette could not match is stale too, so later frames fix it.
            is_stale = abs(pixels - shown).max(axis=2) > _UNSEEN
            patch, corner = _patch(pixels, is_stale, shown)
            # Delays are whole centiseconds. Rounding the times, not the delays, lets no error grow.
            delay = round(100 * (index + 1) / fps) - round(100 * index / fps)
            options = {"transparency": _CLEAR} if index else {}
            pieces = GifImagePlugin.getdata(
                patch, corner, duration=10 * delay, disposal=1, include_color_table=True, **options
            )
            file.writelines(pieces)
            pieces.clear()  # Pillow keeps the list until a garbage collection
        file.write(b";")


def _patch(
    pixels: NDArray[np.int16], is_stale: NDArray[np.bool_], shown: NDArray[np.int16]
) -> tuple[Image.Image, tuple[int, int]]:
    """The stale pixels in a palette of their own, and where they go. It paints them on `shown`."""
    indices, palette = np.full(is_stale.shape, _CLEAR, np.uint8), np.zeros((256, 3), np.uint8)
    if is_stale.any():
        colors, indices[is_stale] = _quantized(pixels[is_stale])
        palette[: len(colors)] = colors
        shown[is_stale] = palette[indices[is_stale]]
    box = Image.fromarray(is_stale).getbbox() or (0, 0, 1, 1)
    patch = Image.fromarray(indices).crop(box)
    patch.putpalette(palette.tobytes())
    return patch, box[:2]


def _quantized(pixels: NDArray[np.int16]) -> tuple[NDArray[np.int_], NDArray[np.uint8]]:
    """At most 255 colours, and the index of one for each pixel."""
    codes = pixels @ np.array((1 << 16, 1 << 8, 1), np.int32)
    _, first, kinds, counts = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    # Counted in full, the sky and the ground would leave no colours for the small things that move.
    weights = np.ceil(np.sqrt(counts)).astype(int)
    strip = Image.fromarray(pixels[first].astype(np.uint8).repeat(weights, axis=0)[None])
    strip = strip.quantize(_CLEAR)
    colors = np.reshape(strip.getpalette() or (), (-1, 3))[:_CLEAR]
    return colors, np.asarray(strip)[0, np.cumsum(weights) - 1][kinds]
