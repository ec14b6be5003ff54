"""The command and the examples, each in a real window."""

import math

import numpy as np
import pytest
from editor import CAMERA
from formats.robot_files import INERTIAL, LIMIT, joint, link, shape, urdf, written
from PIL import ImageGrab
from samples import outside, outside_file
from support import near
from viewer.windows import EXAMPLES, FOCAL_LENGTH, Window

from drawcall_physics import Matrix44, Vector3
from drawcall_rapier import load_world

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("name", ["vehicle", "character", "pyglet_app"])
def test_example_plays_in_a_window(start, name):
    window = start(EXAMPLES / f"{name}.py", name)
    first = window.picture()

    window.xdotool("keydown", "Up", "key", "space")
    window.wait_for(lambda: (np.abs(window.picture() - first) > 20).mean() > 0.02)

    window.press("Escape")
    assert window.ending() == (0, "")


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


SMALL_GAME = """
from drawcall_physics import Scene
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

viewer = Viewer(Scene(), setup_world(), title="small", size=(560, 320))
viewer.status = "Push the crate on to the plate, and take the coins"
for key, action in {"space": "jump", "e": "use", "f5": "save", "f9": "load"}.items():
    viewer.on_key(key, print, action)
viewer.run()
"""


def test_the_help_fits_between_the_lines_of_a_small_window(start, tmp_path):
    (script := tmp_path / "small.py").write_text(SMALL_GAME)
    window = start(script, "small")

    def right_edge():
        """A strip of the help's card, which the statistics do not reach."""
        return np.asarray(ImageGrab.grab((520, 0, 545, 320), xdisplay=window.display), int)

    plain = right_edge()
    window.press("h")
    window.wait_for(lambda: (abs(right_edge() - plain) > 20).any())

    rows = np.nonzero(abs(right_edge() - plain) > 20)[0]
    assert rows.min() > 40  # below the status
    assert rows.max() < 320 - 35  # above the statistics
