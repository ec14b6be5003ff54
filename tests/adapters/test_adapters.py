"""Runs the `check_*.py` files, with a process for each renderer.

Renderers keep threads and OpenGL contexts, and ursina makes all of Panda3D left-handed. To run
one by hand: pytest tests/adapters/check_*.py -k pygfx
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from adapters.rigs import RIGS

from drawcall_physics import Scene, UnsupportedError

CHECKS = sorted(Path(__file__).parent.glob("check_*.py"))
MODULES = {"pygfx", "wgpu", "panda3d", "direct", "ursina", "viser", "rerun", "PIL"}


def python(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    result = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=900, env=environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("renderer", RIGS)
def test_against_the_real_library(renderer, tmp_path):
    options = "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"
    report = python("-m", "pytest", *options, "-k", renderer, *CHECKS)
    if skipped := re.search("SKIPPED.*", report):
        pytest.skip(skipped[0])


def test_importing_the_adapters_imports_no_renderer():
    loaded = python("-c", "import sys, drawcall_physics.adapters; print(*sys.modules)").split()
    assert "drawcall_physics.adapters.viser" in loaded
    assert not MODULES & set(loaded)


@pytest.mark.parametrize("extra", RIGS)
def test_a_missing_renderer_is_named_with_its_extra(extra, void, monkeypatch):
    for module in (*MODULES, "panda3d.core"):
        monkeypatch.setitem(sys.modules, module, None)
    package = "rerun-sdk" if extra == "rerun" else extra
    with pytest.raises(UnsupportedError, match=rf"needs {package} .*drawcall-physics\[{extra}\]"):
        RIGS[extra].kind(Scene(), void, None)
