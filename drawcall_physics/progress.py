"""Long calls say here how far they are, for a command that shows it."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal, TypeAlias

Work: TypeAlias = Literal["bytes read", "meshes decomposed"]

listener: ContextVar[Callable[[Work, int], None] | None] = ContextVar("listener", default=None)


def advance(work: Work, amount: int) -> None:
    """So much more is done. An amount of 0 says that this work begins."""
    if (listen := listener.get()) is not None:
        listen(work, amount)
