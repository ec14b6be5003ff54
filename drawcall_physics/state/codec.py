"""What a snapshot keeps of settings, and how they are compared."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from drawcall_physics.math.transform import IDENTITY

CLASSES: dict[str, type] = {}
NAMES: dict[type, str] = {}
_Class = TypeVar("_Class", bound=type)


def stored_as(name: str) -> Callable[[_Class], _Class]:
    """Lets snapshots and saved worlds hold this class. The name is part of their formats."""

    def register(kind: _Class) -> _Class:
        CLASSES[name], NAMES[kind] = kind, name
        return kind

    return register


def given(settings: Any) -> dict[str, Any]:
    """The fields of a named tuple that are not at their defaults."""
    defaults = settings._field_defaults
    pairs = zip(settings._fields, settings, strict=True)
    return {name: value for name, value in pairs if name not in defaults or value != defaults[name]}


def alike(ours: Any, saved: Any) -> bool:
    """Equal, but for the last digits in which another platform's sines may differ."""
    if ours is None or saved is None:
        other = ours or saved
        return other is None or (isinstance(other, tuple) and alike(IDENTITY, other))
    if isinstance(ours, tuple | list):
        fits = isinstance(saved, tuple | list) and len(ours) == len(saved)
        return fits and all(map(alike, ours, saved))
    if isinstance(ours, float) and isinstance(saved, float):
        return math.isclose(ours, saved, rel_tol=1e-9, abs_tol=1e-9)
    return bool(ours == saved)
