"""Reads Wavefront OBJ."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats import mesh_text, obj_materials
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.mesh_text import Floats, Integers, Words
from drawcall_physics.formats.runs import run_starts, spread
from drawcall_physics.formats.surfaces import Attribute, Look, Split, Surface, surface

_TABLES = [b"v", b"vt", b"vn"]  # in the order in which a corner names them
_POSITION, _UV, _NORMAL, _FACE = range(4)
_NOT_SHAPE = frozenset(
    b"o g s mg mtllib usemtl maplib usemap lod bevel c_interp d_interp shadow_obj trace_obj".split()
)
_NOT_SURFACES = frozenset(
    b"p l vp cstype deg bmat step curv curv2 parm trim hole scrv sp end con ctech stech".split()
)
_DIVIDERS = {"looks": b"usemtl", "objects": b"o", None: None}
_MOST_LIBRARIES, _MOST_PARTS = 16, 10_000
# A path or a name may end in a backslash too, and must not swallow a vertex or a face.
_CONTINUATION = re.compile(rb"\\[ \t]*(?:\n(?![ \t]*(?:v[tn]?|f)[ \t])|\Z)", re.IGNORECASE)


def read(
    data: bytes, findings: Findings, split: Split, library: Callable[[str], bytes]
) -> list[tuple[Surface, Look]]:
    """All the file's faces. `library` gives a file of materials. A flaw is a ValueError."""
    text = mesh_text.plain(data)
    if b"\\" in text:
        text = _CONTINUATION.sub(mesh_text.JOINED, text)
    model = _Model(findings, split)
    for words in mesh_text.blocks(text):
        model.add(words)
    looks: dict[str, Look] = {}
    for name in list(model.libraries)[:_MOST_LIBRARIES]:
        looks |= obj_materials.read(library(name))
    return [(part, looks.get(name, Look())) for name, part in model.surfaces()]


