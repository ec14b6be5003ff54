"""A flat scene whose places can be read off its pictures, at 20 pixels a metre."""

import numpy as np

from drawcall_physics import BoxGeometry, Mesh, RigidBody, Scene
from drawcall_physics.viewer import Viewer

RED, GREEN, BLUE = COLORS = "#f00", "#0f0", "#00f"
FLAT = {"size": (160, 120), "eye": (0, 0, 10), "target": (0, 0, 0), "ortho_height": 6}
SCALE = 20
PIXEL = 1 / SCALE


def cube(color=RED, velocity=None, **options):
    body = RigidBody(mass=1, **options).add(Mesh(BoxGeometry(), color=color))
    if velocity is not None:
        body.set_velocity(linear=velocity)
    return body


def flat_viewer(world, *nodes, **options):
    return Viewer(Scene().add(*nodes), world, **FLAT | options)


def showing(picture, color=RED):
    """The pixels in which this primary colour outweighs the others."""
    picture, channel = np.asarray(picture, int), COLORS.index(color)
    return picture[..., channel] > np.delete(picture, channel, axis=2).max(axis=2) + 90


def place(picture, color=RED):
    """The x and y (m) of the middle of what has this colour, or None."""
    rows, columns = np.nonzero(showing(picture, color))
    if not len(rows):
        return None
    height, width, _ = picture.shape
    return (columns.mean() + 0.5 - width / 2) / SCALE, (height / 2 - rows.mean() - 0.5) / SCALE


def pixel(x, y):
    return 79.5 + x * SCALE, 59.5 - y * SCALE
