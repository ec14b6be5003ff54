"""What the viewer says about bad arguments, and on machines that cannot draw."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import box

from drawcall_physics import Scene, ValidationError
from drawcall_physics.viewer import Viewer, save_image

DEMO = Path(__file__).parents[2] / "examples" / "vehicle.py"
ADVICE = "apt-get install libgl1 libegl1 libfontconfig1"
ATTEMPTS = """
from drawcall_physics import Scene, UnsupportedError
from drawcall_physics.viewer import Viewer, can_open_window, save_image
from drawcall_rapier import setup_world

print(can_open_window())
for attempt in (Viewer(Scene(), setup_world()).run, lambda: save_image(Scene(), "empty.png")):
    try:
        print(attempt())
    except UnsupportedError as error:
        print(error)
"""

linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere there is always a screen"
)


@pytest.fixture
def screenless(tmp_path, monkeypatch):
    """Runs Python with no display. It must succeed."""
    monkeypatch.delenv("DISPLAY", raising=False)

    def run(*arguments):
        command = [sys.executable, "-W", "error", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(params=["libEGL.so", "libGL.so", "driver"])
def without_egl(request, tmp_path, monkeypatch):
    """New processes find an empty file in place of a library, or else no driver."""
    if request.param == "driver":
        monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", os.devnull)
    else:
        for suffix in ("", ".1"):
            (tmp_path / f"{request.param}{suffix}").touch()
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)


@linux_only
def test_with_no_screen_only_the_window_is_refused(opengl, screenless, tmp_path):
    possible, window, _ = screenless("-c", ATTEMPTS).stdout.splitlines()

    assert possible == "False"
    assert "no screen" in window
    assert (tmp_path / "empty.png").exists()


@linux_only
def test_with_no_egl_either_the_error_says_what_to_install(opengl, screenless, without_egl):
    result = screenless("-c", ATTEMPTS)

    possible, window, picture = result.stdout.splitlines()
    assert (possible, result.stderr) == ("False", "")
    assert "no screen" in window or ADVICE in window
    assert ADVICE in picture


@linux_only
@pytest.mark.slow
def test_with_no_egl_the_demo_still_succeeds(opengl, screenless, without_egl, tmp_path):
    result = screenless(DEMO)

    assert "over the finish line" in result.stdout
    [message] = result.stderr.splitlines()
    assert message.startswith("vehicle.png was not written")
    assert message.endswith(ADVICE)
    assert not (tmp_path / "vehicle.png").exists()


@pytest.mark.parametrize("module", ["pyglet", "PIL"])
def test_without_the_extra_the_error_names_it(screenless, module):
    result = screenless("-c", f"import sys; sys.modules[{module!r}] = None\n{ATTEMPTS}")

    possible, *errors = result.stdout.splitlines()
    assert possible == "False"
    assert ["drawcall-physics[viewer]" in error for error in errors] == [True, True]


@pytest.mark.parametrize(
    ("options", "error", "word"),
    [
        ({"size": (0, 100)}, ValidationError, "size"),
        ({"size": (100, 10_000)}, ValidationError, "size"),
        ({"size": (100, 100, 3)}, ValidationError, "size"),
        ({"eye": (1, 2, 3), "target": (1, 2, 3)}, ValidationError, "no direction"),
        ({"eye": (0, float("nan"), 0)}, ValidationError, "eye"),
        ({"debug": "yes"}, TypeError, "debug"),
        ({"debug": {"forces"}}, ValidationError, "unknown layer"),
        ({"ortho_height": -1}, ValidationError, "ortho_height"),
        ({"world": "earth"}, TypeError, "world"),
    ],
    ids=str,
)
def test_bad_options_are_refused(space, tmp_path, options, error, word):
    scene, options = Scene().add(box()), {"world": space} | options

    with pytest.raises(error, match=word):
        Viewer(scene, **options)
    with pytest.raises(error, match=word):
        save_image(scene, tmp_path / "picture.png", **options)
    assert list(tmp_path.iterdir()) == []


def test_only_png_is_written(tmp_path):
    with pytest.raises(ValidationError, match=r"\.png"):
        save_image(Scene(), tmp_path / "picture.jpg")


def test_overlay_needs_a_world(tmp_path):
    with pytest.raises(ValidationError, match="Pass world="):
        save_image(Scene(), tmp_path / "picture.png", debug=True)


def test_bad_hooks_are_refused(space):
    viewer = Viewer(Scene(), space)

    with pytest.raises(ValidationError, match=r"no key 'spacebar'.*space, enter"):
        viewer.on_key("spacebar", print)
    with pytest.raises(ValidationError, match="no key 'shift'"):
        viewer.is_key_down("shift")
    for subscribe in (viewer.on_frame, viewer.on_reset, lambda value: viewer.on_key("a", value)):
        with pytest.raises(TypeError, match="callable"):
            subscribe(None)
