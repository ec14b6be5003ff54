"""What every loader does with the parts of a file that it cannot take as they are."""

from collections.abc import Callable, Collection
from copy import copy
from itertools import islice
from pathlib import Path
from typing import TypeVar

from drawcall_physics.errors import warn

T = TypeVar("T")

_NAMES_SHOWN = 8


class Flaw(Exception):
    """What is wrong with a file, and where. It reaches users as a FormatError."""


class Findings:
    """Gathers what one load approximates or leaves out, for one warning about each kind."""

    def __init__(self, path: Path, strict: bool) -> None:
        self._path, self._strict = path, strict
        self._losses: dict[str, dict[str, None]] = {}
        self._within = ""

    def about(self, file: Path) -> "Findings":
        """For a file that this one names. What is noted there joins the warnings here."""
        other = copy(self)
        other._within = f" in {file.name}"
        return other

    def note(self, loss: str, name: str) -> None:
        self._losses.setdefault(loss, {})[name + self._within] = None

    def cannot_map(self, what: str, name: str) -> None:
        """Refuse what would change the motion. If this returns, the caller leaves it out."""
        if self._strict:
            raise Flaw(
                f"{name} has {what}, which cannot be simulated. Change that, or load the file "
                "without it by strict=False (--lenient, in the command)"
            )
        self.note(f"{what} cannot be simulated, and is left out", name)

    def warn(self) -> None:
        for loss, names in self._losses.items():
            warn(f"{self._path}: {loss}: {listed(names)}.")


def listed(things: Collection[T], name_of: Callable[[T], str] = str) -> str:
    """The names of the first few, and how many more there are."""
    names, more = ", ".join(map(name_of, islice(things, _NAMES_SHOWN))), len(things) - _NAMES_SHOWN
    return f"{names} and {more} more" if more > 0 else names
