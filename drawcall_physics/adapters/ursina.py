"""Draws with ursina."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.adapters.node_paths import Y_TO_Z, NodePathAdapter
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from ursina import Entity


class UrsinaAdapter(NodePathAdapter["Entity"]):
    """Keeps an `Entity` for each visible mesh and deformable in `scene`, and `get` gives it.

    parent: an `Entity`, or None for ursina's scene. That is left-handed with Y up, so our (x, y, z)
        is its (x, y, −z); or its (x, z, y), if gravity is mainly along Z.
    """

    _EXTRA = "ursina"
    # Triangles keep their order, because ursina's camera is a mirror image too.
    _SIGNS = np.array((1, 1, -1, 1), np.float32)

    def __init__(self, scene: Node, world: PhysicsWorld, parent: Entity | None = None) -> None:
        self._ursina = self._import("ursina", "ursina")
        self._core = self._import("panda3d.core", "panda3d")
        super().__init__(scene, world)
        if parent is None:
            parent = self._ursina.scene
        elif not isinstance(parent, self._core.NodePath):
            raise checks.wrong_type(parent, "parent", "an Entity or None")
        elif parent.is_empty():
            raise ValidationError("parent has been destroyed. Give another Entity, or None.")
        self._root = self._entity("physics", parent)
        if self._up_axis() == 2:
            self._root.set_mat(self._core.Mat4(*Y_TO_Z))
        self._start()

    def _entity(self, name: str, parent: Entity) -> Entity:
        # Ursina runs Python in each frame for every entity on its list. An eternal one is not
        # destroyed along with its parent, behind our back.
        return self._ursina.Entity(
            add_to_scene_entities=False, name=name, parent=parent, eternal=True
        )

    def _make_texture(self, picture: Any) -> Any:
        texture = self._ursina.Texture(picture)
        self._set_filters(texture._texture, picture)
        return texture

    def _make_object(self, name: str) -> Entity:
        target = self._entity(name, self._root)
        target.model = self._core.NodePath(self._core.GeomNode(name))
        return target

    def _model(self, target: Entity) -> Any:
        return target.model

    def _dress(self, target: Entity, look: Appearance, geometry: Any, texture: Any) -> None:
        self._shape(target, look, geometry)
        target.color, target.texture = self._ursina.color.Color(*look.color), texture

    def _remove(self, target: Entity) -> None:
        target.eternal = False
        self._ursina.destroy(target)

    def _remove_root(self) -> None:
        self._remove(self._root)
