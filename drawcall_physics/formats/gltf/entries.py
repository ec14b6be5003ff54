"""A JSON object of a glTF file, read with checked types. Every flaw names its place."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from drawcall_physics.errors import ValidationError
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.math.checks import show

T = TypeVar("T")

PHYSICS = "KHR_physics_rigid_bodies"
SHAPES = "KHR_implicit_shapes"
INSTANCING = "EXT_mesh_gpu_instancing"
# The draft's text spells an infinite mass or moment as 0, which its schema forbids. This passes
# both, and fits float32.
IMMOVABLE = 1e30
DRIVEN_BY_POSES = "drawcallLedByPoses"  # in a motion's extras, since glTF has one kinematic type
NEVER_COLLIDES = "drawcallNeverCollides"  # in a primitive's extras, for Mesh(collide=False)

_REQUIRED: Any = object()


class Entry:
    """A JSON object and its `place`, such as "nodes[3].extensions". Null counts as absent.

    A reader that is given no default refuses an absent key.
    """

    def __init__(self, values: Any, place: str) -> None:
        if not isinstance(values, dict):
            raise Flaw(f"{place or 'its JSON'} must be an object, got {show(values)}")
        self.values: dict[str, Any] = values
        self.place = place

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def flaw(self, problem: str, key: str = "") -> Flaw:
        return Flaw(f"{self._place_of(key)} {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report a value that the library refuses as a flaw of this entry."""
        try:
            yield
        except ValidationError as error:
            raise Flaw(f"{self.place}: {error}") from error

    def child(self, *keys: str) -> Entry:
        """The object that the keys lead to, which is empty if it is absent."""
        entry = self
        for key in keys:
            entry = Entry(entry.values[key] if key in entry else {}, entry._place_of(key))
        return entry

    def items(self, key: str) -> list[Any]:
        """A list, which is empty if it is absent."""
        items: list[Any] = self._typed(key, list, "a list", [])
        return items

    def children(self, key: str) -> list[Entry]:
        place = self._place_of(key)
        return [Entry(item, f"{place}[{i}]") for i, item in enumerate(self.items(key))]

    def text(self, key: str, default: str = _REQUIRED) -> str:
        return str(self._typed(key, str, "a string", default))

    def texts(self, key: str) -> list[str]:
        if not all(isinstance(item, str) for item in self.items(key)):
            raise self._unwanted(key, "a list of strings")
        return self.items(key)

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self._typed(key, bool, "true or false", default))

    def is_marked(self, mark: str) -> bool:
        """Whether its `extras` have this mark of ours. Other programs may keep anything there."""
        extras = self.values.get("extras")
        return isinstance(extras, dict) and extras.get(mark) is True

    def choice(self, key: str, options: Collection[T], default: T = _REQUIRED) -> T:
        if key not in self and default is not _REQUIRED:
            return default
        for option in options:
            if option == self.values.get(key):
                return option
        raise self._unwanted(key, "one of " + ", ".join(map(repr, options)))

    def number(self, key: str, default: float = _REQUIRED, low: float = -math.inf) -> float:
        if key not in self and default is not _REQUIRED:
            return default
        value: Any = self.values.get(key)
        if not (_is_number(value) and value >= low):
            raise self._unwanted(key, "a number" + (f" from {low:g} up" if low > -math.inf else ""))
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...]) -> Any:
        """A tuple of as many numbers as `default` has."""
        if key not in self:
            return default
        items = self.items(key)
        if len(items) != len(default) or not all(map(_is_number, items)):
            raise self._unwanted(key, f"{len(default)} numbers")
        return tuple(map(float, items))

    def integer(self, key: str, default: int = _REQUIRED, low: int = 0) -> int:
        value = self.number(key, default, low)
        if value % 1:
            raise self._unwanted(key, "a whole number")
        return int(value)

    def index(self, key: str, count: int) -> int:
        """A reference to one of `count` things."""
        return self._index(self.values.get(key), key, count)

    def indices(self, key: str, count: int) -> list[int]:
        return [self._index(item, f"{key}[{i}]", count) for i, item in enumerate(self.items(key))]

    def follow(self, key: str, targets: list[T]) -> T:
        """The one of `targets` that the key refers to."""
        return targets[self.index(key, len(targets))]

    def _index(self, value: Any, key: str, count: int) -> int:
        if not (_is_number(value) and value % 1 == 0 and 0 <= value < count):
            wanted = f"an index from 0 to {count - 1}" if count else "an index, but there are none"
            raise self.flaw(f"is {show(value)}; it must be {wanted}", key)
        return int(value)

    def _typed(self, key: str, kind: type, wanted: str, default: Any) -> Any:
        if key not in self and default is not _REQUIRED:
            return default
        if not isinstance(self.values.get(key), kind):
            raise self._unwanted(key, wanted)
        return self.values[key]

    def _unwanted(self, key: str, wanted: str) -> Flaw:
        found = f"is {show(self.values[key])}" if key in self else "is missing"
        return self.flaw(f"{found}; it must be {wanted}", key)

    def _place_of(self, key: str) -> str:
        return ".".join(filter(None, (self.place, key)))


def _is_number(value: Any) -> bool:
    # The bound leaves out NaN, the infinities, and numbers whose products would overflow.
    return type(value) in (int, float) and abs(value) < 1e100
