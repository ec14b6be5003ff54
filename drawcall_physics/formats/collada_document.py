"""The XML of a COLLADA file: its elements, links and numbers. A flaw is a ValueError."""

import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from drawcall_physics.formats import mesh_text
from drawcall_physics.formats.mesh_text import Floats, Integers, Words
from drawcall_physics.formats.xml_files import LINE, flaw, parsed
from drawcall_physics.math.checks import show

_SPACE = re.compile(rb"\s")


class Document:
    """The elements, whose tags have no namespace."""

    def __init__(self, data: bytes) -> None:
        # Names are only compared, and often not in the declared encoding. Any byte is Latin-1.
        self.root = parsed(data, "ISO-8859-1")
        for element in self.root.iter():
            element.tag = element.tag.rpartition(":")[2]
        if self.root.tag != "COLLADA":
            raise flaw(self.root, "is not <COLLADA>")
        self._named: dict[tuple[Element, str, str | None], Element] = {}
        # Some exporters use the same ids in every mesh.
        for scope in self.root, *self.root.iterfind("library_geometries/geometry/mesh"):
            for element in scope.iter():
                self._named.setdefault((scope, element.tag, element.get("id")), element)

    def follow(self, user: Element, key: str, *tags: str, mesh: Element | None = None) -> Element:
        """The element that an attribute names. One in `mesh` comes first."""
        url = user.get(key, "").strip()
        for name in url, unquote(url, "latin-1"), unquote(url):
            for scope in (self.root,) if mesh is None else (mesh, self.root):
                for tag in tags:
                    if (found := self._named.get((scope, tag, name.removeprefix("#")))) is not None:
                        return found
        raise flaw(user, f"names {show(url)}, but this file has no such <{tags[0]}>")


def count(element: Element, key: str, default: int) -> int:
    """An attribute that counts something."""
    text = element.get(key, str(default)).strip()
    if not (text.isdecimal() and len(text) < 10):
        raise flaw(element, f"needs a count as its {key}, not {show(text)}")
    return int(text)


def floats(element: Element, key: str | None = None) -> Floats:
    """The numbers in its text, or in an attribute. 3ds Max may write decimal commas."""
    text = (element.text or "" if key is None else element.get(key, "")).replace(",", ".")
    return np.concatenate([np.empty(0), *(words.floats() for words in _blocks(element, text))])


def indices(element: Element) -> Integers:
    """The whole numbers in its text."""
    text = element.text or ""
    if len(text) < 200 and all(word.isdecimal() and len(word) < 10 for word in text.split()):
        return np.array(text.split(), np.int64)  # there may be an element for each polygon
    parts = [np.empty(0, np.int64)]
    for words in _blocks(element, text):
        parts.append(words.integers(words.starts, words.ends))
        if (is_bad := parts[-1] == mesh_text.NO_INTEGER).any():
            raise words.flaw(int(is_bad.argmax()), "needs whole numbers")
    return np.concatenate(parts)


def _blocks(element: Element, text: str) -> Iterator[Words]:
    return mesh_text.blocks(text.encode(), _SPACE, int(element.attrib[LINE]))
