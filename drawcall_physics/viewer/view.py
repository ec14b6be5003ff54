"""The geometry of one picture: where the eye and the sun are, and what each of them sees.

Matrices take row vectors, like the rest of the library.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]

LENS = math.tan(math.radians(40) / 2)  # half the picture's height, at a distance of 1
SHADOW_SIZE = 2048  # texels along each side of a shadow map
_SHADOW_REACHES = 0.9, 5.0  # of the near and the far map, in a view's `reach`
_ORTHO_DEPTH = 500  # picture heights before and behind the target, within which depths differ
_SUN = -0.52, 0.76, 0.39  # in level axes


def unit(vector: Array) -> Array:
    scaled: Array = vector / np.linalg.norm(vector)
    return scaled


def level_axes(up: Array) -> Array:
    """Rows for right, up and back, which are X, Y and Z if Y is up."""
    right = np.identity(3)[0 if abs(up[0]) < 0.9 else 2]
    right = unit(right - up * (right @ up))
    return np.array((right, up, np.cross(right, up)))


def facing(back: Array, up: Array) -> Array:
    """Rows for the right, the top and the back of an eye that looks against `back`."""
    back = unit(back)
    right = np.cross(up, back)
    right = unit(right) if np.linalg.norm(right) > 1e-6 else level_axes(up)[0]
    return np.array((right, np.cross(back, right), back))


class Ray(NamedTuple):
    start: Array
    direction: Array  # of unit length


class View(NamedTuple):
    eye: Array
    target: Array
    up: Array
    aspect: float  # width over height
    ortho_height: float | None

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.eye - self.target))

    @property
    def height(self) -> float:
        """That of the picture, at the target (m)."""
        return self.ortho_height or 2 * LENS * self.distance

    @property
    def reach(self) -> float:
        """The distance from which a perspective view is as high (m)."""
        return self.ortho_height / (2 * LENS) if self.ortho_height else self.distance

    @property
    def near(self) -> float:
        """How deep in the picture a thing must be to be drawn (m)."""
        return 0.0 if self.ortho_height else self.distance / 50

    @property
    def axes(self) -> Array:
        return facing(self.eye - self.target, self.up)

    @property
    def sun(self) -> Array:
        """The direction to the sun."""
        return unit(_SUN @ level_axes(self.up))

    def ray(self, x: float, y: float) -> Ray:
        """The one through a point of the picture, which spans -1 to 1, rightwards and up."""
        aside = (x * self.aspect, y) @ self.axes[:2]
        if self.ortho_height:
            return Ray(self.eye + aside * (self.ortho_height / 2), -self.axes[2])
        return Ray(self.eye, unit(aside * LENS - self.axes[2]))

    def projection(self) -> Array:
        """From world space to clip space. In perspective there is no far plane."""
        if self.ortho_height:
            sides = np.array((self.aspect / 2, 1 / 2, -_ORTHO_DEPTH)) * self.ortho_height
            return _into(self.axes, self.target) @ np.diag((*1 / sides, 1))
        lens = np.diag((1 / (LENS * self.aspect), 1 / LENS, -1, 0))
        lens[2, 3], lens[3, 2] = -1, -2 * self.near
        return _into(self.axes, self.eye) @ lens

    def shadow_projections(self) -> list[tuple[Array, float]]:
        """For each shadow map, its matrix from world to clip space and the size of a texel (m)."""
        axes, maps = facing(self.sun, self.up), []
        # Sizes and places come in steps, so that shadows do not crawl as the camera moves.
        distance = 1.2 ** math.ceil(math.log(self.reach, 1.2))
        for reach in _SHADOW_REACHES:
            radius = reach * distance
            texel = 2 * radius / SHADOW_SIZE
            ahead = 0 if self.ortho_height else max(0, 0.7 * reach - 1)
            middle = self.target + (self.target - self.eye) * ahead
            middle = np.round(axes @ middle / texel) * texel @ axes
            scale = np.diag((1 / radius, 1 / radius, -1 / (4 * radius), 1))
            maps.append((_into(axes, middle) @ scale, texel))
        return maps


def _into(axes: Array, origin: Array) -> Array:
    matrix = np.identity(4)
    matrix[:3, :3], matrix[3, :3] = axes.T, -axes @ origin
    return matrix
