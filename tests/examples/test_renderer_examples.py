"""The examples of the adapters, run without a screen."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# Red, orange, yellow, teal and blue, in degrees.
HUES = 358, 25, 43, 173, 215


def python(*arguments):
    return subprocess.run(
        [sys.executable, "-W", "error", *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        env={name: value for name, value in os.environ.items() if name != "DISPLAY"},
    )


def write(renderer, path):
    result = python(EXAMPLES / f"with_{renderer}.py", path)
    if "Unsupported features were requested" in result.stderr:  # of OpenGL in software
        pytest.skip("pygfx needs Vulkan, as from mesa-vulkan-drivers")
    assert result.returncode == 0, result.stderr
    return path


@pytest.mark.parametrize("renderer", ["pygfx", "panda3d", "ursina"])
def test_the_pyramid_is_pictured_upright(opengl, renderer, tmp_path):
    with Image.open(write(renderer, tmp_path / "frame.png")) as picture:
        hue, saturation, value = np.array(picture.convert("RGB").convert("HSV"), float).T
    heights = []
    for wanted in HUES:
        is_near = np.abs((hue * 360 / 255 - wanted + 180) % 360 - 180) < 6
        _, rows = np.nonzero(is_near & (saturation > 120) & (value > 80))
        assert len(rows) > 500
        heights.append(-rows.mean())
    assert heights == sorted(heights)


def test_viser_saves_a_page(tmp_path):
    assert "<html" in write("viser", tmp_path / "page.html").read_text("utf-8")


def test_rerun_records_four_seconds(tmp_path):
    read = """
import sys, rerun
chunks = rerun.chunk.RrdReader(sys.argv[1]).stream()
tables = [chunk.to_record_batch() for chunk in chunks]
poses = [table for table in tables if "InstancePoses3D:translations" in table.schema.names]
print(len({time for table in poses for time in table["time"].cast("int64").to_pylist()}))
"""
    result = python("-c", read, write("rerun", tmp_path / "run.rrd"))
    assert int(result.stdout) == pytest.approx(4 * 60, abs=2), result.stderr
