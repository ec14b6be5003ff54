"""Writes shapes, colours and textures, each once however many prims share it."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from drawcall_physics.formats.hulls import any_triangles
from drawcall_physics.formats.pictures import Picture, Pictures, linear
from drawcall_physics.formats.usd.sheet import Prim, Sheet
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import UNTURNED, ZERO, Transform
from drawcall_physics.render.textures import CUTOFF
from drawcall_physics.scene.geometry import Geometry, primitive_of
from drawcall_physics.scene.mesh import Color, TextureLike
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Form

_KINDS = {
    "box": "Cube",
    "sphere": "Sphere",
    "capsule": "Capsule",
    "cylinder": "Cylinder",
    "cone": "Cone",
    "plane": "Plane",
}


class Drawn(NamedTuple):
    geometry: Geometry
    color: Color | None
    texture: TextureLike | None


class LookWriter:
    """Turns prims that have no type yet into shapes."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._pictures = sheet, Pictures(sheet)
        self._meshes: dict[Geometry, Prim] = {}
        self._materials: dict[tuple[Color | None, Picture | None], Prim] = {}

    def draw(self, prim: Prim, node: Node, drawn: Drawn, *places: Transform, **times: Any) -> None:
        geometry, color, texture = drawn
        form = primitive_of(geometry)
        picture = self._pictures.of(node, texture, texture is None or geometry.uvs is not None)
        # USD's own shapes have no uvs.
        if form is not None and picture is None:
            self.primitive(prim, form, *places, **times)
        else:
            self.mesh(prim, geometry)
            prim.place(*places, **times)
        self.paint(prim, color, picture)

    def primitive(self, prim: Prim, form: Form, *places: Transform, **times: Any) -> None:
        kind, *sizes = form
        prim.spec.typeName = _KINDS[kind]
        if kind == "box":
            prim.set("size", "double", 1.0)
            places = tuple(tf.compose(x, (ZERO, UNTURNED, form[1:], None)) for x in places)
            reach = 0.5, 0.5, 0.5
        else:
            for name, size in zip(("radius", "height"), sizes, strict=False):
                prim.set(name, "double", size)
            radius, height = (*sizes, 0, 0)[:2] if sizes else (1, 0)
            reach = radius, height / 2 + radius * (kind in ("sphere", "capsule")), radius
        if kind not in ("box", "sphere"):
            prim.set("axis", "uniform token", "Y")
        prim.set("extent", "float3[]", np.array((np.negative(reach), reach), np.float32))
        prim.place(*places, **times)

    def mesh(self, prim: Prim, geometry: Geometry) -> None:
        if geometry not in self._meshes:
            library = self._sheet.scope("Geometries")
            library.spec.specifier = Sdf.SpecifierClass  # so that it is not drawn itself
            shared = self._meshes[geometry] = library.extra("geometry", "Mesh")
            write_surface(shared, geometry.vertices, any_triangles(geometry), geometry.uvs)
            if len(geometry.indices):
                shared.set("normals", "normal3f[]", geometry.normals)
        prim.spec.typeName = "Mesh"
        prim.refer(self._meshes[geometry])

    def picture(self, node: Node, texture: TextureLike | None, has_uvs: bool) -> Picture | None:
        return self._pictures.of(node, texture, has_uvs)

    def paint(self, prim: Prim, color: Color | None, picture: Picture | None) -> None:
        """Some programs show `displayColor`, and others only a material."""
        if color is None and picture is None:
            return
        if color is not None:
            prim.set("primvars:displayColor", "color3f[]", [tuple(map(linear, color[:3]))])
            if color[3] < 1:
                prim.set("primvars:displayOpacity", "float[]", [color[3]])
        if (color, picture) not in self._materials:
            self._materials[color, picture] = self._material(color or (1, 1, 1, 1), picture)
        prim.apply("MaterialBindingAPI")
        prim.relate("material:binding", [self._materials[color, picture]])

    def _material(self, color: Color, picture: Picture | None) -> Prim:
        material = self._sheet.scope("Looks").extra("look", "Material")
        surface, light = _shader(material, "UsdPreviewSurface"), tuple(map(linear, color[:3]))
        _connect(material.set("outputs:surface", "token"), surface.set("outputs:surface", "token"))
        diffuse = surface.set("inputs:diffuseColor", "color3f", light)
        opacity = surface.set("inputs:opacity", "float", color[3])
        if picture is None:
            return material
        ending = "png" if picture.media_type == "image/png" else "jpg"
        name = f"textures/{hashlib.sha256(picture.data).hexdigest()[:20]}.{ending}"
        self._sheet.pictures[name] = picture.data
        reader, texture = (
            _shader(material, x) for x in ("UsdPrimvarReader_float2", "UsdUVTexture")
        )
        reader.set("inputs:varname", "string", "st")
        _connect(texture.set("inputs:st", "float2"), reader.set("outputs:result", "float2"))
        texture.set("inputs:file", "asset", f"./{name}")
        texture.set("inputs:scale", "float4", (*light, color[3]))
        for side in "ST":
            texture.set(f"inputs:wrap{side}", "token", "repeat")
        _connect(diffuse, texture.set("outputs:rgb", "float3"))
        if picture.has_alpha and color[3] == 1:
            _connect(opacity, texture.set("outputs:a", "float"))
            surface.set("inputs:opacityThreshold", "float", CUTOFF)
        return material


def write_surface(
    prim: Prim, points: NDArray[Any], triangles: NDArray[Any], uvs: NDArray[Any] | None
) -> None:
    prim.spec.typeName = "Mesh"
    prim.set("subdivisionScheme", "uniform token", "none")
    for name, (kind, array) in surface_arrays(points, triangles, uvs).items():
        attribute = prim.set(name, kind, array)
        if name == "primvars:st":
            attribute.SetInfo("interpolation", "vertex")


def surface_arrays(
    points: NDArray[Any], triangles: NDArray[Any], uvs: NDArray[Any] | None
) -> dict[str, tuple[str, NDArray[Any]]]:
    """A mesh's attributes, with their types."""
    arrays = {
        "points": ("point3f[]", points),
        "extent": ("float3[]", np.array((points.min(axis=0), points.max(axis=0)))),
        "faceVertexCounts": ("int[]", np.full(len(triangles), 3, np.int32)),
        "faceVertexIndices": ("int[]", triangles.astype(np.int32).ravel()),
    }
    if uvs is not None:  # USD's v counts up the image
        arrays["primvars:st"] = "texCoord2f[]", (uvs * (1, -1) + (0, 1)).astype(np.float32)
    return arrays


def _shader(material: Prim, kind: str) -> Prim:
    shader = material.extra(kind, "Shader")
    shader.set("info:id", "uniform token", kind)
    return shader


def _connect(socket: Any, source: Any) -> None:
    socket.connectionPathList.explicitItems = [source.path]
