"""Clips, as ffmpeg decodes them. What is drawn is one step behind its world."""

import errno
import os
import subprocess
import sys
import tempfile
import tracemalloc

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import G, near
from viewer.pixels import PIXEL, cube, flat_viewer, place

from drawcall_physics import StateError, UnsupportedError, ValidationError

pytestmark = pytest.mark.usefixtures("opengl")
both_formats = pytest.mark.parametrize("name", ["clip.gif", "clip.mp4"])


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """It takes the temporary files too, so that any that are left will show."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def frames_of(path, size=(160, 120)):
    options = "-v error -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", path, *options.split()]
    data = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 3)


def duration_of(path):
    """From an MP4's own header, in seconds."""
    with open(path, "rb") as file:
        header = file.read().partition(b"mdhd")[2]
    return int.from_bytes(header[16:20]) / int.from_bytes(header[12:16])


@both_formats
def test_thrown_body_follows_its_parabola(make_world, name):
    world = make_world(gravity=(0, -G, 0), fixed_delta=0.002)
    viewer = flat_viewer(world, cube(position=(-3, 0, 0), velocity=(6, 5, 0)))

    viewer.record(name, 1, fps=12)

    times = np.maximum(np.arange(12) / 12 - 0.002, 0)
    parabola = np.column_stack((-3 + 6 * times, 5 * times - G / 2 * times**2))
    assert np.array([place(frame) for frame in frames_of(name)]) == near(parabola, PIXEL)
    assert (world.time, os.listdir()) == (near(1, 1e-9), [name])


@both_formats
def test_colours_are_those_of_the_picture(space, name):
    viewer = flat_viewer(space, cube("#e8644a", position=(-1, 0, 0)), cube("#2fa79b"))

    viewer.record(name, 0.1)

    # The wrong colour matrix would be off by over 10 in the cubes.
    error = abs(frames_of(name)[-1].astype(int) - viewer.render())
    assert error[[60, 60, 5, 115], [60, 80, 5, 5]].max() <= 4


@pytest.mark.parametrize(("seconds", "fps"), [(4, 0.5), (1.1, 3), (0.9, 3)])
def test_no_time_is_dropped_and_the_callbacks_get_it_all(make_world, seconds, fps):
    world = make_world(gravity=(0, 0, 0), fixed_delta=0.01, max_substeps=3)
    viewer, heard = flat_viewer(world, cube(velocity=(1, 0, 0))), []
    viewer.on_frame(heard.append)
    viewer.paused = True

    viewer.record("clip.gif", seconds, fps)

    assert (world.time, world.dropped_time, sum(heard)) == near((seconds, 0, seconds), 1e-9)
    times = np.arange(round(seconds * fps)) / fps
    assert [place(frame)[0] for frame in frames_of("clip.gif")] == near(times, PIXEL)
    assert viewer.paused


@pytest.mark.parametrize("fps", [30, 7, 50, 23.976])
def test_gif_keeps_time_and_all_of_its_equal_frames(space, fps):
    flat_viewer(space, cube(), size=(8, 6)).record("clip.gif", 10 / fps, fps)

    with Image.open("clip.gif") as gif:
        assert gif.info["loop"] == 0
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert np.cumsum(delays) == near(1000 * np.arange(1, 11) / fps, 5)  # half a centisecond
    assert min(delays) >= 20
    assert len(frames_of("clip.gif", (8, 6))) == 10


@pytest.mark.parametrize("fps", [60, 23.976, 1 / 3])
def test_mp4_keeps_time_and_all_of_its_equal_frames(space, fps):
    flat_viewer(space, cube(), size=(8, 6)).record("clip.mp4", 6 / fps, fps)

    assert duration_of("clip.mp4") == pytest.approx(6 / fps, rel=1e-5)
    assert len(frames_of("clip.mp4", (8, 6))) == 6


