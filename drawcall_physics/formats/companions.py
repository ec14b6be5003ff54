"""The other files that a model names, whether or not we read them."""

import codecs
import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from drawcall_physics.errors import FormatError
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.gltf.document import opened
from drawcall_physics.formats.gltf.resources import file_name
from drawcall_physics.formats.mjcf.source import Source
from drawcall_physics.formats.robots.assets import Assets
from drawcall_physics.formats.robots.documents import read_root
from drawcall_physics.formats.usd import calls as usd

_LIBRARY = re.compile(rb"(?<![^\r\n])[ \t]*mtllib[ \t]+([^\r\n]*)", re.IGNORECASE)
_MAP = re.compile(
    rb"(?<![^\r\n])[ \t]*(?:map_\w+|bump|decal|disp|norm|refl)[ \t]+([^\r\n]*)", re.IGNORECASE
)
_TEXTURE_FILE = re.compile(rb"comment[ \t]+TextureFile[ \t]+([^\r\n]*)", re.IGNORECASE)
_IMAGE = re.compile(rb"<(?:init_from|ref)>\s*(?:file://)?([^<]*)")
_MOST_WORDS = 8  # in one name


def companions(model: Path) -> Iterator[Path]:
    """Its buffers, material libraries and textures, as far as they exist. Some may come twice."""
    suffix = model.suffix.lower()
    if suffix in (".gltf", ".glb"):
        with opened(model, Findings(model, strict=False), Budget(None), True) as document:
            uris = {uri for uri in _uris(document.root.values) if uri[:5].lower() != "data:"}
        paths = (model.parent / file_name(uri) for uri in uris)
        # The reader also takes "absent/../a.bin", which only the resolved path finds.
        yield from filter(os.path.isfile, map(_resolved, paths))
    elif suffix == ".ply":
        yield from _named(_TEXTURE_FILE, model)
    elif suffix == ".dae":
        with suppress(OSError):
            for text in set(_IMAGE.findall(model.read_bytes())):
                uri = html.unescape(text.decode(errors="surrogateescape")).strip()
                if os.path.isfile(path := model.parent / file_name(uri)):
                    yield path
    elif suffix in (".urdf", ".xml", ".mjcf"):
        for path in _of_robot(model):
            yield path
            if path.suffix.lower() in (".gltf", ".glb", ".dae", ".obj"):
                with suppress(FormatError):
                    yield from companions(path)
    elif suffix in usd.SUFFIXES:
        yield from filter(os.path.isfile, usd.outline_of(model)[1])
    elif suffix == ".obj":
        for library in set(map(_resolved, _named(_LIBRARY, model))):
            yield library
            yield from _named(_MAP, library)


def _of_robot(model: Path) -> set[Path]:
    """What it names itself, up to any flaw, which loading it will report."""
    assets = Assets(model, allow_outside_folder=True)
    with suppress(Flaw, OSError, ValueError):
        if model.suffix.lower() == ".urdf":
            for element in read_root(model, "robot").iterfind(".//*[@filename]"):
                with suppress(Flaw):
                    assets.locate(element.attrib["filename"])
        else:
            Source(model, assets, Findings(model, strict=False))
    return set(assets.used)


def _uris(root: Any) -> Iterator[str]:
    """From anywhere in the JSON, because extensions name files too."""
    stack = [root]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            if isinstance(value.get("uri"), str):
                yield value["uri"]
            stack += value.values()
        elif isinstance(value, list):
            stack += value


def _named(statement: re.Pattern[bytes], file: Path) -> Iterator[Path]:
    """Spaces part names from options and from each other, and names hold them too: try each run."""
    try:
        text = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    except (OSError, ValueError):
        return
    for line in set(statement.findall(text)):
        words = line.decode(errors="surrogateescape").replace("\\", "/").strip().split(" ")
        for start in range(len(words)):
            for end in range(start, min(start + _MOST_WORDS, len(words))):
                path = file.parent / " ".join(words[start : end + 1]).strip('"')
                if os.path.isfile(path):
                    yield path


def _resolved(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # no file can have that name
        return path
