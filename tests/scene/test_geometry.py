import copy
import math
import pickle
import weakref
from collections import Counter

import numpy as np
import pytest
from measures import area_vectors, triangles, volume

from drawcall_physics import (
    BoxGeometry,
    CapsuleGeometry,
    ConeGeometry,
    CylinderGeometry,
    HeightFieldGeometry,
    MeshGeometry,
    SphereGeometry,
    ValidationError,
)

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
SOLIDS = [  # with their half extents and volumes
    (BoxGeometry(2, 3, 4), (1, 1.5, 2), 24),
    (SphereGeometry(2), (2, 2, 2), 32 / 3 * math.pi),
    (CapsuleGeometry(2, 3), (2, 3.5, 2), (32 / 3 + 12) * math.pi),
    (CapsuleGeometry(2, 0), (2, 2, 2), 32 / 3 * math.pi),
    (CylinderGeometry(2, 3), (2, 1.5, 2), 12 * math.pi),
    (ConeGeometry(2, 3), (2, 1.5, 2), 4 * math.pi),
]
PRIMITIVES = [solid[0] for solid in SOLIDS]
TERRAIN = HeightFieldGeometry([[0, 1, 2], [3, 4, 7]], size=(4, 6))
ALL = [*PRIMITIVES, TERRAIN, MeshGeometry(CORNERS, FACES, uvs=np.zeros((4, 2)))]


@pytest.mark.parametrize(("geometry", "half_extents", "exact_volume"), SOLIDS, ids=str)
def test_primitives_have_their_extents_and_volume(geometry, half_extents, exact_volume):
    assert tuple(geometry.vertices.max(axis=0)) == half_extents
    assert tuple(-geometry.vertices.min(axis=0)) == half_extents
    # Flat facets lie inside a round surface; losing under 1% keeps them hard to see.
    assert 0.99 < volume(geometry) / exact_volume < 1 + 1e-9


@pytest.mark.parametrize("geometry", PRIMITIVES, ids=str)
def test_primitives_are_closed(geometry):
    edges = Counter(
        (tuple(corners[i - 1]), tuple(corners[i]))
        for corners in triangles(geometry)
        for i in range(3)
    )
    assert all(count == edges[end, start] == 1 for (start, end), count in edges.items())


@pytest.mark.parametrize("geometry", [*PRIMITIVES, TERRAIN], ids=str)
def test_normals_and_textures_face_outward(geometry):
    faces = area_vectors(geometry)
    faces /= np.linalg.norm(faces, axis=1, keepdims=True)
    assert np.linalg.norm(geometry.normals, axis=1) == pytest.approx(1, abs=1e-6)
    assert np.einsum("tck,tk->tc", geometry.normals[geometry.indices], faces).min() > 0.9
    assert (geometry.uvs.min(), geometry.uvs.max()) == (0, 1)
    # With v running down the image, an unmirrored triangle is clockwise in (u, v).
    uvs = geometry.uvs[geometry.indices]
    assert np.linalg.det(uvs[:, 1:] - uvs[:, :1]).max() < 0


def test_a_cone_points_up_and_an_image_stands_upright():
    cone, sphere = ConeGeometry(), SphereGeometry()
    assert not cone.vertices[cone.vertices[:, 1] == 0.5][:, ::2].any()
    assert not sphere.uvs[sphere.vertices[:, 1] == 0.5][:, 1].any()


def test_dimensions_read_back():
    box, capsule = BoxGeometry(depth=3, height=2), CapsuleGeometry()
    assert (box.width, box.height, box.depth) == (1, 2, 3)
    assert (capsule.radius, capsule.height, SphereGeometry().radius) == (0.5, 1, 0.5)
    assert repr(ConeGeometry(2, 3)) == "ConeGeometry(radius=2.0, height=3.0)"
    assert (TERRAIN.size, TERRAIN.heights.dtype) == ((4, 6), np.float32)


@pytest.mark.parametrize("original", ALL, ids=str)
def test_geometries_are_immutable_even_after_pickling(original):
    for geometry in original, pickle.loads(pickle.dumps(original)):
        for name in "vertices", "indices", "normals", "uvs":
            array = getattr(geometry, name)
            assert np.array_equal(array, getattr(original, name))
            assert array.dtype == (np.uint32 if name == "indices" else np.float32)
            assert array.flags.c_contiguous
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        with pytest.raises(AttributeError, match=r"mesh\.geometry"):
            geometry.radius = 2


