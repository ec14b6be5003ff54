"""The library's exceptions and its warning."""

import re
import sys
import warnings
from types import FrameType
from typing import Any


class PhysicsError(Exception):
    """Base of the library's errors. `node` is the node at fault, or None."""

    def __init__(self, message: str, node: Any = None) -> None:
        super().__init__(named(message, node))
        self.node = node

    def __reduce__(self) -> tuple[Any, ...]:
        # The node would drag its whole world along to the other process.
        return type(self), self.args


class ValidationError(PhysicsError, ValueError):
    """A value, or an assembly of nodes, that cannot be simulated."""


class StateError(PhysicsError, RuntimeError):
    """A call at the wrong moment, or on a disposed or foreign object."""


class UnsupportedError(PhysicsError):
    """A feature that the backend or this installation does not offer."""


class SnapshotError(PhysicsError):
    """A snapshot that is damaged, or does not fit this world."""


class FormatError(PhysicsError):
    """A file that cannot be read."""


class PhysicsWarning(UserWarning):
    """Something was approximated, dropped or disabled, and the program goes on."""


def named(message: str, node: Any) -> str:
    """The message, after the node's path if there is a node, and safe to print."""
    return printable(message if node is None else f"{node.path}: {message}")


def printable(text: str) -> str:
    """The text with its control characters escaped, since names come from strangers' files."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def warn(message: str, node: Any = None) -> None:
    """Issue a PhysicsWarning that points at the caller's line, however deep we are."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_OUR_PACKAGES):
        frame, level = frame.f_back, level + 1
    warnings.warn(named(message, node), PhysicsWarning, stacklevel=level)


# What commands a terminal, breaks a line, reorders one, or cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_OUR_PACKAGES = ("drawcall_physics.", "drawcall_rapier.")
