"""What a real window shows, and how its run ends."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import near
from viewer.windows import APP, FOCAL_LENGTH, HEIGHT, WIDTH, middle_of

pytestmark = pytest.mark.slow


def test_text_is_twice_as_tall_on_a_screen_of_192_dpi(start, display, tmp_path):
    if not shutil.which("xprop"):
        pytest.skip("needs xprop: apt-get install x11-utils")
    script = tmp_path / "status.py"
    script.write_text(
        "from drawcall_physics import Scene, viewer\n"
        "from drawcall_rapier import setup_world\n"
        "import pyglet.display\n"
        "title = str(pyglet.display.get_display().get_default_screen().get_dpi())\n"
        "app = viewer.Viewer(Scene(), setup_world(), title=title, size=(480, 360))\n"
        "app.status = 'H'\n"
        "app.run()\n"
    )

    def card_height(dpi):
        setting = "-f", "RESOURCE_MANAGER", "8s", "-set", "RESOURCE_MANAGER", f"Xft.dpi: {dpi}"
        subprocess.run(["xprop", "-display", display, "-root", *setting], check=True)
        window = start(script, str(dpi))
        # The dark card behind the status is all that there is in the top left corner.
        rows = (window.picture()[:150, :60].max(axis=2) < 120).any(axis=1)
        window.process.kill()
        return int(rows.sum())

    assert card_height(192) / card_height(96) == pytest.approx(2, abs=0.1)  # whole pixels


def test_help_status_and_overlay_show_and_stay_out_of_the_way(window, tmp_path):
    window.wait_for(lambda: middle_of(window.picture(), 0))
    plain = window.picture()

    def changed(rows, columns):
        return (np.abs(window.picture() - plain)[rows, columns] > 20).any()

    for key, *area in (("h", np.s_[:100], np.s_[-100:]), ("g", np.s_[140:220], np.s_[200:280])):
        window.press(key)
        window.wait_for(lambda area=area: changed(*area))
        window.press(key)
        window.wait_for(lambda area=area: not changed(*area))
    window.press("7")
    window.wait_for(lambda: changed(np.s_[:40], np.s_[:100]))

    window.press("F12", "F12")
    window.state()
    for name in ("screenshot-001.png", "screenshot-002.png"):
        with Image.open(tmp_path / name) as image:
            assert (np.asarray(image)[:300] == plain[:300]).all()  # with no text on it


def test_picture_follows_the_scene_and_the_windows_size(window):
    def wait_until(channel, place):
        window.wait_for(lambda: middle_of(window.picture(), channel) == place)

    window.press("1")
    wait_until(1, near((WIDTH / 2 + 0.3 * FOCAL_LENGTH, HEIGHT / 2 - 0.2 * FOCAL_LENGTH), 3))
    window.press("2")
    wait_until(0, None)
    window.press("2")
    wait_until(0, near((WIDTH / 2, HEIGHT / 2), 1))
    window.xdotool("windowsize", window.id, 300, 200)
    wait_until(0, near((150, 100), 1))
    window.press("3")
    wait_until(0, None)


def test_picture_after_many_edits_equals_one_drawn_afresh(start, tmp_path):
    window = start(APP.with_name("editor.py"), "editor")
    window.wait_for(lambda: window.state().done)
    window.press("F12", "Escape")
    assert window.ending() == (0, "")

    with Image.open(tmp_path / "screenshot-001.png") as a, Image.open(tmp_path / "fresh.png") as b:
        kept, fresh = np.asarray(a, int), np.asarray(b, int)
    assert (np.ptp(fresh, axis=2) > 90).mean() > 0.02  # there are coloured things in it
    assert np.abs(kept - fresh).max() <= 1


def test_camera_follows_a_node(window):
    window.press("4")
    window.wait_for(lambda: window.state().cube[0] > 0.5)
    window.press("5")

    x = window.state().cube[0]
    window.wait_for(lambda: window.state().eye == near((x, 0, 10)))
    assert window.state().target == near((x, 0, 0))


def test_disposing_the_world_ends_the_run(window):
    window.press("9")

    assert window.ending() == (0, "")


def test_error_in_a_callback_comes_out_of_run(window):
    window.press("8")

    status, errors = window.ending()
    assert (status, errors.splitlines()[-1]) == (1, "ZeroDivisionError: division by zero")
