"""Ropes, cloth and soft bodies in the viewer's pictures, its record, and under its mouse."""

import numpy as np
import pytest
from fabrics import KINDS, deformable
from PIL import Image
from render.drapes import QUARTERS, UPRIGHT, banner, rip
from support import G
from viewer.pixels import (
    BLUE,
    FLAT,
    GREEN,
    PIXEL,
    RED,
    SCALE,
    cube,
    flat_viewer,
    pixel,
    place,
    showing,
)

from drawcall_physics import Attachment, BoxGeometry, Quaternion, Rope, Scene, SoftBody
from drawcall_physics.viewer import Viewer, history, save_image
from drawcall_physics.viewer.grab import hold
from drawcall_physics.viewer.texts import about
from drawcall_physics.viewer.view import Ray, View
from drawcall_physics.world.report import report

BACK = np.array((0, 0, 1.0))
pytestmark = pytest.mark.usefixtures("opengl")


def area(picture, color):
    return showing(picture, color).sum() / SCALE**2


def test_each_kind_covers_its_place(void):
    rope = Rope([(-3, 2, 0), (1, 2, 0)], segments=8, radius=0.2, color=GREEN)
    jelly = SoftBody(BoxGeometry(1, 2, 1), color=BLUE, position=(2, -1, 0))
    picture = flat_viewer(void, banner(color=RED, position=(-2, -1, 0)), rope, jelly).render()
    for color, middle, size in (RED, (-2, -1), 4), (GREEN, (-1, 2), 1.6), (BLUE, (2, -1), 2):
        assert place(picture, color) == pytest.approx(middle, abs=PIXEL)
        assert area(picture, color) == pytest.approx(size, rel=0.1)


def test_a_texture_lies_upright_and_the_back_is_lit_as_the_front(void):
    turned = Quaternion.from_y_rotation(np.pi) * UPRIGHT
    front, back = (
        flat_viewer(void, banner(texture=QUARTERS, quaternion=turn)).render().astype(int)
        for turn in (UPRIGHT, turned)
    )
    assert place(front, RED) == pytest.approx((-0.5, 0.5), abs=PIXEL)
    assert place(back, BLUE) == pytest.approx((0.5, -0.5), abs=PIXEL)
    assert back[50, 90] == pytest.approx(front[50, 70], abs=1)


def test_the_picture_follows_edits_and_the_record_keeps_the_past(void):
    cloth = banner(color=RED, drag=0, position=(-2, 0, 0), tear_force=5)
    cloth.set_velocities((3, 0, 0))
    viewer = flat_viewer(void, cloth, cube(BLUE, position=(0, 2.2, 0)), history=5)
    for _ in range(40):
        void.step()
    assert place(viewer.render()) == pytest.approx((-0.05, 0), abs=PIXEL)
    cloth.color = GREEN
    rip(cloth)
    void.shift_origin((0, 1, 0))
    assert place(viewer.render(), GREEN)[1] == pytest.approx(0, abs=PIXEL)
    cloth.visible = False
    assert place(viewer.render(), GREEN) is None
    cloth.dispose()
    void.step()

    viewer.seek(21 / 60)
    picture = viewer.render()

    assert place(picture) == pytest.approx((-1, 0), abs=PIXEL)
    assert place(picture, BLUE) == pytest.approx((0, 2.2), abs=PIXEL)
    assert viewer.pick(*pixel(-1, 0)) is None


