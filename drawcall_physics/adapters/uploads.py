"""Geometries and textures that are handed to a renderer once, and kept while they are in use."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

S = TypeVar("S")


@dataclass(eq=False)
class Upload:
    """Whoever draws with `made` holds this."""

    made: Any
    source: object  # a key may be its id, which no other object must get meanwhile


class Uploads:
    def __init__(self) -> None:
        self._held: WeakValueDictionary[Hashable, Upload] = WeakValueDictionary()

    def share(self, key: Hashable, source: S, make: Callable[[S], Any]) -> Upload:
        """The upload that somebody holds under this key, or else a new one."""
        upload = self._held.get(key)
        if upload is None:
            upload = self._held[key] = Upload(make(source), source)
        return upload
