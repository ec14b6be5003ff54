"""Makes an MJCF file safe to compile: one text, that names only checked files.

MuJoCo would open whatever a file names, and allocate whatever it asks for.
"""

import math
import re
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import numpy as np

from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.mesh_text import Floats
from drawcall_physics.formats.robots.assets import Assets
from drawcall_physics.formats.robots.documents import MAX_DEPTH, MAX_ELEMENTS, as_text, read_root
from drawcall_physics.formats.robots.meshes import picture
from drawcall_physics.formats.xml_files import LINE, attributes_of, flaw, place

# Compiling takes time by the square of these. There may be as many joints as bodies.
_MAX_PARTS, _MAX_BODIES, _MAX_COPIES = 20_000, 2_000, 2_000
_MAX_FILES = 256
_MAX_CELLS = 4_000_000  # of all height fields
_CELLS_PER_FACE = 50  # what a face of a mesh that MuJoCo makes counts for
_KEPT_AS_TEXT = {"sensor", "custom", "keyframe"}
_ONLY_FOR_MUJOCO = {"size", "visual", "statistic", "lengthrange", "camera", "light"}
_UNMAPPED = {"flex", "flexcomp", "flexvert", "flexstrain", "composite", "plugin"}
_MESHES = ".stl", ".obj", ".msh"
_TEXT = "name", "prefix", "sep"
_FOLDERS = "assetdir", "meshdir", "texturedir"
_LINE_NUMBER = re.compile(r",? line (\d+)")


class Source:
    """`xml` has the elements for other programs, and `pictures` the file of each texture."""

    def __init__(self, file: Path, assets: Assets, findings: Findings) -> None:
        self._assets, self._findings = assets, findings
        self.xml: list[str] = []
        self.pictures: dict[str, str] = {}
        self._models: dict[str, tuple[Element, Floats]] = {}  # those to attach, with their sizes
        self._files = self._elements = 0
        self._cells = self._copies = 0.0
        self._root = self._model(read_root(file, "mujoco"), assets.folder, 0)
        self._size(self._root)

    def compiled(self, mujoco: Any) -> Any:
        """MuJoCo's model, or a Flaw with its complaint."""
        lines = _lines(self._root)
        models = {name: _text(_lines(root)).encode() for name, (root, _) in self._models.items()}
        handler = mujoco.get_mju_user_warning()  # the default one writes a log file
        mujoco.set_mju_user_warning(self._note)
        try:
            return mujoco.MjModel.from_xml_string(_text(lines), models)
        except (ValueError, RuntimeError, mujoco.FatalError, mujoco.UnexpectedError) as error:

            def original(match: re.Match[str]) -> str:
                element = lines[min(max(int(match[1]), 1), len(lines)) - 1][1]
                return f", line {element.get(LINE)}"

            complaint = _LINE_NUMBER.sub(original, "; ".join(str(error).strip().splitlines()))
            raise Flaw(f"MuJoCo refuses it: {complaint[:1000]}") from error
        finally:
            mujoco.set_mju_user_warning(handler)

    def _note(self, warning: str) -> None:
        if "is deprecated" not in warning:  # that is still read
            self._findings.note("MuJoCo warns", warning.strip().rstrip("."))

    def _model(self, root: Element, folder: Path, depth: int) -> Element:
        self._expand(root, folder, folder, depth)
        options: dict[str, str] = {}
        for compiler in root.findall("compiler"):
            own = {key: compiler.attrib.pop(key, None) for key in (*_FOLDERS, "strippath")}
            own |= {key: own["assetdir"] for key in _FOLDERS if own[key] is None}
            options |= {key: value for key, value in own.items() if value is not None}
        for element in root.findall("asset/*"):
            self._asset(element, folder, options, depth)
        checked = {*root.findall("asset/mesh"), *root.findall("asset/hfield")}
        for element in root.iter():
            names_file = any(key.startswith("file") for key in element.attrib)
            if names_file and element not in checked and element.get("file") not in self._models:
                raise flaw(element, "names a file, which only an asset or an <include> may")
        # Finding the ranges of muscles is a simulation of its own.
        root.append(compiler := Element("compiler", {LINE: root.attrib[LINE]}))
        compiler.append(Element("lengthrange", {LINE: root.attrib[LINE], "mode": "none"}))
        return root

    def _expand(self, parent: Element, top: Path, folder: Path, depth: int) -> None:
        """Put included files in place, and take out what is not to be compiled."""
        self._elements += len(parent)
        if depth > MAX_DEPTH or self._elements > MAX_ELEMENTS:
            limits = f"{MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep"
            raise flaw(parent, f"takes the model past the limit of {limits}")
        kept: list[Element] = []
        for child in parent:
            if child.tag == "include":
                included, file = self._read(child, top, folder)
                self._expand(included, top, file.parent, depth + 1)
                kept += included
            elif child.tag in _KEPT_AS_TEXT and parent.tag in ("mujoco", "mujocoinclude"):
                self.xml.append(as_text(child))
            elif child.tag in _UNMAPPED:
                self._findings.cannot_map("a soft body or a plugin", place(child))
            elif child.tag == "skin":
                self._findings.note("skins are left out", place(child))
            elif child.tag not in _ONLY_FOR_MUJOCO:
                self._expand(child, top, folder, depth + 1)
                if "file" in child.attrib:
                    child.set("own folder", str(folder))
                kept.append(child)
        parent[:] = kept

    def _read(self, user: Element, *folders: Path) -> tuple[Element, Path]:
        self._files += 1
        if self._files > _MAX_FILES:
            raise flaw(user, f"is past the limit of {_MAX_FILES} files. Does one include itself?")
        file = self._locate(user, user.get("file", ""), *folders)
        try:
            root = read_root(file, "mujoco", "mujocoinclude")
        except (ValueError, OSError) as error:
            raise flaw(user, f"names {file.name!r}, where {error}") from error
        for element in root.iter():
            element.set(LINE, f"{element.get(LINE)} of {file.name}")
        return root, file

    def _locate(self, user: Element, name: str, *folders: Path) -> Path:
        try:
            return self._assets.locate(name, *folders)
        except Flaw as problem:
            raise flaw(user, f"cannot be read: {problem}") from problem

    def _asset(self, element: Element, top: Path, options: dict[str, str], depth: int) -> None:
        own, name = Path(element.attrib.pop("own folder", top)), element.get("file")
        if name is not None and options.get("strippath") == "true":
            name = PureWindowsPath(name).name
        between = options.get("texturedir" if element.tag == "texture" else "meshdir", "")
        folders = top / between.replace("\\", "/"), own
        if name is not None and element.tag != "model":
            element.attrib.setdefault("name", PureWindowsPath(name).stem)
        if element.tag == "texture":
            self._texture(element, name, folders)
        elif element.tag == "model":
            root, file = self._read(element, top, own)
            size = self._size(self._model(root, file.parent, depth + 1))
            element.attrib.pop("content_type", None)
            element.set("file", key := f"attached model {len(self._models)}.xml")
            self._models[key] = root, size
        elif name is not None:
            file = self._locate(element, name, *folders)
            if element.tag == "mesh" and file.suffix.lower() not in _MESHES:
                raise flaw(element, f"needs a file that ends in one of {', '.join(_MESHES)}")
            element.set("file", str(file))
        self._cells += _cells(element)
        if self._cells > _MAX_CELLS:
            raise flaw(
                element, f"takes the model past the limit of {_MAX_CELLS:,} heights or faces"
            )

    def _texture(self, element: Element, name: str | None, folders: tuple[Path, Path]) -> None:
        """Have MuJoCo make a tiny one, for its mean colour. We keep the path of a file's."""
        given = attributes_of(element)
        if any(key.startswith("file") for key in given):
            if name is not None and (file := picture(self._assets, self._findings, name, *folders)):
                self.pictures[given["name"]] = file
            given |= {"builtin": "flat", "rgb1": "1 1 1", "rgb2": "1 1 1"}
        keys = "name", "type", "builtin", "rgb1", "rgb2"
        small = {key: given[key] for key in keys if key in given}
        element.attrib = {LINE: element.attrib[LINE], "width": "4", "height": "4", **small}

    def _size(self, root: Element) -> Floats:
        """The elements, bodies and joints that there may be at most, once all copies are made."""
        attached = np.max([np.zeros(3), *(size for _, size in self._models.values())], axis=0)
        size, growth, stack = np.zeros(3), 1.0, [(root, 1.0)]
        while stack:
            element, copies = stack.pop()
            size += (copies, copies * (element.tag == "body"), copies * (element.tag == "joint"))
            if element.tag == "replicate":
                copies *= _largest(element, "count")
                self._copies += copies
            elif element.tag == "attach" and element.get("model") is None:
                growth *= 1 + copies  # it copies a part of this very model
            elif element.tag == "attach":
                size += copies * attached
            if self._copies > _MAX_COPIES:
                raise flaw(element, f"takes the model past the limit of {_MAX_COPIES:,} copies")
            if not (growth * size <= (_MAX_PARTS, _MAX_BODIES, _MAX_BODIES)).all():
                limits = f"{_MAX_PARTS:,} elements, or {_MAX_BODIES:,} bodies or joints"
                raise flaw(element, f"takes the model past the limit of {limits}")
            stack += ((child, copies) for child in element[::-1])
        return growth * size


