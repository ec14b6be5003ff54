"""Mesh and scene files for tests: our own, and those under other licences beside the project."""

from pathlib import Path

import numpy as np
import pytest
from assemblies.parts import PARTS
from formats.mesh_samples import binary_stl, obj

from drawcall_physics import MeshGeometry

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "data"
outside = pytest.mark.outside
may_read_outside = False  # conftest.py sets it for each test


def outside_file(name):
    assert may_read_outside, "a test that reads an outside file needs the mark `outside`"
    return OUTSIDE / name


def tube(sides=16):
    """Along Y from 0 to 12, with radii of 0.6 and 0.8."""
    angles = np.arange(sides) * 2 * np.pi / sides
    profile = [(0.6, 0), (0.8, 0), (0.8, 12), (0.6, 12)]
    vertices = [(r * np.cos(a), y, r * np.sin(a)) for r, y in profile for a in angles]
    corners = np.arange(4 * sides).reshape(4, sides)
    a, b = corners, np.roll(corners, -1, axis=0)
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    return MeshGeometry(vertices, np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def write_models(folder):
    """`tube.obj`, and `step.stl`: a concave block, 5 by 2.5 by 2.25."""
    pipe, step = tube(), PARTS["step"]
    (folder / "tube.obj").write_text(obj(pipe.vertices, pipe.indices), encoding="utf-8")
    (folder / "step.stl").write_bytes(binary_stl(5 * step.vertices, step.indices))
    return folder
