"""A file that cannot be read raises FormatError, names the place, and leaves nothing behind."""

import struct
import tracemalloc
import warnings

import numpy as np
import pytest
from formats.gltf_files import BALL, FACES, PHYSICS, TETRAHEDRON
from formats.mesh_samples import LFS_POINTER
from support import box

from drawcall_physics import FormatError, PhysicsWarning, load_geometry, load_gltf


@pytest.fixture
def level(draft):
    """A draft whose nodes 0 to 2 are two joined bodies and a trigger, which are built first."""
    draft.node("post", collider=BALL)
    draft.node("door", motion={}, collider=BALL, joint=joint(draft))
    draft.node("gate", trigger=BALL)
    return draft


@pytest.fixture
def refuse(earth):
    """Asserts that a file is refused, and that the world is as it was."""
    box(position=(0, 3, 0))
    earth.step()
    before = earth.bodies, (), (), earth.checksum()

    def check(path, reason):
        with pytest.raises(FormatError, match=f"{path.name}: .*{reason}"):
            load_gltf(path)
        earth.update(0)
        assert (earth.bodies, earth.joints, earth.triggers, earth.checksum()) == before

    return check


def joint(draft, to=0, **description):
    return {"connectedNode": to, "joint": draft.add("physicsJoints", description)}


def drawn(draft, *arrays, **primitive):
    draft.node("part", mesh=draft.mesh(*arrays, **primitive))
    return draft.json


def solid(**fields):
    return lambda draft: draft.node("part", collider=BALL | fields)


def limited(*limits):
    return lambda draft: draft.node("pin", joint=joint(draft, 1, limits=limits))


def with_accessor(**fields):
    return lambda draft: drawn(draft)["accessors"][0].update(fields)


def with_root(**fields):
    return lambda draft: draft.json.update(fields)


def sparse_beyond_the_end(draft):
    indices = {"bufferView": draft.view(b"\4"), "componentType": 5121}
    sparse = {"count": 1, "indices": indices, "values": {"bufferView": draft.view(bytes(12))}}
    with_accessor(sparse=sparse)(draft)


def with_filters(count, make):
    def add(draft):
        for number in range(count):
            solid(collisionFilter=draft.add("collisionFilters", make([str(number)])))(draft)

    return add


def placed_often(draft):
    mesh = draft.mesh(mode=0)
    draft.json["meshes"][mesh]["primitives"] *= 1001
    for _ in range(1000):
        draft.node("copy", mesh=mesh)


FLAWS = {
    r"accessors\[1\] holds the index 4, but the last is 3": lambda d: drawn(
        d, TETRAHEDRON, FACES + 1
    ),
    r"accessors\[0\] ends at byte 60 of a bufferView of 48": with_accessor(count=5),
    r"accessors\[0\] ends at byte 52": with_accessor(byteOffset=4),
    r"accessors\[0\]\.bufferView is 9.*0 to 1": with_accessor(bufferView=9),
    r"accessors\[0\]\.count is -1": with_accessor(count=-1),
    r"accessors\[0\]\.type is 'VEC2'": with_accessor(type="VEC2"),
    r"accessors\[0\]\.sparse\.indices holds the index 4": sparse_beyond_the_end,
    r"accessors\[0\].*not finite": lambda d: drawn(d, TETRAHEDRON + np.float32("nan")),
    r"bufferViews\[0\] ends at byte 999": lambda d: drawn(d)["bufferViews"][0].update(
        byteLength=999
    ),
    r"primitives\[0\]\.attributes\.NORMAL is 7": lambda d: drawn(d, attributes={"NORMAL": 7}),
    r"primitives\[0\] has 4 corners": lambda d: drawn(d, TETRAHEDRON, None),
    r"primitives\[0\]\.material is 0.*there are none": lambda d: drawn(d, material=0),
    r"nodes\[3\]\.mesh is 0": lambda d: d.node("part", mesh=0),
    r"nodes\[3\]\.children\[0\] is -1": lambda d: d.node("part", children=[-1]),
    r"nodes\[3\]\.translation.*3 numbers": lambda d: d.node("part", translation=[1, 2]),
    r"nodes\[3\].*rotation": lambda d: d.node("part", rotation=[0, 0, 0, 0]),
    r"nodes\[3\].*geometry\.shape is 5": solid(geometry={"shape": 5}),
    r"nodes\[3\].*geometry must have exactly one": solid(geometry={}),
    r"nodes\[3\].*physicsMaterial is 0": solid(physicsMaterial=0),
    r"nodes\[3\].*collisionFilter is 0": solid(collisionFilter=0),
    r"nodes\[3\].*connectedNode is 9": lambda d: d.node("pin", joint=joint(d, 9)),
    r"nodes\[3\].*mass": lambda d: d.node("part", motion={"mass": -1}, collider=BALL),
    r"shapes\[1\].*radius": lambda d: d.node("part", collider=d.shape("sphere", radius=-1)),
    r"nodes\[3\].*type 'torus'": lambda d: d.node("part", collider=d.shape("torus")),
    r"limits\[0\] allows nothing": limited({"linearAxes": [0], "min": 1, "max": 0}),
    r"limits\[0\]\.angularAxes\[0\] is 3": limited({"angularAxes": [3]}),
    r"scene is 1": with_root(scene=1, scenes=[{}]),
    # Cycles
    r"nodes\[3\] is in or below a cycle": lambda d: d.node("own child", children=[3]),
    r"nodes\[3\] .* cycle": lambda d: [d.node("ring", children=[n]) for n in (4, 5, 3)],
    r"nodes\[4\] is a child of both.*cycles": lambda d: [
        d.node("lasso", children=[n]) for n in (4, 5, 4)
    ],
    # What is not supported
    r"extensionsRequired lists 'ACME_voxels'": with_root(extensionsRequired=["ACME_voxels"]),
    r"asset\.version is '1.0'": with_root(asset={"version": "1.0"}),
    r"MSFT_rigid_bodies, an older draft": with_root(extensionsUsed=["MSFT_rigid_bodies"]),
    r"KHR_rigid_bodies, an older draft": with_root(extensionsUsed=["KHR_rigid_bodies"]),
    r"KHR_collision_shapes, an older": with_root(extensionsUsed=[PHYSICS, "KHR_collision_shapes"]),
    r"nodes\[3\].*collider\.shape, from an older": lambda d: d.node("a", collider={"shape": 0}),
    # Limits
    r"limit of 200,000 nodes": with_root(nodes=[{}] * 200_001),
    r"nodes\[1002\].*limit of 1,000,000 placed primitives": placed_often,
    r"accessors\[0\].*limit of 50,000,000 array rows": with_accessor(count=10**12),
    r"accessors\[0\].*limit is 5,000,000 rows": with_accessor(count=5_000_001, bufferView=None),
    r"limit of 1,000 collision filters": with_filters(1001, lambda s: {"collisionSystems": s}),
    r"collisionFilters\[31\].*system past the 31 of one world": with_filters(
        32, lambda systems: {"collisionSystems": systems, "notCollideWithSystems": systems}
    ),
    r"limits is past the limit of 64": limited(*[{"linearAxes": [0]}] * 65),
}


