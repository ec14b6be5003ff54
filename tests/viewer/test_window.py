"""A real window on an X server of our own, with keys and a mouse that xdotool works."""

import json
import math
import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from editor import CAMERA
from formats.robot_files import INERTIAL, LIMIT, joint, link, shape, urdf, written
from PIL import Image, ImageGrab
from samples import outside, outside_file
from support import near

from drawcall_physics import Matrix44, Vector3
from drawcall_rapier import load_world

pytestmark = pytest.mark.slow

APP = Path(__file__).with_name("app.py")
EXAMPLES = Path(__file__).parents[2] / "examples"
WIDTH, HEIGHT = 480, 360
FOCAL_LENGTH = HEIGHT / 2 / math.tan(math.radians(20))  # pixels, for a view of 40°
PATIENCE = 120  # s


class Window:
    """A running program. Each method returns once the X server has the input."""

    def __init__(self, process, display, title):
        self.process, self.display = process, display
        search = "search", "--onlyvisible", "--name", f"^{title}$"
        self.id = self.wait_for(lambda: self.xdotool(*search, check=False).strip())
        self.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        # A new window is visible before it has asked for input, which is lost until it draws.
        self.wait_for(lambda: self.picture().any())

    def xdotool(self, *words, check=True):
        command, env = ["xdotool", *map(str, words)], os.environ | {"DISPLAY": self.display}
        return subprocess.run(
            command, env=env, check=check, capture_output=True, text=True, timeout=PATIENCE
        ).stdout

    def press(self, *keys):
        self.xdotool("key", *keys)

    def point(self, x, y, depth=10):
        """Put the pointer on a point (m) that is this far in front of the camera."""
        column, row = WIDTH / 2 + x * FOCAL_LENGTH / depth, HEIGHT / 2 - y * FOCAL_LENGTH / depth
        self.xdotool("mousemove", "--window", self.id, round(column), round(row))

    def drag(self, start, end, button=1):
        self.point(*start)
        self.xdotool("mousedown", button)
        self.point(*end)
        self.xdotool("mouseup", button)

    def state(self):
        """What the app says of itself, after all input so far."""
        self.press("F1")
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "it does not answer"
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return SimpleNamespace(**json.loads(line))

    def picture(self):
        return np.asarray(ImageGrab.grab((0, 0, WIDTH, HEIGHT), xdisplay=self.display), int)

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, "it did not happen"
            time.sleep(0.03)
        return result

    def ending(self):
        """The exit status, and what was written to stderr."""
        errors = self.process.communicate(timeout=PATIENCE)[1]
        return self.process.returncode, errors


@pytest.fixture(scope="module")
def display(opengl):
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        pytest.skip(f"needs {' and '.join(missing)}: apt-get install xvfb xdotool")
    command = "Xvfb -displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip()  # a free one, written once it is ready
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@pytest.fixture
def start(display, tmp_path):
    processes = []

    def start(script, title):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command, env = [sys.executable, "-W", "error", script], os.environ | {"DISPLAY": display}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes))
        return Window(processes[-1], display, title)

    yield start
    for process in processes:
        with process:
            process.kill()
    # A test that failed must not leave anything held down for the next.
    release = "xdotool mouseup 1 keyup shift keyup w keyup Up"
    subprocess.run(release.split(), env=os.environ | {"DISPLAY": display}, timeout=PATIENCE)


@pytest.fixture
def window(start):
    window = start(APP, "under test")
    window.wait_for(lambda: window.state().steps)
    return window


def middle_of(picture, channel):
    """The column and row of what is red (0) or green (1), or None."""
    others = np.delete(picture, channel, axis=2).max(axis=2)
    rows, columns = np.nonzero(picture[..., channel] > others + 90)
    return (columns.mean(), rows.mean()) if len(rows) else None


@outside
@pytest.mark.parametrize(
    "name", ["panda_finger.dae", "teapot_instancenodes.DAE", "nancolor.obj", "cubevt.obj"]
)
def test_the_command_views_meshes_from_other_tools(start, tmp_path, name):
    arguments = ["view", str(outside_file("files") / name)]
    script = tmp_path / "view.py"
    script.write_text(f"from drawcall_rapier.cli import main\nraise SystemExit(main({arguments}))")

    window = start(script, name)
    window.press("Escape")

    assert window.ending() == (0, "")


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


POSING = """
import json, sys
from drawcall_physics import viewer
from drawcall_rapier.cli import main

class Reporting(viewer.Viewer):
    def __init__(self, scene, world, **options):
        view = {"size": (480, 360), "eye": (0, 0.5, 3), "target": (0, 0.5, 0)}
        super().__init__(scene, world, **options, **view)
        robot = world.articulations[0]
        facts = lambda: {"positions": robot.get_positions().tolist(), "status": self.status}
        self.on_key("f1", lambda: print(json.dumps(facts() | {"time": world.time}), flush=True))

viewer.Viewer = Reporting
sys.exit(main(["view", "bot.urdf"]))
"""


