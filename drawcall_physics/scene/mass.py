"""Mass properties, and those of the solid that a geometry encloses."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math.quaternion import Quaternion, frozen_quaternion
from drawcall_physics.math.transform import UNTURNED, ZERO, Quat, Vec, quaternion_of
from drawcall_physics.math.vector3 import Vector3, frozen_vector3

_SEAM = 1e-6  # corners that are apart by this share of the mesh's size are one
_WAVES = np.array(((2.3, 1.1, -0.7), (-3.1, 7.9, 4.3), (11.3, -5.9, 17.1), (-29.3, 41.9, 13.7)))


@dataclass(frozen=True)
class MassProperties:
    """A body's or a geometry's mass (kg), and how it is spread.

    center_of_mass: from the origin, along its axes. A body's is in metres whatever its scale.
    inertia: the three principal moments about the centre of mass (kg·m²).
    principal_axes: the rotation from those moments' axes to its own.
    """

    mass: float
    center_of_mass: Vector3
    inertia: Vector3
    principal_axes: Quaternion


def mass_properties(mass: float, center: Vec, moments: Vec, axes: Quat) -> MassProperties:
    vectors = frozen_vector3(center), frozen_vector3(moments)
    return MassProperties(mass, *vectors, frozen_quaternion(axes))


def of_primitive(form: tuple[Any, ...], density: float) -> MassProperties:
    center = ZERO
    match form:
        case "box", x, y, z:
            volume, spreads = x * y * z, (x * x / 12, y * y / 12, z * z / 12)
        case "cylinder", r, h:
            volume, spreads = math.pi * r * r * h, (r * r / 4, h * h / 12, r * r / 4)
        case "cone", r, h:
            volume, spreads = math.pi * r * r * h / 3, (0.15 * r * r, 0.0375 * h * h, 0.15 * r * r)
            center = 0.0, -h / 4, 0.0
        case _:
            r, h = (*form[1:], 0.0)[:2]  # a sphere is a capsule of no height
            ball, tube = 4 / 3 * math.pi * r**3, math.pi * r * r * h
            volume = ball + tube
            across = (ball * r * r / 5 + tube * r * r / 4) / volume
            along = (ball * (r * r / 5 + 3 * h * r / 8 + h * h / 4) + tube * h * h / 12) / volume
            spreads = across, along, across
    x, y, z = (density * volume * spread for spread in spreads)
    return mass_properties(density * volume, center, (y + z, x + z, x + y), UNTURNED)


def of_mesh(vertices: NDArray[Any], triangles: NDArray[Any], density: float) -> MassProperties:
    """By the tetrahedra between each triangle and the mesh's middle."""
    middle = vertices.mean(axis=0, dtype=float)
    points = vertices - middle
    size = float(np.ptp(points, axis=0).max())
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    volumes = np.einsum("ij,ij->i", a, np.cross(b, c)) / 6
    volume = volumes.sum()
    if abs(volume) <= 1e-12 * size**3 or not _is_closed(points / size, triangles):
        raise ValidationError(
            "this geometry encloses no solid: it is flat, has holes, or has triangles that are "
            "wound the wrong way. Close it, or read the mass of a body that is made of it."
        )
    shares, total = volumes / volume, a + b + c
    center = shares @ total / 4
    spread = sum((one.T * shares) @ one for one in (a, b, c, total)) / 20 - np.outer(center, center)
    tensor = (np.trace(spread) * np.identity(3) - spread) * density * abs(volume)
    moments, axes = np.diag(tensor), UNTURNED
    if np.abs(tensor - np.diag(moments)).max() > 1e-9 * moments.max():
        moments, turn = np.linalg.eigh(tensor)
        axes = quaternion_of(turn * np.linalg.det(turn))
    mass = density * abs(float(volume))
    return mass_properties(mass, (middle + center).tolist(), tuple(moments.tolist()), axes)


def _is_closed(points: NDArray[Any], triangles: NDArray[Any]) -> bool:
    """Whether the sides cancel, for points that span at most 1.

    Seams and T-junctions leave sides that match none, but any field still sums to zero along them.
    """
    same = np.unique((points + 0.0).view("V24").ravel(), return_index=True, return_inverse=True)
    corners = same[1][same[2]][triangles]
    starts, ends = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    sides = np.minimum(starts, ends) * len(points) + np.maximum(starts, ends)
    sides, side = np.unique(sides, return_inverse=True)
    uses = np.bincount(side, np.sign(ends - starts))
    start, end = (points[index] for index in np.divmod(sides[uses != 0], len(points)))
    ways = (end - start) * uses[uses != 0, None]
    means = np.exp(0.5j * (start + end) @ _WAVES.T) * np.sinc((end - start) @ _WAVES.T / math.tau)
    slack = _SEAM * np.linalg.norm(ways, axis=1).sum() * np.linalg.norm(_WAVES, axis=1)
    return bool((np.abs(ways.T @ means) <= slack).all())
