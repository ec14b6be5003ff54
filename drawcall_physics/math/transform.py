"""Transforms as tuples of floats, which are some twenty times faster than pyrr's objects.

A Transform is (position, quaternion, scale, shear): shear a point, scale it, turn it, move it.
Shear is None unless uneven scale lies above a rotation. It is the (xy, xz, yz) entries of the
upper-triangular matrix that has the scale on its diagonal.
"""

import math
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Vec: TypeAlias = tuple[float, float, float]
Quat: TypeAlias = tuple[float, float, float, float]
Rigid: TypeAlias = tuple[Vec, Quat]
Transform: TypeAlias = tuple[Vec, Quat, Vec, Vec | None]

_Placed = TypeVar("_Placed", Rigid, Transform)

ZERO: Vec = (0.0, 0.0, 0.0)
ONE: Vec = (1.0, 1.0, 1.0)
UNTURNED: Quat = (0.0, 0.0, 0.0, 1.0)
IDENTITY: Transform = (ZERO, UNTURNED, ONE, None)

# Loose enough for rotations and scales that were stored as float32.
_TOLERANCE = 1e-5


def rotate(q: Quat, v: Vec) -> Vec:
    """The vector turned by the unit quaternion."""
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (
        vx + w * tx + y * tz - z * ty,
        vy + w * ty + z * tx - x * tz,
        vz + w * tz + x * ty - y * tx,
    )


def multiply(a: Quat, b: Quat) -> Quat:
    """The rotation b, then a."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def conjugate(q: Quat) -> Quat:
    """The opposite rotation."""
    return -q[0], -q[1], -q[2], q[3]


def is_even(scale: Vec) -> bool:
    """Whether the scale has one size along all axes, whatever its signs."""
    x, y, z = abs(scale[0]), abs(scale[1]), abs(scale[2])
    return abs(x - y) <= _TOLERANCE * x >= abs(x - z)


def apply(transform: Transform, point: Vec) -> Vec:
    """The point in the transform's outer frame."""
    (px, py, pz), q, (sx, sy, sz), shear = transform
    x, y, z = point
    if shear is None:
        x, y, z = x * sx, y * sy, z * sz
    else:
        x, y, z = x * sx + y * shear[0] + z * shear[1], y * sy + z * shear[2], z * sz
    if q != UNTURNED:
        x, y, z = rotate(q, (x, y, z))
    return px + x, py + y, pz + z


def unapply(transform: Transform, point: Vec) -> Vec:
    """The point in the transform's inner frame. The scale must have no zero."""
    (px, py, pz), q, (sx, sy, sz), shear = transform
    x, y, z = rotate(conjugate(q), (point[0] - px, point[1] - py, point[2] - pz))
    xy, xz, yz = shear or ZERO
    z /= sz
    y = (y - yz * z) / sy
    return (x - xy * y - xz * z) / sx, y, z


def compose(outer: Transform, inner: Transform) -> Transform:
    """The transform `inner`, then `outer`."""
    if outer == IDENTITY:  # a pickled one is equal, but not the same
        return inner
    if inner == IDENTITY:
        return outer
    _, q, scale, shear = outer
    offset, turn, (x, y, z), inner_shear = inner
    position = apply(outer, offset)
    product = scale[0] * x, scale[1] * y, scale[2] * z
    if shear is None and inner_shear is None:
        if turn == UNTURNED:
            return position, q, product, None
        if is_even(scale):
            return position, multiply(q, mirrored(turn, scale)), product, None
    return (position, *factor(linear_part(outer) @ linear_part(inner), product))


def relative(outer: Transform, whole: Transform) -> Transform:
    """The `inner` for which compose(outer, inner) is `whole`. The outer scale must have no zero."""
    if outer == IDENTITY:
        return whole
    _, q, scale, shear = outer
    point, turn, (x, y, z), whole_shear = whole
    position = unapply(outer, point)
    quotient = x / scale[0], y / scale[1], z / scale[2]
    if shear is None and whole_shear is None:
        if turn == q:
            return position, UNTURNED, quotient, None
        if is_even(scale):
            return position, mirrored(multiply(conjugate(q), turn), scale), quotient, None
    return (position, *factor(np.linalg.solve(linear_part(outer), linear_part(whole)), quotient))


