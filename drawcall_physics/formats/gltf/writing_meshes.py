"""Writes geometries, colours and textures, each once however many meshes share it."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.formats.gltf.entries import NEVER_COLLIDES
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.formats.hulls import any_triangles
from drawcall_physics.formats.pictures import Picture, Pictures, linear
from drawcall_physics.render.surfaces import local_surface
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import Mesh

_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963


class _Texture(NamedTuple):
    number: int
    has_alpha: bool


class MeshWriter:
    """Adds meshes to a draft. If it `is_plain`, with no physics, they collide unless marked."""

    def __init__(self, draft: Draft, is_plain: bool) -> None:
        self._draft, self._is_plain = draft, is_plain
        self._primitives: dict[Geometry, Json] = {}
        self._meshes: dict[Geometry, int] = {}
        self._pictures = Pictures(draft)
        self._textures: dict[Picture, _Texture] = {}

    def draw(self, mesh: Mesh | Deformable, index: int) -> None:
        """Make the node at `index` look like `mesh`."""
        geometry = mesh.geometry if isinstance(mesh, Mesh) else local_surface(mesh)
        if not len(geometry.indices):
            self._draft.withhold("a geometry with no triangles is not drawn", mesh)
            return
        look = self._material(mesh, geometry)
        if self._is_plain and not (isinstance(mesh, Mesh) and mesh.collide):
            look = look | {"extras": {NEVER_COLLIDES: True}}
        self._draft.node(index)["mesh"] = self._mesh(geometry, look)

    def shape(self, geometry: Geometry) -> int:
        """Any mesh of this geometry, for a collider."""
        return self._meshes[geometry] if geometry in self._meshes else self._mesh(geometry, {})

    def arrays(self, geometry: Geometry) -> Json:
        """The accessors that give this very geometry."""
        primitive = self._shared(geometry)
        indices = {"indices": primitive["indices"]} if len(geometry.indices) else {}
        arrays: Json = primitive["attributes"] | indices
        return arrays

    def _shared(self, geometry: Geometry) -> Json:
        if geometry not in self._primitives:
            self._primitives[geometry] = self._primitive(geometry)
        return self._primitives[geometry]

    def _mesh(self, geometry: Geometry, look: Json) -> int:
        index = self._draft.share("meshes", {"primitives": [self._shared(geometry) | look]})
        self._meshes.setdefault(geometry, index)
        return index

    def _primitive(self, geometry: Geometry) -> Json:
        vertices, triangles = geometry.vertices, any_triangles(geometry)
        bounds = {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
        attributes = {
            "POSITION": self._accessor(vertices, "<f4", **bounds),
            "NORMAL": self._accessor(geometry.normals, "<f4"),
        }
        if geometry.uvs is not None:
            attributes["TEXCOORD_0"] = self._accessor(geometry.uvs, "<f4")
        index_type = "<u2" if len(vertices) <= 0xFFFF else "<u4"
        return {"attributes": attributes, "indices": self._accessor(triangles.ravel(), index_type)}

    def _accessor(self, array: NDArray[Any], dtype: str, **bounds: list[float]) -> int:
        target = _INDEX_DATA if array.ndim == 1 else _VERTEX_DATA
        accessor = {
            "bufferView": self._draft.add_view(array.astype(dtype).tobytes(), target=target),
            "componentType": _COMPONENT_TYPES[dtype],
            "count": len(array),
            "type": "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}",
        }
        return self._draft.append("accessors", accessor | bounds)

    def _material(self, mesh: Mesh | Deformable, geometry: Geometry) -> Json:
        surface: Json = {}
        material: Json = {"pbrMetallicRoughness": surface}
        if texture := self._texture(mesh, geometry):
            surface["baseColorTexture"] = {"index": texture.number}
            if texture.has_alpha:
                material["alphaMode"] = "MASK"  # its default cutoff is ours
        if mesh.color is not None:
            surface["baseColorFactor"] = [*map(linear, mesh.color[:3]), mesh.color[3]]
            if mesh.color[3] < 1:
                material["alphaMode"] = "BLEND"
        if isinstance(mesh, Deformable):
            material["doubleSided"] = True
        elif not surface:
            return {}
        surface["metallicFactor"] = 0  # the default is metal
        return {"material": self._draft.share("materials", material)}

    def _texture(self, mesh: Mesh | Deformable, geometry: Geometry) -> _Texture | None:
        if (picture := self._pictures.of(mesh, mesh.texture, geometry.uvs is not None)) is None:
            return None
        if picture not in self._textures:
            data, kind, has_alpha = picture
            image = {"bufferView": self._draft.add_view(data), "mimeType": kind}
            index = self._draft.append("textures", {"source": self._draft.append("images", image)})
            self._textures[picture] = _Texture(index, has_alpha)
        return self._textures[picture]
