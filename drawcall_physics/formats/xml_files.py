"""Parses untrusted XML, and names its elements. A flaw is a ValueError."""

import math
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from drawcall_physics.math.checks import show

LINE = "line number"  # kept among an element's attributes, whose own names have no spaces


def parsed(
    data: bytes, encoding: str | None = None, deepest: float = math.inf, most: float = math.inf
) -> Element:
    """The root of at most `most` elements. Without an `encoding`, the file's own holds."""
    parser, builder = expat.ParserCreate(encoding), TreeBuilder()
    text = data.lstrip()
    skipped, depth, count = data.count(b"\n", 0, len(data) - len(text)), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count, line = depth + 1, count + 1, parser.CurrentLineNumber + skipped
        if depth > deepest:
            raise ValueError(f"line {line} nests elements more than {deepest:,} deep")
        if count > most:
            raise ValueError(f"line {line} takes it past the limit of {most:,} elements")
        attributes[LINE] = str(line)
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse(*_: object) -> NoReturn:
        raise ValueError(
            f"line {parser.CurrentLineNumber + skipped} has an XML entity or attribute list of its "
            "own, which the format does not need and which could swell without end"
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(text, True)
    except (expat.ExpatError, LookupError) as error:  # the latter is for an unknown encoding
        raise ValueError(f"it is not whole XML ({error})") from None
    # The parser is in a circle with its handlers, and must not keep the tree in memory.
    parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = None
    return builder.close()


def attributes_of(element: Element) -> dict[str, str]:
    """Those that the file gives it."""
    return {key: value for key, value in element.attrib.items() if key != LINE}


def place(element: Element) -> str:
    name = element.get("name")
    named = f"{show(element.tag)} element{f' {show(name)}' if name else ''}"
    return f"the {named} on line {element.get(LINE)}"


def flaw(element: Element, problem: str) -> ValueError:
    """The error for an element."""
    return ValueError(f"{place(element)} {problem}")
