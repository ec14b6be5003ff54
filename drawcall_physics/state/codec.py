"""Settings as JSON, and back."""

import dataclasses
import json
import math
from collections.abc import Callable
from typing import Any, TypeVar

from drawcall_physics.math.transform import IDENTITY

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_Class = TypeVar("_Class", bound=type)


def stored_as(name: str) -> Callable[[_Class], _Class]:
    """Lets settings hold this dataclass. The name is part of the format."""

    def register(kind: _Class) -> _Class:
        _CLASSES[name], _NAMES[kind] = kind, name
        return kind

    return register


def _tagged(value: Any) -> dict[str, Any]:
    name = next(_NAMES[kind] for kind in type(value).__mro__ if kind in _NAMES)
    given = {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(_CLASSES[name])
        if getattr(value, field.name) != field.default
    }
    return {"$": name, **given}


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_tagged)


def encode(value: Any) -> bytes:
    """One line of JSON. Floats keep their bits."""
    return _ENCODER.encode(value).encode()


def decode(line: bytes) -> Any:
    """The value, with tuples for arrays."""
    return _revived(json.loads(line))


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_revived, value))
    if not isinstance(value, dict):
        return value
    fields = {name: _revived(item) for name, item in value.items()}
    return _CLASSES[fields.pop("$")](**fields) if "$" in fields else fields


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