@pytest.mark.parametrize("size", [(161, 120), (160, 121), (1, 1)])
def test_odd_side_gets_one_more_pixel_in_an_mp4_and_is_not_stretched(space, size):
    viewer = flat_viewer(space, cube("#000", position=(3.2, -2.2, 0)), size=size)
    for name in "clip.gif", "clip.mp4":
        viewer.record(name, 1, fps=1)

    (gif,), (mp4,) = frames_of("clip.gif", size), frames_of("clip.mp4", np.add(size, 1) // 2 * 2)
    dark = viewer.render()[..., 1] < 100
    assert np.array_equal(gif[..., 1] < 100, dark)
    assert np.array_equal(mp4[: size[1], : size[0], 1] < 100, dark)


def test_camera_follows_and_edits_show(space):
    body = cube(velocity=(2, 0, 0))
    viewer = flat_viewer(space, body)
    viewer.camera.follow(body)
    viewer.on_frame(lambda _: setattr(body, "visible", space.time < 1.7))

    viewer.record("clip.gif", 2, fps=10)

    *_, last, gone = frames_of("clip.gif")[:19]
    assert 0 < place(last)[0] < 0.2  # it trails by at most 0.1 s
    assert place(gone) is None


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (("clip.avi", 1), ValidationError, r"\.gif.*\.mp4"),
        ((7, 1), TypeError, "path"),
        (("clip.gif", -1), ValidationError, "seconds"),
        (("clip.gif", np.inf), ValidationError, "seconds"),
        (("clip.gif", 0.01), ValidationError, "no frame"),
        (("clip.mp4", 1, 0), ValidationError, "fps"),
        (("clip.mp4", 1, "30"), TypeError, "fps"),
        (("clip.gif", 1, 60), ValidationError, "at most 50.*mp4"),
        (("missing/clip.gif", 1), FileNotFoundError, "missing/clip.gif"),
        (("folder.mp4", 1), IsADirectoryError, "folder.mp4"),
        (("clip.mp4", 1), UnsupportedError, r"drawcall-physics\[video\]"),
    ],
    ids=str,
)
def test_it_is_refused_before_any_step(space, monkeypatch, arguments, error, words):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    os.mkdir("folder.mp4")
    viewer, heard = flat_viewer(space, cube()), []
    viewer.on_frame(heard.append)

    with pytest.raises(error, match=words):
        viewer.record(*arguments)

    assert (space.step_count, heard, os.listdir()) == (0, [], ["folder.mp4"])


@both_formats
@pytest.mark.parametrize("mishap", ["error", "ctrl-c", "disposal", "nesting", "full disk"])
def test_a_failure_leaves_the_old_file_and_no_other(space, tmp_path, monkeypatch, name, mishap):
    def fail(error):
        raise error

    viewer, full = flat_viewer(space, cube()), OSError(errno.ENOSPC, "No space")
    act, error = {
        "error": (lambda: fail(BrokenPipeError()), BrokenPipeError),
        "ctrl-c": (lambda: fail(KeyboardInterrupt()), KeyboardInterrupt),
        "disposal": (space.dispose, StateError),
        "nesting": (lambda: viewer.record(name, 1), StateError),
        "full disk": (lambda: monkeypatch.setattr(os, "fsync", lambda _: fail(full)), OSError),
    }[mishap]
    viewer.on_frame(lambda _: space.time > 0.05 and act())
    (tmp_path / name).write_text("old")

    with pytest.raises(error):
        viewer.record(name, 0.3, fps=10)

    assert (os.listdir(), (tmp_path / name).read_text()) == ([name], "old")


def test_a_failure_of_ffmpeg_is_an_error_and_the_viewer_can_go_on(space, monkeypatch):
    viewer = flat_viewer(space, cube())
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", sys.executable)  # which has no use for its options

    with pytest.raises(OSError, match="ffmpeg failed"):
        viewer.record("clip.mp4", 1)

    viewer.record("clip.gif", 0.1)
    assert os.listdir() == ["clip.gif"]


@pytest.mark.slow
@both_formats
def test_ten_times_the_frames_take_no_more_memory(space, name):
    body = cube()
    body.set_velocity(angular=(1, 2, 3))
    viewer = flat_viewer(space, body)

    def peak(seconds):
        tracemalloc.start()
        try:
            viewer.record(name, seconds)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(0.1)  # which imports
    assert peak(2) < peak(0.2) + 5 * 160 * 120 * 3  # five of its 54 more frames
