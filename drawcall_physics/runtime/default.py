"""The world that new nodes join, if they are given none."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


class _PerThread(threading.local):
    world: PhysicsWorld | None = None


_of_block: ContextVar[PhysicsWorld | None] = ContextVar("drawcall_world", default=None)
_of_thread = _PerThread()
_of_main_thread: PhysicsWorld | None = None
_latest: PhysicsWorld | None = None


def get_default_world() -> PhysicsWorld | None:
    """The world that new bodies and triggers join, or None before `setup_world()`.

    That is the last one that this thread set up. A thread with none uses the main thread's, or
    else the last of any.
    """
    for world in (_of_block.get(), _of_thread.world, _of_main_thread, _latest):
        if world is not None and not world._drawcall.disposed:
            return world
    return None


def set_default_world(world: PhysicsWorld | None) -> None:
    global _latest, _of_main_thread
    _of_block.set(None)
    _latest = _of_thread.world = world
    if threading.current_thread() is threading.main_thread():
        _of_main_thread = world


def keep_default_world(world: PhysicsWorld) -> None:
    """If it is the default, it stays that for this asyncio task, whatever others set up."""
    if world is _of_thread.world:
        _of_block.set(world)


@contextmanager
def as_default(world: PhysicsWorld) -> Iterator[None]:
    """It is the default in this block, for this thread and task alone."""
    token = _of_block.set(world)
    try:
        yield
    finally:
        _of_block.reset(token)
