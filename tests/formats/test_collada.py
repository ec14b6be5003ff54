"""COLLADA files, against geometry and against pycollada."""

import io
import re

import collada
import numpy as np
import pytest
from formats.mesh_samples import (
    PLACED,
    POINTS,
    POLYGONS,
    TRIANGLES,
    VERTEX_INPUT,
    dae,
    dae_faces,
    dae_source,
    dae_tree,
    words,
)
from measures import area_vectors, triangles, volume
from samples import outside, outside_file
from support import near
from sweeps import sweep

from drawcall_physics import FormatError, PhysicsWarning

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")  # which pycollada uses

PYRAMID = np.array(POINTS)[TRIANGLES]


def assert_as_in_pycollada(geometry, data):
    document = collada.Collada(io.BytesIO(data))
    parts = [part for bound in document.scene.objects("geometry") for part in bound.primitives()]
    theirs = np.concatenate([part.vertex[part.vertex_index] for part in parts])
    theirs = theirs.astype(float) * document.assetInfo.unitmeter
    # It leaves mirrored faces inside out, so the order of the corners cannot be compared.
    ours = np.sort(triangles(geometry), axis=1)
    assert ours == near(np.sort(theirs, axis=1), 2e-6 * np.abs(theirs).max())


@outside
@pytest.mark.parametrize("name", ["panda_finger.dae", "teapot_instancenodes.DAE"])
def test_real_files_are_read_as_in_pycollada(load, name):
    data = (outside_file("files") / name).read_bytes()
    assert_as_in_pycollada(load("dae", data), data)


@sweep(10)
def test_transforms_are_multiplied_as_in_pycollada(load, draw):
    rng = draw.rng

    def transforms():
        axis, matrix = rng.normal(size=3), np.vstack((rng.normal(size=(3, 4)), (0, 0, 0, 1)))
        kinds = [
            f"<translate>{words(rng.normal(size=3))}</translate>",
            f"<rotate>{words(axis / np.linalg.norm(axis))} {rng.uniform(-360, 360)}</rotate>",
            f"<scale>{words(rng.uniform(0.5, 2, 3) * rng.choice((-1, 1), 3))}</scale>",
            f"<matrix>{words(matrix.ravel())}</matrix>",
        ]
        return "".join(rng.permutation(kinds))

    part = f'<library_nodes><node id="part">{transforms()}{PLACED}</node></library_nodes>'
    nodes = "".join(f'<node>{transforms()}<instance_node url="#part"/></node>' for _ in range(3))
    faces = dae_faces("triangles", [np.ravel(TRIANGLES)], count=6)
    text = dae(faces=faces, nodes=transforms() + nodes, library=part, meter=draw(0.0254, 1e-3, 10))

    geometry = load("dae", text)

    assert_as_in_pycollada(geometry, text.encode())
    for pyramid in triangles(geometry).reshape(3, 6, 3, 3):
        assert np.linalg.det(pyramid - pyramid[0, 0]).sum() > 0  # it faces outward


@pytest.mark.parametrize(
    "faces",
    [
        dae_faces("polygons", POLYGONS),
        dae_faces("triangles", TRIANGLES),
        dae_faces("tristrips", [[1, 0, 4, 3, 2], [4, 2, 1, 3, 0]]),
        dae_faces("trifans", [[4, 3, 2, 1, 0, 3], [0, 1, 2, 3]]),
        dae_faces("polygons", [*POLYGONS[:2], [0, 1]]) + dae_faces("triangles", POLYGONS[2:]),
        dae_faces("polygons", POLYGONS) + dae_faces("triangles", []),
        dae_faces(
            "polygons",
            [[n for index in polygon for n in (7, index, -1, 9)] for polygon in POLYGONS],
            VERTEX_INPUT.replace('"0"', '"1"') + '<input semantic="COLOR" source="#x" offset="3"/>',
        ),
    ],
    ids=["polygons", "triangles", "strips", "fans", "two lists", "an empty list", "offsets"],
)
def test_each_kind_of_face_closes_the_pyramid(load, faces):
    geometry = load("dae", dae(faces=faces))
    assert (len(geometry.indices), volume(geometry)) == (6, pytest.approx(4))
    assert area_vectors(geometry).sum(axis=0) == near((0, 0, 0))


