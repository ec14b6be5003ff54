import itertools
import re

import numpy as np
import pytest
import trimesh
from formats.mesh_samples import (
    LFS_POINTER,
    POINTS,
    POLYGONS,
    TRIANGLES,
    ascii_ply,
    ascii_stl,
    binary_ply,
    binary_stl,
    dae,
    obj,
    strips_ply,
    words,
)
from measures import area, area_vectors, triangles, volume
from samples import outside, outside_file
from support import near
from sweeps import sweep

from drawcall_physics import FormatError, PhysicsWarning, load_geometry

TEXT_WRITERS = [("obj", obj), ("stl", ascii_stl), ("ply", ascii_ply), ("dae", dae)]
WRITERS = [
    *TEXT_WRITERS,
    ("stl", binary_stl),
    ("ply", binary_ply),
    ("ply", lambda points=POINTS: binary_ply(points, TRIANGLES)),
    ("ply", lambda points=POINTS: binary_ply(points, TRIANGLES, ">")),
]
HABITS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: text.replace("\n", " \n\n  "),
    "no final newline": str.rstrip,
}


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


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize("spare", [0, 1])
def test_a_long_binary_ply_loads_whatever_the_length_of_its_header(load, order, padding, spare):
    rng = np.random.default_rng(0)
    points, faces = rng.random((500 + spare, 3), np.float32), rng.integers(500, size=(20_000, 3))
    data = binary_ply(points, faces, order).replace(b"comment", b"comment" + b" " * padding, 1)

    geometry = load("ply", data)

    assert np.array_equal(geometry.vertices, points[:500])
    assert np.array_equal(geometry.indices, faces)
    for array in geometry.vertices, geometry.indices:
        assert array.flags.aligned
        assert array.flags.c_contiguous
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


@pytest.mark.parametrize(("index", "number"), [(-1, 0), (3, 0), (0, np.nan), (0, np.inf)])
def test_a_flaw_at_the_end_of_a_long_binary_ply_is_refused(load, index, number):
    points, faces = [(0, 0, 0), (1, 0, 0), (0, 1, number)], [(0, 1, 2)] * 20_000 + [(1, 2, index)]
    with pytest.raises(FormatError, match=r"beyond the 3|vertices"):
        load("ply", binary_ply(points, faces))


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


