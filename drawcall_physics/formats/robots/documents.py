"""The XML of a robot's file."""

import codecs
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from drawcall_physics.formats import xml_files
from drawcall_physics.formats.stand_ins import missing_content

MAX_ELEMENTS = 100_000
MAX_DEPTH = 250  # writing XML, and MuJoCo's compiler, recurse
_MAX_BYTES = 50_000_000
_LOADERS = {"robot": "load_urdf", "mujoco": "load_mjcf"}


def read_root(file: Path, *tags: str) -> Element:
    """The root, which has one of these tags. A flaw is a ValueError."""
    if file.exists() and not (file.is_file() or file.is_dir()):
        raise ValueError("it is not a regular file")
    with file.open("rb") as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"it has more than {_MAX_BYTES:,} bytes")
    if problem := missing_content(data):
        raise ValueError(f"it {problem}")
    root = xml_files.parsed(data.removeprefix(codecs.BOM_UTF8), None, MAX_DEPTH, MAX_ELEMENTS)
    if root.tag not in tags:
        advice = f". Read the file with {_LOADERS[root.tag]}" if root.tag in _LOADERS else ""
        raise xml_files.flaw(root, f"is not <{tags[0]}>{advice}")
    return root


def as_text(element: Element) -> str:
    """Its XML, with all that is below it."""
    return tostring(_bare(element), "unicode")


def _bare(element: Element) -> Element:
    copy = Element(element.tag, xml_files.attributes_of(element))
    copy.text = (element.text or "").strip()
    copy.extend([_bare(child) for child in element])
    return copy
