"""The drawcall command, run as a user runs it."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from formats.gltf_files import BALL, Draft
from formats.mesh_samples import binary_stl, dae
from formats.robot_files import GYMNASIUM, PANDA, SOLO, arm, mjcf, shape
from PIL import Image
from samples import outside, outside_file, tube
from support import G, ball, box, near

from drawcall_physics import (
    BoxGeometry,
    Group,
    Mesh,
    MeshCollider,
    RigidBody,
    Scene,
    UnsupportedError,
    save_gltf,
    viewer,
)
from drawcall_rapier.cli import main

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
COMMAND = [sys.executable, "-m", "drawcall_rapier"]
CARD = "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n"
WEDGE = """ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 2
property list uchar int vertex_indices
end_header
0 0 0
4 0 0
0 0 4
1 1 1
3 0 1 2
3 0 3 1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, gravity):
    """A working folder with `fall.glb`, in which a spinning ball falls from 10 m."""
    monkeypatch.chdir(tmp_path)
    falling = ball(name="ball", position=(0, 10, 0), velocity=(1, 0, 0), spin=(0, 2, 0))
    save_gltf(Scene().add(falling, box(type="static", position=(-9, 0, 0))), "fall.glb")


@pytest.fixture
def drawcall(capsys):
    """Runs the command in this process, and gives its status, output and error lines."""

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        output, errors = capsys.readouterr()
        return status, output, errors.splitlines()

    return call


def bodies_after(drawcall, file, seconds):
    status, output, errors = drawcall("simulate", file, "--seconds", seconds, "--json", "-")
    assert (status, errors) == (0, [])
    return {body["name"]: body for body in json.loads(output)["bodies"]}


def test_the_script_and_the_module_are_the_same_command():
    module, function = PROJECT["scripts"]["drawcall"].split(":")
    result = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True)

    assert getattr(import_module(module), function) is main
    assert (result.returncode, result.stdout) == (0, f"drawcall {PROJECT['version']}\n")


@pytest.mark.parametrize(
    ("command", "word"), [((), "simulate"), (("view",), "FILE"), (("simulate",), "--seconds")]
)
def test_help(drawcall, command, word):
    status, output, _ = drawcall(*command, "--help")

    assert status == 0
    assert word in output


def test_the_report_has_each_body_after_the_time_asked_for(drawcall):
    status, output, errors = drawcall("simulate", "fall.glb", "--seconds", 1, "--json", "end.json")

    assert (status, output, errors) == (0, "Simulated 1 s. Moving bodies: 1, asleep: 0.\n", [])
    report = json.loads(Path("end.json").read_text())
    assert (report["file"], report["time"], report["steps"]) == ("fall.glb", near(1), 60)
    falling, block = report["bodies"]
    assert falling.pop("path").endswith("/ball")
    assert falling == {
        "name": "ball",
        "type": "dynamic",
        "position": near([1, 10 - G / 2, 0], G / 120),  # half a step's lead at most
        "quaternion": near([0, np.sin(1), 0, np.cos(1)]),
        "linear_velocity": near([1, -G, 0]),
        "angular_velocity": near([0, 2, 0]),
        "sleeping": False,
    }
    assert (block["type"], block["position"]) == ("static", [-9, 0, 0])


def test_no_seconds_reports_the_start(drawcall):
    assert bodies_after(drawcall, "fall.glb", 0)["ball"]["position"] == [0, 10, 0]


def test_a_gltf_model_with_no_physics_comes_to_rest_on_a_floor(drawcall):
    plank = Mesh(BoxGeometry(1, 0.5, 1), scale=(3, 1, 2))
    save_gltf(Group(position=(500, -40, 0)).add(plank), "plank.gltf")

    assert bodies_after(drawcall, "plank.gltf", 0)["plank"]["position"] == near([0, 1.25, 0])
    assert bodies_after(drawcall, "plank.gltf", 3)["plank"]["position"] == near([0, 0.25, 0])


@pytest.mark.parametrize(
    ("name", "content", "height"),
    [
        ("card.obj", CARD.encode(), 0.01),
        ("wedge.ply", WEDGE.encode(), 0.5),
        ("part.STL", binary_stl(), 1.5),
        ("part.dae", dae(meter=0.5).encode(), 0.75),
    ],
    ids=["flat obj", "ply", "stl", "dae"],
)
def test_a_mesh_file_comes_to_rest_on_a_floor(drawcall, name, content, height):
    Path(name).write_bytes(content)

    model = bodies_after(drawcall, name, 5)[Path(name).stem]

    assert model["sleeping"]
    assert model["position"][1] == near(height)


