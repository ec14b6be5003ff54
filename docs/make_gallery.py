"""Draws the README's pictures: each example, stopped at a good moment."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
MOMENTS = {  # simulated seconds
    "vehicle": 4.6,
    "character": 3.08,
    "drop": 1.7,
    "bin": 0.42,
    "ragdoll": 0.62,
    "skinned": 0.6,
    "bridge": 2.8,
    "jointed_car": 3,
    "door": 3.9,
    "machine": 1.3,
    "planet": 0.9,
    "river": 5,
    "factory": 15.3,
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
    if name != "vehicle":  # which heads the README, at full size
        picture = picture.resize((800, 450), Image.Resampling.LANCZOS)
    picture.save(ROOT / "docs" / "images" / f"{name}.jpg", quality=90, subsampling=0, optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or MOMENTS:
        draw(name, MOMENTS[name])
