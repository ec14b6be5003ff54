"""An opened .gltf or .glb file: its JSON, its buffers, and what reading it has cost and lost."""

import json
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from drawcall_physics.errors import FormatError
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.buffers import read_buffer
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.gltf.decoders import (
    DRACO,
    MESHOPT,
    DracoMesh,
    decode_draco,
    decode_meshopt,
)
from drawcall_physics.formats.gltf.entries import INSTANCING, PHYSICS, SHAPES, Entry
from drawcall_physics.formats.gltf.resources import Resources
from drawcall_physics.formats.stand_ins import missing_content
from drawcall_physics.math.checks import show

# Extensions that are read, that only change how things look, or whose loss is reported by node.
_READABLE = (
    *(PHYSICS, SHAPES, "OMI_physics_", "OMI_collider", "OMI_vehicle_", "GODOT_single_root"),
    *(DRACO, *MESHOPT, "KHR_mesh_quantization", "KHR_node_visibility", INSTANCING),
    "KHR_animation_pointer",
    *("KHR_lights_", "EXT_lights_", "KHR_materials_", "KHR_texture_", "EXT_texture_"),
)
_PACKING = "count", "byteStride", "mode", "filter"


class Document:
    """The parts of a file, which are read as they are needed."""

    def __init__(
        self, path: Path, findings: Findings, budget: Budget, allow_outside_folder: bool
    ) -> None:
        self.path, self._findings = path, findings
        data = read_buffer(path).toreadonly()
        budget.allow_for(len(data))
        self.budget, self.spend, self.reserve = budget, budget.spend, budget.reserve
        self.content = Resources(path.parent, allow_outside_folder, budget).content
        text, self._binary = _split(data)
        del data  # parsing takes memory of its own
        self.root = _parsed(text)
        # Release 0.1.0 signed its files so, and wrote them as if no scale had a sign.
        self.has_signed_axes = (
            self.root.child("asset").values.get("generator") != "drawcall-physics"
        )
        generator = str(self.root.child("asset").values.get("generator"))
        self.is_ours = generator.startswith("drawcall-physics")
        if not self.has_signed_axes:
            budget.allow_for(math.inf)  # what users stored then must open whole; LIMITS still hold
        self._tables: dict[tuple[str, ...], list[Entry]] = {}
        self._buffers: dict[Entry, memoryview] = {}
        self._expanded: dict[object, memoryview] = {}
        self._dracos: dict[object, DracoMesh] = {}
        self.spend("nodes", len(self.root.items("nodes")), "nodes")

    def table(self, *keys: str) -> list[Entry]:
        """One of the lists that indices refer to, by the keys that lead to it."""
        if keys not in self._tables:
            self._tables[keys] = self.root.child(*keys[:-1]).children(keys[-1])
        return self._tables[keys]

    def view(self, user: Entry) -> tuple[memoryview, int]:
        """The bytes of the `bufferView` that `user` refers to, and their stride or 0."""
        view = user.follow("bufferView", self.table("bufferViews"))
        stride, extensions = view.integer("byteStride", 0), view.child("extensions")
        packing = next((extensions.child(name) for name in MESHOPT if name in extensions), None)
        if packing is None:
            return self._span(view), stride
        data = self._span(packing)
        key = extent(data), show([packing.values.get(name) for name in _PACKING])
        if key not in self._expanded:
            self._expanded[key] = decode_meshopt(packing, data, self.budget)
        return self._expanded[key], stride

    def draco(self, packing: Entry) -> DracoMesh:
        """What a primitive's Draco extension holds."""
        data = self.view(packing)[0]
        if (key := extent(data)) not in self._dracos:
            self._dracos[key] = decode_draco(packing, data, self.budget)
        return self._dracos[key]

    def note(self, loss: str, entry: Entry, detail: str = "") -> None:
        """Record that something was approximated or left out, for one warning about all such."""
        name = entry.text("name", "") or entry.place
        self._findings.note(loss, f"{name} ({detail})" if detail else name)

    def cannot_map(self, what: str, entry: Entry) -> None:
        """Refuse `what`, such as "a disc of gravity". If this returns, the caller leaves it out."""
        name = entry.text("name", "")
        self._findings.cannot_map(what, f"{entry.place} ({name})" if name else entry.place)

    def check_extensions(self) -> None:
        """Refuse a file that makes no sense without an extension that we lack."""
        for name in self.root.texts("extensionsRequired"):
            if not name.startswith(_READABLE):
                raise self.root.flaw(
                    f"lists {show(name)}, which is not supported. Export the model without it",
                    "extensionsRequired",
                )

    def _span(self, entry: Entry) -> memoryview:
        data = self._buffer(entry.follow("buffer", self.table("buffers")))
        start = entry.integer("byteOffset", 0)
        end = start + entry.integer("byteLength")
        if end > len(data):
            raise entry.flaw(f"ends at byte {end:,} of a buffer of {len(data):,}")
        return data[start:end]

    def _buffer(self, buffer: Entry) -> memoryview:
        if buffer not in self._buffers:
            packed = self._binary is not None and buffer is self.table("buffers")[0]
            data = self._binary if packed and "uri" not in buffer else self.content(buffer)
            size = buffer.integer("byteLength")
            if data is None or len(data) < size:
                raise buffer.flaw(f"is cut short: it has {len(data or b''):,} of {size:,} bytes")
            self._buffers[buffer] = memoryview(data)[:size]
        return self._buffers[buffer]


