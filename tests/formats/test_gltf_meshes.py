"""Meshes, accessors and materials, however a file stores them; and real models."""

import gc
import io
import pickle
import tracemalloc

import numpy as np
import pytest
from formats.gltf_files import FACES, TETRAHEDRON, Draft, quietly, sample
from measures import area_vectors, triangles, volume
from PIL import Image
from samples import outside
from support import ball, linear, near, run

from drawcall_physics import Mesh, PhysicsWarning, RigidBody, load_geometry, load_gltf

CORNERS = TETRAHEDRON[FACES]


def geometry_of(draft, mesh, **node):
    draft.node("part", mesh=mesh, **node)
    return load_geometry(draft.write())


def with_positions(draft, accessor, **attributes):
    primitive = {"attributes": {"POSITION": accessor, **attributes}}
    primitive["indices"] = draft.accessor(FACES.ravel())
    return draft.add("meshes", {"primitives": [primitive]})


def meshes_in(root):
    return [node for node in root.traverse() if isinstance(node, Mesh)]


def placed_triangles(root):
    """The corners of all that is drawn, in the world."""
    parts = [(triangles(mesh.geometry), np.asarray(mesh.matrix_world)) for mesh in meshes_in(root)]
    return np.concatenate([corners @ matrix[:3, :3] + matrix[3, :3] for corners, matrix in parts])


@pytest.mark.parametrize("index_type", [np.uint8, np.uint16, np.uint32, None])
def test_indices_of_every_width_or_none(draft, index_type):
    arrays = (TETRAHEDRON, FACES.astype(index_type)) if index_type else (np.vstack(CORNERS), None)

    assert np.array_equal(triangles(geometry_of(draft, draft.mesh(*arrays))), CORNERS)


def test_interleaved_attributes(draft):
    normals, uvs = np.eye(3)[[0, 1, 2, 0]], np.arange(8).reshape(4, 2) / 8
    rows = np.hstack((uvs, TETRAHEDRON, normals)).astype(np.float32)
    view = draft.view(rows.tobytes(), byteStride=32)

    def column(offset, kind):
        fields = {"bufferView": view, "byteOffset": offset, "componentType": 5126, "count": 4}
        return draft.add("accessors", fields | {"type": kind})

    others = {"NORMAL": column(20, "VEC3"), "TEXCOORD_0": column(0, "VEC2")}
    geometry = geometry_of(draft, with_positions(draft, column(8, "VEC3"), **others))

    assert np.array_equal(triangles(geometry), CORNERS)
    assert np.array_equal(geometry.normals, normals)
    assert np.array_equal(geometry.uvs, uvs)


@pytest.mark.parametrize("stored", [True, False], ids=["over stored rows", "over zeros"])
def test_sparse_rows_replace_the_others(draft, stored):
    sparse = {
        "count": 3,
        "indices": {"bufferView": draft.view(bytes((1, 2, 3))), "componentType": 5121},
        "values": {"bufferView": draft.view((2 * TETRAHEDRON[1:]).tobytes())},
    }
    accessor = draft.accessor(TETRAHEDRON, sparse=sparse)
    if not stored:
        del draft.json["accessors"][accessor]["bufferView"]

    geometry = geometry_of(draft, with_positions(draft, accessor))

    assert np.array_equal(triangles(geometry), 2 * CORNERS)


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.uint16])
def test_quantized_positions(draft, kind, normalized):
    low, high = np.iinfo(kind).min, np.iinfo(kind).max
    padded = np.zeros((4, 4), kind)  # rows must start at multiples of four bytes
    padded[:, :3] = np.where(TETRAHEDRON, high, low)
    accessor = draft.accessor(padded, type="VEC3", normalized=normalized)
    draft.json["bufferViews"][0]["byteStride"] = padded[0].nbytes
    draft.json["extensionsRequired"] = ["KHR_mesh_quantization"]

    geometry = geometry_of(draft, with_positions(draft, accessor))

    ends = (1, np.sign(low)) if normalized else (high, low)
    assert np.array_equal(triangles(geometry), np.where(CORNERS, *ends))


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize(
    ("mode", "outline"),
    [
        (5, [(0, 1), (0, 0), (1, 1), (1, 0), (2, 1), (2, 0)]),
        (6, [(1, 0), (2, 0), (2, 1), (1, 1), (0, 1), (0, 0)]),
    ],
    ids=["strip", "fan"],
)
def test_strips_and_fans_face_one_way(draft, mode, outline, indexed):
    points = np.pad(np.array(outline, np.float32), ((0, 0), (0, 1)))
    arrays = (points[::-1], np.arange(6, dtype=np.uint8)[::-1]) if indexed else (points, None)

    geometry = geometry_of(draft, draft.mesh(*arrays, mode=mode))

    assert area_vectors(geometry).tolist() == [[0, 0, 0.5]] * 4


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ({}, {"scale": (-2, 1, 1)}),
        ({"scale": (1, -1, 1)}, {"scale": (2, 1, -1)}),
        ({"scale": (-1, -1, -2)}, {"rotation": (0.6, 0, 0, 0.8)}),
        ({}, {"matrix": (0, 2, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1)}),
    ],
    ids=["once", "twice", "sheared", "by a matrix"],
)
def test_mirrored_faces_and_normals_point_outward(draft, outer, inner):
    faces = np.cross(CORNERS[:, 1] - CORNERS[:, 0], CORNERS[:, 2] - CORNERS[:, 0])
    normals = {"NORMAL": draft.accessor(np.repeat(faces, 3, axis=0))}
    mesh = draft.mesh(np.vstack(CORNERS), None, normals)
    draft.node("outer", children=[draft.node("inner", mesh=mesh, **inner)], **outer)

    geometry = load_geometry(draft.write())

    outward = area_vectors(geometry)
    assert volume(geometry) == pytest.approx(2 / 6)
    assert geometry.normals[::3] == near(outward / np.linalg.norm(outward, axis=1)[:, None], 1e-6)