class _Model:
    """What has been read so far, with an array for each block."""

    def __init__(self, findings: Findings, split: Split) -> None:
        self._findings, self._divider = findings, _DIVIDERS[split]
        self.libraries: dict[str, None] = {}
        self._runs = [(0, "")]  # the first face of each run, and the name of its part
        self._faces = 0
        # Row 0 of each table serves the corners that name none.
        self._tables: list[list[Floats]] = [[np.zeros((1, width))] for width in (3, 2, 3)]
        self._counts = [0, 0, 0]
        self._rows: list[list[NDArray[np.int32]]] = [[], [], []]
        self._sizes: list[Integers] = []
        # The highest position that a face names, and where. It may come later in the file.
        self._highest: tuple[int, Words, int] | None = None

    def add(self, words: Words) -> None:
        firsts, lengths = words.lines
        kinds = words.kinds([*_TABLES, b"f"], firsts)
        for first in firsts[kinds < 0].tolist():
            self._skip(words, first)
        is_face = kinds == _FACE
        if self._divider:
            before = self._faces + np.cumsum(is_face)
            for line in np.flatnonzero(kinds < 0).tolist():
                statement = [words[firsts[line] + at] for at in range(lengths[line])]
                self._divide(statement, int(before[line]))
            self._faces += int(is_face.sum())
        if is_face.any():
            self._add_faces(words, firsts[is_face], lengths[is_face] - 1, kinds)
        for kind in _POSITION, _UV, _NORMAL:
            if (chosen := kinds == kind).any():
                self._tables[kind].append(_table(words, firsts[chosen], lengths[chosen] - 1, kind))
                self._counts[kind] += len(self._tables[kind][-1])

    def _divide(self, statement: list[bytes], face: int) -> None:
        keyword, name = statement[0].lower(), b" ".join(statement[1:])
        if keyword == self._divider == b"o":
            self._runs.append((face, str(face)))  # objects of one name are still apart
        elif keyword == self._divider:
            self._runs.append((face, name.decode(errors="surrogateescape")))
        elif keyword == b"mtllib" and self._divider == b"usemtl":
            self.libraries[name.decode(errors="surrogateescape")] = None

    def surfaces(self) -> list[tuple[str, Surface]]:
        if self._highest is None:
            raise ValueError("it has no faces")
        highest, words, word = self._highest
        if highest > (count := self._counts[_POSITION]):
            raise words.flaw(word, f"uses v number {highest}, but there are only {count}")
        positions = Attribute(np.concatenate(self._tables[0]), np.concatenate(self._rows[0]))
        normals, uvs = self._attribute(_NORMAL), self._attribute(_UV)
        sizes = np.concatenate(self._sizes)
        if len(self._runs) == 1:
            return [("", surface(sizes, positions, normals, uvs))]
        parts: dict[str, list[Integers]] = {}
        for (start, name), (end, _) in pairwise((*self._runs, (len(sizes), ""))):
            if end > start:
                parts.setdefault(name, []).append(np.arange(start, end))
        if len(parts) > _MOST_PARTS:
            raise ValueError(f"it has more than {_MOST_PARTS:,} objects or materials")
        found, starts = [], run_starts(sizes)
        for name, runs in parts.items():
            faces = np.concatenate(runs)
            corners = spread(starts[faces], sizes[faces])
            shading = (one and Attribute(one.table, one.rows[corners]) for one in (normals, uvs))
            own = Attribute(positions.table, positions.rows[corners])
            found.append((name, surface(sizes[faces], own, *shading)))
        return found

    def _attribute(self, kind: int) -> Attribute | None:
        if not self._counts[kind] or not (rows := np.concatenate(self._rows[kind])).any():
            return None
        if rows.min() < 0 or rows.max() > self._counts[kind]:
            loss = "a table is left out if faces name a row that it lacks"
            self._findings.note(loss, _TABLES[kind].decode())
        return Attribute(np.concatenate(self._tables[kind]), rows)

    def _skip(self, words: Words, first: int) -> None:
        keyword = words[first].lower()
        if keyword in _NOT_SURFACES:
            loss = "points, lines and curves are left out; only faces are read"
            self._findings.note(loss, keyword.decode())
        elif keyword == b"surf":
            self._findings.cannot_map("a free-form surface in place of polygons", "a surf line")
        elif keyword not in _NOT_SHAPE:
            raise words.flaw(first, "is not an OBJ statement")

    def _add_faces(
        self, words: Words, firsts: Integers, sizes: Integers, kinds: NDArray[np.int8]
    ) -> None:
        problem = "needs three or more corners, all written alike"
        words.check(sizes < 3, firsts, problem)
        corners = spread(firsts + 1, sizes)
        starts, ends = words.starts[corners], words.ends[corners]
        slashes = np.append(words.places_of(b"/"), [words.ends[-1] + 1] * 3)
        before = np.searchsorted(slashes, np.append(words.starts, words.ends[-1]))
        first_slash, counts = before[corners], np.diff(before)[corners]
        words.check(counts != np.repeat(counts[run_starts(sizes)], sizes), corners, problem)

        problem = "needs indices that count from 1 or back from -1"
        for kind in _POSITION, _UV, _NORMAL:
            if kind > counts.max():
                self._rows[kind].append(np.broadcast_to(np.int32(0), len(corners)))
                continue
            stops = np.minimum(slashes[first_slash + kind], ends)
            rows = words.integers(starts, stops)
            starts = np.minimum(stops + 1, ends)
            if rows.min() < 0:  # they count back from what has been read so far
                words.check(rows == mesh_text.NO_INTEGER, corners, problem)
                so_far = self._counts[kind] + np.cumsum(kinds == kind)[kinds == _FACE]
                counted = rows + np.repeat(so_far, sizes) + 1
                rows = np.where(rows >= 0, rows, np.where(counted > 0, counted, -1))
            self._rows[kind].append(np.minimum(rows, 2**31 - 1).astype(np.int32))
            if kind == _POSITION:
                words.check(rows <= 0, corners, problem)
                if self._highest is None or rows.max() > self._highest[0]:
                    self._highest = rows.max(), words, corners[rows.argmax()]
        self._sizes.append(sizes)


def _table(words: Words, firsts: Integers, sizes: Integers, kind: int) -> Floats:
    """The rows of these lines, without the weights and colours that may follow."""
    least, width = (1, 2) if kind == _UV else (3, 3)
    problem = f"needs {least} finite numbers, written like -1.5"
    words.check(sizes < least, firsts, problem)
    numbers = words.floats(spread(firsts + 1, sizes))
    table = numbers.take(run_starts(sizes)[:, None] + np.arange(width), mode="clip")
    table[sizes == 1, 1:] = 0
    if kind == _POSITION and not np.isfinite(table).all():
        raise words.flaw(firsts[np.isfinite(table).argmin() // width], problem)
    return table