@pytest.mark.parametrize(
    ("extension", "content", "what"),
    [
        ("obj", obj() + "surf 0 1 0 1 1 2 3 4\n", "free-form surface"),
        ("dae", dae().replace("</mesh>", '<polygons count="1"><ph/></polygons></mesh>'), "holes"),
    ],
    ids=["obj", "dae"],
)
def test_a_surface_that_cannot_be_read_is_refused_unless_lenient(load, extension, content, what):
    with pytest.raises(FormatError, match=f"{what}.*strict=False"):
        load(extension, content)
    with pytest.warns(PhysicsWarning, match=f"{what}.*left out"):
        assert volume(load(extension, content, strict=False)) == pytest.approx(4)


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
        ("obj", obj() + "f 1 2 -6", "count from 1"),
        ("obj", obj() + "f 1 2 3.0", "count from 1"),
        ("obj", obj() + "f 1 2 4294967297", "only 5"),
        ("obj", obj() + "f 1/1 2/1 3", "written alike"),
        ("obj", obj() + "g a \\\n b\nsurface", "line 15.*not an OBJ"),
        ("obj", obj().replace("f 1 2 3 4", "\0" * 9), "not an OBJ"),
        ("obj", obj().replace("missing.mtl", "\0" * 512), "zero bytes"),
        ("stl", ascii_stl().replace("vertex 0 4 0", "vertex 0 4 000 0"), "not an STL"),
        ("ply", ascii_ply(polygons=[(0, 1, -1)]), "beyond the 5"),
        ("ply", ascii_ply(polygons=[(0, 1, 2), (0, 1, 2.5)]), "line 17.*not a face"),
        ("ply", ascii_ply().replace("0 4 0", "0 4"), "line 15.*not a vertex"),
        ("ply", strips_ply([0, 1, 5]), "beyond the 5"),
        ("obj", "<html>Not found</html>", "not an OBJ"),
        ("stl", ascii_stl().replace("vertex 0 4 0\n", "", 1), "2 vertices"),
        ("stl", binary_stl() + bytes(50), "384 bytes"),
        ("ply", ascii_ply(polygons=[]), "no faces"),
        ("ply", ascii_ply(polygons=[(0, 1, 5)]), "beyond the 5"),
        ("ply", ascii_ply(polygons=[(0, 1, 2), (0, 1)]), "2 corners"),
        ("ply", ascii_ply() + "3 0 1 2\n", "promises 10"),
        ("ply", ascii_ply().replace("uchar int", "uchar double"), "as integers"),
        ("ply", binary_ply() + bytes(13), "more data"),
        ("fbx", obj(), r"\.obj, \.ply, \.stl, \.dae"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_is_named_with_its_flaw(load, extension, content, reason):
    with pytest.raises(FormatError, match=f"modèle 1.{extension}.*{reason}"):
        load(extension, content)


def test_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        load_geometry(tmp_path / "absent.obj")


@pytest.mark.parametrize(("extension", "write"), TEXT_WRITERS[:3])
def test_utf_16_is_refused_by_name(load, extension, write):
    with pytest.raises(FormatError, match="ASCII or UTF-8"):
        load(extension, write().encode("utf-16"))


@outside
@pytest.mark.parametrize(
    ("name", "count", "low", "high"),
    [
        ("panda_finger.dae", 624, (-0.0105, -0.0001, 0.0001), (0.0105, 0.0263, 0.0539)),
        ("teapot_instancenodes.DAE", 2048, (-4.824, -1.04, 0), (1.799, 1.237, 1.742)),
        ("nancolor.obj", 12, (-0.5,) * 3, (0.5,) * 3),
        ("cubevt.obj", 12, (-0.5,) * 3, (0.5,) * 3),
    ],
)
def test_files_from_other_tools_have_their_known_bounds(name, count, low, high):
    geometry = load_geometry(outside_file("files") / name)
    rounding = 5e-5 if "panda" in name else 5e-4
    assert len(geometry.indices) == count
    assert geometry.vertices.min(axis=0) == pytest.approx(low, abs=rounding)
    assert geometry.vertices.max(axis=0) == pytest.approx(high, abs=rounding)


@pytest.mark.parametrize(
    ("extension", "kind", "options"),
    [
        ("obj", "obj", {"include_normals": True}),
        ("stl", "stl", {}),
        ("stl", "stl_ascii", {}),
        ("ply", "ply", {"vertex_normal": True}),
        ("ply", "ply", {"encoding": "ascii"}),
        ("dae", "dae", {}),
    ],
)
@sweep(2)
def test_trimesh_reads_the_same_triangles(load, tmp_path, draw, extension, kind, options):
    """The files are several blocks long."""
    size = draw(1, 0.01, 1000)
    mesh = trimesh.creation.torus(size, size / 3, draw.count(90, 60, 120), 60)
    mesh.vertices += draw.rng.normal(0, size / 100, mesh.vertices.shape)

    ours = load(extension, mesh.export(file_type=kind, **options))

    theirs = trimesh.load_mesh(tmp_path / f"modèle 1.{extension}", process=False)
    assert np.array_equal(triangles(ours), theirs.triangles.astype(np.float32))


@pytest.mark.parametrize(
    "style", ["%r", "%f", "%.8f", "%.9f", "%e", "%.3E", "%+g", "%.0f.", "%.0f"]
)
@sweep(2)
def test_numbers_are_read_as_python_reads_them(load, draw, style):
    values = draw.rng.normal(size=900) * 10.0 ** draw.rng.integers(-30 * draw.is_sample - 3, 8, 900)
    texts = [style % value for value in values.tolist()]
    texts[:9] = (
        "-0",
        ".5",
        "-.5",
        "5.",
        "1e3",
        "1e-005",
        "007",
        "00000000001.5",
        "12345678.12345678",
    )

    geometry = load("obj", obj(np.reshape(texts, (-1, 3)), np.arange(300).reshape(-1, 3)))

    assert geometry.vertices.tobytes() == np.float32(list(map(float, texts))).tobytes()


@pytest.mark.parametrize(
    "word",
    [
        "-",
        ".",
        "-.",
        "1.2.3",
        "1-2",
        "--1",
        "1e",
        "1e+",
        "1e+0x",
        "1e,01",
        "e+01",
        "1_0",
        "0x10",
        "1,5",
        "1/2",
        "1:5",
        "1.5f",
        "½",
        "1.#INF00",
    ],
)
@pytest.mark.parametrize(("extension", "write"), TEXT_WRITERS[:3])
@pytest.mark.parametrize("count", [0, 12_000])
def test_a_word_that_is_no_number_is_refused_with_its_line(load, extension, write, word, count):
    text = write([(word, 0, 0), *POINTS[1:], *[(0.25, 0.25, 0.25)] * min(count, 99)])
    text = text.replace("\n", " " * 30 * count + "\n" * (1 + count), 1)
    line = text[: text.index(f"{word} 0 0")].count("\n") + 1
    is_nan_in_ply = (extension, word) == ("ply", "1.#INF00")
    with pytest.raises(FormatError, match="finite" if is_nan_in_ply else f"line {line}, "):
        load(extension, text)


def with_empty_lists(ply):
    element = b"element range_grid 3\nproperty list uchar int vertex_indices\nend_header"
    return ply.replace(b"end_header", element) + bytes(3)


def test_obj_indices_hold_across_blocks(load):
    relative = [[index - 6 for index in polygon] for polygon in POLYGONS]
    text = "".join(obj(np.add(POINTS, (x, 0, 0)), relative) for x in range(5000))
    assert np.array_equal(
        triangles(load("obj", "f 1 2 25000\n" + text))[1:].reshape(5000, -1, 3, 3),
        np.array(POINTS)[TRIANGLES] + np.arange(5000).reshape(-1, 1, 1, 1) * (1, 0, 0),
    )


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        ("stl", ascii_stl().replace("\n", " ")),
        ("stl", ascii_stl().replace("\n", " ").replace("endfacet ", "endfacet\n")),
        ("stl", ascii_stl().replace("café vertex normal", "").replace(" ", "\n")),
        ("stl", ascii_stl().upper()),
        ("stl", ascii_stl().replace("café", "part".ljust(80, "\0")) + "\0"),
        ("stl", ascii_stl().replace("normal 0 0 0", "normal -1.#IND00 nan 1.#QNAN0")),
        ("stl", ascii_stl().replace("café", "facet normal endsolid #1")),
        ("obj", obj().replace("f 1 2 ", "f 1 \\\n 2 \\ \r\n")),
        ("obj", obj().replace("missing.mtl", "C:\\maps\\").replace("f 1", "g a\\\nf 1")),
        ("obj", obj().replace("\n", "# a comment \\\n")),
        ("obj", re.sub("(?m)^(v .*)", r"\1 nan -1.#IND00 -nan(ind)", obj())),
        ("ply", ascii_ply().replace("\n", "\r\n", 3)),
        ("ply", ascii_ply().replace("comment", "Created by a")),
        ("ply", ascii_ply().replace("café", "C:\\scans\\")),
        ("ply", ascii_ply([(*p, "nan", "1.#QNAN0") for p in POINTS], extras=("red", "green"))),
        ("ply", binary_ply().replace(b"\n", b"\r\n", 1)),
        ("ply", binary_ply().replace(b"end_header\n", b"end_header\r\n")),
        ("ply", binary_ply().replace(b"\n", b"\r", 10)),
        ("ply", binary_ply(order=">")),
        ("ply", with_empty_lists(binary_ply())),
    ],
    ids=itertools.count(),
)
def test_the_habits_of_exporters_change_nothing(load, extension, content):
    assert np.array_equal(triangles(load(extension, content)), np.array(POINTS)[TRIANGLES])


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"\r\n"])
def test_binary_ply_data_may_start_with_a_line_feed(load, line_end):
    x = np.frombuffer(b"\n\0\x80?", "<f4")[0]
    data = binary_ply([(x, 0, 0), *POINTS[1:]]).replace(b"\n", line_end, 10)
    assert load("ply", data).vertices[0, 0] == x


