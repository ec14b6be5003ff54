"""Rotations from angles and from directions, as plain tuples."""

import math
from functools import reduce
from typing import Literal, TypeAlias

from drawcall_physics.math.transform import Quat, Vec, multiply, rotate

EulerOrder: TypeAlias = Literal["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]

X: Vec = (1.0, 0.0, 0.0)
Y: Vec = (0.0, 1.0, 0.0)
Z: Vec = (0.0, 0.0, 1.0)
_AXES = {"X": X, "Y": Y, "Z": Z}
_PARALLEL = 1e-12


def about(axis: Vec, angle: float) -> Quat:
    """The turn about a unit axis."""
    sine = math.sin(angle / 2)
    return axis[0] * sine, axis[1] * sine, axis[2] * sine, math.cos(angle / 2)


def from_eulers(angles: Vec, order: EulerOrder) -> Quat:
    return reduce(multiply, map(about, map(_AXES.__getitem__, order), angles))


def to_eulers(q: Quat, order: EulerOrder) -> Vec:
    """At a pole only the sum or the difference of the outer angles counts, and the last is 0."""
    first, second, third = (q["XYZ".index(axis)] for axis in order)
    hand = 1 if order in "XYZXY" else -1
    third, real = hand * third, q[3]
    # Each pair turns with half the sum, or half the difference, and vanishes at one pole.
    added, taken = complex(real + second, first + third), complex(real - second, first - third)
    middle = 2 * math.atan2(abs(added), abs(taken)) - math.pi / 2
    if abs(added) < _PARALLEL:
        added = taken
    elif abs(taken) < _PARALLEL:
        taken = added
    start, end = added * taken, added * taken.conjugate()
    return math.atan2(start.imag, start.real), middle, hand * math.atan2(end.imag, end.real)


def between(a: Vec, b: Vec) -> Quat:
    """The shortest turn from one unit vector to another."""
    axis = _cross(a, b)
    angle = math.atan2(math.hypot(*axis), _dot(a, b))
    return about(_across(a, axis, Y, X), angle)


def facing(forward: Vec, up: Vec) -> Quat:
    """The turn that takes +Z to a unit vector, and +Y as near to another as that allows."""
    swing = between(Z, forward)
    top = rotate(swing, Y)
    wanted = _across(forward, up, top)
    roll = math.atan2(_dot(_cross(top, wanted), forward), _dot(top, wanted))
    return multiply(about(forward, roll), swing)


def _across(axis: Vec, *choices: Vec) -> Vec:
    """The unit vector across `axis` that is nearest to the first choice not along it."""
    for choice in choices:
        x, y, z = _cross(_cross(axis, choice), axis)
        if (length := math.hypot(x, y, z)) > _PARALLEL:
            break
    return x / length, y / length, z / length


def _cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
