"""What Panda3D and ursina share, since an ursina entity is a Panda3D node."""

from typing import Any

import numpy as np

from drawcall_physics.adapters.adapter import T, is_two_sided
from drawcall_physics.adapters.objects import ObjectAdapter
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.render.textures import CUTOFF, is_blocky
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry

Y_TO_Z = 1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1
"""A quarter turn about X. As a matrix, it means the same in any of Panda3D's coordinate systems."""


class NodePathAdapter(ObjectAdapter[T]):
    _core: Any  # panda3d.core
    _SIGNS: Floats = np.ones(4, np.float32)  # of the renderer's axes, against ours

    def _make_geometry(self, geometry: Geometry) -> Any:
        core, layouts = self._core, self._core.GeomVertexFormat
        layout = layouts.get_v3n3() if geometry.uvs is None else layouts.get_v3n3t2()
        data = core.GeomVertexData("mesh", layout, core.Geom.UH_static)
        self._fill(data, geometry)
        triangles = core.GeomTriangles(core.Geom.UH_static)
        triangles.set_index_type(core.Geom.NT_uint32)
        triangles.modify_vertices().modify_handle().copy_data_from(geometry.indices.ravel())
        geom = core.Geom(data)
        geom.add_primitive(triangles)
        return geom

    def _fill(self, data: Any, geometry: Geometry, side: int = 1) -> None:
        signs = self._SIGNS[:3]
        columns = [geometry.vertices * signs, geometry.normals * (side * signs)]
        if geometry.uvs is not None:
            columns.append(geometry.uvs * (1, -1) + (0, 1))  # Panda3D's start at the bottom
        data.modify_array_handle(0).copy_data_from(np.hstack(columns, dtype=np.float32))

    def _model(self, target: Any) -> Any:
        """The path of its GeomNode."""
        return target

    def _reshape(self, target: Any, surface: Geometry) -> None:
        node, culling = self._model(target).node(), self._core.CullFaceAttrib
        if node.get_num_geoms() == 1:  # Panda3D lights a back by the front's normals
            front = node.get_geom_state(0).remove_attrib(culling)
            node.set_geom_state(0, front)
            node.add_geom(node.get_geom(0).make_copy(), front.add_attrib(culling.make_reverse()))
        for number, side in enumerate((1, -1)):
            self._fill(node.modify_geom(number).modify_vertex_data(), surface, side)

    def _set_filters(self, texture: Any, picture: Any) -> None:
        kinds = self._core.SamplerState
        texture.set_minfilter(kinds.FT_linear_mipmap_linear)
        texture.set_magfilter(kinds.FT_nearest if is_blocky(picture) else kinds.FT_linear)

    def _shape(self, target: Any, look: Appearance, geom: Any) -> None:
        """Give it all of its look but colour and texture."""
        core, alpha, model = self._core, look.color[3], self._model(target)
        state = core.RenderState.make_empty()
        if is_two_sided(look):
            state = state.add_attrib(core.CullFaceAttrib.make(core.CullFaceAttrib.M_cull_none))
        if look.texture is not None:
            test = core.AlphaTestAttrib.make(core.RenderAttrib.M_greater_equal, CUTOFF * alpha)
            state = state.add_attrib(test)
        model.node().remove_all_geoms()
        model.node().add_geom(geom, state)
        model.set_transparency(alpha < 1)

    def _place(self, targets: list[Any], matrices: Floats) -> None:
        rows = (matrices * np.outer(self._SIGNS, self._SIGNS)).reshape(-1, 16).tolist()
        make = self._core.Mat4
        for target, row in zip(targets, rows, strict=True):
            target.set_mat(make(*row))

    def _mirror(self, target: Any, is_mirrored: bool) -> None:
        culling = self._core.CullFaceAttrib
        if is_mirrored:
            target.set_attrib(culling.make_reverse())
        else:
            target.clear_attrib(culling)
