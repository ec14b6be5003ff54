"""Reads STL, binary and ASCII."""

import re
from functools import partial

import numpy as np

from drawcall_physics.formats import mesh_text
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.mesh_text import Floats, Words
from drawcall_physics.formats.surfaces import Surface

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("colour", "V2")])

_KEYWORDS = b"vertex endfacet endsolid normal color solid facet outer loop endloop".split()
_VERTEX, _END_FACET, _END_SOLID = range(3)
_MOST_NUMBERS = np.array([3, 0, 0, 3, 4, 0, 0, 0, 0, 0])  # after each keyword
_FACET_END = re.compile(rb"endloop\s+endfacet\s", re.IGNORECASE)
# A name may hold any word. It ends with its line, or where a facet starts on that line.
_NAME = re.compile(rb"solid[^\n]*?(?=\n|\Z|\sfacet\s+normal(?:\s+\S+){3}\s+outer\s)")


def read(data: bytes, findings: Findings) -> Surface:
    """All the file's facets, each with vertices of its own. A flaw is a ValueError."""
    facets = int.from_bytes(data[80:_HEADER_BYTES], "little")
    size = _HEADER_BYTES + facets * _FACET.itemsize
    # Binary files may start with "solid" too, so the size decides. Some end in a little padding.
    if size <= len(data) < size + _FACET.itemsize:
        corners = np.frombuffer(data, _FACET, facets, _HEADER_BYTES)["corners"]
        vertices = corners.copy().view("<f4").reshape(-1, 3)
    elif b"\0" in data and b"endsolid" not in data[-512:].lower():
        raise ValueError(
            f"it is not text in ASCII or UTF-8, and in binary its {facets} facets need {size} "
            f"bytes, but it has {len(data)}"
        )
    else:
        vertices = _text_vertices(mesh_text.plain(data))
    if not len(vertices):
        raise ValueError("it has no faces")
    return Surface(vertices, np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3))


def _text_vertices(text: bytes) -> Floats:
    parts, is_ended = [np.empty(0)], True
    without_names = partial(_NAME.sub, b"solid")
    for words in mesh_text.blocks(text, _FACET_END, edit=lambda part: without_names(part.lower())):
        if len(words):
            parts.append(_coordinates(words))
            is_ended = words[-1] == b"endsolid"
    if not is_ended:
        raise ValueError("it stops before 'endsolid'")
    return np.concatenate(parts).reshape(-1, 3)


def _coordinates(words: Words) -> Floats:
    """Those of a block's vertices, however its words are spread over lines."""
    kinds = words.kinds(_KEYWORDS, slice(None))
    if kinds[0] < 0:
        raise words.flaw(0, "is not an STL statement")
    keywords = np.flatnonzero(kinds >= 0)
    kinds, counts = kinds[keywords], np.diff(keywords, append=len(words)) - 1
    most = _MOST_NUMBERS[kinds]
    words.check(counts > most, keywords + most + 1, "is not an STL statement")

    is_vertex, is_end = kinds == _VERTEX, (kinds == _END_FACET) | (kinds == _END_SOLID)
    vertices, problem = keywords[is_vertex], "needs 3 finite numbers, written like -1.5"
    words.check(counts[is_vertex] < 3, vertices, problem)
    corners = np.diff(np.cumsum(is_vertex)[is_end], prepend=0)
    is_bad = (corners != 3) & ((corners != 0) | (kinds[is_end] == _END_FACET))
    wrong_size = corners[is_bad][:1].sum()
    words.check(is_bad, keywords[is_end], f"ends a facet of {wrong_size} vertices instead of 3")

    places = (vertices[:, None] + (1, 2, 3)).ravel()
    numbers = words.floats(places)
    words.check(~np.isfinite(numbers), places, problem)
    return numbers
