"""Installs the package as a user would, outside the checkout, and tries it there.

python .ci/try_install.py dist/drawcall_physics-*.whl    (or an sdist, or git+file://...)
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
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


def try_install(source: str, folder: Path) -> None:
    """Raise unless the quick start, the command and the pytest fixture work."""
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    unwanted = ("PYTHONPATH", "VIRTUAL_ENV", "PYO3_PYTHON")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}

    def run(program: str, *arguments: str) -> str:
        command = [str(programs / program), *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", source)
    run("python", "-c", _TYPED)

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    quick_start = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    run("python", "-c", f"{quick_start}\nassert abs(crate.position.y - 0.5) < 0.01")

    shutil.copy(ROOT / "tests" / "data" / "made" / "shapes.gltf", folder)
    report = json.loads(run("drawcall", "simulate", "shapes.gltf", "--seconds=2", "--json=-"))
    if report["steps"] != 120 or not report["bodies"]:
        sys.exit(f"`drawcall simulate` reported {report}.")

    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "pytest")
    (folder / "test_fixture.py").write_text(_FIXTURE_TEST)
    run("pytest", "test_fixture.py")


if __name__ == "__main__":
    (source,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as temporary:
        try_install(os.path.abspath(source) if os.path.exists(source) else source, Path(temporary))
    print(f"{source} installs and works on Python {sys.version.split()[0]}.")
