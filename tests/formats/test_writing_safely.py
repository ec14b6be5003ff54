"""Every writer replaces a file whole or not at all, and leaves all else about it alone."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import box

from drawcall_physics import SphericalJoint, ValidationError, load_gltf, save_gltf
from drawcall_physics.viewer import save_image
from drawcall_rapier.cli import main

resource = pytest.importorskip("resource")

STARTS = {"out.glb": b"glTF", "out.gltf": b"{", "out.json": b"{", "out.png": b"\x89PNG"}
WRITERS = {
    "glb": ("out.glb", lambda name: save_gltf(load_gltf("../model.glb"), name)),
    "gltf": ("out.gltf", lambda name: save_gltf(load_gltf("../model.glb"), name)),
    "save_image": ("out.png", lambda name: save_image(box(), name, size=(32, 32))),
    "--json": ("out.json", lambda name: simulate("--json", name)),
    "--image": ("out.png", lambda name: simulate("--image", name)),
}


def simulate(*options):
    if main(["simulate", "../model.glb", "--seconds=0", *options]):
        raise OSError(f"the command did not write {options[-1]}")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, gravity):
    save_gltf(box(), tmp_path / "model.glb")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")


@pytest.fixture(params=WRITERS)
def writer(request, capsys):  # capsys keeps the output in memory, where no file limit applies
    """A file's path, and a function that writes it."""
    name, write = WRITERS[request.param]
    if name.endswith(".png"):
        request.getfixturevalue("opengl")
    return Path(name), lambda: write(name)


def write_until_the_disk_is_full(path, write):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        with pytest.raises(OSError, match=path.name):
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_failed_write_changes_nothing(writer):
    path, write = writer
    write()  # also fills the caches on disk that a first call makes
    path.write_text("old")

    write_until_the_disk_is_full(path, write)
    assert (os.listdir(), path.read_text()) == ([path.name], "old")

    path.unlink()
    write_until_the_disk_is_full(path, write)
    assert os.listdir() == []


def test_a_new_file_has_the_usual_mode_and_an_old_one_keeps_its_own(writer):
    path, write = writer
    Path("usual").touch()
    write()
    assert path.stat().st_mode == Path("usual").stat().st_mode

    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    write()

    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)


def test_a_link_is_written_through(writer):
    path, write = writer
    real = Path("../real")
    path.symlink_to(real)
    write()  # while it dangles
    real.write_text("old")
    real.chmod(0o600)

    write()

    assert path.is_symlink()
    assert real.read_bytes().startswith(STARTS[path.name])
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_loop_of_links_is_an_error(writer):
    path, write = writer
    path.symlink_to(path)

    with pytest.raises(OSError, match=path.name):
        write()
    assert path.is_symlink()


def test_a_pipe_stays_a_pipe(writer):
    path, write = writer
    os.mkfifo(path)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as reader:
        try:
            write()
            assert path.is_fifo()
            assert reader.communicate(timeout=60)[0].startswith(STARTS[path.name])
        finally:
            reader.kill()


def test_standard_output_that_goes_to_a_file_is_added_to():
    log = Path("log")
    log.write_text("earlier\n")
    command = "-m drawcall_rapier simulate ../model.glb --seconds=0 --json=/dev/stdout"
    with log.open("a") as stream:
        subprocess.run([sys.executable, *command.split()], stdout=stream, check=True)

    first, *report, last = log.read_text().splitlines()
    assert (first, last.split()[0]) == ("earlier", "Simulated")
    assert json.loads("".join(report))["steps"] == 0


def test_a_file_that_would_not_open_is_not_written(void, tmp_path):
    post, bob = box(type="static"), box(position=(3, 0, 0))
    bob.add(SphericalJoint(post, bob, position=(-1, 0, 0)))
    void.update(0)
    post.teleport(position=(1e9 - 1, 0, 0))  # which takes its anchor past the limit
    with pytest.raises(ValidationError, match="saved position"):
        save_gltf(bob, tmp_path / "far.glb")
    assert not (tmp_path / "far.glb").exists()
