"""Puts into a geometry what an instance's position, rotation and positive scale cannot say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.render.splitting import split
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry

_NOISE = 1e-5  # of an axis's length; turning a float32 matrix stays well below it


class Baked(NamedTuple):
    vertices: Floats
    normals: Floats
    indices: NDArray[np.uint32]  # counter-clockwise seen from outside
    uvs: Floats | None


def poses_and_bends(matrices: Floats) -> tuple[Floats, Floats]:
    """Position, xyzw and positive scale, (N, 10); and the shear and mirror before them, (N, 3, 3).

    An instanced draw has one winding for all, so a mirror cannot be left in the scale.
    """
    positions, quaternions, scales, bends = split(matrices)
    bends[scales[:, 0] < 0, :, 0] *= -1
    return np.hstack((positions, quaternions, np.abs(scales))), bends


def differ(bends: Floats, others: Floats, scales: Floats) -> NDArray[np.bool_]:
    """Which entries of `others` give another shape than `bends` do at these scales, (N, 3, 3)."""
    axes = bends * scales[:, None]
    lengths = np.sqrt(np.einsum("nij,nij->ni", axes, axes))
    allowed = _NOISE * lengths
    # If Y lies nearly along X, rounding blurs their plane, from which Z's lean is measured.
    sines = scales[:, 1] / np.maximum(lengths[:, 1], np.finfo(np.float32).tiny)
    allowed[:, 2] /= np.clip(10 * sines, 1e-3, 1)
    differs: NDArray[np.bool_] = np.abs(others * scales[:, None] - axes) > allowed[:, :, None]
    return differs


def tidied(bends: Floats, scales: Floats) -> Floats:
    """Without rounding errors, so that meshes that are bent alike have equal bends."""
    plain = bends * np.identity(3, np.float32)
    # Adding zero turns −0 into 0.
    return np.where(differ(bends, plain, scales), bends.round(6), plain) + np.float32(0)


def baked(geometry: Geometry, bend: Floats) -> Baked:
    if (bend == np.identity(3)).all():
        return Baked(geometry.vertices, geometry.normals, geometry.indices, geometry.uvs)
    normals = geometry.normals @ np.linalg.inv(bend).T
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    indices = geometry.indices[:, ::-1].copy() if bend[0, 0] < 0 else geometry.indices
    return Baked(geometry.vertices @ bend, normals, indices, geometry.uvs)
