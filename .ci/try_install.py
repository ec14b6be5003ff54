"""Installs the package as a user would, outside the checkout, and tries it there.

python .ci/try_install.py dist/drawcall_physics-*.whl    (or an sdist, or git+file://...)
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [
    name for name in _PROJECT["optional-dependencies"] if name not in ("bench", "dev", "docs")
]
_UNWANTED = ("PYTHONPATH", "VIRTUAL_ENV", "PYO3_PYTHON", "DISPLAY", "WAYLAND_DISPLAY")
_FIXTURE_TEST = "def test_fixture(physics_world):\n    assert physics_world.bodies == ()\n"
_TYPED = """
from importlib.resources import files
for package, name in [
    ("drawcall_physics", "py.typed"),
    ("drawcall_rapier", "py.typed"),
    ("drawcall_rapier", "_native.pyi"),
]:
    assert (files(package) / name).is_file(), name
"""


class Environment:
    """A clean virtual environment in a folder, where its programs run with no screen."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        venv.create(self.folder / "venv", with_pip=True)

    def run(self, program: str, *arguments: str) -> str:
        programs = self.folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        variables = {name: value for name, value in os.environ.items() if name not in _UNWANTED}
        command = [str(programs / program), *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True)

    def pip(self, *arguments: str) -> None:
        self.run("python", "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def wheel_of(source: str, place: Environment) -> Path:
    """Compile once, for all the environments. A wheel is only copied."""
    place.pip("wheel", "--no-deps", "--wheel-dir=wheels", source)
    (wheel,) = (place.folder / "wheels").iterdir()
    return wheel


def try_plain(wheel: Path, place: Environment) -> None:
    """Raise unless the quick start, the command and the pytest fixture work."""
    place.pip("install", str(wheel))
    place.run("python", "-c", _TYPED)

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    quick_start = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    place.run("python", "-c", f"{quick_start}\nassert abs(crate.position.y - 0.5) < 0.01")

    shutil.copy(ROOT / "tests" / "data" / "made" / "shapes.gltf", place.folder)
    report = json.loads(place.run("drawcall", "simulate", "shapes.gltf", "--seconds=2", "--json=-"))
    if report["steps"] != 120 or not report["bodies"]:
        sys.exit(f"`drawcall simulate` reported {report}.")

    place.pip("install", "pytest")
    (place.folder / "test_fixture.py").write_text(_FIXTURE_TEST)
    place.run("pytest", "test_fixture.py")


def extra_works(wheel: Path, extra: str) -> bool:
    """Alone in an environment, so that no other extra makes up for a missing requirement."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        place = Environment(folder)
        shutil.copy(ROOT / ".ci" / "use_extra.py", folder)
        shutil.copy(ROOT / "examples" / "episodes.py", folder)
        shutil.copy(ROOT / "docs" / "images" / "axes.png", place.folder / "texture.png")
        try:
            place.pip("install", "--no-compile", f"{wheel}[{extra}]")
            place.run("python", "use_extra.py", extra)
        except subprocess.CalledProcessError as error:
            print(f"{error.output}[{extra}] FAILED: {error}", flush=True)
            return False
    print(f"[{extra}] works ({time.monotonic() - start:.0f} s).", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("source", help="a wheel, an sdist, a folder or a git+ URL")
    parser.add_argument(
        "--extras",
        nargs="*",
        choices=EXTRAS,
        metavar="NAME",
        help="also try these extras, or all if none is named, each in an environment of its own",
    )
    options = parser.parse_args()
    source = os.path.abspath(options.source) if os.path.exists(options.source) else options.source
    extras = [] if options.extras is None else options.extras or EXTRAS

    with tempfile.TemporaryDirectory() as folder:
        place = Environment(folder)
        wheel = wheel_of(source, place)
        try_plain(wheel, place)
        print(f"{source} installs and works on Python {sys.version.split()[0]}.", flush=True)
        if failed := [extra for extra in extras if not extra_works(wheel, extra)]:
            sys.exit(f"These extras do not work: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
