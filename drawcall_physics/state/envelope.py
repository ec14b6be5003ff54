"""The outer layout of a snapshot. docs/snapshot-format.md describes it."""

import struct
from typing import NamedTuple

from drawcall_physics.errors import SnapshotError
from drawcall_physics.runtime.backend import SnapshotBackend

_MAGIC = b"DRAWCALL"
_VERSION = 2
_HEADER = struct.Struct("<8sI")
_LENGTH = struct.Struct("<Q")
_CHECKSUM_SIZE = 4


class Sections(NamedTuple):
    """Where each section lies in the data, and the version of its format."""

    world: slice
    objects: slice
    motion: slice
    engine: slice
    version: int


def seal(engine: SnapshotBackend, world: bytes, objects: bytes) -> bytes:
    """A snapshot of our two sections, followed by the engine's two and the checksum."""
    head = (_LENGTH.pack(len(world)), world, _LENGTH.pack(len(objects)), objects)
    return engine.save(b"".join((_HEADER.pack(_MAGIC, _VERSION), *head)))


def unseal(engine: SnapshotBackend, data: bytes) -> Sections:
    """The sections of a snapshot that is whole, and of a format that we know."""
    if not data.startswith(_MAGIC):
        raise SnapshotError("this is not a snapshot. Pass the bytes that snapshot() returned.")
    if len(data) < _HEADER.size + _CHECKSUM_SIZE or not engine.is_intact(data):
        raise damaged("its checksum does not match")
    _, version = _HEADER.unpack_from(data)
    if version > _VERSION:
        raise SnapshotError(
            f"this snapshot has format version {version}, and this release reads up to "
            f"{_VERSION}. Upgrade drawcall-physics."
        )
    sections, end = [], _HEADER.size
    for _ in range(4):
        start = end + _LENGTH.size
        end = start + int.from_bytes(data[end:start], "little")
        sections.append(slice(start, end))
    if end != len(data) - _CHECKSUM_SIZE:
        raise damaged("its sections do not add up")
    world, objects, motion, exact = sections
    return Sections(world, objects, motion, exact, version)


def damaged(reason: str) -> SnapshotError:
    return SnapshotError(f"this snapshot is truncated or damaged: {reason}. Use an intact copy.")