def test_keys_and_the_mouse_pose_a_robot_from_the_command(start, tmp_path):
    # A massless ball, 1 m up on a rod that leans about the line of sight, and a second hinge.
    ball = shape("visual", '<sphere radius="0.15"/>') + shape(
        "collision", '<sphere radius="0.15"/>'
    )
    weight = INERTIAL.replace("<mass", '<origin xyz="0 0 0.5"/><mass')
    links = link("rod", "", weight), link("ball", ball, ""), link("wheel")
    joints = (
        joint("lean", "base", "rod", f'{LIMIT}<axis xyz="0 1 0"/>'),
        joint("weld", "rod", "ball", '<origin xyz="0 0 1"/>', "fixed"),
        joint("turn", "base", "wheel"),
    )
    stand = shape("visual", '<box size="0.1 0.1 0.1"/>', '<origin xyz="0 0 0.05"/>')
    written(tmp_path, "bot.urdf", urdf(link("base", stand), *links, *joints))
    window = start(written(tmp_path, "posing.py", POSING), "bot.urdf")

    def after(seconds):
        end = window.state().time + seconds
        window.wait_for(lambda: window.state().time > end)
        return window.state()

    window.press("Down")
    window.xdotool("keydown", "Left")
    window.wait_for(lambda: window.state().positions[1] < -0.99)
    window.xdotool("keyup", "Left")
    assert after(0.5).positions == near([0, -1])
    assert window.state().status.startswith("turn: -1.000 rad (2 of 2")

    window.point(0, 0.5, depth=3)
    window.xdotool("mousedown", 1)
    window.point(math.sin(0.6), math.cos(0.6) - 0.5, depth=3)
    window.wait_for(lambda: window.state().positions[0] > 0.55)
    after(0.5)
    window.xdotool("mouseup", 1)
    assert after(1).positions == near([0.6, -1], 0.06)

    window.press("r")
    assert after(0.5).positions == near([0, 0])
    window.press("Escape")
    assert window.ending() == (0, "")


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


def test_keys_pause_step_and_slow_the_world(window):
    window.press("p")
    paused = window.state()
    later = window.wait_for(lambda: (now := window.state()).clock > paused.clock + 0.2 and now)
    assert (later.paused, later.steps, later.frames) == (True, paused.steps, paused.frames)

    window.press("n", "n", "n")
    stepped = window.state()
    assert (stepped.steps, stepped.frames) == (paused.steps + 3, paused.frames + 3)

    window.press("t", "p")
    slow = window.wait_for(lambda: (now := window.state()).time > stepped.time + 0.2 and now)
    assert slow.time - stepped.time < 0.5 * (slow.clock - stepped.clock)  # a fifth, at any load


def test_app_hears_its_own_keys_and_may_take_a_built_in_one(window):
    window.xdotool("key", "space", "keydown", "w")
    assert (window.state().presses, window.state().held) == (1, True)

    window.xdotool("keyup", "w", "key", "6", "p")
    state = window.state()
    assert (state.presses, state.held, state.paused) == (2, False, False)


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


@pytest.mark.parametrize("name", ["vehicle", "character", "pyglet_app"])
def test_example_plays_in_a_window(start, name):
    window = start(EXAMPLES / f"{name}.py", name)
    first = window.picture()

    window.xdotool("keydown", "Up", "key", "space")
    window.wait_for(lambda: (np.abs(window.picture() - first) > 20).mean() > 0.02)

    window.press("Escape")
    assert window.ending() == (0, "")


# By their codes on Xvfb's keyboard, because xdotool works Shift by itself for a key that it names.
SHIFT, EQUAL = 50, 21
CODES = {"0": 19, "minus": 20, "tab": 23, "lalt": 64, "a": 38, "slash": 61}


def test_a_key_is_the_same_key_under_shift(window):
    for name, code in CODES.items():
        window.xdotool("keydown", code, "keydown", SHIFT, "keyup", code, "keyup", SHIFT)
        assert window.state().down == []

        window.xdotool("keydown", SHIFT, "keydown", code, "keyup", SHIFT)
        down = window.state().down
        window.xdotool("keyup", code)
        assert (down, window.state().down) == ([name], [])

    assert window.state().heard == [name for name in CODES for _ in range(2)]


def test_a_key_is_also_heard_as_what_it_types(window):
    window.xdotool("keydown", SHIFT, "keydown", EQUAL, "keyup", SHIFT, "keyup", EQUAL)

    assert (window.state().heard, window.state().down) == (["equal", "plus"], [])


def test_a_key_that_was_let_go_in_another_window_is_heard_again(window, start):
    window.xdotool("keydown", "a")
    start(EXAMPLES / "door.py", ".*[Dd]oor.*")
    window.xdotool("keyup", "a", "windowfocus", "--sync", window.id, "key", "a")

    assert window.state().heard == ["a", "a"]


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


