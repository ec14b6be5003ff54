"""The base for renderers that take all instances of a shape as arrays."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.adapters import baking
from drawcall_physics.adapters.adapter import Adapter, Looks, T
from drawcall_physics.adapters.uploads import Upload
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.render.drawn import Appearance
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

_ROW = np.dtype([("pose", np.float32, 10), ("bend", np.float32, (3, 3)), ("color", np.float32, 4)])
_UNBENT = np.identity(3, np.float32)
_NUMBERS = count()  # shared, so that no adapter takes a name that another has used


class Instances(NamedTuple):
    positions: Floats
    quaternions: Floats  # xyzw
    scales: Floats
    colors: Floats | None  # sRGBA; None if they are as they were


@dataclass(eq=False)
class Batch:
    """The meshes that are drawn in one call, or one deformable."""

    key: Hashable
    look: Appearance  # of its first mesh
    bend: Floats
    texture: Upload
    number: int = field(default_factory=_NUMBERS.__next__)
    handle: Any = None  # the renderer's, once it has been sent
    meshes: list[Node] = field(default_factory=list)
    rows: NDArray[np.intp] | None = None  # theirs in the adapter's table
    revision: int = -1  # of the scene, when `rows` were looked up

    def shape(self) -> baking.Baked:
        return baking.baked(self.look.geometry, self.bend)


class BatchAdapter(Adapter[tuple[T, int]]):
    def __init__(self, scene: Node, world: PhysicsWorld) -> None:
        super().__init__(scene, world)
        self._batches: dict[Hashable, Batch] = {}
        self._batch_of: dict[Node, Batch] = {}
        self._index_of: dict[Node, int] = {}  # in its batch
        self._looks: dict[Node, Appearance] = {}
        self._rows: dict[Node, int] = {}  # in the table, which is ordered as `_drawn` is
        self._table = np.zeros(0, _ROW)
        self._unsorted: dict[Node, None] = {}  # which may belong in another batch
        self._unsent: dict[Batch, bool] = {}  # with whether its meshes or colours are new
        self._deformed: dict[Node, Batch] = {}

    def _style_of(self, look: Appearance) -> Hashable:
        """What the meshes of a batch must share, apart from their shape."""
        raise NotImplementedError

    def _send(self, batch: Batch, instances: Instances) -> None:
        """Set the instances. If the batch has no handle yet, upload it and give it one."""
        raise NotImplementedError

    def _send_surface(self, batch: Batch) -> None:
        """Set a deformable's vertices. If it has no handle yet, upload it all and give it one."""
        raise NotImplementedError

    def _remove(self, handle: T) -> None:
        raise NotImplementedError

    def _write(self, looks: Looks, moved: NDArray[np.intp]) -> None:
        if self._rows is not self._drawn.rows:
            self._reorder()
        if len(moved):
            self._move(moved)
        for mesh, look in looks.items():
            self._unsorted[mesh] = None
            if look is None:
                self._looks.pop(mesh, None)
            else:
                self._looks[mesh] = look
                self._table["color"][self._rows[mesh]] = look.color
        for mesh in self._unsorted:
            self._regroup(mesh)
        self._unsorted.clear()
        for batch, is_revised in list(self._unsent.items()):
            self._flush(batch, is_revised)
            del self._unsent[batch]

    def _reorder(self) -> None:
        nodes = self._drawn.nodes
        former = np.fromiter(map(self._rows.get, nodes, repeat(-1)), np.intp, len(nodes))
        blank = np.zeros(1, _ROW)
        blank["bend"] = np.identity(3)
        self._table, self._rows = np.append(self._table, blank).take(former), self._drawn.rows

    def _move(self, rows: NDArray[np.intp]) -> None:
        nodes, table = self._drawn.nodes, self._table
        poses, bends = baking.poses_and_bends(self._drawn.matrices[rows])
        table["pose"][rows], scales = poses, poses[:, 7:]
        is_bent = baking.differ(bends, table["bend"][rows], scales).any(axis=(1, 2))
        self._unsorted.update(dict.fromkeys(nodes[row] for row in rows[is_bent].tolist()))
        table["bend"][rows[is_bent]] = baking.tidied(bends[is_bent], scales[is_bent])
        for batch in dict.fromkeys(map(self._batch_of.get, map(nodes.__getitem__, rows.tolist()))):
            if batch is not None:
                self._unsent.setdefault(batch, False)

    def _regroup(self, mesh: Node) -> None:
        old = self._batch_of.get(mesh)
        new = self._batch_for(mesh) if mesh in self._looks else None
        if old is not None and old is not new:
            # The last one fills the gap, so that all others keep their places.
            index, last = self._index_of[mesh], old.meshes[-1]
            old.meshes[index], self._index_of[last] = last, index
            del old.meshes[-1], self._index_of[mesh], self._batch_of[mesh]
            self._unsent[old] = True
        if new is not None:
            if new is not old:
                self._batch_of[mesh], self._index_of[mesh] = new, len(new.meshes)
                new.meshes.append(mesh)
            self._unsent[new] = True

    def _batch_for(self, mesh: Node) -> Batch:
        look, bend = self._looks[mesh], self._table["bend"][self._rows[mesh]]
        key = look.geometry_key, bend.tobytes(), self._style_of(look)
        if key not in self._batches:
            texture = self._textures.share(look.texture_key, look.texture, self._read_texture)
            self._batches[key] = Batch(key, look, bend.copy(), texture)
        return self._batches[key]

    def _flush(self, batch: Batch, is_revised: bool) -> None:
        if not batch.meshes:
            self._batches.pop(batch.key, None)
            if batch.handle is not None:
                self._remove(batch.handle)
            return
        if is_revised or batch.revision != self._drawn.revision:
            batch.rows = np.fromiter(map(self._rows.__getitem__, batch.meshes), np.intp)
            batch.revision = self._drawn.revision
        poses = self._table["pose"][batch.rows]
        colors = self._table["color"][batch.rows] if is_revised else None
        self._send(batch, Instances(poses[:, :3], poses[:, 3:7], poses[:, 7:], colors))

    def _show_surface(self, node: Node, look: Appearance | None) -> None:
        former = self._deformed.pop(node, None)  # held to the end, and its texture with it
        if former is not None and former.handle is not None:
            self._remove(former.handle)
        if look is not None:
            texture = self._textures.share(look.texture_key, look.texture, self._read_texture)
            self._deformed[node] = Batch(node, look, _UNBENT, texture)
            self._send_surface(self._deformed[node])

    def _deform(self, node: Node, surface: Geometry) -> None:
        batch = self._deformed[node]
        batch.look = replace(batch.look, geometry=surface)
        self._send_surface(batch)

    def _find(self, mesh: Node) -> tuple[T, int] | None:
        batch = self._batch_of.get(mesh) or self._deformed.get(mesh)
        return None if batch is None else (batch.handle, self._index_of.get(mesh, 0))

    def _clear(self) -> None:
        for batch in *self._batches.values(), *self._deformed.values():
            if batch.handle is not None:
                self._remove(batch.handle)
        self._batches, self._batch_of, self._index_of = {}, {}, {}
        self._looks, self._rows, self._unsent, self._deformed = {}, {}, {}, {}


def parts_of(path: str, name: str) -> list[str]:
    """The names between the slashes of an argument."""
    parts = [part for part in checks.instance(path, name, str).split("/") if part]
    if not parts or not path.isprintable():
        raise ValidationError(
            f'{name} must be printable names between slashes, such as "/lab/physics"; '
            f"got {checks.show(path)}."
        )
    return parts
