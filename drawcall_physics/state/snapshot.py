"""Taking a snapshot, and restoring one in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

from drawcall_physics.errors import SnapshotError
from drawcall_physics.runtime.backend import SnapshotBackend
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.place import top_down
from drawcall_physics.state.codec import given
from drawcall_physics.state.envelope import SNAPSHOT
from drawcall_physics.state.lines import decode, encode
from drawcall_physics.state.switches import Moves, restore_switches, switched_off


def take(registry: Registry, world: Record) -> bytes:
    """A snapshot of a prepared world, whose own state is `world`."""
    engine = registry.engine_as(SnapshotBackend)
    world = world | {"build": registry.build, "last_id": registry.last_id}
    head = encode(world | {"owed": registry.events.owed()} if registry.events.queue else world)
    lines = map(_line_of, registry.members.values(), repeat(Moves()))
    return SNAPSHOT.seal(engine, head, b"\n".join(lines))


def _line_of(member: Member, moves: Moves) -> bytes:
    """The record of a prepared member. It is encoded anew only when its state has changed."""
    state, saved = member.state(), member.saved
    if member.first_name:
        state["name"] = member.first_name
    if member.suspended:
        state["off"] = switched_off(member)
    if member.parent_number or moves[member.parent]:
        state["moves"] = moves.of(member)
    listens = member.audience.kinds() if member.audience else 0
    if saved is None or saved[0] != state or saved[1] != listens:
        record = {"id": member.id, "kind": member.kind}
        for name, value in member.record(state).items():
            record[name] = given(value) if hasattr(value, "_fields") else value
        line = encode(record | ({"listens": listens} if listens else {}))
        saved = member.saved = state, listens, line
    return saved[2]


class Restoration:
    """A snapshot that has been checked against a world. Nothing changes until `apply`."""

    def __init__(self, registry: Registry, data: bytes, fixed: Record) -> None:
        """`fixed` has the world's options that a snapshot must share."""
        self._registry = registry
        engine = registry.engine_as(SnapshotBackend)
        sections = SNAPSHOT.unseal(engine, data)
        with _reading():
            self.world: Record = decode(data[sections.world])
            if sections.version == 1 and fixed["solver_iterations"] is None:
                # Version 1 wrote 4 both where it was given and where none was.
                saved = self.world["solver_iterations"]
                self.world["solver_iterations"] = None if saved == 4 else saved
            for name, ours in fixed.items():
                if self.world[name] != ours:
                    raise SnapshotError(
                        f"this snapshot is of a world whose {name} is {self.world[name]}, and "
                        f"this one's is {ours}. Set the world up in the same way."
                    )
            self.exact = self.world["build"] == registry.build
            self._compare(
                data[sections.objects],
                {"carrier": None, "name": None} if sections.version == 1 else {},
            )
            self._motion = data[sections.motion]
            if self.exact:
                span = sections.engine
                self._decoded = engine.decode(data, span.start, span.stop)

    def _compare(self, lines: bytes, unknown: Record) -> None:
        """Find the members that differ from their records, and those that have none.

        `unknown` has None for what the snapshot's version does not hold.
        """
        registry = self._registry
        members, stale = registry.members, registry.stale
        # What hangs below another body may have to move with it, or find it gone.
        plain = (
            [member for member in members.values() if member.owner is None] if self.exact else []
        )
        if stale:
            plain = [member for member in plain if member.id not in stale]
        ours = list(map(_line_of, plain, repeat(Moves())))
        unmatched: dict[bytes, None] = {}
        differing: list[Any] = []
        if len(plain) < len(members) or b"\n".join(ours) != lines:
            unmatched = dict.fromkeys(lines.splitlines())
            pairs = zip(plain, ours, strict=True)
            same = {member.id for member, line in pairs if unmatched.pop(line, False) is None}
            differing = [member for id, member in members.items() if id not in same]
        self._records = {record["id"]: unknown | record for record in map(decode, unmatched)}
        for id, record in self._records.items():
            if id not in members:
                raise SnapshotError(
                    f"the snapshot has a {record['kind']} with the id {id}"
                    f"{registry.disposed_name(id)}, and this world has none. Build the scene in "
                    "the same way, and pool objects with set_enabled() instead of disposing them."
                )
        self._changed = [member for member in differing if member.id in self._records]
        self._newcomers = {member: None for member in differing if member.id not in self._records}
        for member in self._changed:
            record = self._records[member.id]
            if record["kind"] != member.kind:
                problem = f"the snapshot has a {record['kind']} under its id, not a {member.kind}"
            else:
                problems = _misnaming(member, record), member.mismatch(record, self._final_record)
                problem = ", and ".join(filter(None, problems))
            if problem:
                raise SnapshotError(
                    f"{problem}. Build the scene in the same way and order, and switch things with "
                    "set_enabled() instead of rebuilding them.",
                    member.node,
                )

    def _final_record(self, member: Member) -> Record | None:
        """What the member will be after the restore, or None if it will be gone."""
        if member.disposed or member in self._newcomers:
            return None
        record: Record = self._records.get(member.id) or decode(_line_of(member, Moves()))
        return record

    def _stored(self, member: Member) -> Record | None:
        return self._records.get(member.id) if member.registry is self._registry else None

    def apply(self) -> None:
        registry = self._registry
        owed = registry.events.revived(self.world.get("owed", ()))
        # What the restored engine will take to be below a node that is off.
        suspended = {member for member in registry.members.values() if member.suspended}
        suspended.difference_update(self._changed)
        suspended.update(one for one in self._changed if "off" in self._records[one.id])
        for member in self._changed:
            if not member.prepared:
                member.arrive()
        for member in self._changed:
            member.make_way(self._records[member.id])
        for member in self._changed:
            member.take_place(self._records[member.id])
            if member.ENDS_WITH_OWNER and member.owner in self._newcomers:
                member.commit(None, member.world_transform())
        for member in reversed(self._newcomers):
            if not member.disposed:
                member.release()
        registry.events.clear()
        registry.rewinds += registry.last_id > self.world["last_id"]
        registry.last_id = self.world["last_id"]
        restore_switches(self._changed, self._stored)
        for member in self._changed:
            member.first_name = _first_name(member)
            member.restore(self._records[member.id])
        if self.exact:
            registry.engine_as(SnapshotBackend).install(self._decoded)
        else:
            registry.rebuild()
            registry.engine_as(SnapshotBackend).take_in(self._motion)
        for member in top_down(self._changed):
            member.resume(self._records[member.id])
        for member in registry.members.values():
            if member.suspended != (member in suspended):
                member.suspension_changed()
        # Listeners are not restored, so the engine must be told of the present ones.
        for member in self._changed:
            if member.IS_OWNER:
                member.carrier_changed()
                registry.engine.listen_anew(
                    member.id, member.audience.kinds() if member.audience else 0
                )
        registry.engine.listen_anew(0, registry.events.world_audience.kinds())
        registry.events.queue += owed


def _misnaming(member: Member, record: Record) -> str:
    ours, saved = _first_name(member), record.get("name", "")
    return "" if saved in (None, ours) else f"the snapshot has {saved!r} under its id, not {ours!r}"


def _first_name(member: Member) -> str:
    return member.first_name if member.prepared else member.name


@contextmanager
def _reading() -> Iterator[None]:
    """Only a snapshot that was rewritten along with its checksum gets these errors."""
    try:
        yield
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise SNAPSHOT.damaged(f"its contents are malformed ({error!r})") from error
