"""A glTF node's axes include the signs of its scale. Those of the engine's frames do not.

Each function takes a value from either set of axes to the other. None applies a scale's sizes.
"""

from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Quat, Vec

# One axis or all three: the mirrors that keep every axis on its line.
_MIRRORS = ((-1.0, 1.0, 1.0), (1.0, -1.0, 1.0), (1.0, 1.0, -1.0), (-1.0, -1.0, -1.0))


def vector(value: Vec, scale: Vec) -> Vec:
    return tf.times(value, tf.signs(scale))


def spin(value: Vec, scale: Vec) -> Vec:
    """An angular velocity. In a mirror, a wheel still rolls the way that it travels."""
    return tf.mirrored((*value, 0.0), scale)[:3]


def joint_axes(turn0: Quat, scale0: Vec, turn1: Quat, scale1: Vec) -> tuple[Quat, Quat]:
    """A joint's two frames as rotations.

    A left-handed frame 0 has all three axes reversed. That keeps its angles, and negates offsets.
    No rotation joins frames of unlike hands, so then frame 1 takes the mirror that best aligns it.
    """
    first = tf.multiply(turn0, tf.turn_of(scale0))
    if tf.is_left_handed(scale0) == tf.is_left_handed(scale1):
        return first, tf.multiply(turn1, tf.turn_of(scale1))
    options = (tf.multiply(turn1, tf.turn_of(vector(scale1, mirror))) for mirror in _MIRRORS)
    return first, max(options, key=lambda turn: abs(tf.multiply(tf.conjugate(first), turn)[3]))
