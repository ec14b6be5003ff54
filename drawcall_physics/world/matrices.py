"""World matrices of many nodes at once, with no Python work for those that were not edited."""

import weakref
from functools import partial
from itertools import repeat
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math.buffers import buffer_for, delivered
from drawcall_physics.math.transform import IDENTITY, Transform, compose, to_matrix
from drawcall_physics.runtime.backend import Floats, Selection
from drawcall_physics.runtime.member import Member
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.logs import EditLog
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Place

_UNKNOWN = -1  # for an anchor's id. The first slot always has it, and stands for any new node.
_PLANS_KEPT = 16

_Anchorages: TypeAlias = dict[Place | None, tuple[int, Transform]]
"""For each node, the id of its anchor or 0, and its offset from that."""


class _Carriers:
    """For each node that a world has drawn, the body that carries it and its offset from that.

    All plans of the world share it, so a new one costs Python time only for its new nodes. It
    keeps no node alive.
    """

    def __init__(self) -> None:
        self.edited = EditLog()
        self.version = 0  # rises whenever something known is forgotten
        self.anchors = np.full(1, _UNKNOWN, np.int64)
        self.offsets = np.zeros((1, 4, 4), np.float32)
        self._slots: dict[int, int] = {}  # by id(node)
        self._references: dict[int, weakref.ref[Node]] = {}
        self._free: list[int] = []

    def slots(self, nodes: tuple[Node, ...]) -> NDArray[np.intp]:
        return np.fromiter(map(self._slots.get, map(id, nodes), repeat(0)), np.intp, len(nodes))

    def forget_edited(self) -> None:
        tops = [top for reference in self.edited if (top := reference()) is not None]
        self.edited.clear()
        moved = [self._slots.get(id(one.node), 0) for top in tops for one in _carried_by(top)]
        self.anchors[moved] = _UNKNOWN
        self.version += 1

    def locate(self, node: Node, registry: Registry, known: _Anchorages) -> int:
        """Work out where a node is, and return its slot. `known` saves walking a way twice."""
        slot = self._slots.get(id(node)) or self._admit(checks.instance(node, "each node", Node))
        place, way = node._drawcall, []
        while place not in known and not place.is_anchor:
            way.append(place)
            place = place.parent
        if place not in known:
            registry.check_member(cast("Member", place))
            self.edited.subscribe(place)
            known[place] = cast("Member", place).id, place.pinned or IDENTITY
        anchor, offset = known[place]
        for place in reversed(way):
            self.edited.subscribe(place)
            offset = compose(offset, place.local)
            known[place] = anchor, offset
        self.offsets[slot] = _UNMOVED if offset is IDENTITY else to_matrix(offset)
        self.anchors[slot] = anchor
        return slot

    def _admit(self, node: Node) -> int:
        if not self._free:
            size = len(self.anchors)
            self._free += range(size, 2 * size)
            self.anchors = np.concatenate((self.anchors, self.anchors))
            self.offsets = np.concatenate((self.offsets, self.offsets))
        self._slots[id(node)] = slot = self._free.pop()
        self._references[id(node)] = weakref.ref(node, partial(self._release, id(node)))
        self.anchors[slot] = _UNKNOWN
        return slot

    def _release(self, key: int, reference: object) -> None:
        del self._references[key]
        self._free.append(self._slots.pop(key))


class MatrixPlan:
    """The carriers and offsets of one tuple of nodes, laid out for the engine."""

    def __init__(self, registry: Registry, nodes: tuple[Node, ...]) -> None:
        self.nodes = nodes
        self._registry = registry
        self._carriers = registry.drawn = registry.drawn or _Carriers()
        self.edited = self._carriers.edited
        self._slots = self._carriers.slots(nodes)
        self._anchors: NDArray[np.int64] | None = None
        self._followed = -1  # the version that `follow` last saw
        self._refresh()

    def matrices(self, alpha: float | None, out: NDArray[Any] | None) -> NDArray[Any]:
        """The (N, 4, 4) matrices, interpolated by `alpha` unless it is None."""
        buffer = buffer_for(out, self._offsets.shape)
        selection, offsets, _ = self.layout()
        self._registry.engine.place_many(selection, offsets, alpha, buffer)
        return delivered(buffer, out)

    def follow(self, alpha: float, matrices: Floats) -> NDArray[np.intp]:
        """Bring the matrices that the last call left up to date, and return the changed rows."""
        selection, offsets, version = self.layout()
        is_edited = version != self._followed
        rows = self._registry.engine.follow_many(selection, offsets, is_edited, alpha, matrices)
        self._followed = version
        return rows

    def layout(self) -> tuple[Selection, Floats, int]:
        """The carriers, the offsets, and a number that rises when either may have changed."""
        if self.edited or self._version != self._carriers.version:
            self._refresh()
        return self._selection, self._offsets, self._version

    @uninterrupted
    def _refresh(self) -> None:
        carriers, slots = self._carriers, self._slots
        if self.edited:
            carriers.forget_edited()
        known: _Anchorages = {None: (0, IDENTITY)}
        for row in np.flatnonzero(carriers.anchors[slots] == _UNKNOWN).tolist():
            slots[row] = carriers.locate(self.nodes[row], self._registry, known)
        anchors, self._offsets = carriers.anchors[slots], carriers.offsets.take(slots, axis=0)
        if self._anchors is None or (anchors != self._anchors).any():
            self._anchors, self._selection = anchors, self._registry.engine.select(anchors.tolist())
        self._version = carriers.version


def plan_for(registry: Registry, nodes: tuple[Node, ...]) -> MatrixPlan:
    """One of the latest plans, or else a new one."""
    for plan in registry.drawn.edited.plans if registry.drawn else ():
        if plan.nodes is nodes or plan.nodes == nodes:
            return cast("MatrixPlan", plan)
    plan = MatrixPlan(registry, nodes)
    plan.edited.plans[:] = [plan, *plan.edited.plans[: _PLANS_KEPT - 1]]
    return plan


_UNMOVED = np.identity(4, np.float32)


def _carried_by(top: Place) -> list[Place]:
    """The node, and those below it that have no anchor of their own."""
    found = [top]
    for place in found:
        found += [child for child in place.children if not child.is_anchor]
    return found