@pytest.mark.parametrize("bad", ["nan", "-1.#IND00", "1.#INF", "1e300"])
def test_unusable_normals_and_uvs_are_dropped_each_by_itself(load, bad):
    corners, extras = [(0, 0, 0), (1, 0, 0), (0, 1, 0)], ("nx", "ny", "nz", "s", "t")
    for n, u, normal, uvs in (bad, 1, (0, 0, 1), [[1, 1]] * 3), (1, bad, (1, 0, 0), None):
        text = obj(corners, []) + f"vt {u} 0\nvn {n} 0 0\nf 1/1/1 2/1/1 3/1/1"
        rows = [(*corner, n, 0, 0, u, 0) for corner in corners]
        for geometry in load("obj", text), load("ply", ascii_ply(rows, [(0, 1, 2)], extras)):
            assert geometry.normals.tolist() == [list(normal)] * 3
            assert uvs == (None if geometry.uvs is None else geometry.uvs.tolist())


def test_faces_may_name_uvs_and_normals_that_the_file_lacks(load):
    text = obj(polygons=[]) + "f 1/1/1 2/2/-1 3/3/1\n"
    assert (area(geometry := load("obj", text)), geometry.uvs) == (2, None)
    with pytest.warns(PhysicsWarning, match="a row that it lacks: vt"):
        assert load("obj", "vt 0 0\n" + text).uvs is None