@outside
@pytest.mark.parametrize(
    "name", ["panda_finger.dae", "teapot_instancenodes.DAE", "nancolor.obj", "cubevt.obj"]
)
def test_meshes_from_other_tools_fall_and_stay_on_the_floor(drawcall, name):
    file = outside_file("files") / name
    start, end = (bodies_after(drawcall, file, seconds)[file.stem] for seconds in (0, 30))

    assert 0 < end["position"][1] < start["position"][1]
    assert end["sleeping"]


@pytest.mark.parametrize("name", ["fall.glb", "part.stl", "wedge.ply", "part.dae"])
def test_simulating_needs_no_extra_and_no_bars_without_a_terminal(name):
    Path("part.stl").write_bytes(binary_stl())
    Path("wedge.ply").write_text(WEDGE)
    Path("part.dae").write_bytes(dae().encode())
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['PIL', 'trimesh', 'pyglet', 'tqdm']));"
        "from drawcall_rapier.cli import main; sys.exit(main())"
    )

    def run_bare(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    simulated, viewed = (
        run_bare("simulate", name, "--seconds=1"),
        run_bare("view", name),
    )

    assert (simulated.returncode, simulated.stderr) == (0, "")
    assert (viewed.returncode, viewed.stderr.count("\n")) == (1, 1)
    assert "drawcall-physics[viewer]" in viewed.stderr


def test_a_warning_is_one_line_and_the_run_goes_on(drawcall):
    Path("lined.obj").write_text(CARD + "l 1 2\n")

    status, _, errors = drawcall("simulate", "lined.obj", "--seconds", 0.1)

    assert (status, len(errors)) == (0, 1)
    assert errors[0].startswith("drawcall: warning: ")
    assert "lined.obj" in errors[0]


@pytest.mark.parametrize(
    ("arguments", "status", "word"),
    [
        ("", 2, "COMMAND"),
        ("simulate fall.glb", 2, "--seconds"),
        ("simulate fall.glb --seconds -1", 2, "'-1'"),
        ("simulate fall.glb --seconds nan", 2, "'nan'"),
        ("simulate fall.glb --seconds soon", 2, "'soon'"),
        ("simulate fall.glb --seconds 1 --json absent/end.json", 2, "no folder absent"),
        ("simulate fall.glb --seconds 1 --image .", 2, "is a folder"),
        ("simulate fall.glb --seconds 1 --image end.jpg", 2, "ends in .png"),
        ("simulate absent.glb --seconds 1", 1, "absent.glb"),
        ("view absent.obj", 1, "absent.obj"),
        ("simulate cut.glb --seconds 1", 1, "cut.glb"),
        ("simulate notes.txt --seconds 1", 1, "notes.txt"),
        ("simulate empty.gltf --seconds 1", 1, "nothing to simulate"),
        ("simulate dot.obj --seconds 1", 1, "dot.obj is 0 m across"),
    ],
)
def test_an_error_is_one_line(drawcall, arguments, status, word):
    Path("cut.glb").write_bytes(Path("fall.glb").read_bytes()[:100])
    Path("notes.txt").write_text("hello")
    Path("dot.obj").write_text("v 1 1 1\n" * 3 + "f 1 2 3\n")
    save_gltf(Scene(), "empty.gltf")

    result, output, errors = drawcall(*arguments.split())

    assert (result, output, len(errors)) == (status, "", 1)
    assert errors[0].startswith("drawcall: error: ")
    assert word in errors[0]


def test_the_image_shows_the_last_moment(drawcall):
    try:
        viewer.save_image(Mesh(BoxGeometry()), "probe.png")
    except UnsupportedError as error:
        pytest.skip(str(error))
    save_gltf(Mesh(BoxGeometry(), color="#ff0000"), "red.glb")

    status, _, errors = drawcall("simulate", "red.glb", "--seconds", 2, "--image", "end.png")

    assert (status, errors) == (0, [])
    red, green, _ = np.asarray(Image.open("end.png").convert("RGB"), int).transpose(2, 0, 1)
    assert 0.002 < np.mean(red > green + 60) < 0.9


def robot_after(drawcall, file, *options):
    status, output, errors = drawcall("simulate", file, "--seconds", 1, "--json", "-", *options)
    assert (status, errors) == (0, [])
    report = json.loads(output)
    return report["articulations"][0], {body["name"]: body for body in report["bodies"]}


def test_a_urdf_stands_on_a_floor_and_holds_its_pose(drawcall):
    robot, bodies = robot_after(drawcall, PANDA)

    assert robot["joint_names"][3] == "panda_joint4"
    assert robot["positions"] == near([0, 0, 0, -0.07, 0, 0, 0, 0])
    assert bodies["panda_link0"]["type"] == "static"
    assert bodies["panda_link1"]["position"] == near([0, 0.333, 0])


def test_a_floating_robot_stands_on_its_feet_and_a_fixed_one_hangs_above_them(drawcall):
    (robot, standing), (_, hanging) = (
        robot_after(drawcall, SOLO, *o) for o in (["--floating"], [])
    )

    assert robot["positions"] == near([0] * 12)
    assert standing["base_link"]["type"] == "dynamic"
    assert standing["FL_FOOT"]["position"][1] == near(0.016, 0.003)  # its radius
    assert hanging["FL_FOOT"]["position"][1] > 0.02


def test_an_mjcf_file_holds_only_its_actuated_joints(drawcall):
    robot, bodies = robot_after(drawcall, GYMNASIUM / "inverted_pendulum.xml")

    assert "floor" not in bodies
    assert robot["positions"][0] == near(0)
    assert robot["positions"][1] > 0.01


def test_floating_is_for_robots(drawcall):
    status, _, [error] = drawcall("simulate", "fall.glb", "--seconds", 0, "--floating")

    assert status == 2
    assert "--floating is for robots" in error


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bot.urdf", arm(shape("collision", '<mesh filename="card.obj"/>'))),
        ("bot.xml", mjcf("", '<asset><mesh file="card.obj"/></asset>')),
    ],
    ids=["urdf", "mjcf"],
)
def test_an_output_does_not_replace_a_robots_mesh(drawcall, name, text):
    Path(name).write_text(text)
    Path("card.obj").write_text(CARD)

    assert drawcall("simulate", name, "--seconds", 0, "--json", "card.obj")[0] == 2
    assert Path("card.obj").read_text() == CARD