def test_morph_targets_take_the_nodes_weights_before_the_meshs(draft):
    mesh = draft.mesh(targets=[{"POSITION": draft.accessor(TETRAHEDRON)}])
    draft.json["meshes"][mesh]["weights"] = [1]
    draft.node("doubled", mesh=mesh)
    draft.node("tripled", mesh=mesh, weights=[2])

    volumes = [volume(mesh.geometry) for mesh in meshes_in(load_gltf(draft.write()))]

    assert volumes == pytest.approx([8 / 6, 27 / 6])


def test_a_model_keeps_its_tree_and_shares_its_meshes_without_any_world(draft):
    mesh = draft.mesh()
    wheels = [
        draft.node(name, mesh=mesh, translation=(x, 0, 0)) for name, x in (("L", -1), ("R", 1))
    ]
    axle = draft.node("axle", children=wheels, translation=(0, 5, 0), scale=(2, 2, 2))
    draft.node("unused", mesh=mesh)
    draft.add("scenes", {"nodes": [axle]})

    root = load_gltf(draft.write())

    left, right = root.find("axle").children
    assert [node.name for node in root.traverse()] == ["scene.gltf", "axle", "L", "R"]
    assert left.geometry is right.geometry
    assert (left.world_position, right.world_position) == ((-2, 5, 0), (2, 5, 0))


def test_a_render_mesh_never_collides(draft, gravity):
    draft.node("ghost", mesh=draft.mesh(), motion={"isKinematic": True})

    assert load_gltf(draft.write()).find("ghost").get_colliders() == []


@pytest.mark.parametrize("where", ["file", "buffer"])
def test_base_colours_and_textures(draft, where):
    pixels, png = np.arange(12, dtype=np.uint8).reshape(2, 2, 3) * 20, io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    (draft.folder / "wood.png").write_bytes(png.getvalue())
    image = {"uri": "wood.png"} if where == "file" else {"bufferView": draft.view(png.getvalue())}
    shifted = {"KHR_texture_transform": {"offset": (0.5, 0), "scale": (2, 1)}}
    texture = {"index": draft.add("textures", {"source": draft.add("images", image)})}
    surface = {
        "baseColorFactor": (1, 0.21404, 0, 0.5),
        "baseColorTexture": texture | {"texCoord": 1, "extensions": shifted},
    }
    material = draft.add("materials", {"pbrMetallicRoughness": surface})
    uvs = {"TEXCOORD_1": draft.accessor(TETRAHEDRON[:, :2])}
    draft.node("part", mesh=draft.mesh(attributes=uvs, material=material))

    part = load_gltf(draft.write()).find("part")

    assert part.color == near((1, 0.5, 0, 1), 1e-4)  # in sRGB, and opaque by default
    assert np.array_equal(part.texture, pixels)
    assert np.array_equal(part.geometry.uvs, part.geometry.vertices[:, :2] * (2, 1) + (0.5, 0))


def test_a_mesh_without_normals_is_drawn_with_flat_faces(draft):
    draft.node("part", mesh=draft.mesh())

    geometry = load_gltf(draft.write()).find("part").geometry

    outward = np.array([(0, 0, -1), (0, -1, 0), (-1, 0, 0), [3**-0.5] * 3])
    assert np.array_equal(triangles(geometry), CORNERS)
    assert geometry.normals[geometry.indices] == near(np.stack([outward] * 3, axis=1), 1e-6)