def test_geometries_are_shared_by_identity():
    box = BoxGeometry()
    assert len({box, copy.deepcopy(box), weakref.ref(box)(), BoxGeometry()}) == 2


def test_a_mesh_copies_its_input():
    corners, faces = np.array(CORNERS, np.float32), np.array(FACES, np.uint32)
    mesh = MeshGeometry(corners, faces.ravel())
    corners[:] = faces[:] = 0
    assert volume(mesh) == pytest.approx(1 / 6)
    assert mesh.uvs is None


def test_a_mesh_without_indices_is_triangles_or_a_point_cloud():
    assert volume(MeshGeometry(np.array(CORNERS)[np.ravel(FACES)])) == pytest.approx(1 / 6)
    cloud = MeshGeometry(CORNERS)
    assert (cloud.vertices.shape, cloud.indices.shape) == ((4, 3), (0, 3))
    assert np.isfinite(cloud.normals).all()


def test_many_normals_become_units_and_a_zero_is_named():
    normals = np.random.default_rng(0).normal(size=(30_000, 3))
    units = (normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(np.float32)
    assert np.array_equal(MeshGeometry(normals, normals=normals).normals, units)
    normals[29_000] = 0
    with pytest.raises(ValidationError, match="row 29000"):
        MeshGeometry(normals, normals=normals)


def test_mesh_normals_are_smoothed_unless_given():
    assert MeshGeometry(CORNERS, FACES).normals[0] == pytest.approx([-(3**-0.5)] * 3)
    given = MeshGeometry(CORNERS, FACES, normals=[(0, 0, 2)] * 4)
    assert given.normals.tolist() == [[0, 0, 1]] * 4


def test_height_field_rows_run_along_z_and_columns_along_x():
    front, back = [[-2, 0, -3], [0, 1, -3], [2, 2, -3]], [[-2, 3, 3], [0, 4, 3], [2, 7, 3]]
    assert TERRAIN.vertices.tolist() == front + back
    assert (area_vectors(TERRAIN)[:, 1] > 0).all()


def test_a_height_field_cell_is_split_from_the_next_row_to_the_next_column():
    first, second = triangles(HeightFieldGeometry([[0, 1], [2, 3]]))[:, :, 1]
    assert set(first) & set(second) == {1, 2}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: BoxGeometry(1, 0, 1), "height.*got 0"),
        (lambda: SphereGeometry(math.nan), "radius.*nan"),
        (lambda: CapsuleGeometry(1, -1), "height.*-1"),
        (lambda: CylinderGeometry(1, 0), "height"),
        (lambda: ConeGeometry(math.inf), "radius"),
        (lambda: MeshGeometry([]), "vertices, got 0"),
        (lambda: MeshGeometry([(0, 0), (1, 1)]), "shape"),
        (lambda: MeshGeometry([*CORNERS, (0, math.nan, 0)], FACES), "row 4"),
        (lambda: MeshGeometry(CORNERS, []), "empty"),
        (lambda: MeshGeometry(CORNERS, [0, 1, 4]), r"\[0, 1, 4\]"),
        (lambda: MeshGeometry(CORNERS, [0, 1, -1]), "from 0 to 3"),
        (lambda: MeshGeometry(CORNERS, [(0, 1, 2, 3)] * 3), "three per triangle"),
        (lambda: MeshGeometry(CORNERS, FACES, normals=CORNERS), "row 0"),
        (lambda: MeshGeometry(CORNERS, FACES, uvs=[(0, 0)]), "uvs"),
        (lambda: HeightFieldGeometry([[0, 1]]), "2×2"),
        (lambda: HeightFieldGeometry([[0, 1], [math.nan, 0]]), "finite"),
        (lambda: HeightFieldGeometry([[0, 1], [0, 0]], (1, 0)), "size"),
    ],
)
def test_bad_shapes_are_refused(build, message):
    with pytest.raises(ValidationError, match=message):
        build()


def test_wrong_types_are_refused():
    with pytest.raises(TypeError, match="width"):
        BoxGeometry((1, 2, 3))
    with pytest.raises(TypeError, match="integers"):
        MeshGeometry(CORNERS, [0, 1, 2.5])