@contextmanager
def opened(
    path: Path, findings: Findings, budget: Budget, allow_outside_folder: bool
) -> Iterator[Document]:
    """The file, whose flaws become FormatErrors."""
    try:
        yield Document(path, findings, budget, allow_outside_folder)
    except Flaw as flaw:
        raise FormatError(f"Cannot read {path}: {str(flaw).rstrip('.')}.") from flaw.__cause__


def extent(data: bytes | memoryview) -> tuple[int, int]:
    """Where a document's bytes lie in memory, which is the same however they were named."""
    return np.frombuffer(data, np.uint8).ctypes.data, len(data)


def _split(data: memoryview) -> tuple[bytes, memoryview | None]:
    """The JSON and the binary chunk. The content tells a GLB, whatever the file is called."""
    if problem := missing_content(data):
        raise Flaw(f"it {problem}")
    if bytes(data[:4]) != b"glTF":
        return bytes(data), None
    if len(data) < 12:
        raise Flaw("it is cut short within its GLB header")
    version, size = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise Flaw(f"its GLB header has version {version}. Export it as glTF 2.0")
    if size > len(data):
        raise Flaw(f"it is cut short: its GLB header promises {size:,} bytes, not {len(data):,}")
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= size and len(chunks) < 2:
        length, kind = struct.unpack_from("<I4s", data, start)
        if start + 8 + length > size:
            raise Flaw(f"its GLB chunk at byte {start:,} runs past the end of the file")
        if kind in chunks:
            raise Flaw(f"its GLB chunk at byte {start:,} repeats the type {kind!r}")
        chunks[kind] = data[start + 8 : start + 8 + length]
        start += 8 + length
    if b"JSON" not in chunks:
        raise Flaw("it has no GLB chunk of JSON")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parsed(text: bytes) -> Entry:
    try:
        root = Entry(json.loads(text), "")  # this detects byte-order marks and UTF-16
    except UnicodeDecodeError as error:
        raise Flaw(f"byte {error.start:,} is not UTF-8. Save the file as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise Flaw(f"its JSON is damaged or cut short ({error})") from error
    asset = root.child("asset")
    # A later 2.x can be read as 2.0, unless it says here that it cannot.
    if (least := asset.text("minVersion", "2.0")) not in ("1.0", "2.0"):
        raise asset.flaw(
            f"is {show(least)}, but only 2.0 is read. Export it as glTF 2.0", "minVersion"
        )
    if asset.text("version").partition(".")[0] != "2":
        raise asset.flaw(f"is {show(asset.text('version'))}. Export it as glTF 2.0", "version")
    return root
