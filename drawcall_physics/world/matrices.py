"""World matrices of many nodes at once, with no Python work for those that were not edited."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.transform import IDENTITY, to_matrix
from drawcall_physics.registry import Registry
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.placement import EditLog
from drawcall_physics.seam import Floats


class MatrixPlan:
    """For each node, the body that carries it and its fixed offset from that body."""

    def __init__(self, registry: Registry, nodes: tuple[Node, ...]) -> None:
        self.nodes = nodes
        self._registry = registry
        self.edited = EditLog()
        self._rows: dict[Any, list[int]] = {}
        self._anchors = [0] * len(nodes)
        self._offsets = np.tile(np.identity(4, np.float32), (len(nodes), 1, 1))
        self._selection = None
        for row, node in enumerate(nodes):
            self._rows.setdefault(checks.instance(node, "each node", Node), []).append(row)
        for node in self._rows:
            self._locate(node)

    def matrices(self, alpha: float | None, out: NDArray[Any] | None) -> NDArray[Any]:
        """The (N, 4, 4) matrices, interpolated by `alpha` unless it is None."""
        buffer = buffer_for(out, self._offsets.shape)
        if self.edited:
            for node in {node for top in self.edited for node in _carried_by(top)}:
                if node in self._rows:
                    self._locate(node)
            self.edited.clear()
        engine = self._registry.engine
        if self._selection is None:
            self._selection = engine.select(self._anchors)
        engine.place_many(self._selection, self._offsets, alpha, buffer)
        return delivered(buffer, out)

    def _locate(self, node: Node) -> None:
        anchor, offset = node._anchorage()
        if anchor is not None:
            self._registry.check_member(anchor)
        for link in node._lineage():
            self.edited.subscribe(link)
            if link is anchor:
                break
        id = 0 if anchor is None else anchor._id
        for row in self._rows[node]:
            self._offsets[row] = _UNMOVED if offset is IDENTITY else to_matrix(offset)
            if self._anchors[row] != id:
                self._anchors[row], self._selection = id, None


_UNMOVED = np.identity(4, np.float32)


def _carried_by(top: Any) -> list[Node]:
    """The node, and those below it that have no anchor of their own."""
    found = [top]
    for node in found:
        found += [child for child in node._children if not child._is_anchor]
    return found


def buffer_for(out: NDArray[Any] | None, shape: tuple[int, ...]) -> Floats:
    """An array for the engine to fill: `out` itself, if it has the engine's layout."""
    if out is None:
        return np.empty(shape, np.float32)
    checks.instance(out, "out", np.ndarray)
    if out.shape != shape or out.dtype.kind != "f" or out.itemsize < 4 or not out.flags.writeable:
        raise ValidationError(
            f"out must be a writable float32 or float64 array of shape {shape}, "
            f"got {out.dtype} of shape {out.shape}."
        )
    return out if out.dtype == np.float32 and out.flags.carray else np.empty(shape, np.float32)


def delivered(buffer: Floats, out: NDArray[Any] | None) -> NDArray[Any]:
    """The filled buffer, or `out` with its values."""
    if out is None or out is buffer:
        return buffer
    out[...] = buffer
    return out
