import sys

import numpy as np
import pytest
from formats.mesh_samples import (
    LFS_POINTER,
    POINTS,
    POLYGONS,
    TRIANGLES,
    ascii_ply,
    ascii_stl,
    binary_ply,
    binary_stl,
    obj,
)
from measures import area, triangles, volume
from samples import outside, outside_file

from drawcall_physics import FormatError, PhysicsWarning, UnsupportedError, load_geometry

TEXT_WRITERS = [("obj", obj), ("stl", ascii_stl), ("ply", ascii_ply)]
WRITERS = [
    *TEXT_WRITERS,
    ("stl", binary_stl),
    ("ply", binary_ply),
    ("ply", lambda points=POINTS: binary_ply(points, TRIANGLES)),
    ("ply", lambda points=POINTS: binary_ply(points, TRIANGLES, ">")),
]
HABITS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: text.replace("\n", " \n\n  "),
    "no final newline": str.rstrip,
}


@pytest.fixture
def load(tmp_path):
    def write_and_load(extension, content):
        path = tmp_path / f"modèle 1.{extension}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_geometry(path)

    return write_and_load


@outside
@pytest.mark.parametrize(
    ("name", "count", "known_volume"), [("featuretype.STL", 3476, 11.628), ("tube.obj", 120, 8.619)]
)
def test_real_models_load_whole(name, count, known_volume):
    geometry = load_geometry(str(outside_file("models") / name))
    assert len(geometry.indices) == count
    assert volume(geometry) == pytest.approx(known_volume, abs=5e-4)


@pytest.mark.parametrize(("extension", "write"), WRITERS)
def test_every_format_gives_the_same_triangles(load, extension, write):
    assert np.array_equal(triangles(load(extension.upper(), write())), np.array(POINTS)[TRIANGLES])


@pytest.mark.parametrize(("extension", "write"), TEXT_WRITERS)
@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_text_loads_however_it_was_saved(load, extension, write, habit):
    assert volume(load(extension, habit(write()))) == pytest.approx(4)


@pytest.mark.parametrize(
    ("extension", "write"), [("obj", obj), ("ply", ascii_ply), ("ply", binary_ply)]
)
@pytest.mark.parametrize("start", range(6))
def test_a_concave_face_keeps_its_notch(load, extension, write, start):
    ell = [(0, 0, 0), (2, 0, 0), (2, 0, 1), (1, 0, 1), (1, 0, 2), (0, 0, 2)]
    assert area(load(extension, write(ell, [np.roll(range(6), start)]))) == pytest.approx(3)


def test_a_round_cap_of_very_many_corners_is_one_fan(load):
    angles = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    rim = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
    cap = load("obj", obj(rim.tolist(), [range(len(rim))]))
    assert area(cap) == pytest.approx(np.pi, rel=1e-5)
    assert (triangles(cap)[:, 0] == (1, 0, 0)).all()


def test_several_objects_become_one_geometry(load):
    relative = [[index - 6 for index in polygon] for polygon in POLYGONS]
    large = np.multiply(POINTS, 2)
    text = f"o a\nusemtl red\n{obj(POINTS, relative)}o b\nusemtl blue\n{obj(large, relative)}"
    assert volume(load("obj", text)) == pytest.approx(4 + 32)
    assert volume(load("stl", ascii_stl() + ascii_stl(large))) == pytest.approx(4 + 32)


def test_normals_and_texture_coordinates_are_kept(load):
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    text = obj(corners, []) + "vt 0 0\nvt 1 0\nvt 0 1\nvn 0 3 4\nf 1/1/1 2/2/1 3/3/1"
    rows = [(*corner, 0, 3, 4, *corner[:2]) for corner in corners]
    per_vertex = ascii_ply(rows, [(0, 1, 2)], ("nx", "ny", "nz", "s", "t"))
    per_corner = ascii_ply([row[:6] for row in rows], [(0, 1, 2)], ("nx", "ny", "nz"))
    per_corner = per_corner.replace("end_header", "property list uchar float texcoord\nend_header")
    per_corner = per_corner.rstrip() + " 6 0 0 1 0 0 1"
    for geometry in load("obj", text), load("ply", per_vertex), load("ply", per_corner):
        assert geometry.normals == pytest.approx(np.array([(0, 0.6, 0.8)] * 3))
        # The files count v up from the bottom of the image.
        assert geometry.uvs.tolist() == [[x, 1 - y] for x, y, _ in geometry.vertices]
    assert load("obj", obj()).uvs is None


def test_lines_are_left_out_with_a_warning(load):
    with pytest.warns(PhysicsWarning, match="modèle.*lines"):
        assert volume(load("obj", obj() + "l 1 2\n")) == pytest.approx(4)


@pytest.mark.parametrize(("extension", "write"), WRITERS[1:])
def test_a_file_cut_anywhere_is_refused(load, extension, write):
    content = write()
    for size in range(len(content) - 1):
        with pytest.raises(FormatError, match="modèle 1"):
            load(extension, content[:size])


@pytest.mark.parametrize(("extension", "write"), WRITERS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_coordinate_that_is_not_finite_is_refused(load, extension, write, bad):
    with pytest.raises(FormatError, match=r"modèle 1.*finite"):
        load(extension, write([*POINTS[:4], (0, bad, 0)]))


@pytest.mark.parametrize(
    ("extension", "content", "reason"),
    [
        ("obj", "", "is empty"),
        ("stl", LFS_POINTER, "git lfs pull"),
        ("obj", obj(polygons=[]), "no faces"),
        ("obj", obj()[:-3], "line 12.*three or more"),
        ("obj", obj() + "v 1 2", "line 13.*3 finite"),
        ("obj", obj() + "v 1,5 2,5 0", "written like"),
        ("obj", obj() + "f 1 2 6", "only 5"),
        ("obj", obj() + "f 0 1 2", "count from 1"),
        ("obj", obj() + "f 1/1 2/1 3/1", "vt number 1"),
        ("obj", "<html>Not found</html>", "not an OBJ"),
        ("stl", ascii_stl().replace("vertex 0 4 0\n", "", 1), "2 vertices"),
        ("stl", binary_stl() + bytes(50), "384 bytes"),
        ("ply", ascii_ply(polygons=[]), "no faces"),
        ("ply", ascii_ply(polygons=[(0, 1, 5)]), "beyond the 5"),
        ("ply", ascii_ply(polygons=[(0, 1, 2), (0, 1)]), "2 corners"),
        ("ply", ascii_ply() + "3 0 1 2\n", "promises 10"),
        ("ply", ascii_ply().replace("uchar int", "uchar double"), "as integers"),
        ("ply", binary_ply() + bytes(13), "more data"),
        ("fbx", obj(), r"\.obj, \.ply, \.stl"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_is_named_with_its_flaw(load, extension, content, reason):
    with pytest.raises(FormatError, match=f"modèle 1.{extension}.*{reason}"):
        load(extension, content)


def test_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        load_geometry(tmp_path / "absent.obj")


def test_without_trimesh_obj_loads_and_the_error_for_stl_names_the_extra(monkeypatch, models):
    monkeypatch.setitem(sys.modules, "trimesh.exchange.stl", None)
    monkeypatch.delitem(sys.modules, "drawcall_physics.formats.stl", raising=False)
    assert len(load_geometry(models / "tube.obj").indices) > 0
    with pytest.raises(UnsupportedError, match=r"drawcall-physics\[formats\]"):
        load_geometry(models / "step.stl")
