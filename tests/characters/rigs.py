"""Worlds, characters and scenery for the tests that sweep sizes, speeds and frame rates."""

import math

import numpy as np
import pytest
from support import Z, box, cube_mesh, turn

from drawcall_physics import Character, Mesh, PhysicsMaterial, RigidBody

ICE = PhysicsMaterial(0, friction_combine="min")
meshed = pytest.mark.parametrize("meshed", [False, True], ids=["box", "trimesh"])


def any_world(make_world, draw, **options):
    """From 30 to 240 steps a second."""
    return make_world(fixed_delta=1 / round(draw(60, 30, 240)), **options)


def any_character(draw, **options):
    """From a child to a giant."""
    radius = draw(0.3, 0.15, 0.8)
    size = {"radius": radius, "height": radius * draw(6, 3, 7), "step_height": radius}
    return Character(**size | {"mass": draw(70, 20, 300)} | options)


def any_way(draw):
    """A level unit vector."""
    angle = draw(0, 0, math.tau)
    return np.array([math.cos(angle), 0, math.sin(angle)])


def block(size, position, meshed=False, **options):
    if not meshed:
        return box(size, type="static", position=position, **options)
    return RigidBody(type="static", position=position, **options).add(Mesh(cube_mesh(), scale=size))


def incline(degrees, foot=(0, 0, 0), meshed=False, **options):
    """A slab whose face passes through `foot`, turned from facing up about Z."""
    angle = math.radians(degrees)
    normal = np.array([-math.sin(angle), math.cos(angle), 0])
    return block((60, 1, 60), foot - normal / 2, meshed, quaternion=turn(Z, angle), **options)


def track(world, seconds, read):
    """What `read` gives after each step."""
    steps = round(seconds / world.fixed_delta)
    return np.array([(world.step(), read())[1] for _ in range(steps)])
