"""pick and selected, which need no screen."""

import math

import pytest
from support import box, near

from drawcall_physics import (
    BoxCollider,
    Character,
    Mesh,
    RigidBody,
    Scene,
    SphereGeometry,
    StateError,
    ValidationError,
)
from drawcall_physics.viewer import Viewer

FOCAL_LENGTH = 150 / math.tan(math.radians(20))  # pixels, for a view of 40°


def viewer_of(world, *nodes):
    return Viewer(Scene().add(*nodes), world, size=(400, 300), eye=(0, 0, 10), target=(0, 0, 0))


def pixel(x, y, z):
    return 199.5 + x * FOCAL_LENGTH / (10 - z), 149.5 - y * FOCAL_LENGTH / (10 - z)


def test_pixels_count_from_the_top_left(space, maybe_prepare):
    crate, hero = box(position=(-2, 1.5, 0)), Character(position=(3, -2, 0))
    viewer = viewer_of(space, crate, hero)
    maybe_prepare()
    hit = viewer.pick(*pixel(-2.2, 1.6, 0.5))
    assert (hit.body, hit.point) == (crate, near((-2.2, 1.6, 0.5), 1e-4))
    assert viewer.pick(*pixel(3, -1, 0)).body is hero
    assert viewer.pick(*pixel(-2, -1.5, 0)) is None
    with pytest.raises(ValidationError, match="x must be"):
        viewer.pick(401, 0)


def test_it_picks_what_is_drawn(space):
    ball = RigidBody().add(BoxCollider((2, 2, 2)), Mesh(SphereGeometry(1)))
    wall, veil = (
        box((9, 9, 1), position=(0, 0, -5)),
        box((9, 9, 1), position=(0, 0, 4), visible=False),
    )
    box((9, 9, 1), position=(0, 0, 6))  # in no scene
    viewer = viewer_of(space, ball, wall, veil)
    assert viewer.pick(*pixel(0, 0, 0)).collider is ball.children[1]
    assert viewer.pick(*pixel(0.9, 0.9, 0)).body is wall


def test_selection_ends_with_its_body(space):
    crate = box()
    viewer = viewer_of(space, crate)
    assert viewer.selected is None
    viewer.selected = crate
    assert viewer.selected is crate
    with pytest.raises(TypeError, match="selected"):
        viewer.selected = crate.children[0]
    crate.dispose()
    assert viewer.selected is None
    with pytest.raises(StateError, match="disposed"):
        viewer.selected = crate
