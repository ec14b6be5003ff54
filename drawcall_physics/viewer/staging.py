"""The last step before OpenGL: a frame in drawing order, and the numbers that shaders read."""

from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.viewer.draw_list import Batch, Frame
from drawcall_physics.viewer.view import LENS, Array, View, level_axes


class Stage(NamedTuple):
    frame: Frame
    opaque: list[Batch]
    transparent: list[Batch]  # from back to front, as are the rows of each
    shadow_projections: tuple[Array, Array]
    uniforms: dict[str, Any]


def stage(frame: Frame, view: View) -> Stage:
    opaque = [batch for batch in frame.batches if not batch.style.transparent]
    transparent = [batch for batch in frame.batches if batch.style.transparent]
    if transparent:
        instances, matrices, farthest = frame.instances.copy(), frame.matrices.copy(), {}
        for style, rows in transparent:
            distances = np.linalg.norm(matrices[rows, 3, :3] - view.eye, axis=1)
            order = np.argsort(-distances, kind="stable")
            instances[rows], matrices[rows] = instances[rows][order], matrices[rows][order]
            farthest[style] = distances.max()
        transparent.sort(key=lambda batch: -farthest[batch.style])
        frame = Frame(frame.batches, instances, matrices)
    (near, near_texel), (far, far_texel) = view.shadow_projections()
    uniforms = {
        "projection": view.projection(),
        "lens": view.axes * np.array((LENS * view.aspect, LENS, 1))[:, None],
        "level": level_axes(view.up),
        "eye": view.eye,
        "sun": view.sun,
        "haze": 6 * view.distance + 90,
        "near_shadow": near,
        "far_shadow": far,
        "texels": (near_texel, far_texel),
    }
    return Stage(frame, opaque, transparent, (near, far), uniforms)
