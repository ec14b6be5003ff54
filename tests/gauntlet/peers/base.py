"""A scene as plain data, and what a peer does with it. Y is up, and quaternions are xyzw."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from gauntlet.things import about_y

from drawcall_physics import Quaternion

# Turns a shape that stands along Z, as in robotics, to stand along Y.
Z_TO_Y = Quaternion.from_x_rotation(-np.pi / 2)


class Lacking(Exception):
    """The peer has no way to state this scene, which then counts neither for nor against it."""


class State(NamedTuple):
    position: tuple
    quaternion: tuple
    velocity: tuple = (0, 0, 0)
    spin: tuple = (0, 0, 0)  # about the world's axes
    is_sleeping: bool = False


@dataclass
class Solid:
    """One shape, static if it has no mass. If it has, its axes are the principal ones.

    `shape` is one of these. The origin is the centre of mass, so a cone's base is at -height / 4.

        "box", half_extents           "capsule", radius, height      "hull", points
        "ball", radius                "cylinder", radius, height     "mesh", points, triangles
        "plane"                       "cone", radius, height         "height field", heights, width
    """

    shape: tuple
    state: State
    mass: float = 0
    inertia: tuple = (0, 0, 0)
    core: float = 0  # the radius of a ball about the origin that fits inside


def other_diagonal(solid):
    """The same surface, for a peer that cuts the cells of a height field the other way."""
    if solid.shape[0] != "height field":
        return solid
    kind, heights, width = solid.shape
    turn = Quaternion(solid.state.quaternion) * about_y(np.pi / 2)
    state = State(solid.state.position, tuple(turn))
    return replace(solid, shape=(kind, np.rot90(heights, -1), width), state=state)


class Joint(NamedTuple):
    """A ball and socket between two solids, by index, which do not collide with each other."""

    parent: int | None  # None is the world
    child: int
    anchor: tuple  # in the world
    on_parent: tuple
    on_child: tuple


@dataclass
class Scene:
    solids: list[Solid]  # those that move come first
    joints: list[Joint]
    friction: float  # in effect between any two solids, as is the restitution
    restitution: float
    gravity: tuple
    dt: float

    @property
    def moving(self):
        return [solid for solid in self.solids if solid.mass]


class Peer(ABC):
    """One scene in one engine, on its default solver settings and with no damping."""

    @abstractmethod
    def __init__(self, scene):
        """Builds the scene, or raises Lacking."""

    @abstractmethod
    def step(self):
        """Advances by the scene's `dt`, and returns the State of each solid that moves."""
