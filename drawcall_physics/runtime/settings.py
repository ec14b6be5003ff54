"""Settings are named tuples whose fields say, once, how each is checked and what it affects.

class LampSettings(NamedTuple):
    watts: Annotated[float, number(0, 500), REFITS] = 40
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_type_hints

from drawcall_physics.attributes import KEEP
from drawcall_physics.math import checks
from drawcall_physics.math.limits import LARGEST

Check: TypeAlias = Callable[[Any, str, object], Any]
"""From a user's value, the setting's name and the node to blame, to the value to keep."""

REFITS = "the parts and the mass depend on it"
NOT_NONE = "None is checked like any value, and does not restore the default"

Flag: TypeAlias = Annotated[bool, checks.flag, NOT_NONE]
_Settings = TypeVar("_Settings", bound=tuple[Any, ...])


def amended(settings: _Settings, node: object, **changes: Any) -> _Settings:
    """The settings with checked changes. KEEP changes nothing, and None restores the default."""
    kind: Any = type(settings)
    fields, values = _fields(kind), list(settings)
    for name, value in changes.items():
        index, check, *marks = fields[name]
        if value is not values[index] and value is not KEEP:
            clears = value is None and NOT_NONE not in marks
            values[index] = kind._field_defaults.get(name) if clears else check(value, name, node)
    result: _Settings = kind._make(values)
    return result


def rechecked(settings: _Settings) -> _Settings:
    """Settings from a file, once each field that has a check has passed it."""
    kind: Any = type(settings)
    for name, (index, *marks) in _fields(kind).items():
        if marks and settings[index] != kind._field_defaults.get(name):
            marks[0](settings[index], name, None)
    return settings


def needs_refit(old: _Settings, new: _Settings) -> bool:
    return any(old[index] != new[index] for index in _refitting(type(old)))


def number(low: float, high: float = LARGEST, infinite: bool = False) -> Check:
    return lambda value, name, node: checks.number(value, name, node, low, high, infinite=infinite)


def vector(limit: float) -> Check:
    return lambda value, name, node: checks.vector(value, name, node, limit)


def one_of(literal: Any) -> Check:
    options = get_args(literal)
    return lambda value, name, node: checks.choice(value, name, options, node)


def instance(kind: type) -> Check:
    return lambda value, name, node: checks.instance(value, name, kind, node)


@cache
def _fields(kind: type) -> dict[str, tuple[Any, ...]]:
    """Each field's index, then its check and its marks."""
    hints = get_type_hints(kind, include_extras=True).items()
    return {name: (at, *getattr(hint, "__metadata__", ())) for at, (name, hint) in enumerate(hints)}


@cache
def _refitting(kind: type) -> list[int]:
    return [index for index, *marks in _fields(kind).values() if REFITS in marks]
