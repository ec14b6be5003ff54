"""Taking a snapshot, and restoring one in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.owner import ColliderOwner
from drawcall_physics.errors import SnapshotError
from drawcall_physics.joints.joint import Joint
from drawcall_physics.registry import Registry
from drawcall_physics.state import envelope, records
from drawcall_physics.state.records import Record
from drawcall_physics.state.values import decode, encode


def take(registry: Registry, world: Record) -> bytes:
    """A snapshot of a prepared world, whose own state is `world`."""
    head = encode(world | {"build": registry.build, "last_id": registry.last_id})
    lines = b"\n".join(map(records.line_of, registry.objects.values()))
    return envelope.seal(registry.engine, head, lines)


def checksum(registry: Registry) -> int:
    from hashlib import blake2b  # it loads OpenSSL, 4 MB that few programs need

    unprepared = [
        (id, node._world_transform()[:2], node._twist(), node.is_sleeping)
        for id, node in registry.stale.items()
        if isinstance(node, RigidBody) and not node._prepared
    ]
    digest = blake2b(registry.engine.motions(unprepared), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class Restoration:
    """A snapshot that has been checked against a world. Nothing changes until `apply`."""

    def __init__(self, registry: Registry, data: bytes, fixed: Record) -> None:
        """`fixed` has the world's options that a snapshot must share."""
        self._registry = registry
        sections = envelope.unseal(registry.engine, data)
        with _reading():
            self.world: Record = decode(data[sections.world])
            for name, ours in fixed.items():
                if self.world[name] != ours:
                    raise SnapshotError(
                        f"this snapshot is of a world whose {name} is {self.world[name]}, and "
                        f"this one's is {ours}. Set the world up in the same way."
                    )
            self.exact = self.world["build"] == registry.build
            self._compare(data[sections.objects])
            self._motion = data[sections.motion]
            if self.exact:
                span = sections.engine
                self._decoded = registry.engine.decode(data, span.start, span.stop)

    def _compare(self, lines: bytes) -> None:
        """Find the objects that differ from their records, and those that have none."""
        registry = self._registry
        objects, stale = registry.objects, registry.stale
        # What hangs below another body may have to move with it, or find it gone.
        plain = [node for node in objects.values() if node._host is None] if self.exact else []
        if stale:
            plain = [node for node in plain if node._id not in stale]
        ours = list(map(records.line_of, plain))
        unmatched: dict[bytes, None] = {}
        differing: list[Any] = []
        if len(plain) < len(objects) or b"\n".join(ours) != lines:
            unmatched = dict.fromkeys(lines.splitlines())
            pairs = zip(plain, ours, strict=True)
            same = {node._id for node, line in pairs if unmatched.pop(line, False) is None}
            differing = [node for id, node in objects.items() if id not in same]
        self._records = {record["id"]: record for record in map(decode, unmatched)}
        for id, record in self._records.items():
            if id not in objects:
                raise SnapshotError(
                    f"the snapshot has a {record['kind']} with the id {id}{registry.obituary(id)}, "
                    "and this world has none. Build the scene in the same way, and pool objects "
                    "with set_enabled() instead of disposing them."
                )
        self._changed = [node for node in differing if node._id in self._records]
        self._newcomers = {node: None for node in differing if node._id not in self._records}
        for node in self._changed:
            records.vet(node, self._records[node._id], self._host_type(node))

    def _host_type(self, node: Any) -> str | None:
        """The type that the body above the node will have, if one will be there."""
        host = node._host
        if not isinstance(host, RigidBody) or host in self._newcomers:
            return None
        record = self._records.get(host._id)
        return host.type if record is None else str(record["settings"].get("type", "dynamic"))

    def apply(self) -> None:
        registry = self._registry
        for node in self._changed:
            if node._FALLS_WITH_HOST and node._host is not None and node._host in self._newcomers:
                node._commit(None, node._world_transform())
        for node in reversed(self._newcomers):
            if not node._disposed:
                node._dispose()
        registry.events.clear()
        registry.rewinds += registry.last_id > self.world["last_id"]
        registry.last_id = self.world["last_id"]
        for node in self._changed:
            if isinstance(node, Joint):
                node._hold_drives({})  # all first, because a drive may have changed joints
        for node in self._changed:
            records.load(node, self._records[node._id])
        if self.exact:
            registry.engine.install(self._decoded)
        else:
            registry.rebuild()
            registry.engine.take_in(self._motion)
        owners = [node for node in self._changed if isinstance(node, ColliderOwner)]
        for node in sorted(owners, key=lambda node: node._depth() if node._host else 0):
            records.load_pose(node, self._records[node._id])
        # Parents and listeners are not restored, so the engine must hear of the present ones.
        for node in owners:
            node._carrier_changed()
            registry.engine.listen_anew(node._id, node._audience.kinds() if node._audience else 0)
        registry.engine.listen_anew(0, registry.events.world_audience.kinds())


@contextmanager
def _reading() -> Iterator[None]:
    """Only a snapshot that was rewritten along with its checksum gets these errors."""
    try:
        yield
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise envelope.damaged(f"its contents are malformed ({error!r})") from error
