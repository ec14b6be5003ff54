"""Records with rerun."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.adapters.adapter import Looks, is_two_sided
from drawcall_physics.adapters.batches import Batch, BatchAdapter, Instances, parts_of
from drawcall_physics.math import checks
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

if TYPE_CHECKING:
    from rerun import RecordingStream


class RerunAdapter(BatchAdapter[str]):
    """Logs the visible meshes and deformables in `scene`, at `world.time` on the timeline "time".

    `get` gives an entity's path and the mesh's row in its poses, which hold until the next `sync`.
    A deformable is an entity without poses, and its row is 0.

    recording: a `RecordingStream`.
    path: of the entity above those that it logs, in world space (m). Only slashes are special.
    """

    _EXTRA = "rerun"

    def __init__(
        self, scene: Node, world: PhysicsWorld, recording: RecordingStream, path: str = "physics"
    ) -> None:
        self._rr = rr = self._import("rerun", "rerun-sdk")
        super().__init__(scene, world)
        self._recording = checks.instance(recording, "recording", rr.RecordingStream)
        self._root: str = rr.new_entity_path(parts_of(path, "path"))
        self._world, self._time = world, world.time
        axis = self._up_axis()
        sense = "UP" if self._drawn.up[axis] > 0 else "DOWN"
        self._axes = getattr(rr.ViewCoordinates, f"RIGHT_HAND_{'XYZ'[axis]}_{sense}")
        self._set_time()
        recording.log(self._root, self._axes)
        self._start()

    def _write(self, looks: Looks, moved: NDArray[np.intp]) -> None:
        has_gone_back, self._time = self._world.time < self._time, self._world.time
        self._set_time()
        if has_gone_back:  # to before some of what is shown was logged
            self._recording.log(self._root, self._axes)
            for batch in self._batches.values():
                self._log_mesh(batch)
                self._unsent.setdefault(batch, False)
            for batch in self._deformed.values():
                self._log_mesh(batch)
        super()._write(looks, moved)

    def _set_time(self) -> None:
        self._recording.set_time("time", duration=self._time)

    def _style_of(self, look: Appearance) -> Hashable:
        return look.color, look.texture_key

    def _make_texture(self, picture: Any) -> Any:
        return np.asarray(picture)

    def _send(self, batch: Batch, instances: Instances) -> None:
        if batch.handle is None:
            self._log_mesh(batch)
        positions, quaternions, scales = map(np.ascontiguousarray, instances[:3])
        poses = self._rr.InstancePoses3D(
            translations=positions, quaternions=quaternions, scales=scales
        )
        self._recording.log(batch.handle, poses)

    def _send_surface(self, batch: Batch) -> None:
        if batch.handle is None:
            self._log_mesh(batch)
            return
        surface = batch.look.geometry
        moved = self._rr.Mesh3D.from_fields(
            vertex_positions=surface.vertices, vertex_normals=surface.normals
        )
        self._recording.log(batch.handle, moved)

    def _log_mesh(self, batch: Batch) -> None:
        shape, texture = batch.shape(), batch.texture.made
        mesh = self._rr.Mesh3D(
            vertex_positions=shape.vertices,
            vertex_normals=shape.normals,
            triangle_indices=shape.indices,
            vertex_texcoords=None if texture is None else shape.uvs,
            albedo_texture=texture,
            albedo_factor=[round(255 * channel) for channel in batch.look.color],
            face_rendering="DoubleSided" if is_two_sided(batch.look) else "Front",
        )
        batch.handle = f"{self._root}/{batch.number}"
        self._recording.log(batch.handle, mesh)

    def _clear(self) -> None:
        self._set_time()
        super()._clear()

    def _remove(self, handle: str) -> None:
        self._recording.log(handle, self._rr.Clear(recursive=False))

    def _remove_root(self) -> None:
        self._remove(self._root)
