"""The `out` arrays of bulk reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks


def buffer_for(out: NDArray[Any] | None, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """An array for the engine to fill: `out` itself, if it has the engine's layout."""
    if out is None:
        return np.empty(shape, np.float32)
    checks.instance(out, "out", np.ndarray)
    if out.shape != shape or out.dtype.kind != "f" or out.itemsize < 4 or not out.flags.writeable:
        raise ValidationError(
            f"out must be a writable float32 or float64 array of shape {shape}, "
            f"got {out.dtype} of shape {out.shape}."
        )
    return out if out.dtype == np.float32 and out.flags.carray else np.empty(shape, np.float32)


def delivered(buffer: NDArray[np.float32], out: NDArray[Any] | None) -> NDArray[Any]:
    """The filled buffer, or `out` with its values."""
    if out is None or out is buffer:
        return buffer
    out[...] = buffer
    return out


def filled(values: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
    """New values as float32, or in `out`."""
    if out is None:
        return values.astype(np.float32, copy=False)
    buffer_for(out, values.shape)
    return delivered(values, out)
