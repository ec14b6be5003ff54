"""A glTF node's axes include the signs of its scale. Those of our bodies and joints do not.

Each function takes a value from either set of axes to the other. None applies a scale's sizes.
"""

from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Quat, Vec

# One axis or all three: the mirrors that keep every axis on its line.
_MIRRORS = ((-1.0, 1.0, 1.0), (1.0, -1.0, 1.0), (1.0, 1.0, -1.0), (-1.0, -1.0, -1.0))


def is_left_handed(scale: Vec) -> bool:
    return sum(size < 0 for size in scale) % 2 == 1


def vector(value: Vec, scale: Vec) -> Vec:
    x, y, z = (-part if size < 0 else part for part, size in zip(value, scale, strict=True))
    return x, y, z


def spin(value: Vec, scale: Vec) -> Vec:
    """An angular velocity. In a mirror, a wheel still rolls the way that it travels."""
    x, y, z = vector(value, scale)
    return (-x, -y, -z) if is_left_handed(scale) else (x, y, z)


def rotation(value: Quat, scale: Vec) -> Quat:
    return *spin(value[:3], scale), value[3]


def joint_axes(turn0: Quat, scale0: Vec, turn1: Quat, scale1: Vec) -> tuple[Quat, Quat]:
    """A joint's two frames as rotations.

    A left-handed frame 0 has all three axes reversed. That keeps its angles, and negates offsets.
    No rotation joins frames of unlike hands, so then frame 1 takes the mirror that best aligns it.
    """
    first = _right_handed(turn0, scale0)
    if is_left_handed(scale0) == is_left_handed(scale1):
        return first, _right_handed(turn1, scale1)
    options = (_right_handed(turn1, vector(scale1, mirror)) for mirror in _MIRRORS)
    return first, max(options, key=lambda turn: abs(tf.multiply(tf.conjugate(first), turn)[3]))


def _right_handed(turn: Quat, scale: Vec) -> Quat:
    kept = [sign > 0 for sign in spin((1.0, 1.0, 1.0), scale)]
    x, y, z = map(float, kept)
    return turn if all(kept) else tf.multiply(turn, (x, y, z, 0.0))  # half a turn about that axis
