"""Other libraries' vectors and quaternions, which are read without importing those."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

_OWN = frozenset((tuple, list, float, int))
_NO_VECTORS = (np.ndarray, np.generic, str, bytes, bytearray, Mapping)


def components(value: Any) -> Any:
    """The tuple of such a vector, or of such a quaternion in xyzw order. Else the value itself."""
    if type(value) in _OWN or isinstance(value, _NO_VECTORS):
        return value
    # Panda3D, pyglm and pyglet put the real part first, and Panda3D even calls it x.
    if hasattr(value, "get_r") and hasattr(value, "get_k"):
        return value.get_i(), value.get_j(), value.get_k(), value.get_r()
    with suppress(TypeError, LookupError):
        count = len(value)
        if count == 4 and all(hasattr(value, name) for name in "wxyz"):
            return value.x, value.y, value.z, value.w
        if 2 <= count <= 4:
            return tuple(value[index] for index in range(count))
    return value