def test_editor_is_worked_with_keys_and_mouse(start, tmp_path):
    def saved():
        """The room as S writes it."""
        (path := tmp_path / "room.world").unlink(missing_ok=True)
        window.press("s")
        window.wait_for(path.exists)
        with load_world(path) as world:
            return [(piece.name, tuple(piece.position)) for piece in world.find("room").children]

    def click(point):
        x, y, z = Matrix44.look_at(CAMERA["eye"], CAMERA["target"], (0, 1, 0)) * Vector3(point)
        column, row = round(640 - 2 * FOCAL_LENGTH * x / z), round(360 + 2 * FOCAL_LENGTH * y / z)
        window.xdotool("mousemove", "--window", window.id, column, row, "click", 1)

    def view():
        return np.asarray(ImageGrab.grab((200, 100, 1000, 560), xdisplay=window.display), int)

    window = start(EXAMPLES / "editor.py", "editor")
    first = saved()
    click((0, 0.84, -0.57))  # the chair's back
    window.press("Right", "Right", "d", "Down")
    moved = [("chair", near((0.5, 0, -0.4))), *first[3:], ("chair", near((1.02, 0, -0.15)))]
    assert saved() == [*first[:2], *moved]
    click(table_top := (0.4, 0.75, 0.6))
    window.press("Delete")
    assert saved() == [first[0], *moved]
    window.press("z")
    assert saved() == [*first[:2], *moved]

    saved()  # by the time that this is answered, the last edit has been drawn
    still = view()
    window.press("space")
    window.wait_for(lambda: (abs(view() - still) > 60).mean() > 0.01)
    window.press("space")
    window.wait_for(lambda: (abs(view() - still) > 60).mean() < 0.0005)

    window.press("z", "z", "z", "z")
    assert saved() == first
    click(table_top)
    window.press("Delete", "o")
    search = "search", "--onlyvisible", "--name", "^editor$"
    window.wait_for(lambda: window.xdotool(*search, check=False).strip() != window.id)
    window = Window(window.process, window.display, "editor")
    click(table_top)
    window.press("Left")
    assert saved() == [first[0], ("table", near((-0.25, 0, 0.4))), *first[2:]]
    window.press("Escape")
    assert window.ending() == (0, "")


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


@pytest.fixture
def replay(start):
    return start(APP.with_name("replay_app.py"), "replay")


def wait_for_step(window, step):
    """The cube is drawn a step behind, at 40 pixels a metre, and the knob on a track of 440."""

    def is_shown():
        picture = window.picture()
        knob = np.flatnonzero(picture[-12].min(axis=1) > 250)
        column = WIDTH / 2 + 40 * (max(step - 1, 0) - 4)
        is_there = middle_of(picture[:250], 0) == near((column, HEIGHT / 2), 1)
        return is_there and knob.size and knob.mean() == near(20 + 440 * step / 8, 1)

    window.wait_for(is_shown)


def test_comma_and_full_stop_move_by_a_step_within_the_record(replay):
    wait_for_step(replay, 8)
    for keys, step in (",,,", 5), (".", 6), ("," * 9, 0), ("..", 2), ("." * 9, 8), (",", 7):
        replay.press(*({",": "comma", ".": "period"}[key] for key in keys))
        wait_for_step(replay, step)
    assert replay.state().steps == 8

    replay.press("n")
    replay.wait_for(lambda: middle_of(replay.picture()[:250], 0) == near((400, HEIGHT / 2), 1))
    replay.press("p", "comma")
    assert replay.state().paused


def test_bar_is_dragged_and_the_past_can_be_selected_but_not_pulled(replay):
    def move(column, row, *words):
        replay.xdotool("mousemove", "--window", replay.id, column, row, *words)

    move(20 + 440 * 6 // 8, HEIGHT - 12, "mousedown", 1)
    wait_for_step(replay, 6)
    for column, step in (600, 8), (0, 0), (20 + 440 * 3 // 8 + 20, 3):
        move(column, 100)  # the drag goes on above the bar
        wait_for_step(replay, step)
    replay.xdotool("mouseup", 1)

    move(WIDTH // 2 - 80, HEIGHT // 2, "mousedown", 1)
    assert replay.state().joints == 0
    replay.xdotool("mouseup", 1)
    state = replay.state()
    assert (state.selected, state.steps, state.cube) == (True, 8, near((4, 0, 0)))

    def rows_of_text():
        return (replay.picture()[200:-24, -16].max(axis=1) < 120).sum() // 15

    replay.wait_for(lambda: rows_of_text() == 2)  # its path, and that no more is known
    replay.press(*["period"] * 5)
    replay.wait_for(lambda: rows_of_text() >= 7)


def test_g_switches_the_chosen_layers_and_pictures_are_made_during_a_run(replay, tmp_path):
    replay.press("1", "g")
    assert replay.state().debug is False
    replay.press("g")
    assert replay.state().debug == ["velocities"]

    replay.press("g")
    replay.xdotool("windowsize", replay.id, 300, 200)
    replay.wait_for(lambda: replay.state().shape == [200, 300, 3])
    replay.press("2")
    assert replay.state().steps == 10
    with Image.open(tmp_path / "clip.gif") as clip:
        assert (clip.size, clip.n_frames) == ((300, 200), 2)
    place = 150 + 4 * 200 / 9, 100
    replay.wait_for(lambda: middle_of(replay.picture()[:130, :300], 0) == near(place, 1))
    replay.press("Escape")
    assert replay.ending() == (0, "")
