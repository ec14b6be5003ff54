"""Draco and meshopt data is read, and counts against the budget before it is expanded."""

import struct
import sys
import tracemalloc

import meshopt
import numpy as np
import pytest
import trimesh
from formats.figures import Figure, snake
from formats.gltf_files import FACES, TETRAHEDRON, quietly, sample
from formats.packed_files import DRACO, MESHOPT, draco_mesh, meshopt_mesh, repack
from measures import area, triangles, volume
from samples import outside, tube
from scipy.spatial import KDTree
from support import floor, near

from drawcall_physics import FormatError, UnsupportedError, load_geometry, load_gltf, load_ragdoll

PIPE = tube()
ARRAYS = np.array(PIPE.vertices), np.array(PIPE.indices)
PACKERS = {
    "edgebreaker": draco_mesh,
    "sequential": lambda *given: draco_mesh(*given, preserve_order=True),
    "with metadata": lambda *given: draco_mesh(*given, create_metadata=True),
    "meshopt": meshopt_mesh,
    "meshopt version 1": lambda *given: meshopt_mesh(*given, MESHOPT[1], "INDICES"),
}


def farthest(ours, theirs):
    """How far the middle of any of our triangles is from that of one of theirs."""
    return KDTree(theirs.mean(axis=1)).query(ours.mean(axis=1))[0].max()


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_a_compressed_mesh_is_drawn_and_collides(draft, void, pack):
    mesh = pack(draft, *ARRAYS)
    draft.node("pipe", mesh=mesh, collider={"geometry": {"mesh": mesh}})
    geometry = load_geometry(draft.write("pipe.glb"))
    load_gltf(draft.write())

    assert len(geometry.indices) == len(PIPE.indices)
    assert farthest(triangles(geometry), triangles(PIPE)) < 12 / 2**15  # two steps of 16 bits
    assert volume(geometry) == pytest.approx(volume(PIPE), rel=1e-3)
    assert void.raycast((5, 6, 0), (-1, 0, 0), 10).distance == near(4.2, 1e-3)


def test_dracos_attributes_go_by_their_ids_and_may_be_normalized(draft):
    uvs = np.round(TETRAHEDRON[:, :2] * 255).astype("u1")
    draft.node("part", mesh=draco_mesh(draft, TETRAHEDRON, FACES, {"TEXCOORD_0": uvs}))

    geometry = load_geometry(draft.write())

    assert geometry.uvs == near(geometry.vertices[:, :2], 1e-4)


def test_a_draco_skin_makes_a_ragdoll(void, tmp_path):
    figure = Figure(tmp_path, snake(3))
    plain = load_ragdoll(figure.write())
    draft, parts = figure.draft, []
    for bone, (points, faces) in figure.stored.items():
        pulls = {"JOINTS_0": (bone, 0, 0, 0), "WEIGHTS_0": (255, 0, 0, 0)}
        pulls = {name: np.tile(np.uint8(row), (len(points), 1)) for name, row in pulls.items()}
        mesh = draco_mesh(draft, points.astype("f4"), faces.astype("u4"), pulls)
        parts += draft.json["meshes"][mesh]["primitives"]
    draft.json["meshes"][0]["primitives"] = parts

    packed = load_ragdoll(figure.write())

    for name, body in plain.bodies.items():
        assert np.array(packed.bodies[name].get_bounds()) == near(np.array(body.get_bounds()))


def test_meshopts_filters_are_undone(draft):
    normals = np.column_stack((PIPE.normals, np.zeros(len(PIPE.normals))))
    accessor = draft.accessor(np.zeros((len(normals), 3), "i2"), normalized=True)
    rows = meshopt.encode_filter_oct(normals, 8, 12)
    repack(draft, accessor, rows, "ATTRIBUTES", filter="OCTAHEDRAL")
    draft.node("pipe", mesh=draft.mesh(*ARRAYS, {"NORMAL": accessor}))

    assert load_geometry(draft.write()).normals == near(PIPE.normals, 2e-3)


@pytest.mark.parametrize(("pack", "name"), [(draco_mesh, "DracoPy"), (meshopt_mesh, "meshopt")])
def test_a_missing_decoder_says_what_to_install(draft, monkeypatch, pack, name):
    draft.node("part", mesh=pack(draft, TETRAHEDRON, FACES))
    monkeypatch.setitem(sys.modules, name, None)

    with pytest.raises(UnsupportedError, match=rf"{name}.*drawcall-physics\[formats\]"):
        load_gltf(draft.write())


