"""The base colours and textures of a file's materials."""

import io
import warnings

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry, Flaw
from drawcall_physics.formats.gltf.meshes import Primitive, base_texture
from drawcall_physics.scene.geometry import MeshGeometry
from drawcall_physics.scene.mesh import Color, Mesh

_MAX_PIXELS = 8192**2  # of one image
_LEFT_OUT = "textures that cannot be read are left out"


class Appearances:
    """Dresses a document's primitives. Each image is decoded once, and shared."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._images: dict[tuple[Entry, bool], NDArray[np.uint8] | None] = {}
        self._faceted: dict[MeshGeometry, MeshGeometry] = {}

    def mesh(self, primitive: Primitive) -> Mesh:
        mesh, material = Mesh(self._geometry(primitive), collide=False), primitive.material
        if material is not None:
            opaque = material.text("alphaMode", "OPAQUE") == "OPAQUE"
            mesh.color = _color(material.child("pbrMetallicRoughness"), opaque)
            if base_texture(material).values and primitive.geometry.uvs is not None:
                mesh.texture = self._texture(base_texture(material), opaque)
        return mesh

    def _geometry(self, primitive: Primitive) -> MeshGeometry:
        """What to draw. Without normals glTF wants flat faces, which need vertices of their own."""
        shared = primitive.geometry
        if primitive.faceted and shared not in self._faceted:
            corners = shared.indices.ravel()
            self._document.spend("array rows", len(corners), "a mesh without normals")
            uvs = None if shared.uvs is None else shared.uvs[corners]
            self._faceted[shared] = MeshGeometry(shared.vertices[corners], uvs=uvs)
        return self._faceted.get(shared, shared)

    def _texture(self, reference: Entry, opaque: bool) -> NDArray[np.uint8] | None:
        document = self._document
        texture = reference.follow("index", document.table("textures"))
        user = texture if "source" in texture else texture.child("extensions", "EXT_texture_webp")
        if "source" not in user:
            document.note(_LEFT_OUT, texture, "it has no PNG, JPEG or WebP image")
            return None
        image = user.follow("source", document.table("images"))
        if (image, opaque) not in self._images:
            self._images[image, opaque] = self._image(image, opaque)
        return self._images[image, opaque]

    def _image(self, image: Entry, opaque: bool) -> NDArray[np.uint8] | None:
        document = self._document
        packed = document.view(image)[0] if "bufferView" in image else None
        try:
            pixels = _decoded(document.content(image) if packed is None else bytes(packed), opaque)
        except Flaw as flaw:
            document.note(_LEFT_OUT, image, str(flaw))
            return None
        document.spend("texture pixels", pixels.shape[0] * pixels.shape[1], image.place)
        return pixels


def _color(surface: Entry, opaque: bool) -> Color:
    """The linear factor as sRGB. Exporters overshoot 1 by rounding, and for glowing colours."""
    *linear, alpha = np.clip(surface.numbers("baseColorFactor", (1, 1, 1, 1)), 0, 1).tolist()
    r, g, b = (12.92 * c if c <= 0.0031308 else 1 + 1.055 * (c ** (1 / 2.4) - 1) for c in linear)
    return r, g, b, 1.0 if opaque else alpha


def _decoded(data: bytes, opaque: bool) -> NDArray[np.uint8]:
    try:
        from PIL import Image, UnidentifiedImageError
    except ImportError:
        raise Flaw("it needs Pillow: pip install 'drawcall-physics[formats]'") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about metadata, and about sizes that we refuse
            image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP"))
            if image.width * image.height > _MAX_PIXELS:
                raise ValueError(f"it has more than {_MAX_PIXELS:,} pixels")
            if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            pixels = np.asarray(image.convert("RGB" if opaque else "RGBA"))
    except UnidentifiedImageError:
        raise Flaw("it is no PNG, JPEG or WebP image") from None
    except Exception as error:  # Pillow's decoders raise many kinds
        raise Flaw(str(error)) from error
    pixels.flags.writeable = False
    return pixels