@pytest.mark.parametrize("carried", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x))])
def test_flat_faces_keep_their_uvs_and_outlive_their_file(draft, carried):
    rng = np.random.default_rng(0)
    points, uvs = rng.random((500, 3), np.float32), rng.random((500, 2), np.float32)
    faces = rng.integers(500, size=(20_000, 3), dtype=np.uint32)
    draft.node("part", mesh=draft.mesh(points, faces, {"TEXCOORD_0": draft.accessor(uvs)}))
    path = draft.write("part.glb")

    geometry, shared = carried(load_gltf(path).find("part").geometry), load_geometry(path)
    path.write_bytes(bytes(path.stat().st_size))

    assert np.array_equal(geometry.uvs, uvs[faces.ravel()])
    assert np.array_equal(geometry.vertices, points[faces.ravel()])
    assert np.array_equal(geometry.indices.ravel(), np.arange(faces.size))
    for array in geometry.vertices, geometry.indices, geometry.uvs, shared.vertices:
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_a_small_mesh_does_not_keep_a_large_file_in_memory(draft):
    draft.accessor(np.zeros((500_000, 3), np.float32))
    draft.node("part", mesh=draft.mesh())
    path = draft.write("part.glb")
    tracemalloc.start()
    try:
        geometry = load_geometry(path)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 1e6
    finally:
        tracemalloc.stop()
    assert np.array_equal(triangles(geometry), CORNERS)


def test_a_million_triangles_take_memory_in_proportion(draft):
    def peak(count):
        points = np.random.default_rng(0).random((count + 2, 3), np.float32)
        faces = np.arange(count, dtype=np.uint32)[:, None] + np.arange(3, dtype=np.uint32)
        own = Draft(draft.folder)
        own.node("part", mesh=own.mesh(points, faces))
        path = own.write("large.glb")
        tracemalloc.start()
        try:
            assert len(load_gltf(path).find("part").geometry.indices) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1_000_000) < 4.1 * peak(250_000) < 300e6


def test_lines_are_left_out_with_a_warning(draft):
    draft.node("wire", mesh=draft.mesh(mode=1))

    with pytest.warns(PhysicsWarning, match=r"lines are left out.*meshes\[0\]"):
        assert volume(geometry_of(draft, draft.mesh())) == pytest.approx(1 / 6)


@outside
@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("van.glb", 1944, (1.8, 1.56, 3.24)),
        ("CesiumMilkTruck.glb", 3624, (4.87, 2.58, 2.79)),
        ("crater_terrain.glb", 9753, (38, 1.39 + 1.306, 38)),
        ("SimpleSparseAccessor.gltf", 12, (6, 4, 0)),
    ],
)
def test_real_models_have_their_sizes(name, count, size):
    as_scene = placed_triangles(quietly(load_gltf, sample(name)))
    as_geometry = triangles(quietly(load_geometry, sample(name)))

    for corners in (as_scene, as_geometry):
        assert len(corners) == count
        assert np.ptp(corners, axis=(0, 1)) == near(size)


@outside
def test_the_vans_mirrored_wheels_face_outward():
    meshes = meshes_in(load_gltf(sample("van.glb")))
    scales = np.array([np.linalg.det(np.asarray(mesh.matrix_world)[:3, :3]) for mesh in meshes])
    merged = load_geometry(sample("van.glb"))
    faces = area_vectors(merged)
    facing = np.einsum("ij,ij->i", faces, merged.normals[merged.indices].sum(axis=1))
    slivers = np.linalg.norm(faces, axis=1) < 1e-7  # in float32 these face no way in particular

    assert (scales < 0).any()
    assert slivers.sum() < 284  # the triangles of one wheel
    assert (facing[~slivers] > 0).all()


@outside
def test_the_trucks_wheels_and_texture_are_shared():
    meshes = meshes_in(quietly(load_gltf, sample("CesiumMilkTruck.glb")))
    textures = {id(mesh.texture): mesh.texture for mesh in meshes if mesh.texture is not None}

    assert len({mesh.geometry for mesh in meshes}) == len(meshes) - 1
    assert [texture.shape for texture in textures.values()] == [(2048, 2048, 3)]


@outside
def test_balls_come_to_rest_on_the_crater(gravity):
    RigidBody(type="static").add(Mesh(load_geometry(sample("crater_terrain.glb"))))
    places = [(x, 3, z) for x in (-8, -3, 3, 8) for z in (-8, -3, 3, 8)]
    balls = [ball(0.3, position=place, angular_damping=1) for place in places]

    run(gravity, 60)

    for each in balls:
        ground = gravity.closest_point(each.position, 1, exclude_bodies=balls)
        assert linear(each).length < 0.01
        assert each.position.y > ground.point.y
        assert ground.distance == near(0.3)
