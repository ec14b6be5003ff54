"""The frames of the latest steps, stored as the newest one and what each step changed."""

from bisect import bisect_left
from collections import deque
from itertools import compress, islice, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.node import Node
from drawcall_physics.viewer.draw_list import Batch, Drapes, Frame
from drawcall_physics.viewer.looks import INSTANCE, Solid, Style
from drawcall_physics.viewer.view import Array

_BUDGET = 256_000_000  # bytes, beyond which the oldest steps go
_STEP_BYTES, _PART_BYTES, _DRAPE_BYTES = 700, 80, 1500  # of the Python objects around the arrays

# All that tells two looks apart. A body and a style are known by their identity; 0 is a free slot.
_LOOK = np.dtype([("instance", INSTANCE), ("body", np.uint64), ("style", np.uint64)])

_Slots: TypeAlias = NDArray[np.int32]
_Part: TypeAlias = tuple[Node, Solid | None, Style]


class _Moves(NamedTuple):
    slots: _Slots
    matrices: Floats  # (N, 4, 3), as the last column never changes


class _Edits(NamedTuple):
    slots: _Slots
    looks: NDArray[np.void]
    parts: list[_Part | None]


class _Step(NamedTuple):
    """`moves` and `edits` undo it: they hold what was there before."""

    number: int
    origin: Array
    moves: _Moves | None
    edits: _Edits | None
    size: int  # bytes
    drapes: Drapes  # as it drew them


class _Table:
    """A frame in which each node keeps its slot, whatever comes and goes around it."""

    def __init__(self, matrices: Floats, looks: NDArray[np.void], parts: list[_Part | None]):
        self.matrices, self.looks, self.parts = matrices, looks, parts

    def resized(self, size: int) -> "_Table":
        """A copy, with free slots added."""
        more = size - len(self.parts)
        return _Table(
            np.concatenate((self.matrices, np.zeros((more, 4, 3), np.float32))),
            np.concatenate((self.looks, np.zeros(more, _LOOK))),
            self.parts + [None] * more,
        )

    def move(self, moves: _Moves) -> None:
        self.matrices[moves.slots] = moves.matrices

    def edit(self, edits: _Edits) -> None:
        self.looks[edits.slots] = edits.looks
        for slot, part in zip(edits.slots.tolist(), edits.parts, strict=True):
            self.parts[slot] = part

    def frame(self) -> Frame:
        used = np.flatnonzero(self.looks["style"])
        slots = used[np.argsort(self.looks["style"][used], kind="stable")]
        looks = self.looks[slots]
        parts = filter(None, map(self.parts.__getitem__, slots.tolist()))
        nodes, bodies, styles = zip(*parts, strict=True) if len(slots) else ((), (), ())
        _, starts, counts = np.unique(looks["style"], return_index=True, return_counts=True)
        spans = map(slice, starts.tolist(), (starts + counts).tolist())
        batches = tuple(Batch(styles[rows.start], rows) for rows in spans)
        matrices = np.zeros((len(slots), 4, 4), np.float32)
        matrices[..., :3], matrices[:, 3, 3] = self.matrices[slots], 1
        return Frame(batches, looks["instance"].copy(), matrices, nodes, bodies)


