"""Settings as JSON, and back."""

import dataclasses
import json
from typing import Any

from drawcall_physics.bodies.material import CollisionGroups, PhysicsMaterial
from drawcall_physics.joints.limits import SoftLimits

# These names are part of the format.
_CLASSES: dict[str, type] = {
    "material": PhysicsMaterial,
    "groups": CollisionGroups,
    "soft_limits": SoftLimits,
}
_NAMES = {kind: name for name, kind in _CLASSES.items()}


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
