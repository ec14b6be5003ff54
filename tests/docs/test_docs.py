"""Runs the Python examples in the README and the docs.

The blocks of a page run in order and share a namespace. A block whose fence has a title, as in
```python title="test_crate.py", is a file of that name, and pytest runs it. `Viewer.run` returns at
once, so that a page can show it.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from drawcall_physics import load_gltf
from drawcall_physics.viewer import Viewer

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```python\b([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """Each block's title or "", and its code, padded so that tracebacks show the page's lines."""
    text = page.read_text(encoding="utf-8")
    for block in FENCE.finditer(text):
        indent, info, code = block.groups()
        title = re.search(r'title="([^"]+)"', info)
        padding = "\n" * text.count("\n", 0, block.start(3))
        yield title[1] if title else "", padding + re.sub(f"(?m)^{indent}", "", code)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


SCRIPTS = [page for page in PAGES if any(not title for title, _ in examples(page))]
TEST_FILES = [
    pytest.param(title, code, id=f"{name_of(page)}:{title}")
    for page in PAGES
    for title, code in examples(page)
    if title
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", SCRIPTS, ids=name_of)
def test_examples_run(page, physics_world, monkeypatch):
    monkeypatch.setattr(Viewer, "run", lambda viewer: None)
    # A reader starts with no world. The fixture still puts the earlier default back.
    physics_world.dispose()
    namespace = {"__name__": "__main__"}
    for title, code in examples(page):
        if not title:
            exec(compile(code, page, "exec"), namespace)


@pytest.mark.parametrize(("title", "code"), TEST_FILES)
def test_example_tests_pass(title, code):
    Path(title).write_text(code, encoding="utf-8")

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--strict-markers", "-W", "error", title],
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert result.returncode == 0, result.stdout + result.stderr


def test_the_scene_that_the_readme_views_knocks_its_dominoes_over(physics_world):
    (path,) = re.findall(r"drawcall view (\S+\.glb)", (ROOT / "README.md").read_text("utf-8"))
    scene = load_gltf(ROOT / path)

    physics_world.step(240)

    heights = [node.position.y for node in scene.children if node.name == "domino"]
    assert len(heights) == 5
    assert 0 < min(heights) <= max(heights) < 0.4
