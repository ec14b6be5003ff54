"""pick and selected, which need no screen."""

import math

import numpy as np
import pytest
from PIL import Image
from support import box, cube_mesh, near
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    Group,
    Mesh,
    RigidBody,
    Scene,
    SphereGeometry,
    StateError,
    ValidationError,
)
from drawcall_physics.viewer import Viewer, save_image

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


@pytest.mark.parametrize("look", [BoxCollider, lambda: Mesh(BoxGeometry())])
@pytest.mark.parametrize("off", ["group", "body"])
def test_disabled_body_is_picked_since_it_is_drawn(space, maybe_prepare, look, off):
    crate = RigidBody().add(look())
    group = Group().add(crate)
    viewer = viewer_of(space, group, box((9, 9, 1), position=(0, 0, -5)))
    maybe_prepare()
    (group if off == "group" else crate).set_enabled(False)
    hit = viewer.pick(*pixel(0, 0, 0))
    assert (hit.body, hit.point, hit.normal) == (crate, near((0, 0, 0.5)), near((0, 0, 1)))


@pytest.mark.parametrize(("alpha", "hides"), [(1, True), (0.3, False)])
def test_plain_mesh_hides_what_is_behind_it_unless_it_is_clear(space, alpha, hides):
    crate = box((4, 4, 1))
    poster = Mesh(BoxGeometry(1, 1, 0.1), position=(0, 0, 3), color=(1, 0, 0, alpha))
    viewer = viewer_of(space, crate, poster)
    assert (viewer.pick(*pixel(0, 0, 0)) is None) == hides
    assert viewer.pick(*pixel(1.5, 0, 0)).body is crate


@sweep(3)
def test_it_agrees_with_the_picture(space, opengl, draw, tmp_path):
    rng, scene, channels = draw.rng, Scene(), {None: 2}
    for index in range(18):
        shape = (BoxGeometry(), SphereGeometry(), cube_mesh())[rng.integers(3)]
        mesh = Mesh(
            shape, color=np.eye(3)[index % 3], scale=rng.uniform(0.5, 2, 3) * rng.choice((-1, 1))
        )
        holder = RigidBody() if index % 3 < 2 else Group()
        holder.position, holder.quaternion = rng.uniform(-3, 3, 3), draw.turn()
        channels[holder] = index % 3
        scene.add(
            Group(enabled=rng.random() < 0.5, visible=rng.random() < 0.9).add(holder.add(mesh))
        )
    save_image(scene, tmp_path / "a.png", size=(400, 300), eye=(0, 0, 10), target=(0, 0, 0))
    with Image.open(tmp_path / "a.png") as image:
        drawn = np.asarray(image).argmax(axis=2)  # the sky is blue, as plain meshes are
    viewer, compared = viewer_of(space, scene), set()
    for x, y in rng.integers((50, 2), (350, 298), (300, 2)).tolist():
        if np.ptp(drawn[y - 1 : y + 2, x - 1 : x + 2]) == 0:  # edges are blended
            hit = viewer.pick(x, y)
            assert channels[hit and hit.body] == drawn[y, x]
            compared.add(drawn[y, x])
    assert len(compared) > 1
