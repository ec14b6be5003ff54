"""The XML of a COLLADA file: its elements, links and numbers. A flaw is a ValueError."""

import re
from collections.abc import Iterator
from typing import NoReturn
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from drawcall_physics.formats import mesh_text
from drawcall_physics.formats.mesh_text import Floats, Integers, Words
from drawcall_physics.math.checks import show

_SPACE = re.compile(rb"\s")
_LINE = "line number"  # kept among an element's attributes, whose own names have no spaces


class Document:
    """The elements, whose tags have no namespace."""

    def __init__(self, data: bytes) -> None:
        self.root = _parsed(data)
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


def place(element: Element) -> str:
    return f"the {show(element.tag)} element on line {element.get(_LINE)}"


def flaw(element: Element, problem: str) -> ValueError:
    """The error for an element."""
    return ValueError(f"{place(element)} {problem}")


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
    return mesh_text.blocks(text.encode(), _SPACE, int(element.attrib[_LINE]))


def _parsed(data: bytes) -> Element:
    # Names are only compared, and often not in the encoding that is declared. Any byte is Latin-1.
    parser, builder = expat.ParserCreate("ISO-8859-1"), TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        attributes[_LINE] = str(parser.CurrentLineNumber)
        builder.start(tag.rpartition(":")[2], attributes)

    def refuse(*_: object) -> NoReturn:
        raise ValueError(
            f"line {parser.CurrentLineNumber} has an XML entity or attribute list of its own, "
            "which COLLADA does not need and which could swell without end"
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(data.lstrip(), True)
    except expat.ExpatError as error:
        raise ValueError(f"it is not whole XML ({error})") from None
    # The parser is in a circle with its handlers, and must not keep the tree in memory.
    parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = None
    return builder.close()
