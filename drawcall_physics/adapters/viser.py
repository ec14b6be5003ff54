"""Draws with viser."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.adapters.adapter import Looks, is_two_sided
from drawcall_physics.adapters.batches import Batch, BatchAdapter, Instances, parts_of
from drawcall_physics.errors import StateError
from drawcall_physics.math import checks
from drawcall_physics.render.colors import linear
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from viser import BatchedMeshHandle, MeshHandle, SceneNodeHandle, ViserServer

    _Handle: TypeAlias = BatchedMeshHandle | MeshHandle


class ViserAdapter(BatchAdapter["_Handle"]):
    """Shows the visible meshes and deformables in `scene` in a viser page, without their textures.

    `get` gives a batch's handle and the mesh's row in its arrays, which hold until the next `sync`.
    For a deformable it gives a `MeshHandle` and 0.

    server: a `ViserServer`, whose up direction is set against gravity.
    name: of the frame that holds the batches, in world space (m). It replaces a node of that name.
    """

    _EXTRA = "viser"
    _HAS_TEXTURES = False

    def __init__(
        self, scene: Node, world: PhysicsWorld, server: ViserServer, name: str = "/physics"
    ) -> None:
        viser = self._import("viser", "viser")
        super().__init__(scene, world)
        self._server = checks.instance(server, "server", viser.ViserServer)
        name = "/" + "/".join(parts_of(name, "name"))
        server.scene.remove_by_name(name)  # with the batches of an adapter that had it
        self._root = server.scene.add_frame(name, show_axes=False)
        server.scene.set_up_direction(self._drawn.up)
        self._start()

    def _write(self, looks: Looks, moved: NDArray[np.intp]) -> None:
        if not self._is_shown(self._root):
            raise StateError(
                f"{self._root.name} was removed from the viser scene, or replaced. Make a new "
                "ViserAdapter, and give each one on a server its own name."
            )
        if looks or len(moved):
            with self._server.atomic():  # or a page may draw new positions with old rotations
                super()._write(looks, moved)

    def _style_of(self, look: Appearance) -> Hashable:
        return look.color[3] < 1  # a batch with opacities is sorted and blended as a whole

    def _send(self, batch: Batch, instances: Instances) -> None:
        arrays: dict[str, Any] = {
            "batched_positions": instances.positions,
            "batched_wxyzs": np.roll(instances.quaternions, 1, axis=1),
            "batched_scales": instances.scales,
        }
        if (colors := instances.colors) is not None:
            # Unlike viser's other colours, those of a batch are taken as linear.
            arrays["batched_colors"] = (255 * linear(colors[:, :3])).round().astype(np.uint8)
            if self._style_of(batch.look):
                arrays["batched_opacities"] = colors[:, 3]
        if batch.handle is None:
            shape = batch.shape()
            batch.handle = self._server.scene.add_batched_meshes_simple(
                f"{self._root.name}/{batch.number}",
                shape.vertices,
                shape.indices,
                side="double" if is_two_sided(batch.look) else "front",
                lod="off",  # which would show contacts with gaps
                **arrays,
            )
        else:
            for name, array in arrays.items():
                setattr(batch.handle, name, array)

    def _send_surface(self, batch: Batch) -> None:
        surface, (red, green, blue, alpha) = batch.look.geometry, batch.look.color
        if batch.handle is not None:
            batch.handle.vertices = surface.vertices
            return
        batch.handle = self._server.scene.add_mesh_simple(
            f"{self._root.name}/{batch.number}",
            surface.vertices.copy(),  # viser writes later ones into this array
            surface.indices,
            color=(round(255 * red), round(255 * green), round(255 * blue)),
            opacity=alpha if alpha < 1 else None,
            side="double",
        )

    def _is_shown(self, handle: SceneNodeHandle) -> bool:
        return self._server.scene.get_handle_by_name(handle.name) is handle

    def _remove(self, handle: SceneNodeHandle) -> None:
        if self._is_shown(handle):
            handle.remove()

    def _remove_root(self) -> None:
        self._remove(self._root)