def same_scale(a: Transform, b: Transform) -> bool:
    """Whether the two have the same scale and shear, rounding aside."""
    if a[2] == b[2] and a[3] == b[3]:
        return True
    slack = _TOLERANCE * max(map(abs, a[2]))
    scales = zip(a[2], b[2], strict=True)
    shears = zip(a[3] or ZERO, b[3] or ZERO, strict=True)
    return all(abs(p - q) <= _TOLERANCE * abs(p) for p, q in scales) and all(
        abs(p - q) <= slack for p, q in shears
    )


def linear_part(transform: Transform) -> NDArray[np.float64]:
    """The 3×3 matrix that takes a column vector through shear, scale and rotation."""
    return to_matrix(transform)[:3, :3].T


def to_matrix(transform: Transform) -> NDArray[np.float64]:
    """The 4×4 matrix in OpenGL's layout, with the translation in its last row."""
    position, q, (sx, sy, sz), shear = transform
    xy, xz, yz = shear or ZERO
    return np.array(
        (
            (*rotate(q, (sx, 0.0, 0.0)), 0.0),
            (*rotate(q, (xy, sy, 0.0)), 0.0),
            (*rotate(q, (xz, yz, sz)), 0.0),
            (*position, 1.0),
        )
    )


def factor(linear: NDArray[np.floating], signs: Vec = ONE) -> tuple[Quat, Vec, Vec | None]:
    """Split a 3×3 matrix for column vectors into quaternion, scale and shear.

    The scale takes the signs of `signs`; its x flips if the matrix's handedness demands it.
    """
    turn, stretch = np.linalg.qr(linear)
    flips = np.copysign(1.0, np.diag(stretch)) * np.copysign(1.0, signs)
    if np.linalg.det(turn * flips) < 0:
        flips[0] = -flips[0]
    (sx, xy, xz), (_, sy, yz), (_, _, sz) = (stretch * flips[:, None]).tolist()
    sheared = abs(xy) > _TOLERANCE * abs(sy) or math.hypot(xz, yz) > _TOLERANCE * abs(sz)
    return quaternion_of(turn * flips), (sx, sy, sz), (xy, xz, yz) if sheared else None


def quaternion_of(turn: NDArray[np.float64]) -> Quat:
    """The unit quaternion of a 3×3 rotation matrix for column vectors."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turn.tolist()
    # Each row is the quaternion times one of its components; the longest is the most exact.
    candidates = (
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
    )
    x, y, z, w = max(candidates, key=lambda row: math.hypot(*row))
    norm = math.copysign(math.hypot(x, y, z, w), w)
    return x / norm, y / norm, z / norm, w / norm


def signs(scale: Vec) -> Vec:
    """The scale without its sizes."""
    x, y, z = scale
    return -1.0 if x < 0 else 1.0, -1.0 if y < 0 else 1.0, -1.0 if z < 0 else 1.0


def plus(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def minus(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


def is_left_handed(scale: Vec) -> bool:
    return (scale[0] < 0) ^ (scale[1] < 0) ^ (scale[2] < 0)


def turn_of(scale: Vec) -> Quat:
    """The turn that the scale's signs make. Left-handed ones also reverse all three axes."""
    x, y, z = scale[0] < 0, scale[1] < 0, scale[2] < 0
    return UNTURNED if x == y == z else (float(y == z), float(x == z), float(x == y), 0.0)


def mirrored(q: Quat, scale: Vec) -> Quat:
    """The rotation as it looks through the mirrors that the scale's signs make."""
    x, y, z = scale[0] < 0, scale[1] < 0, scale[2] < 0
    return -q[0] if y != z else q[0], -q[1] if x != z else q[1], -q[2] if x != y else q[2], q[3]


def shifted(placed: _Placed, offset: Vec) -> _Placed:
    """A pose or a transform, with `offset` taken from its position."""
    return minus(placed[0], offset), *placed[1:]  # type: ignore[return-value]