@pytest.mark.parametrize("reason", FLAWS)
def test_a_flaw_is_refused_by_its_place(level, refuse, reason):
    FLAWS[reason](level)

    refuse(level.write("level.glb"), reason)


@pytest.mark.parametrize("name", ["level.gltf", "level.glb"])
def test_a_file_cut_anywhere_is_refused(level, refuse, name):
    drawn(level)
    path = level.write(name)
    whole = path.read_bytes()

    for size in (*range(1, 24), *range(24, len(whole), 7), len(whole) - 1):
        path.write_bytes(whole[:size])
        refuse(path, "cut short")


def test_a_glb_chunk_that_is_longer_than_the_file(level, refuse):
    path = level.write("level.glb")
    data = path.read_bytes()
    path.write_bytes(data[:12] + struct.pack("<I", 2**32 - 1) + data[16:])

    refuse(path, "chunk at byte 12 runs past the end")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"[]", "must be an object"),
        (b"{}", r"asset\.version is missing"),
        (b"[" * 100_000, "JSON is damaged"),
        (b'{"asset": {"version": "2.0", "copyright": "\xa9"}}', "byte 43 is not UTF-8"),
        (LFS_POINTER.encode(), "Git LFS"),
    ],
    ids=["empty", "a list", "no asset", "deep", "latin-1", "git lfs"],
)
def test_what_is_not_gltf_is_refused(tmp_path, refuse, content, reason):
    path = tmp_path / "level.glb"
    path.write_bytes(content)

    refuse(path, reason)


def test_a_buffer_that_is_missing_or_cut_short(level, refuse):
    drawn(level)
    path = level.write(uri="data.bin")

    refuse(path, r"buffers\[0\]\.uri 'data.bin' is missing")
    path.with_name("data.bin").write_bytes(level.binary[:-1])
    refuse(path, r"buffers\[0\] is cut short: it has 71 of 72 bytes")
    path.with_name("data.bin").write_text(LFS_POINTER)  # long enough to pass for the buffer
    refuse(path, r"buffers\[0\]\.uri 'data.bin' is a Git LFS pointer")


def test_a_huge_count_is_refused_before_its_memory_is_taken(draft):
    with_accessor(count=49_000_000)(draft)
    path = draft.write()

    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=r"accessors\[0\] ends at byte"):
            load_geometry(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_a_warning_that_is_made_an_error_leaves_nothing_either(level, gravity):
    level.node("egg", collider=BALL, scale=(1, 2, 1))

    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning, match="egg"):
        load_gltf(level.write())

    assert (gravity.bodies, gravity.joints, gravity.triggers) == ((), (), ())


def test_a_scene_with_no_triangles_is_no_geometry(level):
    with pytest.raises(FormatError, match="no triangles"):
        load_geometry(level.write())


def test_bad_arguments_are_refused(level, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.glb"):
        load_gltf(tmp_path / "absent.glb")
    with pytest.raises(TypeError, match="path"):
        load_gltf(b"glTF")
    with pytest.raises(TypeError, match="world"):
        load_gltf(level.write(), world="earth")
    with pytest.raises(TypeError, match="allow_outside_folder"):
        load_gltf(level.write(), allow_outside_folder="no")


@pytest.mark.parametrize(
    "uri", ["loop/../door/a.bin", "loop/../window.bin", "absent/../door/a.bin"]
)
def test_a_loop_of_links_hides_no_way_out_of_the_folder(draft, uri):
    draft.node("model", mesh=draft.mesh())
    (draft.folder.parent / "a.bin").write_bytes(draft.binary)
    for link, target in {"loop": "loop", "door": "..", "window.bin": "../a.bin"}.items():
        (draft.folder / link).symlink_to(target)

    for load in (load_gltf, load_geometry):
        with pytest.raises(FormatError, match="outside the model's folder"):
            load(draft.write(uri=uri))


def test_a_later_version_is_read_unless_its_min_version_forbids_it(draft):
    draft.node("model")
    draft.json["asset"] = {"version": "2.9", "minVersion": "2.0"}
    assert load_gltf(draft.write()).find("model")

    draft.json["asset"]["minVersion"] = "2.9"
    with pytest.raises(FormatError, match=r"asset\.minVersion is '2\.9'"):
        load_gltf(draft.write())
