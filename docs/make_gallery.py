"""Draws the README's pictures: each example, stopped at a good moment, and the "clip"."""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from drawcall_physics.viewer import Viewer

ROOT = Path(__file__).resolve().parent.parent
MOMENTS = {  # simulated seconds
    "vehicle": 4.6,
    "character": 3.08,
    "drop": 1.7,
    "bin": 0.42,
    "ragdoll": 0.62,
    "skinned": 0.6,
    "bridge": 2.8,
    "fabric": 0.92,
    "jointed_car": 3,
    "door": 3.9,
    "machine": 1.3,
    "planet": 0.9,
    "river": 5,
    "factory": 15.3,
    "arm": 12.1,
    "quadruped": 5,
    "pole": 0.55,
    "pyglet_app": 0.75,
    "editor": 4,
}


def draw(name: str, seconds: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "full.png")
        script = ROOT / "examples" / f"{name}.py"
        subprocess.run(
            [sys.executable, script, f"--seconds={seconds}", "--image", path], check=True
        )
        picture = Image.open(path).convert("RGB")
    picture = picture.resize((800, 450), Image.Resampling.LANCZOS)
    picture.save(ROOT / "docs" / "images" / f"{name}.jpg", quality=90, subsampling=0, optimize=True)


def record_jump() -> None:
    """The example's script drives up to the ramp, and goes on driving while the viewer records."""
    sys.path.insert(0, str(ROOT / "examples"))
    sys.argv[1:] = ["--seconds=3.7"]
    example = runpy.run_path(str(ROOT / "examples" / "vehicle.py"))
    # A camera that stands still leaves most pixels as they are, which keeps a GIF small.
    camera = {"eye": (-9, 2.9, 63.5), "target": (0, 2.3, 52.5)}
    viewer = Viewer(example["scene"], example["world"], size=(880, 440), **camera)
    viewer.record(ROOT / "docs" / "images" / "vehicle.gif", seconds=2.6, fps=50)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*MOMENTS, "clip"]:
        if name == "clip":
            record_jump()
        else:
            draw(name, MOMENTS[name])
