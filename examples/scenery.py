"""Colours and props that the examples share."""

import math

import numpy as np

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    Character,
    ConeGeometry,
    CylinderGeometry,
    Group,
    Mesh,
    MeshGeometry,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
)

RED, ORANGE, YELLOW, TEAL, BLUE = "#e5484d", "#f58a3c", "#f7c548", "#2fb3a3", "#3b7dd8"
BRIGHT = RED, ORANGE, YELLOW, TEAL, BLUE
WHITE, SAND, STONE, SLATE, BLACK = "#f4f1ea", "#e3d3b4", "#b4b2ac", "#555b68", "#23252b"
GRASS, PINE, WOOD, WATER = "#8dbb6a", "#3f8a5f", "#b07d48", "#4aa8d8"


def block(size, position, color, type="static", **options) -> RigidBody:
    """A box. `position` is the middle of its top, which is what things stand on."""
    mesh = Mesh(BoxGeometry(*size), color=color, position=(0, -size[1] / 2, 0))
    return RigidBody(type=type, position=position, **options).add(mesh)


def crate(size, position, color, mass) -> RigidBody:
    """A loose cube. `position` is its centre."""
    mesh = Mesh(BoxGeometry(size, size, size), color=color)
    return RigidBody(name="crate", mass=mass, position=position).add(mesh)


def decal(size, position, color) -> Mesh:
    """A box that is only drawn, such as paint, water or trim."""
    return Mesh(BoxGeometry(*size), color=color, position=position, collide=False)


def tapered(size, top, position, color) -> Mesh:
    """A decal whose top is smaller than its base, by the factors `top` along X and Z."""
    box = BoxGeometry(*size)
    vertices = box.vertices.copy()
    vertices[vertices[:, 1] > 0] *= (top[0], 1, top[1])
    return Mesh(MeshGeometry(vertices, box.indices), color=color, position=position, collide=False)


def tree(position, height=4.0) -> RigidBody:
    """A pine that stands on `position`."""
    trunk = Mesh(CylinderGeometry(0.04, 0.3), color=WOOD, position=(0, 0.15, 0))
    tiers = [
        Mesh(ConeGeometry(radius, 0.4), color=PINE, position=(0, y, 0))
        for radius, y in ((0.28, 0.4), (0.22, 0.6), (0.16, 0.8))
    ]
    return RigidBody(name="tree", type="static", position=position, scale=height).add(trunk, *tiers)


class Walker(Character):
    """A character with a face, which turns the way it walks."""

    def __init__(self, **options) -> None:
        super().__init__(**options)
        self.figure = Group().add(Mesh(CapsuleGeometry(0.3, 1.2), color=RED, position=(0, 0.9, 0)))
        for x in (-0.11, 0.11):
            self.figure.add(
                Mesh(SphereGeometry(0.1), color=WHITE, position=(x, 1.48, 0.23)),
                Mesh(SphereGeometry(0.05), color=BLACK, position=(x, 1.48, 0.3)),
            )
        self.add(self.figure)

    def walk(self, x: float, z: float) -> None:
        """Set the level velocity (m/s)."""
        self.move((x, 0, z))
        if x or z:
            self.figure.quaternion = Quaternion.from_y_rotation(math.atan2(x, z))


def skittles() -> Scene:
    """A chequered ball on its way into a pyramid of 15 crates."""
    chequer = np.where(np.indices((4, 8, 3))[:2].sum(axis=0) % 2, 250, 60).astype(np.uint8)
    ball = RigidBody(mass=40, position=(0.2, 1, 6)).add(Mesh(SphereGeometry(0.7), texture=chequer))
    ball.set_velocity(linear=(0, 2, -8), angular=(-8, 0, 0))
    crates = [
        crate(0.7, (0.75 * (column + row / 2 - 2), 0.35 + 0.7 * row, 0), BRIGHT[row], mass=1)
        for row in range(5)
        for column in range(5 - row)
    ]
    return Scene().add(block((14, 0.3, 16), (0, 0, 0), STONE), ball, *crates)