def _cells(asset: Element) -> float:
    """What a few bytes of it may make MuJoCo allocate."""
    if asset.tag == "hfield" and "file" in asset.attrib:
        with open(asset.attrib["file"], "rb") as file:
            head = file.read(24)
        if head[12:16] == b"IHDR":  # a PNG, which is compressed
            return int.from_bytes(head[16:20]) * int.from_bytes(head[20:])
    divisions = _largest(asset, "params")
    return _largest(asset, "nrow") * _largest(asset, "ncol") + _CELLS_PER_FACE * (
        divisions * divisions - 1
    )


def _largest(element: Element, key: str) -> float:
    """Of the numbers in an attribute, and at least 1."""
    try:
        numbers = [abs(float(word)) for word in element.get(key, "").split()]
    except ValueError:
        numbers = [math.nan]
    if any(map(math.isnan, numbers)):
        raise flaw(element, f"needs numbers as its {key}")
    return max([1.0, *numbers])


def _lines(element: Element) -> list[tuple[str, Element]]:
    """A line for each tag, so that MuJoCo's line numbers lead back to the elements."""
    # An empty attribute counts as absent, but may make MuJoCo fail with its lock held.
    pairs = (pair for pair in attributes_of(element).items() if pair[1].strip() or pair[0] in _TEXT)
    given = "".join(f" {key}={quoteattr(text)}" for key, text in pairs)
    lines = [(f"<{element.tag}{given.replace('&#10;', ' ')}>", element)]
    for child in element:
        lines += _lines(child)
    lines.append((f"</{element.tag}>", element))
    return lines


def _text(lines: list[tuple[str, Element]]) -> str:
    return "\n".join(line for line, _ in lines)
