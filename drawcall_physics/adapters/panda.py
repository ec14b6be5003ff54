"""Draws with Panda3D."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.adapters.node_paths import Y_TO_Z, NodePathAdapter
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.render.colors import linear
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from panda3d.core import NodePath


class PandaAdapter(NodePathAdapter["NodePath"]):
    """Keeps a `NodePath` for each visible mesh and deformable in `scene`, and `get` gives it.

    parent: a `NodePath`, such as `render`. Z is up there, so unless gravity is mainly along Z, our
        (x, y, z) is its (x, −z, y).
    """

    _EXTRA = "panda3d"

    def __init__(self, scene: Node, world: PhysicsWorld, parent: NodePath) -> None:
        self._core = core = self._import("panda3d.core", "panda3d")
        super().__init__(scene, world)
        if checks.instance(parent, "parent", core.NodePath).is_empty():
            raise ValidationError("parent is an empty NodePath. Give one with a node, as `render`.")
        # Such a window encodes what is drawn, which must then be linear.
        self._is_linear = core.ConfigVariableBool("framebuffer-srgb").value
        self._root = parent.attach_new_node("physics")
        if self._up_axis() != 2:
            self._root.set_mat(core.Mat4(*Y_TO_Z))
        self._start()

    def _make_texture(self, picture: Any) -> Any:
        texture = self._core.Texture("texture")
        layout = texture.F_srgb_alpha if self._is_linear else texture.F_rgba8
        texture.setup_2d_texture(*picture.size, texture.T_unsigned_byte, layout)
        texture.set_ram_image_as(np.asarray(picture)[::-1].tobytes(), "RGBA")
        self._set_filters(texture, picture)
        return texture

    def _make_object(self, name: str) -> NodePath:
        return self._root.attach_new_node(self._core.GeomNode(name))

    def _dress(self, target: NodePath, look: Appearance, geometry: Any, texture: Any) -> None:
        self._shape(target, look, geometry)
        *rgb, alpha = look.color
        target.set_color(*(linear(rgb) if self._is_linear else rgb), alpha)
        if texture is None:
            target.clear_texture()
        else:
            target.set_texture(texture)

    def _remove(self, target: NodePath) -> None:
        target.detach_node()

    def _remove_root(self) -> None:
        self._remove(self._root)