def test_plain_data_beside_draco_needs_no_decoder(draft, monkeypatch):
    draft.node("part", mesh=draft.mesh(extensions={DRACO: {"bufferView": 0}}))
    monkeypatch.setitem(sys.modules, "DracoPy", None)

    assert volume(load_geometry(draft.write())) == near(1 / 6)


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_data_that_is_cut_short_is_refused(draft, pack):
    draft.node("pipe", mesh=pack(draft, *ARRAYS))
    view = draft.json["bufferViews"][-1]
    view = next(iter(view.get("extensions", {"": view}).values()))

    for size in (0, 5, 9, 12, 20, view["byteLength"] // 2):
        view["byteLength"] = size
        with pytest.raises(FormatError, match=r"_compression has .* Export the model again"):
            load_geometry(draft.write())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems enforce no limit")
def test_draco_data_that_swells_behind_its_header_is_stopped(draft):
    """One byte makes each vertex 255 numbers wide, which is 400 MB."""
    points = np.zeros((400_000, 3), np.float32)
    points[:4] = TETRAHEDRON
    mesh = draco_mesh(draft, points, FACES, preserve_order=True)
    draft.node("bomb", mesh=mesh)
    assert len(load_geometry(draft.write()).indices) == 4
    whole = bytes(draft.binary)
    position_of_three_floats = b"\1\1\0\x09\3\0"
    assert whole.count(position_of_three_floats) == 1
    draft.binary = whole.replace(position_of_three_floats, b"\1\1\0\x09\xff\0")

    with pytest.raises(FormatError, match=r"bad_alloc|far more memory"):
        load_geometry(draft.write())

    draft.binary = whole
    assert len(load_geometry(draft.write()).indices) == 4


def swelling_draco(header):
    def add(draft):
        mesh = draco_mesh(draft, TETRAHEDRON, FACES)
        packing = draft.json["meshes"][mesh]["primitives"][0]["extensions"][DRACO]
        packing["bufferView"] = draft.view(b"DRACO\2\2\1" + header + bytes(100))
        return mesh

    return add


def swelling_meshopt(draft):
    mesh = draft.mesh()
    repack(draft, 0, TETRAHEDRON, "ATTRIBUTES", count=40_000_000, byteStride=252)
    return mesh


MANY = b"\x80\x80\x80\4"  # 8 million
METADATA = struct.pack("9B", 0, 1, 1, 65, 1, 66, 1, 1, 67) + bytes(2)  # {A: B, C: {}}
SWELLING = {
    "faces": swelling_draco(b"\1\0\0\0\4" + MANY),
    "points": swelling_draco(b"\0\0\0\1\x80\x80\x80\x10"),
    "behind metadata": swelling_draco(b"\1\0\x80" + METADATA + b"\0\4" + MANY),
    "meshopt": swelling_meshopt,
}


@pytest.mark.parametrize("add", SWELLING.values(), ids=SWELLING)
def test_data_that_would_swell_is_refused_before_it_does(draft, add):
    draft.node("bomb", mesh=add(draft))
    path = draft.write()

    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=r"_compression takes the memory to .* max_memory"):
            load_gltf(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


@outside
@pytest.mark.parametrize(
    ("name", "count"),
    [("van_draco.gltf", 1944), ("van_meshopt.glb", 1936), ("van_meshopt_khr.glb", 1936)],
)
def test_the_packed_vans_are_the_plain_one_as_trimesh_reads_it(name, count):
    van, plain = load_geometry(sample(name)), trimesh.load(sample("van.glb"), force="mesh")
    corners = np.array([(-0.9, 0, -1.62), (0.9, 1.56, 1.62)])

    assert len(van.indices) == count
    assert np.array(load_gltf(sample(name)).get_bounds()) == near(corners, 1e-3)
    assert farthest(triangles(van), plain.triangles) < 1e-3
    assert (area(van), volume(van)) == pytest.approx((plain.area, plain.volume), rel=1e-3)


@outside
def test_a_draco_figure_is_posed_and_falls_asleep_as_a_ragdoll(earth):
    path = sample("skinned_draco.gltf")
    corners = np.array([(-1.158, 0, -0.342), (1.159, 2.41, 0.329)])
    assert len(quietly(load_geometry, path).indices) == 1604
    assert np.array(quietly(load_gltf, path).get_bounds()) == near(corners, 1e-3)

    floor()
    ragdoll = load_ragdoll(path)
    ragdoll.position = 0, 0.5, 0
    bodies = ragdoll.bodies.values()
    earth.run_until(lambda: all(body.is_sleeping for body in bodies), timeout=15)

    low, high = ragdoll.get_bounds()
    assert (low.y, high.y < 1.2) == (near(0, 0.01), True)
