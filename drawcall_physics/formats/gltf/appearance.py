"""The base colours and textures of a file's materials."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.budget import geometry_bytes
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.gltf.document import Document, extent
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.meshes import Primitive, base_texture
from drawcall_physics.formats.pictures import UNREADABLE, decoded, srgb
from drawcall_physics.render.textures import CUTOFF
from drawcall_physics.scene.geometry import MeshGeometry, faceted
from drawcall_physics.scene.mesh import Color, Mesh

_MESH_BYTES = 2048

Pixels: TypeAlias = NDArray[np.uint8]


class Appearances:
    """Dresses a document's primitives. Each image is decoded once, and shared."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._images: dict[object, Pixels | str] = {}  # or why it cannot be read
        self._faceted: dict[MeshGeometry, MeshGeometry] = {}

    def mesh(self, primitive: Primitive, user: Entry, collide: bool) -> Mesh:
        self._document.reserve(_MESH_BYTES, user.place)
        mesh = Mesh(self._geometry(primitive), collide=collide and primitive.may_collide)
        if (material := primitive.material) is not None:
            *color, alpha = _color(material.child("pbrMetallicRoughness"))
            alpha, cutoff = _transparency(material, alpha)
            mesh.color = *color, alpha
            if base_texture(material).values and primitive.geometry.uvs is not None:
                mesh.texture = self._texture(base_texture(material), cutoff)
        return mesh

    def _geometry(self, primitive: Primitive) -> MeshGeometry:
        """What to draw. Without normals glTF wants flat faces, which need vertices of their own."""
        shared = primitive.geometry
        if not primitive.faceted:
            return shared
        if shared not in self._faceted:
            # They are made later, if at all, but only now can the file be refused.
            corners, place = shared.indices.size, "a mesh without normals"
            self._document.spend("array rows", corners, place)
            size = geometry_bytes(corners, corners, False, shared.uvs is not None)
            self._document.reserve(size, place)
            self._faceted[shared] = faceted(shared)
        return self._faceted[shared]

    def _texture(self, reference: Entry, cutoff: float | None) -> Pixels | None:
        document = self._document
        texture = reference.follow("index", document.table("textures"))
        user = texture if "source" in texture else texture.child("extensions", "EXT_texture_webp")
        if "source" not in user:
            document.note(UNREADABLE, texture, "it has no PNG, JPEG or WebP image")
            return None
        image = user.follow("source", document.table("images"))
        packed = document.view(image)[0] if "bufferView" in image else None
        try:
            data = document.content(image) if packed is None else packed
        except Flaw as flaw:
            document.note(UNREADABLE, image, str(flaw))
            return None
        key = extent(data), cutoff
        if key not in self._images:
            self._images[key] = self._decoded(image, data, cutoff)
        if isinstance(pixels := self._images[key], str):
            document.note(UNREADABLE, image, pixels)
            return None
        return pixels

    def _decoded(
        self, entry: Entry, data: bytes | memoryview, cutoff: float | None
    ) -> Pixels | str:
        try:
            pixels = decoded(data, cutoff is not None, self._document.budget, entry.place)
        except Flaw as flaw:
            return str(flaw)
        if cutoff is not None and cutoff != CUTOFF:
            pixels[..., 3] = (pixels[..., 3] >= 255 * cutoff) * np.uint8(255)
        pixels.flags.writeable = False
        return pixels


def _color(surface: Entry) -> Color:
    """The linear factor as sRGB. Exporters overshoot 1 by rounding, and for glowing colours."""
    *linear, alpha = np.clip(surface.numbers("baseColorFactor", (1, 1, 1, 1)), 0, 1).tolist()
    r, g, b = map(srgb, linear)
    return r, g, b, alpha


def _transparency(material: Entry, alpha: float) -> tuple[float, float | None]:
    """The colour's alpha, and that of the texture below which it is cut out, if it ever is."""
    mode = material.text("alphaMode", "OPAQUE")
    if mode == "OPAQUE":
        return 1.0, None
    if mode != "MASK":
        return alpha, CUTOFF
    # A mask is solid where the product of the two alphas reaches the cutoff, and gone elsewhere.
    cutoff = material.number("alphaCutoff", 0.5)
    if alpha < cutoff:
        return 0.0, CUTOFF
    return 1.0, cutoff / alpha if cutoff > 0 else None
