"""A load that either succeeds, or leaves its world as it was."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from drawcall_physics.errors import FormatError, UnsupportedError, ValidationError
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.runtime.default import get_default_world
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.disposal import dispose

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns a Flaw, or the ValueError of a reader, into a FormatError."""
    try:
        with np.errstate(all="ignore"):  # the nodes refuse what overflows
            yield
    except (Flaw, ValueError) as error:
        raise FormatError(f"Cannot read {file}: {str(error).rstrip('.')}.") from error


@contextmanager
def blamed(place: str) -> Iterator[None]:
    """What a node refuses in here is a flaw of that part of the file."""
    try:
        yield
    except (ValidationError, UnsupportedError) as error:
        raise Flaw(f"{place} cannot be built: {error}") from error


@contextmanager
def all_or_nothing(registry: Registry) -> Iterator[None]:
    """After any exception, what has joined the world in here is gone and its ids are free."""
    last_id = registry.last_id
    try:
        yield
    except BaseException:  # a warning that the caller has made an error, too
        _take_back(registry, last_id)
        raise


@contextmanager
def all_or_nothing_if_joined(world: "PhysicsWorld | None") -> Iterator[Callable[[], None]]:
    """The same from when the function that it gives is called, before the first node joins.

    A file without physics never calls it, so that it can load while another thread uses the world.
    """
    with ExitStack() as stack:

        def before_joining() -> None:
            if (joined := world or get_default_world()) is not None:
                stack.enter_context(all_or_nothing(joined._drawcall))

        yield before_joining


@uninterrupted
def _take_back(registry: Registry, last_id: int) -> None:
    for id in range(registry.last_id, last_id, -1):
        if id in registry.members:
            dispose(registry.members[id], [])
    while registry.disposed_names and registry.disposed_names[-1][0] > last_id:
        registry.disposed_names.pop()
    registry.rewinds += registry.last_id > last_id
    registry.last_id = last_id
