"""The base for renderers with a scene graph, in which each mesh gets an object of its own."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.adapters.adapter import Adapter, Looks, T
from drawcall_physics.adapters.uploads import Upload, Uploads
from drawcall_physics.errors import printable
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld


class ObjectAdapter(Adapter[T]):
    def __init__(self, scene: Node, world: PhysicsWorld) -> None:
        super().__init__(scene, world)
        self._geometries = Uploads()
        self._objects: dict[Node, T] = {}
        self._uploads: dict[Node, tuple[Upload, Upload]] = {}
        self._mirrored: set[Node] = set()

    def _make_geometry(self, geometry: Geometry) -> Any:
        raise NotImplementedError

    def _make_object(self, name: str) -> T:
        """An empty object below the root."""
        raise NotImplementedError

    def _dress(self, target: T, look: Appearance, geometry: Any, texture: Any) -> None:
        raise NotImplementedError

    def _place(self, targets: list[T], matrices: Floats) -> None:
        raise NotImplementedError

    def _reshape(self, target: T, surface: Geometry) -> None:
        """Overwrite the vertices and normals of the geometry that it has."""
        raise NotImplementedError

    def _mirror(self, target: T, is_mirrored: bool) -> None:
        """For a renderer that does not see by itself that a mirror reverses the winding."""

    def _remove(self, target: T) -> None:
        raise NotImplementedError

    def _write(self, looks: Looks, moved: NDArray[np.intp]) -> None:
        # Held to the end, since another mesh may take over what one gives up.
        former = list(map(self._uploads.get, looks))
        for mesh, look in looks.items():
            if look is None:
                self._drop(mesh)
            else:
                self._show(mesh, look)
        del former
        if len(moved):
            self._move(moved)

    def _show(self, mesh: Node, look: Appearance) -> None:
        geometry = self._geometries.share(look.geometry_key, look.geometry, self._make_geometry)
        texture = self._textures.share(look.texture_key, look.texture, self._read_texture)
        if mesh not in self._objects:
            self._objects[mesh] = self._make_object(printable(mesh.name))
        self._dress(self._objects[mesh], look, geometry.made, texture.made)
        self._uploads[mesh] = geometry, texture

    def _show_surface(self, node: Node, look: Appearance | None) -> None:
        if look is None:
            self._drop(node)
        else:
            self._show(node, look)
            self._deform(node, look.geometry)  # a new colour finds the former upload

    def _deform(self, node: Node, surface: Geometry) -> None:
        self._reshape(self._objects[node], surface)

    def _drop(self, mesh: Node) -> None:
        self._uploads.pop(mesh, None)
        self._mirrored.discard(mesh)
        if mesh in self._objects:
            self._remove(self._objects.pop(mesh))

    def _move(self, rows: NDArray[np.intp]) -> None:
        meshes = list(map(self._drawn.nodes.__getitem__, rows.tolist()))
        matrices = self._drawn.matrices[rows]
        self._place(list(map(self._objects.__getitem__, meshes)), matrices)
        x, y, z = matrices[:, :3, :3].astype(np.float64).transpose(1, 0, 2)
        mirrored = set(compress(meshes, (np.einsum("ni,ni->n", x, np.cross(y, z)) < 0).tolist()))
        for mesh in mirrored ^ self._mirrored.intersection(meshes):
            self._mirror(self._objects[mesh], mesh in mirrored)
            self._mirrored ^= {mesh}

    def _find(self, mesh: Node) -> T | None:
        return self._objects.get(mesh)

    def _clear(self) -> None:
        # Oldest first, since renderers search their lists of children from the front.
        for mesh in list(self._objects):
            self._drop(mesh)
