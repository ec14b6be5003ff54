"""The last step before OpenGL: a frame in drawing order, and the numbers that shaders read."""

from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.viewer.draw_list import Batch, Frame
from drawcall_physics.viewer.view import LENS, Array, View, level_axes
from drawcall_physics.world.debug import DebugLines

_LINE_LIFT = 0.004  # of a line's distance, so that it wins against the surface that it lies on


class Stage(NamedTuple):
    frame: Frame
    opaque: list[Batch]
    transparent: list[Batch]  # from back to front, as are the rows of each
    shadow_projections: tuple[Array, Array]
    uniforms: dict[str, Any]
    lines: DebugLines | None
    is_parallel: bool  # whether the view is orthographic


def stage(frame: Frame, view: View, lines: DebugLines | None = None) -> Stage:
    if view.ortho_height:
        view = _focused(view, frame)
    opaque = [batch for batch in frame.batches if not batch.style.transparent]
    transparent = [batch for batch in frame.batches if batch.style.transparent]
    if transparent:
        instances, matrices, farthest = frame.instances.copy(), frame.matrices.copy(), {}
        for style, rows in transparent:
            ways = view.eye - matrices[rows, 3, :3]
            distances = ways @ view.axes[2] if view.ortho_height else np.linalg.norm(ways, axis=1)
            order = np.argsort(-distances, kind="stable")
            instances[rows], matrices[rows] = instances[rows][order], matrices[rows][order]
            farthest[style] = distances.max()
        transparent.sort(key=lambda batch: -farthest[batch.style])
        frame = frame._replace(instances=instances, matrices=matrices)
    (near, near_texel), (far, far_texel) = view.shadow_projections()
    uniforms = {
        "projection": view.projection(),
        "lens": view.axes * np.array((LENS * view.aspect, LENS, 1))[:, None],
        "level": level_axes(view.up),
        "eye": view.eye,
        "backwards": view.axes[2],
        "line_lift": _LINE_LIFT * (view.reach if view.ortho_height else 1),
        "sun": view.sun,
        "haze": 6 * view.distance + 90,
        "near_shadow": near,
        "far_shadow": far,
        "texels": (near_texel, far_texel),
    }
    return Stage(frame, opaque, transparent, (near, far), uniforms, lines, bool(view.ortho_height))


def _focused(view: View, frame: Frame) -> View:
    """The same orthographic view, with its target as deep as the things that it shows.

    Shadows and depths are exact only around the target, and such a picture does not shrink with
    its distance from there.
    """
    x, y, z = view.axes @ (frame.matrices[frame.instances["ground"] == 0, 3, :3] - view.eye).T
    depths = -z[(abs(x) < view.height * view.aspect / 2) & (abs(y) < view.height / 2) & (z < -1e-3)]
    depth = np.median(depths) if len(depths) else view.distance
    return view._replace(target=view.eye - view.axes[2] * depth)
