"""Saving a world to a file, and making one from that."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from typing import TYPE_CHECKING, Any, TypeVar

from drawcall_physics.errors import FormatError, printable, warn
from drawcall_physics.files import write_whole
from drawcall_physics.math import checks
from drawcall_physics.runtime.backend import SnapshotBackend
from drawcall_physics.runtime.member import Member
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.saves.classes import Classes, subclass_entry
from drawcall_physics.saves.nodes import NodeWriter, read_nodes
from drawcall_physics.saves.values import MALFORMED
from drawcall_physics.state.envelope import SAVED_WORLD, Sections
from drawcall_physics.world.options import SleepSettings, checked_threads
from drawcall_physics.world.rewinding import fixed_options, go_to, moment_of

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

_World = TypeVar("_World", bound="PhysicsWorld")
_OWN = (
    *("_drawcall", "_options", "_gravity_given", "_clock", "_surfaces", "_origin", "_systems"),
    *("_before_step", "_after_step"),
)


def save(world: PhysicsWorld, path: str | os.PathLike[str], skip: Iterable[str]) -> None:
    _check_path(path)
    if not isinstance(skip, Iterable):
        raise checks.wrong_type(skip, "skip", "a list of attributes' names")
    names = [skip] if isinstance(skip, str) else skip
    skipped = frozenset(checks.instance(name, "each name in skip", str) for name in names)
    registry = world._drawcall
    engine = registry.engine_as(SnapshotBackend)
    registry.prepare()
    writer = NodeWriter(registry, skipped)
    writer.values.add_attributes(world, {"world": True}, _OWN)
    own = fixed_options(world) | moment_of(world) | subclass_entry(type(world))
    own |= {"max_substeps": world.max_substeps, "build": registry.build}
    own |= {"last_id": registry.last_id, "owed": registry.events.owed()}
    head = json.dumps({"world": own} | writer.write(), separators=(",", ":"), check_circular=False)
    write_whole(path, SAVED_WORLD.seal(engine, head.encode(), *writer.values.blocks))


def load(
    base: type[_World],
    library: Callable[[str], Any],
    path: str | os.PathLike[str],
    classes: Any,
    threads: int | None,
) -> _World:
    """`library` gives the library's public classes by name."""
    _check_path(path)
    known, threads = Classes(classes, library), checked_threads(threads)
    with open(path, "rb") as file, _blamed(path):
        SAVED_WORLD.check_start(file.read(len(SAVED_WORLD.magic)))
        with mmap(file.fileno(), 0, access=ACCESS_READ) as mapped:
            SAVED_WORLD.sections(mapped)  # so that no more is read than a whole file has
        file.seek(0)
        data = file.read()
        sections = SAVED_WORLD.unseal(base()._drawcall.engine_as(SnapshotBackend), data)
        stored = json.loads(data[sections.world])
        own = stored["world"]
        known.expect((own, *stored["nodes"], *stored["values"]))
        world: _World = object.__new__(known.chosen(base, own))
        base.__init__(
            world,
            fixed_delta=own["fixed_delta"],
            max_substeps=own["max_substeps"],
            solver_iterations=own["solver_iterations"],
            sleep=SleepSettings(*own["sleep"]) if own["sleep"] else False,
            threads=threads,
        )
        go_to(world, own)
        places = read_nodes(stored, memoryview(data)[sections.objects], world, known)
        members = [place for place in places if isinstance(place, Member)]
        _resume(world._drawcall, members, own, data, sections)
    if own["build"] != world._drawcall.build:
        warn(
            f"{os.fspath(path)} is from another build of the engine ({own['build']}). The world "
            "was rebuilt from its poses and velocities, so the continuation may differ."
        )
    return world


def _resume(
    registry: Registry, members: list[Any], own: dict[str, Any], data: bytes, sections: Sections
) -> None:
    for member in members:
        member.registry = registry
        checks.integer(member.id, "id", None, 1)
    registry.start_over(members)
    registry.last_id = checks.integer(
        own["last_id"], "last_id", None, max(registry.members, default=0)
    )
    for member in registry.members.values():
        member.take_up()
        member.settle()
    if own["build"] == registry.build:
        engine = registry.engine_as(SnapshotBackend)
        engine.install(engine.decode(data, sections.engine.start, sections.engine.stop))
        engine.forget_listeners()
    else:
        poses = [(member, member.local, member.driven) for member in registry.members.values()]
        registry.rebuild()
        registry.engine_as(SnapshotBackend).take_in(data[sections.motion])
        for member, member.local, member.driven in poses:
            member.forget_world()
    registry.events.queue += registry.events.revived(own["owed"])


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise checks.wrong_type(path, "path", "a str or a Path")


@contextmanager
def _blamed(path: str | os.PathLike[str]) -> Iterator[None]:
    """Only a file that was rewritten along with its checksum gets the second kind of error."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{os.fspath(path)}: {error}") from None
    except MALFORMED as error:
        problem = SAVED_WORLD.damaged(f"its contents are malformed ({printable(repr(error))})")
        raise FormatError(f"{os.fspath(path)}: {problem}") from error