MATERIAL = '<bind_material><instance_material symbol="paint" target="#absent"/></bind_material>'
HABITS = {
    "decimal commas": dae(
        np.char.replace((10 * np.array(POINTS, float)).astype(str), ".", ","), meter="0,1"
    ),
    "a missing material": dae(nodes=PLACED.replace("/>", f">{MATERIAL}</instance_geometry>")),
    "a broken camera": dae(nodes=f"<node><lookat/><matrix>nan</matrix></node>{PLACED}"),
    "no turn": dae(nodes=f"<rotate>0 0 0 0</rotate>{PLACED}"),
    "a prefix": re.sub(r"<(/?)(?=\w)", r"<\1c:", dae()).replace("xmlns", "xmlns:c"),
    "an escaped name": dae().replace("#pyramid", "#%C3%A4%20b").replace('"pyramid"', '"ä b"'),
    "no scene": re.sub("<scene>.*</scene>", "", dae()),
    "only geometry": re.sub("(?s)<library_visual.*</scene>", "", dae()),
    "no unit": re.sub("<asset>.*</asset>", "", dae()),
    "a bare doctype": dae().replace("<COLLADA", "<!DOCTYPE COLLADA><COLLADA"),
    "a blank first line": "\n" + dae(),
    "utf-16": dae().encode("utf-16"),
    "deep nodes": dae(nodes="<node>" * 5000 + PLACED + "</node>" * 5000),
    "a column with no name": dae().replace(
        dae_source("points", POINTS),
        dae_source("points", [(9, *point) for point in POINTS], ["", *"XYZ"]),
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_the_habits_of_exporters_change_nothing(load, habit):
    assert triangles(load("dae", HABITS[habit])) == near(PYRAMID, 1e-6)


def test_normals_turn_with_their_faces_and_uvs_are_kept(load):
    normals = np.cross(PYRAMID[:, 1] - PYRAMID[:, 0], PYRAMID[:, 2] - PYRAMID[:, 0])
    inputs = VERTEX_INPUT + '<input semantic="NORMAL" source="#normals" offset="1"/>'
    inputs += '<input semantic="TEXCOORD" source="#uvs" offset="0"/>'
    corners = [n for face, three in enumerate(TRIANGLES) for index in three for n in (index, face)]
    faces = dae_source("normals", normals) + dae_source("uvs", np.array(POINTS)[:, :2], "ST")
    nodes = f"{PLACED}<node><rotate>0 0 1 30</rotate><scale>-1 2 3</scale>{PLACED}</node>"
    text = dae(faces=faces + dae_faces("triangles", [corners], inputs), nodes=nodes)

    geometry = load("dae", text)

    outward = area_vectors(geometry) / np.linalg.norm(area_vectors(geometry), axis=1)[:, None]
    assert geometry.normals[geometry.indices] == near(outward[:, None].repeat(3, axis=1), 1e-6)
    assert geometry.uvs[geometry.indices[:6]] == near(PYRAMID[..., :2] * (1, -1) + (0, 1))
    assert load("dae", text.replace('"#uvs"', '"#absent"')).uvs is None


def test_a_skin_is_read_in_its_bind_pose_and_lines_are_left_out(load):
    skin = f'<skin source="#pyramid"><bind_shape_matrix>{words(np.diag((2, 1, 1, 1)).ravel())}'
    library = f'<library_controllers><controller id="skin">{skin}</bind_shape_matrix></skin>'
    library += "</controller></library_controllers>"
    with pytest.warns(PhysicsWarning, match="bind pose"):
        geometry = load("dae", dae(nodes='<instance_controller url="#skin"/>', library=library))
    assert volume(geometry) == pytest.approx(8)
    with pytest.warns(PhysicsWarning, match="lines"):
        load("dae", dae(faces=dae_faces("polygons", POLYGONS) + dae_faces("lines", [[0, 1]])))


def with_doctype(inside, name="&a;"):
    return dae().replace("<COLLADA", f"<!DOCTYPE COLLADA {inside}><COLLADA").replace("Z_UP", name)


FLAWS = [
    ("<html></html>", "not <COLLADA>"),
    (dae()[:-20], "not whole XML"),
    (dae(nodes=""), "no faces"),
    (dae(meter=0), "line 3 needs a positive number"),
    (dae(polygons=[(0, 1, 5)]), "beyond the 5"),
    (dae(polygons=[(0, 1, -1)]), "beyond the 5"),
    (dae(polygons=[(0, 1, 2.5)]), "whole numbers"),
    (dae().replace("0 4 0<", "0 4 0 0<"), "promises 15 numbers, but has 16"),
    (dae().replace("0 4 0<", "0 4 x<"), "line 6.*'x'"),
    (dae().replace("<vcount>4", "<vcount>3"), "16 corners"),
    (dae(faces=dae_faces("triangles", [[0, 1, 2, 3]])), "4 corners"),
    (dae(faces=dae_faces("triangles", [], count=2)), "lists no corners"),
    (dae().replace("mesh>", "brep>"), "other than a <mesh>"),
    (dae(nodes='<instance_node url="other.dae#top"/>'), "'other.dae#top'.*no such <node>"),
    (dae(nodes=PLACED + '<node><instance_node url="#top"/></node>'), "inside itself"),
    (dae(nodes=f"<skew>45 0 1 0 1 0 0</skew>{PLACED}"), "baked into a matrix"),
    (dae(nodes=f"<translate>1 2</translate>{PLACED}"), "3 finite numbers"),
    (dae(nodes=f"<matrix>1 0 0 0 0 1 0 0 0 0 1 0 5 0 0 1</matrix>{PLACED}"), "last column"),
    (dae(nodes=f"<scale>1e300 1e300 1</scale>{PLACED}"), "finite"),
    (with_doctype('[<!ENTITY a "b">]'), "XML entity"),
    (with_doctype('[<!ENTITY a SYSTEM "notes.txt">]'), "XML entity"),
    (with_doctype('SYSTEM "names.dtd"'), "XML entity"),
    (with_doctype('[<!ATTLIST node name CDATA "b">]', ""), "attribute list"),
    (dae_tree(60), "limit of 200,000 nodes"),
]


@pytest.mark.parametrize(("content", "reason"), FLAWS, ids=[reason for _, reason in FLAWS])
def test_a_bad_file_is_named_with_its_flaw(load, content, reason):
    with pytest.raises(FormatError, match=f"modèle 1.dae.*{reason}"):
        load("dae", content)


def test_copies_count_against_max_memory(load):
    assert volume(load("dae", dae_tree(10))) == pytest.approx(4 * 2**10)
    with pytest.raises(FormatError, match="max_memory"):
        load("dae", dae_tree(10), max_memory=1e5)
