"""Draws with pygfx."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.adapters.adapter import is_two_sided
from drawcall_physics.adapters.objects import ObjectAdapter
from drawcall_physics.math import checks
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.render.textures import CUTOFF, is_blocky
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    import pygfx as gfx


class PygfxAdapter(ObjectAdapter["gfx.Mesh"]):
    """Keeps a `gfx.Mesh` for each visible mesh and deformable in `scene`, and `get` gives it.

    parent: a `gfx.Scene` or any other `WorldObject`. Its frame is our world space (m).
    """

    _EXTRA = "pygfx"

    def __init__(self, scene: Node, world: PhysicsWorld, parent: gfx.WorldObject) -> None:
        self._gfx = self._import("pygfx", "pygfx")
        super().__init__(scene, world)
        self._root = self._gfx.Group(name="physics")
        checks.instance(parent, "parent", self._gfx.WorldObject).add(self._root)
        self._start()

    def _make_geometry(self, geometry: Geometry) -> Any:
        uvs = {} if geometry.uvs is None else {"texcoords": geometry.uvs}
        return self._gfx.Geometry(
            positions=geometry.vertices, normals=geometry.normals, indices=geometry.indices, **uvs
        )

    def _make_texture(self, picture: Any) -> Any:
        texture = self._gfx.Texture(np.array(picture), dim=2, generate_mipmaps=True)
        magnified = "nearest" if is_blocky(picture) else "linear"
        return self._gfx.TextureMap(texture, mag_filter=magnified)

    def _make_object(self, name: str) -> gfx.Mesh:
        target = self._gfx.Mesh(None, self._gfx.MeshPhongMaterial(), name=name)
        target.cast_shadow = target.receive_shadow = True
        target.local.state_basis = "matrix"  # which keeps shear, and is far quicker to write
        self._root.add(target)
        return target

    def _dress(self, target: gfx.Mesh, look: Appearance, geometry: Any, texture: Any) -> None:
        material, alpha = target.material, look.color[3]
        target.geometry, material.map, material.color = geometry, texture, look.color
        material.alpha_mode = "blend" if alpha < 1 else "solid"
        material.alpha_test = 0 if texture is None else CUTOFF * alpha
        material.side = "both" if is_two_sided(look) else "front"

    def _reshape(self, target: gfx.Mesh, surface: Geometry) -> None:
        target.geometry.positions.set_data(surface.vertices)
        target.geometry.normals.set_data(surface.normals)

    def _place(self, targets: list[gfx.Mesh], matrices: Floats) -> None:
        for target, matrix in zip(targets, matrices.transpose(0, 2, 1), strict=True):
            target.local.matrix = matrix

    def _remove(self, target: gfx.Mesh) -> None:
        if target.parent is not None:
            target.parent.remove(target)

    def _remove_root(self) -> None:
        self._remove(self._root)