def test_view_hands_the_scene_and_its_world_to_the_viewer(drawcall, monkeypatch):
    shown = []

    class Window:
        def __init__(self, scene, world, *, title, history):
            self.run = lambda: shown.append((scene.find("ball") in world.bodies, title))

    monkeypatch.setattr(viewer, "Viewer", Window)

    assert drawcall("view", "fall.glb") == (0, "", [])
    assert shown == [(True, "fall.glb")]


def shown_on_a_terminal(command, pattern):
    """Interrupts the command once it shows the pattern."""
    if os.name != "posix":
        pytest.skip("needs a pseudo-terminal")
    screen, terminal = os.openpty()
    import_module("termios").tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while not re.search(pattern, shown):
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 1000)
                assert len(shown) < 20_000, shown
        finally:
            process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130
    return shown


def test_a_long_run_on_a_terminal_shows_a_bar_and_can_be_interrupted():
    save_gltf(ball(gravity_scale=0), "still.glb")
    command = [*COMMAND, "simulate", "still.glb", "--seconds", "1e6"]

    assert b"/60000000" in shown_on_a_terminal(command, rb"step/s")


# Stands still at the third report of progress, so that the load is long on any machine.
STALLING = """
import itertools, sys, time
from drawcall_physics import progress
from drawcall_rapier.cli import main
advance, calls = progress.advance, itertools.count(1)
progress.advance = lambda *work: (advance(*work), next(calls) == 3 and time.sleep(90))
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("long.obj", rb"Reading long.obj: +75%\|"),
        ("tubes.glb", rb"Decomposing the meshes of tubes.glb: 1 done"),
    ],
)
def test_a_long_load_on_a_terminal_shows_how_far_it_is(name, pattern):
    Path("long.obj").write_text("v 0 0 0\n" * 2**17 + CARD)  # four blocks
    tubes = (MeshCollider(tube(sides), "trimesh") for sides in (6, 7))
    save_gltf(RigidBody(type="kinematic").add(*tubes), "tubes.glb")
    Path("tubes.glb").write_bytes(
        Path("tubes.glb").read_bytes().replace(b'"isKinematic":true', b'"mass":1'.ljust(18))
    )
    command = [sys.executable, "-c", STALLING, "simulate", name, "--seconds=0"]

    assert b"Traceback" not in shown_on_a_terminal(command, pattern)


@pytest.fixture
def models_with_parts():
    """Models that name other files, and other ways to those files."""
    Path("maps").mkdir()
    for name in ("maps/old wood.png", "data.bin", "lamp.ies"):
        Path(name).write_text(name)
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "absent/../data.bin"}, {"uri": "nul\0"}],
        "images": [{"uri": "maps/old%20wood.png"}],
        "extensions": {"EXT_lights_ies": {"lights": [{"uri": "lamp.ies"}]}},
    }
    Path("room.gltf").write_text(json.dumps(gltf))
    Path("card.obj").write_text("mtllib absent.mtl maps/my card.mtl\r\n" + CARD)
    Path("maps/my card.mtl").write_text("newmtl wood\n\tmap_Kd -s 2 2 2 old wood.png\n")
    textured = "comment TextureFile maps\\old wood.png\nelement vertex"
    Path("wedge.ply").write_text(WEDGE.replace("element vertex", textured))
    image = (
        "<library_images><image><init_from>maps/old%20wood.png</init_from></image></library_images>"
    )
    Path("part.dae").write_bytes(dae(library=image).encode())
    Path("soft.json").symlink_to("fall.glb")
    os.link("fall.glb", "hard.png")


@pytest.mark.parametrize(
    ("model", "option", "output"),
    [
        ("fall.glb", "--json", "fall.glb"),
        ("fall.glb", "--json", "maps/../fall.glb"),
        ("fall.glb", "--json", "soft.json"),
        ("fall.glb", "--image", "hard.png"),
        ("room.gltf", "--json", "data.bin"),
        ("room.gltf", "--json", "lamp.ies"),
        ("room.gltf", "--image", "maps/old wood.png"),
        ("card.obj", "--json", "maps/my card.mtl"),
        ("card.obj", "--image", "maps/old wood.png"),
        ("wedge.ply", "--image", "maps/old wood.png"),
        ("part.dae", "--image", "maps/old wood.png"),
        ("part.dae", "--json", "part.dae"),
    ],
)
def test_an_output_that_is_part_of_the_model_is_refused(
    drawcall, models_with_parts, model, option, output
):
    before = Path(output).read_bytes()

    status, said, errors = drawcall("simulate", model, "--seconds", 0, option, output)

    assert (status, said, len(errors)) == (2, "", 1)
    assert f"{option} {Path(output)} would replace" in errors[0]
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("model", ["fall.glb", "card.obj", "wedge.ply", "part.dae"])
def test_an_output_may_replace_any_other_file(drawcall, models_with_parts, model):
    assert drawcall("simulate", model, "--seconds", 0, "--json", "data.bin")[0] == 0
    assert json.loads(Path("data.bin").read_text())["file"] == model


def test_the_two_outputs_cannot_be_one_file(drawcall):
    status, _, errors = drawcall(
        "simulate", "fall.glb", "--seconds=0", "--json=a.png", "--image=./a.png"
    )

    assert (status, os.listdir()) == (2, ["fall.glb"])
    assert "both name a.png" in errors[0]


NASTY, ESCAPED = "ä\x1b[2J\x07\x9b\n\u202e", r"ä\x1b[2J\x07\x9b\n\u202e"


@pytest.mark.parametrize(
    "arguments",
    [
        ["warns.gltf"],
        ["fails.gltf"],
        ["lacks.gltf"],
        [f"{NASTY}.glb"],
        [f"{NASTY}.txt"],
        ["fall.glb", f"--json={NASTY}/end.json"],
        ["fall.glb", NASTY],
    ],
    ids=ascii,
)
def test_control_characters_never_reach_the_terminal(drawcall, tmp_path, arguments):
    for name, scale in (("warns.gltf", (1, 2, 1)), ("fails.gltf", (1, 0, 1))):
        draft = Draft(tmp_path)
        draft.node(NASTY, collider=BALL, scale=scale)
        draft.write(name)
    draft = Draft(tmp_path)
    draft.node("model", mesh=draft.mesh())
    draft.write("lacks.gltf", uri=NASTY)
    Path(f"{NASTY}.txt").write_text("hello")

    _, _, errors = drawcall("simulate", *arguments, "--seconds=0")

    assert ESCAPED in errors[0]
    assert all(line.startswith("drawcall: ") and line.isprintable() for line in errors)
