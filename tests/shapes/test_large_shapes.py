"""Large terrains and meshes, and many scales of one, stay within bounds of memory and time."""

import os
import subprocess
import sys
import textwrap
import zlib

import numpy as np
import pytest
from shapes.hollows import torus

from drawcall_physics import (
    HeightFieldCollider,
    HeightFieldGeometry,
    MeshCollider,
    RigidBody,
    ValidationError,
)
from drawcall_physics.shapes import copies

PRELUDE = """
import resource
resource.setrlimit(resource.RLIMIT_CPU, ({seconds}, {seconds}))
import numpy as np
from drawcall_physics import *
from drawcall_rapier import setup_world
from shapes.hollows import torus
world = setup_world()
"""
EPILOGUE = """
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def peak_megabytes(program, seconds):
    """Of a process that runs the program within so much processor time."""
    source = PRELUDE.format(seconds=seconds) + textwrap.dedent(program) + EPILOGUE
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", source], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout) * 1024 / 1e6


def on_linux(test):
    skip = pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
    return pytest.mark.optional(skip(test))


@on_linux
def test_terrain_of_four_million_heights_is_never_tessellated():
    program = """
        heights = np.tile(np.linspace(0, 8, 2049, dtype=np.float32), (2049, 1))
        RigidBody(type="static").add(HeightFieldCollider(heights, (2048, 2048)))
        RigidBody(position=(0, 6, 0)).add(SphereCollider())
        assert abs(world.raycast((512, 10, 0), (0, -1, 0)).distance - 4) < 1e-3
        world.step()
        world.restore(world.snapshot())
        world.step()
    """
    assert peak_megabytes(program, seconds=5) < 350


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("approximation", ["trimesh", "convex_hull", "convex_decomposition"])
def test_thousands_of_scales_of_a_large_mesh_are_refused_in_time(approximation):
    program = f"""
        geometry = torus(sides=200, rings=50)
        for index in range(3000):
            rock = MeshCollider(geometry, {approximation!r}, scale=1 + index / 3000, name="rock")
            RigidBody(type="static", position=(6 * index, 0, 0)).add(rock)
        try:
            world.step()
        except ValidationError as error:
            assert error.node.name == "rock"
        else:
            raise AssertionError("it was not refused")
    """
    assert peak_megabytes(program, seconds=20) < 1000


@on_linux
@pytest.mark.parametrize(
    "geometry",
    [
        "torus(sides=400, rings=200)",
        "MeshGeometry(rng.random((300, 3)), rng.integers(0, 300, (40_000, 3)))",
    ],
    ids=["fine", "tangled"],
)
def test_large_mesh_is_decomposed_within_bounds(geometry):
    program = f"""
        rng = np.random.default_rng(0)
        geometry = {geometry}
        body = RigidBody().add(Mesh(geometry))
        world.step()
        assert 0 < body.mass < 1000 * np.ptp(geometry.vertices, axis=0).prod()
    """
    assert peak_megabytes(program, seconds=20) < 500


@pytest.fixture
def rocks(monkeypatch):
    """Makes static rocks at some scales, in worlds that have room for about ten."""
    geometry = torus()
    monkeypatch.setattr(copies, "MAX_COPIED_BYTES", 2_000_000)
    return lambda scales: [
        RigidBody(type="static").add(MeshCollider(geometry, scale=scale, name="rock"))
        for scale in scales
    ]


def test_refusal_names_the_node_and_ends_once_the_copies_are_gone(space, rocks):
    bodies = rocks(np.linspace(1, 2, 30))
    with pytest.raises(ValidationError, match=r"rock.*Round the scales"):
        space.step()
    for body in bodies[:-5]:
        body.dispose()
    space.step()
    assert space.raycast((2, 5, 0), (0, -1, 0)).distance == pytest.approx(4.5)


def test_only_distinct_scales_that_are_in_use_in_one_world_count(make_world, rocks):
    for offset in range(3):
        world = make_world()
        for turn in range(4):
            bodies = rocks(np.tile(np.linspace(1, 1.5, 8) + turn + 4 * offset, 10))
            world.step()
            assert world.raycast_all((1.25 + turn + 4 * offset, 50, 0), (0, -1, 0))
            for body in bodies if turn < 3 else ():
                body.dispose()


@pytest.mark.parametrize("shape", [(2, 2), (7, 5), (300, 700), (3, 70_000)])
def test_snapshot_knows_a_terrain_by_the_checksum_of_its_whole_mesh(make_world, shape):
    terrain = HeightFieldGeometry(np.random.default_rng(0).random(shape), (12.3, 4.56))
    first = make_world()
    RigidBody(type="static").add(HeightFieldCollider(terrain.heights, terrain.size))
    checksum = zlib.crc32(terrain.indices.data, zlib.crc32(terrain.vertices.data))
    assert str(checksum).encode() in first.snapshot()
