"""Settings as lines of JSON, and back."""

import dataclasses
import json
from typing import Any

from drawcall_physics.state.codec import CLASSES, NAMES


def _tagged(value: Any) -> dict[str, Any]:
    name = next(NAMES[kind] for kind in type(value).__mro__ if kind in NAMES)
    given = {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(CLASSES[name])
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
    return CLASSES[fields.pop("$")](**fields) if "$" in fields else fields
