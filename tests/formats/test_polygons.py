"""A file's polygons become triangles that cover each once, and nothing else."""

import numpy as np
import pytest
from formats.mesh_samples import ascii_ply, binary_ply, dae, obj
from measures import area, area_vectors, triangles
from sweeps import sweep

from drawcall_physics import FormatError


def star(radii):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack((np.cos(angles), np.sin(angles), 0 * angles)) * np.c_[radii]


def shoelace(points):
    return np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)[2] / 2


@pytest.mark.parametrize(
    ("extension", "write"), [("obj", obj), ("ply", ascii_ply), ("ply", binary_ply), ("dae", dae)]
)
@pytest.mark.parametrize("start", range(6))
def test_a_concave_face_keeps_its_notch(load, extension, write, start):
    ell = [(0, 0, 0), (2, 0, 0), (2, 0, 1), (1, 0, 1), (1, 0, 2), (0, 0, 2)]
    assert area(load(extension, write(ell, [np.roll(range(6), start)]))) == pytest.approx(3)


def test_a_round_cap_of_very_many_corners_is_one_fan(load):
    cap = load("obj", obj(star(np.ones(30_000)), [range(30_000)]))
    assert area(cap) == pytest.approx(np.pi, rel=1e-5)
    assert (triangles(cap)[:, 0] == (1, 0, 0)).all()


@sweep(4)
def test_stars_of_any_size_in_any_plane_keep_their_area_and_winding(load, draw):
    sizes = [*draw.rng.integers(3, 8, 4500 if draw.is_sample else 200), draw.count(900, 8, 900)]
    stars = [star(draw.rng.uniform(0.2, 1, size)) for size in sizes]
    axes = np.array(draw.turn().matrix33)
    faces = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])

    geometry = load("obj", obj(np.concatenate(stars) @ axes, faces))

    areas = area_vectors(geometry) @ axes[2]
    assert areas.min() > -1e-7  # float32
    each = np.add.reduceat(areas, np.cumsum([0, *np.subtract(sizes, 2)])[:-1])
    assert each == pytest.approx(list(map(shoelace, stars)), abs=1e-6)


FRAME = [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)]
COMB = [(0, 0), (1, 0), (3, 0), (5, 0), (5, 2), (4, 2), (4, 1), (3, 1), (3, 2), (2, 2), (2, 1)]
COMB += [(1, 1), (1, 2), (0, 2), (0, 1)]
TURNS = np.linspace(0, 8 * np.pi, 150)
COIL = np.column_stack((np.cos(TURNS), np.sin(TURNS)))
SPIRAL = [*(COIL * np.c_[TURNS + 3]), *(COIL * np.c_[TURNS + 1])[::-1]]
STUTTER = [(0, 0), (2, 0), (2, 0), (2, 1), (1, 1), (1, 1), (1, 2), (0, 2), (0, 0)]


@pytest.mark.parametrize(
    "outline", [FRAME, COMB, SPIRAL, STUTTER], ids=["hole", "comb", "spiral", "repeated corners"]
)
def test_awkward_outlines_are_covered_once(load, outline):
    points = np.pad(outline, ((0, 0), (0, 1)))
    faces = [np.roll(range(len(points)), start) for start in range(15)]
    faces += [face[::-1] for face in faces]
    assert area(load("obj", obj(points, faces))) == pytest.approx(30 * shoelace(points))


def test_a_concave_face_of_too_many_corners_is_refused(load):
    with pytest.raises(FormatError, match=r"20,002 corners, past the limit of 20,000"):
        load("obj", obj(star([1, 2] * 10_001), [range(20_002)]))
