"""Writes our own list of a scene's nodes into a draft that has all else."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from drawcall_physics.formats.gltf import own_scene
from drawcall_physics.formats.gltf.entries import PHYSICS
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.formats.gltf.writing_meshes import MeshWriter
from drawcall_physics.formats.node_list.writing import ListedValues, list_nodes
from drawcall_physics.scene.geometry import HeightFieldGeometry, MeshGeometry, PlaneGeometry
from drawcall_physics.scene.node import Node


class _Values(ListedValues):
    """Keeps geometries and arrays where glTF has a place for them."""

    def __init__(self, draft: Draft, meshes: MeshWriter) -> None:
        super().__init__()
        self._draft, self._meshes = draft, meshes

    def _entry(self, value: Any) -> Json:
        if isinstance(value, HeightFieldGeometry):
            view = self._draft.add_view(value.heights.astype("<f4").tobytes())
            shape = {"rows": len(value.heights), "size": value.size}
            return {"kind": "heights", "bufferView": view} | shape
        if isinstance(value, np.ndarray):
            view = self._draft.add_view(value.astype("<f8").tobytes())
            return {"kind": "particles", "bufferView": view}
        if isinstance(value, MeshGeometry) and not isinstance(value, PlaneGeometry):
            return {"kind": "mesh"} | self._meshes.arrays(value)
        return super()._entry(value)


def write_own_scene(
    draft: Draft,
    meshes: MeshWriter,
    root: Node,
    loose: Sequence[Node],
    stand_ins: Collection[Node],
    holders: Mapping[Node, tuple[int, bool]],
) -> None:
    """List `root` with all below it, the `loose` ties, and bare bodies for the `stand_ins`.

    holders: the file's node that has each one's name, and whether it has its transform too.
    """
    values = _Values(draft, meshes)
    rows = list_nodes(root, loose, stand_ins, values)
    for node, (index, is_placed) in holders.items():
        rows[node] |= {"node": index} | ({"placed": True} if is_placed else {})
    entries = list(rows.values())
    own = {"version": own_scene.VERSION, "quarterTurns": draft.quarters, "nodes": entries}
    own |= {"values": values.table, "beyondDraft": draft.withheld()}
    draft.table(PHYSICS)["extras"] = {own_scene.KEY: own}
    own["digest"] = own_scene.digest(draft.table(None), own)
