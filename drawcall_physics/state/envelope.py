"""The outer layout of a snapshot and of a saved world. docs/snapshot-format.md describes it."""

import struct
from mmap import mmap
from typing import NamedTuple

from drawcall_physics.errors import FormatError, PhysicsError, SnapshotError
from drawcall_physics.runtime.backend import SnapshotBackend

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


class Envelope(NamedTuple):
    magic: bytes
    version: int
    noun: str
    error: type[PhysicsError]
    source: str  # where one comes from

    def seal(self, engine: SnapshotBackend, world: bytes, *objects: bytes | memoryview) -> bytes:
        """Our two sections, followed by the engine's two and the checksum."""
        head = _HEADER.pack(self.magic, self.version), _LENGTH.pack(len(world)), world
        return engine.save(b"".join((*head, _LENGTH.pack(sum(map(len, objects))), *objects)))

    def check_start(self, start: bytes) -> None:
        """Raise unless data that starts like this is of this kind."""
        if not start.startswith(self.magic):
            known = (kind.noun for kind in (SNAPSHOT, SAVED_WORLD) if start.startswith(kind.magic))
            what = "".join(f", but a {noun}" for noun in known)
            raise self.error(f"this is not a {self.noun}{what}. Pass {self.source}.")

    def sections(self, data: bytes | mmap) -> Sections:
        """Reads only their lengths. Every version has this layout."""
        self.check_start(data[: len(self.magic)])
        sections, end = [], _HEADER.size
        for _ in range(4):
            start = end + _LENGTH.size
            end = start + int.from_bytes(data[end:start], "little")
            sections.append(slice(start, end))
        if end != len(data) - _CHECKSUM_SIZE:
            raise self.damaged("its sections do not add up")
        world, objects, motion, exact = sections
        return Sections(world, objects, motion, exact, _HEADER.unpack_from(data)[1])

    def unseal(self, engine: SnapshotBackend, data: bytes) -> Sections:
        """The sections of one that is whole, and of a version that we know."""
        sections = self.sections(data)
        if not engine.is_intact(data):
            raise self.damaged("its checksum does not match")
        if sections.version > self.version:
            raise self.error(
                f"this {self.noun} has format version {sections.version}, and this release reads "
                f"up to {self.version}. Upgrade drawcall-physics."
            )
        return sections

    def damaged(self, reason: str) -> PhysicsError:
        return self.error(
            f"this {self.noun} is truncated or damaged: {reason}. Use an intact copy."
        )


SNAPSHOT = Envelope(b"DRAWCALL", 2, "snapshot", SnapshotError, "the bytes that snapshot() returned")
SAVED_WORLD = Envelope(b"DRAWSAVE", 1, "saved world", FormatError, "a file that world.save() wrote")
