"""The camera: it orbits a target, frames the scene, and follows a node."""

import math

import numpy as np

from drawcall_physics.attributes import Guarded
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer.draw_list import DrawList
from drawcall_physics.viewer.view import LENS, Array, View, facing, level_axes

_AZIMUTH, _ELEVATION = math.radians(32), math.radians(22)
_STEEPEST = math.radians(89)
_NEAREST, _FARTHEST = 0.01, 1e5  # m, from eye to target
_LOWEST = 2 * LENS * _NEAREST  # m, of a framed orthographic view
_FILL = 0.82  # the share of the picture that a framed scene spans
_FOLLOW_RATE, _CHASE_RATE = 10, 2.5  # 1/s


class Camera(Guarded):
    """A viewer's `camera`. It looks from `eye` at `target`, and its up direction opposes gravity.

    Whichever of the two you leave unset is chosen to frame the scene, when it is first needed.
    """

    def __init__(
        self,
        drawn: DrawList,
        aspect: float,
        eye: VectorLike | None,
        target: VectorLike | None,
        ortho_height: float | None = None,
    ) -> None:
        self._drawn, self._aspect = drawn, aspect
        self._origin = drawn.origin
        self._eye: Array | None = None
        self._target: Array | None = None
        self._followed: Node | None = None
        self._chase = False
        self._lift: float | None = None  # how far above the followed node it aims, once it does
        self.ortho_height = ortho_height
        if target is not None:
            self.target = target
        if eye is not None:
            self.eye = eye

    @property
    def eye(self) -> Vector3:
        """Where the camera is, in world space (m)."""
        return frozen_vector3(self._view().eye.tolist())

    @eye.setter
    def eye(self, value: VectorLike) -> None:
        self._follow_origin()
        self._eye = _apart(value, "eye", self._target)

    @property
    def target(self) -> Vector3:
        """The point that it looks at and orbits, in world space (m)."""
        return frozen_vector3(self._view().target.tolist())

    @target.setter
    def target(self, value: VectorLike) -> None:
        self._follow_origin()
        self._target = _apart(value, "target", self._eye)

    @property
    def ortho_height(self) -> float | None:
        """The height of an orthographic view (m), or None for perspective."""
        return self._ortho_height

    @ortho_height.setter
    def ortho_height(self, value: float | None) -> None:
        self._ortho_height = None if value is None else checks.length(value, "ortho_height")

    def follow(self, node: Node | None, chase: bool = False) -> None:
        """Keep a node in the middle of the picture, until it is disposed or you pass None.

        With `chase`, the camera also swings behind it, taking its +Z for its front (or its +X,
        where +Z points up).
        """
        followed = None if node is None else checks.instance(node, "node", Node)
        self._chase = checks.flag(chase, "chase")
        self._followed, self._lift = followed, None

    def frame(self) -> None:
        """Move so that the followed node fills the picture, or else all but the ground."""
        view = self._view()
        self._eye = self._target = None
        fitting = self._place(view.eye - view.target)
        if self._ortho_height:
            self._ortho_height = max(fitting, _LOWEST)

    def _turn_to(self, drawn: DrawList) -> None:
        """Stay in place, and go on following only a node that the other scene has too."""
        self._drawn = drawn
        if self._followed is not None and self._followed not in drawn.scene.traverse():
            self._followed = None

    def _follow_origin(self) -> None:
        """Stay with the scene when the world's origin is shifted."""
        offset, self._origin = self._drawn.origin - self._origin, self._drawn.origin
        self._eye, self._target = (
            None if point is None else point - offset for point in (self._eye, self._target)
        )

    def _view(self) -> View:
        self._follow_origin()
        if self._eye is None or self._target is None:
            self._place(self._direction(_AZIMUTH, _ELEVATION))
        assert self._eye is not None
        assert self._target is not None
        return View(self._eye, self._target, self._drawn.up, self._aspect, self._ortho_height)

    def _place(self, back: Array) -> float:
        """Choose the eye and the target, where they are not set. Returns a fitting ortho_height."""
        node, axes = self._followed, facing(back, self._drawn.up)
        points: Array = self._drawn.outline(node).astype(float)
        if not len(points):
            points = np.vstack((axes, -axes)) + (0 if node is None else self._place_of(node))
        seen = points @ axes.T
        slopes = np.array((self._aspect, 1)) * LENS * (_FILL if node is None else 0.4)
        middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
        if self._target is not None:
            middle = axes @ self._target
        elif self._eye is None and not self._ortho_height:
            # Perspective enlarges what is near, so the picture's middle is not the box's.
            reach = seen[:, 2:] * slopes
            middle[:2] = ((seen[:, :2] + reach).max(0) + (seen[:, :2] - reach).min(0)) / 2
        self._target = middle @ axes
        seen -= middle
        if self._eye is None:
            distance = (np.abs(seen[:, :2]) / slopes + seen[:, 2:]).max()
            self._eye = self._target + axes[2] * max(distance, _NEAREST)
        elif np.linalg.norm(self._eye - self._target) < _NEAREST:
            self._target = self._eye - axes[2]
        return float(2 * LENS * (np.abs(seen[:, :2]) / slopes).max())

    def _place_of(self, node: Node) -> Array:
        return self._drawn.matrix_of(node)[3, :3]

    def _advance(self, seconds: float) -> None:
        """Catch up with the followed node."""
        node = self._followed
        if node is None or getattr(node, "disposed", False):
            self._followed = None
            return
        (eye, target, up, *_), matrix = self._view(), self._drawn.matrix_of(node)
        if self._lift is None:
            heights = (self._drawn.outline(node) - matrix[3, :3]) @ up
            self._lift = float(heights.max() + heights.min()) / 2 if len(heights) else 0.0
            seconds = math.inf
        shift = (matrix[3, :3] + up * self._lift - target) * -math.expm1(-_FOLLOW_RATE * seconds)
        self._eye, self._target = eye + shift, target + shift
        if self._chase:
            x_axis, _, z_axis = matrix[:3, :3]
            front = x_axis if abs(up[2]) > 0.9 and abs(z_axis @ up) > abs(x_axis @ up) else z_axis
            turn = math.remainder(self._angles(-front)[0] - self._angles(eye - target)[0], math.tau)
            self._orbit(turn * -math.expm1(-_CHASE_RATE * seconds), 0)

    def _orbit(self, around: float, upwards: float) -> None:
        view = self._view()
        azimuth, elevation = self._angles(view.eye - view.target)
        elevation = min(max(elevation + upwards, -_STEEPEST), _STEEPEST)
        self._eye = view.target + view.distance * self._direction(azimuth + around, elevation)

    def _pan(self, right: float, up: float) -> None:
        """Slide the scene by these shares of the picture's height, and stop following."""
        view = self._view()
        shift = (right, up) @ view.axes[:2] * view.height
        self._eye, self._target, self._followed = view.eye - shift, view.target - shift, None

    def _zoom(self, factor: float) -> None:
        view = self._view()
        distance = min(max(view.reach * factor, _NEAREST), _FARTHEST)
        if self._ortho_height:
            # An eye that came closer, or stayed as the view grows, would leave things behind it.
            self._ortho_height, distance = 2 * LENS * distance, max(distance, view.distance)
        self._eye = view.target + view.axes[2] * distance

    def _switch_lens(self) -> None:
        """Go from perspective to orthographic or back. What is at the target keeps its size."""
        view = self._view()
        self._eye = view.target + view.axes[2] * max(view.reach, _NEAREST)
        self._ortho_height = None if view.ortho_height else view.height

    def _angles(self, direction: Array) -> tuple[float, float]:
        x, y, z = level_axes(self._drawn.up) @ direction
        return math.atan2(x, z), math.atan2(y, math.hypot(x, z))

    def _direction(self, azimuth: float, elevation: float) -> Array:
        level = math.cos(elevation)
        local = level * math.sin(azimuth), math.sin(elevation), level * math.cos(azimuth)
        return local @ level_axes(self._drawn.up)


def _apart(value: VectorLike, name: str, other: Array | None) -> Array:
    point = np.array(checks.vector(value, name))
    if other is not None and np.linalg.norm(point - other) < 1e-6:
        raise ValidationError(
            f"eye and target are both {tuple(point.tolist())}, so there is no direction to look "
            "in. Move one of them."
        )
    return point
