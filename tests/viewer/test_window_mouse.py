"""The mouse in a real window: it pulls, selects and moves the camera."""

import math

import numpy as np
import pytest
from support import near
from viewer.windows import FOCAL_LENGTH, HEIGHT, WIDTH, middle_of

pytestmark = pytest.mark.slow


TOWING = """
import json
from drawcall_physics import Cloth, PlaneGeometry, Quaternion, Scene
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

world = setup_world(gravity=(0, 0, 0))
upright = Quaternion.from_x_rotation(1.5708)
cloth = Cloth(PlaneGeometry(2, 2, (4, 4)), color="#f00", linear_damping=2, quaternion=upright)
view = {"size": (480, 360), "eye": (0, 0, 10), "target": (0, 0, 0)}
viewer = Viewer(Scene().add(cloth), world, title="towing", history=5, **view)
facts = lambda: {"middle": cloth.get_positions()[12].tolist(), "selected": viewer.selected is cloth}
viewer.on_key("f1", lambda: print(json.dumps(facts()), flush=True))
viewer.run()
"""


def test_the_mouse_selects_and_tows_a_cloth(start, tmp_path):
    (tmp_path / "tow.py").write_text(TOWING)
    window = start(tmp_path / "tow.py", "towing")
    window.point(0, 0)
    window.xdotool("mousedown", 1)
    window.point(2, 1)
    window.wait_for(lambda: math.dist(window.state().middle, (2, 1, 0)) < 0.05)
    window.wait_for(lambda: middle_of(window.picture(), 0)[0] > WIDTH / 2 + 0.1 * FOCAL_LENGTH)
    window.xdotool("mouseup", 1)
    assert not window.state().selected

    window.press("r")
    window.wait_for(lambda: math.dist(window.state().middle, (0, 0, 0)) < 0.05)
    window.point(0.3, 0.3)
    window.xdotool("click", 1)
    window.wait_for(lambda: window.state().selected)
    window.press("Escape")
    assert window.ending() == (0, "")


def test_mouse_pulls_a_body_with_a_limited_force_and_r_puts_it_back(window):
    window.point(0, 0)
    window.xdotool("mousedown", 1)
    window.point(3, 2, depth=9.5)  # it is held by its front face

    window.wait_for(lambda: window.state().front == near((3, 2, 0.5), 0.03))
    held = window.state()
    assert (held.joints, held.eye) == (1, [0, 0, 10])
    # A spring with no limit would start it at over 400 m/s².
    assert held.fastest_gain == pytest.approx(60, rel=0.05)

    window.xdotool("mouseup", 1)
    assert window.state().joints == 0

    window.press("r")
    assert (window.state().cube, window.state().resets) == ([0, 0, 0], 1)


@pytest.mark.parametrize("key", ["r", "3"], ids=["reset", "disposal"])
def test_hold_ends_with(window, key):
    window.point(0, 0)
    window.xdotool("mousedown", 1)
    assert window.state().joints == 1

    window.press(key)
    window.point(1, 1)
    assert window.state().joints == 0

    window.xdotool("mouseup", 1)
    window.press("Escape")
    assert window.ending() == (0, "")


def test_mouse_orbits_zooms_and_pans(window):
    window.drag((-3, 0), (-2, -1))  # from the static post, which cannot be pulled
    orbited = window.state()
    assert math.hypot(*orbited.eye) == near(10)
    assert orbited.eye[0] < -1 < 1 < orbited.eye[1]  # the scene turns with the pointer
    assert (orbited.target, orbited.cube) == ([0, 0, 0], [0, 0, 0])

    window.xdotool("click", 4)
    assert window.state().eye == near(np.multiply(orbited.eye, 0.88))
    window.xdotool("click", 5)

    window.xdotool("keydown", "shift")
    window.drag((0, 0), (2, 1))
    window.xdotool("keyup", "shift")
    assert window.state().cube == [0, 0, 0]
    place = WIDTH / 2 + 0.2 * FOCAL_LENGTH, HEIGHT / 2 - 0.1 * FOCAL_LENGTH
    window.wait_for(lambda: middle_of(window.picture(), 0) == near(place, 3))

    window.press("f")  # the cube and the post lie either side of x = -1.5
    assert window.state().target == near((-1.5, 0, 0), 0.4)


def is_highlighted(picture):
    red, green, blue = np.moveaxis(picture, 2, 0)
    return (np.minimum(green, blue) > red + 60) & (abs(green - blue) < 45)


def test_click_selects_and_a_drag_does_not(window):
    plain = window.picture()
    for place, selected in ((0, 0), "dynamic"), ((-3, 0), "static"), ((0, 3), None):
        window.point(*place)
        window.xdotool("click", 1)
        state = window.state()
        assert (state.selected, state.joints, state.cube) == (selected, 0, near([0, 0, 0]))
        if selected:
            column = round(WIDTH / 2 + place[0] * FOCAL_LENGTH / 10)
            window.wait_for(
                lambda column=column: is_highlighted(window.picture())[HEIGHT // 2, column]
            )
            card = np.s_[-60:-20, -40:-20]
            assert window.picture()[card].mean() < plain[card].mean() - 30
    window.wait_for(lambda: not is_highlighted(window.picture())[HEIGHT // 2].any())
    window.drag((0, 0), (1, 0))
    assert window.state().selected is None


def test_o_keeps_sizes_and_then_the_mouse_works_along_parallel_rays(window):
    height = 10 * HEIGHT / FOCAL_LENGTH
    window.press("o")
    assert (window.state().ortho_height, window.state().eye) == (near(height), near((0, 0, 10)))

    window.point(0, 0)
    window.xdotool("mousedown", 1)
    window.point(3, 2)  # in perspective, its front face would come to 95% of that
    window.wait_for(lambda: window.state().front == near((3, 2, 0.5), 0.02))
    window.xdotool("mouseup", 1, "key", "r", "click", 4, "click", 4)
    zoomed = window.state()
    assert (zoomed.ortho_height, zoomed.eye) == (near(0.88**2 * height), near((0, 0, 10)))

    window.drag((0, 0), (2, 1), button=2)
    place = WIDTH / 2 + 0.2 * FOCAL_LENGTH, HEIGHT / 2 - 0.1 * FOCAL_LENGTH
    window.wait_for(lambda: middle_of(window.picture(), 0) == near(place, 1.5))

    window.press("o")
    assert (window.state().ortho_height, window.state().eye[2]) == (None, near(0.88**2 * 10))
    window.press("o")
    window.xdotool("click", 5, "click", 5)
    assert window.state().eye[2] == near(10)  # it backs away, so as to leave nothing behind it


def test_without_the_mouse_pull_a_drag_on_a_body_orbits(window):
    before = window.state()
    window.press("F2")
    window.point(0, 0)
    window.xdotool("mousedown", 1)
    window.point(2, 0)
    held = window.state()
    window.xdotool("mouseup", 1)

    assert (held.joints, held.cube) == (0, before.cube)
    assert held.eye != before.eye
