"""Copies of what users keep in their attributes, for a clone."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from types import MethodType
from typing import Any

import numpy as np

_DICTS = dict, defaultdict, OrderedDict, Counter
_MUTABLE = frozenset((*_DICTS, list, deque, set))


class Copier:
    """Copies containers and arrays, each once and to any depth, and shares all other objects.

    `twins` has the objects that the clone has its own of, by the ids of the originals. Containers
    stay empty until `finish`, since they may hold each other.
    """

    def __init__(self, twins: dict[int, Any]) -> None:
        self._copies = twins
        self._unfilled: list[tuple[Any, Any]] = []

    def copied(self, value: Any) -> Any:
        copies, stack = self._copies, [value]
        while stack:
            top = stack.pop()
            if id(top) in copies:
                continue
            if waiting := [item for item in _fixed_items(top) if id(item) not in copies]:
                stack += top, *waiting
            else:
                copies[id(top)] = self._begun(top)
        return copies[id(value)]

    def finish(self) -> None:
        while self._unfilled:
            old, new = self._unfilled.pop()
            if isinstance(old, dict):
                for key, item in old.items():
                    new[self.copied(key)] = self.copied(item)
            elif isinstance(old, np.ndarray):
                for index, item in np.ndenumerate(old):
                    new[index] = self.copied(item)
            else:
                (new.update if isinstance(old, set) else new.extend)(map(self.copied, old))

    def _begun(self, value: Any) -> Any:
        kind = type(value)
        if items := _fixed_items(value):
            new = [self._copies[id(item)] for item in items]
            if all(one is other for one, other in zip(new, items, strict=True)):
                return value
            if kind is MethodType:
                return MethodType(value.__func__, *new)
            return frozenset(new) if kind is frozenset else tuple.__new__(kind, new)
        if kind is np.ndarray and not value.flags.writeable and value.dtype != object:
            return value
        if kind not in _MUTABLE and not isinstance(value, np.ndarray | bytearray):
            return value
        twin = copy.copy(value)
        if kind in _MUTABLE:
            twin.clear()
        if kind in _MUTABLE or (kind is np.ndarray and value.dtype == object):
            self._unfilled.append((value, twin))
        return twin


def _fixed_items(value: Any) -> Any:
    """What an immutable container is made of, which must be copied before it."""
    kind = type(value)
    if kind is MethodType:
        return (value.__self__,)
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return value if kind in (tuple, frozenset) or is_named_tuple else ()
