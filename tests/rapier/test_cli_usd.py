"""USD files in the drawcall command."""

import json
from pathlib import Path

import numpy as np
import pytest
from formats.usd_files import cube, prim, write
from pxr import Usd, UsdGeom
from support import G, near

from drawcall_physics import viewer
from drawcall_rapier.cli import main

Z_UP = 'metersPerUnit = 1\nupAxis = "Z"'
MOON = prim("PhysicsScene moon", "float physics:gravityMagnitude = 1.6")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(file, *options, seconds=1):
    assert (
        main(["simulate", str(file), "--seconds", str(seconds), "--json", "end.json", *options])
        == 0
    )
    return {body["name"]: body for body in json.loads(Path("end.json").read_text())["bodies"]}


@pytest.mark.parametrize(("scenes", "pull"), [([], G), ([MOON], 1.6)])
@pytest.mark.parametrize("up", "YZ")
def test_it_runs_in_the_files_axes_and_gravity(up, scenes, pull):
    header = f'metersPerUnit = 1\nupAxis = "{up}"'
    body = simulate(write(Path("a.usda"), *scenes, cube("a", at=(1, 2, 3)), header=header))["a"]
    down = -np.identity(3)["XYZ".index(up)]
    assert body["linear_velocity"] == near(pull * down, 1e-4)
    assert body["position"] == near((1, 2, 3) + pull / 2 * down, 0.1)


def test_a_model_without_physics_is_dropped_along_its_own_up_axis():
    write(Path("slab.usda"), prim("Cube a", scale=(2, 1, 0.25)), header=Z_UP)
    assert simulate("slab.usda", seconds=3)["slab"]["position"] == near((0, 0, 0.25))


def test_view_takes_a_file(monkeypatch):
    shown = []

    class Window:
        def __init__(self, scene, world, **options):
            self.run = lambda: shown.append((scene.find("a").position, world.gravity))

    monkeypatch.setattr(viewer, "Viewer", Window)
    assert main(["view", str(write(Path("a.usda"), cube("a", at=(1, 2, 3)), header=Z_UP))]) == 0
    assert shown == [(near((1, 2, 3)), near((0, 0, -G)))]


@pytest.mark.parametrize("name", ["card.obj", "card.usda"])
def test_any_input_is_recorded(name):
    Path("card.obj").write_text("v 0 0 0\nv 0 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2 4\n")
    write(Path("card.usda"), cube("card", at=(0, 9, 0)))
    end = simulate(name, "--record", "run.usdz", seconds=0.5)["card"]["position"]
    stage = Usd.Stage.Open("run.usdz")
    (card,) = (one for one in stage.Traverse() if one.GetName() == "card")
    start, last = (UsdGeom.Xformable(card).ComputeLocalToWorldTransform(t)[3] for t in (0, 30))
    assert stage.GetEndTimeCode() == 30
    assert list(last)[:3] == near(end, 1e-4)
    assert start[1] - last[1] > 0.3


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--record", "a.usda"], "would replace the model"),
        (["--record", "part.usda"], "would replace a file that the model uses"),
        (["--record", "b.usda", "--json", "b.usda"], "--json and --record both name"),
        (["--record", "run.mp4"], "ends in one of .usd"),
    ],
)
def test_a_recording_replaces_no_input(capsys, options, problem):
    before = write(Path("part.usda"), cube("c")).read_text()
    write(Path("a.usda"), prim("a", meta="references = @part.usda@</c>"))
    with pytest.raises(SystemExit, match="2"):
        main(["simulate", "a.usda", "--seconds", "1", *options])
    assert problem in capsys.readouterr().err
    assert Path("part.usda").read_text() == before


def test_what_cannot_be_mapped_needs_lenient(capsys):
    write(Path("a.usda"), cube("a"), prim("PhysxPhysicsGearJoint gear"))
    assert main(["simulate", "a.usda", "--seconds", "0"]) == 1
    assert "/gear has the schema" in capsys.readouterr().err
    assert list(simulate("a.usda", "--lenient")) == ["a"]