class History:
    """Keeps the newest frame and at most `length` before it. It runs Python only for edits."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._steps: deque[_Step] = deque()
        self._size = 0
        self._table = _Table(np.empty((0, 4, 3), np.float32), np.empty(0, _LOOK), [])
        self._slot_of: dict[Node, int] = {}
        self._slots: _Slots = np.empty(0, np.int32)  # of the newest frame's rows
        self._batches: tuple[Batch, ...] = ()
        self._instances: object = None

    @property
    def span(self) -> tuple[int, int]:
        """The numbers of the oldest and the newest step."""
        return self._steps[0].number, self._steps[-1].number

    def add(
        self, number: int, origin: Array, frame: Frame, moved: NDArray[np.intp], drapes: Drapes
    ) -> None:
        """Take in the frame of a step. Only the `moved` rows may be elsewhere than before."""
        edits, moves, size = None, None, _STEP_BYTES
        if frame.instances is not self._instances:
            edits = self._take_looks(frame)
            size += edits.slots.nbytes + edits.looks.nbytes + _PART_BYTES * len(edits.parts)
            size += _bytes_left_behind(self._batches, frame.batches)
            self._batches, self._instances = frame.batches, frame.instances
        if len(moved):
            slots, new = self._slots[moved], frame.matrices.take(moved, axis=0)[..., :3]
            moves = _Moves(slots, self._table.matrices.take(slots, axis=0))
            if edits is not None:  # rows are then new to the caller, and most have stood still
                differs = (moves.matrices != new).any(axis=(1, 2))
                moves, new = _Moves(slots[differs], moves.matrices[differs]), new[differs]
            self._table.move(_Moves(moves.slots, new))
            size += moves.slots.nbytes + moves.matrices.nbytes
        if self._steps and (former := self._steps[-1].drapes):
            size += _bytes_of_drapes(former, drapes)
        self._steps.append(_Step(number, origin, moves, edits, size, drapes))
        self._size += size
        while self._steps[0].number < number - self._length or self._is_overfull():
            self._size -= self._steps.popleft().size
        oldest = self._steps[0]
        if oldest.size > _STEP_BYTES or oldest.edits:  # there is nothing to go back to
            self._steps[0] = oldest._replace(moves=None, edits=None, size=_STEP_BYTES)
            self._size -= oldest.size - _STEP_BYTES

    def frame(self, number: int) -> tuple[Frame, Array]:
        """What a step of the span drew, and the origin that the world then had."""
        index = bisect_left(self._steps, number, key=attrgetter("number"))
        table = self._table.resized(len(self._table.parts))
        for step in islice(reversed(self._steps), len(self._steps) - 1 - index):
            if step.moves is not None:
                table.move(step.moves)
            if step.edits is not None:
                table.edit(step.edits)
        return table.frame().draped(self._steps[index].drapes), self._steps[index].origin

    def _is_overfull(self) -> bool:
        return self._size > _BUDGET and len(self._steps) > 1

    def _take_looks(self, frame: Frame) -> _Edits:
        """Bring the table's looks up to date, and return what undoes that."""
        self._assign_slots(frame.nodes)
        table, slots = self._table, self._slots
        looks, rows = np.zeros_like(table.looks), np.full(len(table.looks), -1)
        styles: list[Style] = []
        for style, span in frame.batches:
            looks["style"][slots[span]] = id(style)
            styles += repeat(style, span.stop - span.start)
        looks["instance"][slots], rows[slots] = frame.instances, np.arange(len(slots))
        looks["body"][slots] = np.fromiter(map(id, frame.bodies), np.uint64, len(slots))
        old, new = (
            one.view(np.uint32).reshape(-1, _LOOK.itemsize // 4) for one in (table.looks, looks)
        )
        changed = np.flatnonzero((old != new).any(axis=1)).astype(np.int32)
        undo = _Edits(changed, table.looks[changed], [table.parts[at] for at in changed.tolist()])
        parts = [
            None if row < 0 else (frame.nodes[row], frame.bodies[row], styles[row])
            for row in rows[changed].tolist()
        ]
        table.edit(_Edits(changed, looks[changed], parts))
        return undo

    def _assign_slots(self, nodes: tuple[Node, ...]) -> None:
        """A slot is given out again only from the next step on, so a new node shows as an edit."""
        slots = np.fromiter(map(self._slot_of.get, nodes, repeat(-1)), np.int32, len(nodes))
        is_new, is_used = slots < 0, self._table.looks["style"] != 0
        if (lacking := int(is_new.sum() - (~is_used).sum())) > 0:
            self._table = self._table.resized(len(is_used) * 9 // 8 + lacking)
        free = np.flatnonzero(self._table.looks["style"] == 0)
        is_used[slots[~is_new]] = False
        for node, _, _ in filter(None, compress(self._table.parts, is_used.tolist())):
            del self._slot_of[node]
        slots[is_new] = free[: is_new.sum()]
        newcomers = compress(nodes, is_new.tolist())
        self._slot_of.update(zip(newcomers, slots[is_new].tolist(), strict=True))
        self._slots = slots


def _bytes_left_behind(old: tuple[Batch, ...], new: tuple[Batch, ...]) -> int:
    """Those of the geometries and textures that a step stops drawing, and the record then holds."""
    geometries = {style.geometry for style, _ in old} - {style.geometry for style, _ in new}
    textures = {style.texture_key: style.texture for style, _ in old}
    arrays: list[object] = [
        textures[key] for key in textures.keys() - {style.texture_key for style, _ in new}
    ]
    for geometry in geometries:
        arrays += geometry.vertices, geometry.normals, geometry.uvs, geometry.indices
    return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))


def _bytes_of_drapes(old: Drapes, new: Drapes) -> int:
    """Those that only the record holds after a step."""
    size = _PART_BYTES * len(old)
    for node, drape in old.items():
        if (later := new.get(node)) is not drape:
            kept = {id(array) for array in _arrays(later.style)} if later else set()
            size += _DRAPE_BYTES + sum(x.nbytes for x in _arrays(drape.style) if id(x) not in kept)
    return size


def _arrays(style: Style) -> list[NDArray[Any]]:
    one = style.geometry
    parts = one.vertices, one.normals, one.uvs, one.indices, style.texture
    return [part for part in parts if isinstance(part, np.ndarray)]