def test_the_record_counts_moving_surfaces_against_its_memory(void, monkeypatch):
    monkeypatch.setattr(history, "_BUDGET", 200_000)
    cloth = deformable("ball", can_sleep=False)
    cloth.set_velocities((1, 0, 0))
    viewer = flat_viewer(void, cloth, history=60)
    for _ in range(100):
        void.step()
    most = 200_000 / (2 * cloth.get_vertices().nbytes)
    viewer.seek((100 - most // 2) / 60)
    with pytest.raises(ValueError, match="within the record"):
        viewer.seek((99 - most) / 60)


def test_a_cloth_is_picked_highlighted_and_described(void):
    cloth = banner(color=RED, position=(1, 0, 2), mass=0.5, name="flag")
    viewer = flat_viewer(void, cloth, behind := cube(BLUE, position=(0, 0, 0)))

    hit = viewer.pick(*pixel(0.25, 0.25))
    viewer.selected = hit.body

    assert (hit.body, hit.collider) == (cloth, cloth)
    assert (*hit.point, *hit.normal) == pytest.approx((0.25, 0.25, 2, 0, 0, 1), abs=1e-5)
    assert viewer.pick(*pixel(-0.25, 0)).body is behind
    assert place(viewer.render()) is None
    rows = dict(about(cloth, is_past=False))
    assert (rows["type"], rows["mass"], rows["particles"]) == ("cloth", "0.5 kg", "49")
    assert "flag: cloth; at (1, 0, 2); 49 particles" in report(void)


def test_the_camera_frames_and_follows_the_particles_and_not_the_node(void, tmp_path):
    scene = Scene().add(cloth := banner(color=RED))
    void.step()
    cloth.set_positions(cloth.get_positions() + (50, 20, 0))

    save_image(scene, tmp_path / "a.png", size=(160, 120))
    viewer = Viewer(scene, void, **FLAT)
    viewer.camera.follow(cloth)

    seen = showing(Image.open(tmp_path / "a.png"))
    assert seen.mean() > 0.15
    assert seen.sum() == seen[1:-1, 1:-1].sum()
    assert place(viewer.render()) == pytest.approx((0, 0), abs=PIXEL)


def test_a_clip_shows_it_move(void, tmp_path):
    cloth = banner(color=RED, drag=0, position=(-2, 0, 0))
    cloth.set_velocities((6, 0, 0))
    flat_viewer(void, cloth).record(tmp_path / "a.gif", seconds=0.6, fps=10)
    with Image.open(tmp_path / "a.gif") as clip:
        clip.seek(5)
        x, _ = place(np.asarray(clip.convert("RGB")))
    assert x == pytest.approx(-2 + 6 * (0.5 - 1 / 60), abs=PIXEL)


@pytest.mark.parametrize("kind", KINDS)
def test_debug_lines_outline_it_where_it_is(void, kind, maybe_prepare):
    node = deformable(kind, position=(5, 6, 7))
    maybe_prepare()
    ends = void.debug_lines({"colliders"}).segments.reshape(-1, 3)
    vertices = node.get_vertices()
    assert ends.min(axis=0) == pytest.approx(vertices.min(axis=0), abs=0.011)
    assert ends.max(axis=0) == pytest.approx(vertices.max(axis=0), abs=0.011)


def pulled(node, index, way, steps):
    """Hold the pointer `way` off a particle. Returns the hold, and the greatest speed."""
    start = node.get_positions()[index].astype(float)
    view = View(start + 5 * BACK, start, np.array((0, 1.0, 0)), 1, None)
    pinch, fastest = hold(node, start), 0
    for _ in range(steps):
        pinch.pull(view, Ray(start + way + 5 * BACK, -BACK))
        node.world.step()
        fastest = max(fastest, np.linalg.norm(node.get_velocities(), axis=1).max())
    return pinch, fastest


@pytest.mark.parametrize("kind", KINDS)
def test_the_mouse_lifts_it_by_one_particle_and_drops_it(earth, kind):
    node = deformable(kind, position=(0, 0.3, 0), linear_damping=1)
    for _ in range(120):
        earth.step()
    goal = node.get_positions()[0] + (1, 2, 0)

    pinch, fastest = pulled(node, 0, (1, 2, 0), 300)

    assert node.get_positions()[0] == pytest.approx(goal, abs=0.05)
    assert fastest < 15
    pinch.release()
    earth.run_until(lambda: node.get_positions()[0, 1] < 1, timeout=5)


def test_the_mouse_pulls_no_harder_than_its_limit(gravity):
    rope = Rope([(0, 0, 0), (0, -1, 0)], mass=0.5)
    pin = Attachment(None, rope, 0)
    pulls = []
    stop = gravity.on_after_step(lambda delta: pulls.append(pin.get_reaction().force.y))
    pulled(rope, -1, (0, -50, 0), 120)
    stop()
    assert np.mean(pulls[60:]) == pytest.approx(0.5 * (60 + G), rel=0.05)
    rope.dispose()
    gravity.step()  # the hold outlives it


def test_rest_waits_for_deformables(earth):
    cloth = deformable("cloth", position=(0, 3, 0), name="sheet")
    with pytest.raises(TimeoutError, match=r"still move: \S*sheet at"):
        earth.run_until_rest(0.6)
    earth.run_until_rest(30)
    assert cloth.get_positions()[:, 1].max() < 0.1
