"""A glTF file in the making: its tables, its buffer, and what had to be left out of it."""

import base64
import json
import struct
from typing import Any, TypeAlias

import numpy as np

from drawcall_physics.formats import upright
from drawcall_physics.formats.losses import Losses
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Transform

Json: TypeAlias = dict[str, Any]

# The reader tells the files of release 0.1.0 by the bare name.
_GENERATOR = "drawcall-physics, revision 3"


class Draft(Losses):
    """Collects the parts of one file. Methods that add a part return its index."""

    def __init__(self, name: str, quarters: int) -> None:
        super().__init__()
        self.quarters = quarters  # about X, from the file's axes to the world's
        self.scene: Json = {"name": name} if name else {}
        self._json: Json = {
            "asset": {"version": "2.0", "generator": _GENERATOR},
            "scene": 0,
            "scenes": [self.scene],
        }
        self._buffer = bytearray()
        self._shared: dict[tuple[str, str], int] = {}

    def append(self, table: str, entry: Json, extension: str | None = None) -> int:
        """Add an entry to a table of the file's root, or of one of its extensions."""
        entries: list[Json] = self.table(extension).setdefault(table, [])
        entries.append(entry)
        return len(entries) - 1

    def table(self, extension: str | None) -> Json:
        """The file's root, or its block of an extension."""
        return self._json if extension is None else self._extension(self._json, extension)

    def share(self, table: str, entry: Json, extension: str | None = None) -> int:
        """As append, but equal entries are stored once."""
        key = table, json.dumps(entry)
        if key not in self._shared:
            self._shared[key] = self.append(table, entry, extension)
        return self._shared[key]

    def add_view(self, data: bytes, **fields: int) -> int:
        """Add bytes to the buffer."""
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += _padded(data, b"\0")
        return self.append("bufferViews", view | fields)

    def add_node(self, parent: int | None, local: Transform, name: str = "") -> int:
        """Add a node below `parent`, or at the top of the scene."""
        if parent is None:
            local = upright.turned(local, -self.quarters)
        if local[3] is not None:
            outer, local = _without_shear(local)
            parent = self._add_unsheared(parent, outer, "")
        return self._add_unsheared(parent, local, name)

    def _add_unsheared(self, parent: int | None, local: Transform, name: str) -> int:
        # Also a joint's frame or a part, or the file would not open.
        checks.vector(local[0], f"the saved position of {name or 'a part'}")
        fields = zip(
            ("name", "translation", "rotation", "scale"),
            (name, local[0], unit_range(local[1]), local[2]),
            ("", ZERO, UNTURNED, ONE),
            strict=True,
        )
        index = self.append("nodes", {key: value for key, value, plain in fields if value != plain})
        if parent is None:
            self.scene.setdefault("nodes", []).append(index)
        else:
            self.node(parent).setdefault("children", []).append(index)
        return index

    def node(self, index: int, extension: str | None = None) -> Json:
        """A node, or its block of an extension, to fill in."""
        node: Json = self._json["nodes"][index]
        return node if extension is None else self._extension(node, extension)

    def as_gltf(self) -> bytes:
        """The file as text, with its buffer inside."""
        uri = "data:application/octet-stream;base64," + base64.b64encode(self._buffer).decode()
        return json.dumps(self._whole(uri=uri), indent=2, allow_nan=False).encode() + b"\n"

    def as_glb(self) -> bytes:
        """The file in the binary container."""
        text = json.dumps(self._whole(), separators=(",", ":"), allow_nan=False).encode()
        chunks = (b"JSON", _padded(text, b" ")), (b"BIN\0", self._buffer)
        body = b"".join(struct.pack("<I4s", len(data), tag) + data for tag, data in chunks if data)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _whole(self, **buffer: str) -> Json:
        if not self._buffer:
            return self._json
        return self._json | {"buffers": [{"byteLength": len(self._buffer), **buffer}]}

    def _extension(self, holder: Json, name: str) -> Json:
        used = self._json.setdefault("extensionsUsed", [])
        if name not in used:
            used.append(name)
        block: Json = holder.setdefault("extensions", {}).setdefault(name, {})
        return block


def unit_range(numbers: tuple[float, ...]) -> tuple[float, ...]:
    """A quaternion without the rounding that takes it past ±1, which glTF forbids."""
    return tuple(min(1.0, max(-1.0, number)) for number in numbers)


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 4)


def _without_shear(local: Transform) -> tuple[Transform, Transform]:
    """A glTF node cannot shear, but a turned one below a stretched one does."""
    outer, stretch, inner = np.linalg.svd(tf.linear_part(local))
    if np.linalg.det(inner) < 0:
        outer, inner = -outer, -inner
    signs = np.copysign(1.0, local[2])
    x, y, z = (stretch * signs).tolist()
    return (
        (local[0], tf.quaternion_of(outer * signs), (x, y, z), None),
        (ZERO, tf.quaternion_of(inner), ONE, None),
    )
