"""The examples, run as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "tests" / "data" / "models"


def run_example(name, *arguments):
    return subprocess.run(
        [sys.executable, "-W", "error", ROOT / "examples" / name, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize("models", [(), ("featuretype.STL", "tube.obj")], ids=["alone", "models"])
def test_drop_brings_every_body_to_rest_in_the_bowl(models):
    result = run_example("drop.py", *(MODELS / name for name in models))

    assert (result.returncode, result.stderr) == (0, "")
    count = 300 + len(models)
    assert f"{count} of {count} bodies came to rest" in result.stdout
    assert re.search(r"\d ms per step", result.stdout)
    heights = dict(re.findall(r"(\S+) rests at a height of (\S+) m", result.stdout))
    assert tuple(heights) == models
    # Models start at 8 m or more. The bowl's bottom is at 0 and its corners are at 6 m.
    assert all(0 < float(height) < 6 for height in heights.values())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("missing.obj", None),
        ("empty.stl", ""),
        ("prose.ply", "This is not a mesh.\n"),
        ("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n"),
    ],
)
def test_drop_names_a_bad_file_in_one_line(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_text(content)

    result = run_example("drop.py", tmp_path / name)

    assert (result.returncode, result.stdout) == (1, "")
    [message] = result.stderr.splitlines()
    assert name in message
