"""A small file runs, or gives one error line, within 1 GB and 20 s of processor time."""

import json
import math
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from formats import costly_files as costly
from support import near

from drawcall_physics import (
    FormatError,
    Group,
    Mesh,
    MeshGeometry,
    PhysicsWarning,
    ValidationError,
    load_geometry,
    load_gltf,
    save_gltf,
)
from drawcall_rapier.cli import main

capped = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""
COMMAND = "from drawcall_rapier.cli import main; sys.exit(main())"


def run_capped(script, *arguments):
    # Each thread takes address space, and there is one for each core.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPS + script, *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@capped
@pytest.mark.slow
def test_8000_copies_of_a_mesh_are_dropped_on_the_floor(draft):
    path = costly.instances(draft, 8000)

    result = run_capped(COMMAND, "simulate", path, "--seconds=2", "--json=-")

    assert result.returncode == 0, result.stderr
    assert "its hull is simplified" in result.stderr
    model = json.loads(result.stdout)["bodies"][1]
    assert model["position"] == near([0, 10, 0], 0.02)  # half of 20 layers


RUNS = {
    "turned copies": partial(costly.heap, count=8000),
    "buffers": partial(costly.buffers, count=3000),
    "accessors": partial(costly.accessors, count=3000),
    "accessors that overlap": partial(costly.accessors, count=150, shift=1),
    "images": partial(costly.images, count=3000),
    "large images": partial(costly.images, count=9, side=8192, shift=1),
    "large WebP images": partial(costly.images, count=9, side=8192, shift=1, format="WEBP"),
}
REFUSED = {
    "accessors that overlap": partial(costly.accessors, count=3000, shift=1),
    "accessors with no data": partial(costly.unstored, count=9),
    "primitives": partial(costly.primitives, count=999),
    "morphs": partial(costly.morphs, count=3000),
    "joints": partial(costly.joints, count=8000),
}


@capped
@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_file_runs_that_repeats(draft, name):
    result = run_capped(COMMAND, "simulate", RUNS[name](draft), "--seconds=0.1")

    assert result.returncode == 0, result.stderr
    assert ("textures that cannot be read" in result.stderr) == name.startswith("large")


@capped
@pytest.mark.slow
@pytest.mark.parametrize("name", REFUSED)
def test_a_file_is_refused_that_multiplies(draft, name):
    result = run_capped(COMMAND, "simulate", REFUSED[name](draft), "--seconds=0.1")

    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith("drawcall: error: Cannot read ")
    assert "--max-memory" in line


@capped
@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "answer"), [(300, "6000000 triangles"), (1600, "max_memory"), (8000, "array rows")]
)
def test_copies_are_merged_only_if_they_fit(draft, count, answer):
    script = "from drawcall_physics import load_geometry; print(load_geometry(sys.argv[1]))"

    result = run_capped(script, costly.instances(draft, count))

    assert answer in result.stdout + result.stderr


def test_meshes_that_differ_in_colour_share_their_geometry_again(tmp_path):
    geometry = MeshGeometry(*costly.ball())
    meshes = [Mesh(geometry, color=(shade / 9, 0, 0)) for shade in range(9)]
    save_gltf(Group().add(*meshes), tmp_path / "balls.glb")

    loaded = load_gltf(tmp_path / "balls.glb").children

    assert len({mesh.color for mesh in loaded}) == 9
    assert len({mesh.geometry for mesh in loaded}) == 1


def test_accessors_of_other_bytes_do_not_share(draft):
    first, second = load_gltf(costly.accessors(draft, 2, shift=1)).children

    assert np.array_equal(first.geometry.vertices[1:], second.geometry.vertices[:-1])


def test_max_memory_sets_the_budget(draft, capsys):
    path = costly.instances(draft, 3)

    for load in (load_gltf, load_geometry):
        with pytest.raises(FormatError, match=r"accessors\[\d\].*past the 1 MB of max_memory"):
            load(path, max_memory=1e6)
        with pytest.raises(ValidationError, match="max_memory"):
            load(path, max_memory=-1)
        load(path, max_memory=math.inf)
    assert main(["simulate", str(path), "--seconds=0", "--max-memory=1"]) == 1
    assert "past the 1 MB" in capsys.readouterr().err


def test_a_texture_past_the_budget_is_left_out(draft):
    with pytest.warns(PhysicsWarning, match=r"images\[0\].*max_memory"):
        [mesh] = load_gltf(costly.images(draft, 1), max_memory=20e6).children

    assert mesh.texture is None


@pytest.mark.slow
def test_what_the_first_release_saved_opens_whole_whatever_it_takes(draft):
    draft.json["asset"]["generator"] = "drawcall-physics"

    meshes = load_gltf(costly.images(draft, 3, side=8192, shift=1)).children

    assert [mesh.texture.shape for mesh in meshes] == [(8192, 8192, 4)] * 3