@sweep(4)
def test_each_corner_keeps_its_own_normal_and_uv(load, draw):
    rng, counts = draw.rng, [draw.count(40, 1, 2000) + 2 for _ in range(3)]
    points, uvs, normals = (rng.normal(size=(n, 3)) for n in counts)
    faces = rng.integers(0, counts, (200, 3, 3))
    lines = [f"{k} {words(row)}" for k, rows in (("vt", uvs), ("vn", normals)) for row in rows]
    lines += ["f " + words("/".join(map(str, corner + 1)) for corner in face) for face in faces]

    geometry = load("obj", obj(points, []) + "\n".join(lines))

    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert len(geometry.vertices) == len(np.unique(faces.reshape(-1, 3), axis=0))
    assert triangles(geometry) == near(points[faces[..., 0]], 1e-6)
    assert geometry.uvs[geometry.indices] == near(uvs[faces[..., 1], :2] * (1, -1) + (0, 1), 1e-6)
    assert geometry.normals[geometry.indices] == near(normals[faces[..., 2]], 1e-6)


@pytest.mark.parametrize(("extension", "write"), WRITERS)
def test_a_vertex_that_no_face_uses_is_left_out(load, extension, write):
    assert load(extension, write([*POINTS, (50, 0, 0)])).vertices.max() == 4


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("strip", "polygons"),
    [
        ([1, 0, 4, 3, 2, -1, 4, 2, 1, 3, 0, -1], []),
        ([1, 0, 4, 3, 2, 2, 2, 1, 4], POLYGONS[:1]),
    ],
)
def test_ply_strips_are_read_beside_faces(load, strip, polygons, binary):
    geometry = load("ply", strips_ply(strip, polygons, binary))
    assert (len(geometry.indices), volume(geometry)) == (6, pytest.approx(4))
    assert area_vectors(geometry).sum(axis=0) == near((0, 0, 0))  # closed, and wound one way


@pytest.mark.parametrize(("extension", "write"), TEXT_WRITERS)
@sweep(12)
def test_a_far_model_keeps_its_shape_or_is_refused_with_the_offset(load, draw, extension, write):
    size, place = draw(0.05, 0.001, 100), np.array([draw(5e5, 1, 1e7), draw(5.4e6, 1, 1e7), 0])
    points = np.multiply(POINTS, size) + place
    try:
        geometry = load(extension, write(points))
    except FormatError as error:
        assert place.max() > 1e4 * size
        offset = re.search(r"Subtract the offset \((.*?)\)", str(error))[1]
        geometry = load(extension, write(points - np.array(offset.split(","), float)))
    assert area(geometry) == pytest.approx((4 + 4 * 10**0.5) * size**2, rel=0.02)


def test_a_gltf_scene_that_places_a_small_mesh_far_off_is_refused(draft):
    draft.node("part", mesh=draft.mesh(), translation=[5e5, 5.4e6, 0], scale=[0.1] * 3)
    with pytest.raises(FormatError, match=r"offset \(500000(\.1)?, 5400000, 0(\.1)?\)"):
        load_geometry(draft.write())
