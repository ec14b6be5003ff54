"""Values as JSON. What is not a number, a text or a tuple goes into a table, once."""

import dataclasses
import math
import os
from collections import deque
from collections.abc import Callable, Collection
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.errors import PhysicsError, ValidationError
from drawcall_physics.math.matrix44 import Matrix44
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.quaternion import Quaternion
from drawcall_physics.math.vector3 import Vector3
from drawcall_physics.saves.classes import Classes, library_class, subclass_entry
from drawcall_physics.scene.copying import attributes_of
from drawcall_physics.scene.geometry import (
    Geometry,
    HeightFieldGeometry,
    MeshGeometry,
    PlaneGeometry,
)
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Place
from drawcall_physics.state.codec import CLASSES, NAMES, given

MAX_NESTING = 200  # tuples within tuples
# What a file that has been tampered with may lead to.
MALFORMED = (
    *(PhysicsError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
    *(RecursionError, AssertionError),
)
_PLAIN = frozenset((type(None), bool, float, str))
_STORABLE = "Store it as numbers, texts, lists, dicts, arrays or nodes"
_NUMERIC = "biufc"
_MATH: dict[str, Any] = {"Vector3": Vector3, "Quaternion": Quaternion, "Matrix44": Matrix44}
_EXACT: dict[str, Any] = {"Decimal": Decimal, "Fraction": Fraction, "complex": complex}


class Writer:
    """Call `finish` at the end.

    place_index: gives the number of a place in the file.
    stranger: gives an object of another world that a place would bring along, if there is one.
    """

    def __init__(
        self,
        world: object,
        place_index: Callable[[Place], int],
        stranger: Callable[[Place], Place | None],
        skip: Collection[str],
    ) -> None:
        self._stranger = stranger
        self.table: list[dict[str, Any]] = []
        self.attributes: list[tuple[Any, dict[str, Any]]] = []
        self.blocks: list[bytes | memoryview] = []
        self._size = 0
        self._world, self._place_index, self._skip = world, place_index, skip
        self._known: dict[int, tuple[dict[str, int], object]] = {}  # it holds what has those ids
        self._unfilled: deque[tuple[dict[str, Any], Any, tuple[Any, str]]] = deque()
        self._blamed: tuple[Any, str] = None, ""

    def trait(self, value: Any) -> Any:
        """Something of the library's."""
        kind = type(value)
        if kind in _PLAIN or kind is int:
            return value
        if kind is tuple:
            return list(map(self.trait, value))
        if isinstance(value, Place):
            return {"place": self._place_index(value)}
        if isinstance(value, str):
            return str.__str__(value)
        return self._known.get(id(value), (None,))[0] or self._enter(value, self._entry(value))

    def array(self, array: NDArray[Any]) -> dict[str, Any]:
        entry = {"dtype": array.dtype.str, "shape": array.shape, "start": self._size}
        self.blocks.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        self._size += array.nbytes
        return entry

    def add_attributes(self, holder: object, reference: Any, own: Collection[str]) -> None:
        """The user's attributes on a node, a world or a value: those that are not its `own`."""
        attributes = {}
        for name, value in attributes_of(holder).items():
            if name not in own and name not in self._skip:
                self._blamed = holder, name
                attributes[name] = self._attribute(value, 0)
        if attributes:
            self.attributes.append((reference, attributes))

    def finish(self) -> None:
        """Fill in the lists and dicts, which may hold each other to any depth."""
        while self._unfilled:
            entry, items, self._blamed = self._unfilled.popleft()
            if isinstance(items, dict):
                for key in items:
                    if type(key) not in (str, int):
                        self._refuse(f"a dict with a key of type {type(key).__name__}")
                entry["keys"] = [self._attribute(key, 0) for key in items]
                items = items.values()
            entry["items"] = [self._attribute(item, 0) for item in items]

    def _enter(self, value: object, entry: dict[str, Any]) -> dict[str, int]:
        reference = {"value": len(self.table)}
        self.table.append(entry)
        self._known[id(value)] = reference, value
        if "subclass" in entry or entry["kind"] == "drive":
            base = library_class(type(value))
            names = (name for kind in base.__mro__ for name in getattr(kind, "__annotations__", ()))
            self.add_attributes(value, reference, {*dir(base), *names, "_joint", "_settings"})
        return reference

    def _entry(self, value: Any) -> dict[str, Any]:
        if isinstance(value, os.PathLike):
            return {"kind": "path", "text": os.fsdecode(value)}
        if isinstance(value, np.ndarray):
            return {"kind": "array", "writable": value.flags.writeable} | self.array(value)
        base = library_class(type(value))
        if isinstance(value, Geometry):
            kind, fields = base.__name__, _arguments(value)
        elif isinstance(value, tuple):
            kind, fields = NAMES[base], given(value)
        else:
            every = dataclasses.fields(base) if dataclasses.is_dataclass(base) else ()
            fields = {x.name: getattr(value, x.name) for x in every}
            kind = NAMES[base]
        fields = {name: self.trait(field) for name, field in fields.items()}
        return {"kind": kind, "fields": fields} | subclass_entry(type(value))

    def _attribute(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is int and value.bit_length() < 64):
            return value
        if isinstance(value, Node):
            return None if value._drawcall.disposed else self._node(value._drawcall)
        if value is self._world:
            return {"world": True}
        if kind in (list, dict, tuple, np.ndarray) and id(value) in self._known:
            return self._known[id(value)][0]
        if kind in (list, dict):
            entry = {"kind": kind.__name__}
            self._unfilled.append((entry, value, self._blamed))
            return self._enter(value, entry)
        return self._enter(value, self._attribute_entry(value, depth))

    def _node(self, place: Place) -> dict[str, int]:
        if (stranger := self._stranger(place)) is not None:
            what = "an object" if stranger is place else f"in a tree with {stranger.node.path}"
            self._refuse(f"{place.node.path}, {what} of another world", "Store its name instead")
        return {"node": self._place_index(place)}

    def _attribute_entry(self, value: Any, depth: int) -> dict[str, Any]:
        kind, name = type(value), type(value).__name__
        if kind is tuple:
            if depth == MAX_NESTING:
                self._refuse(f"tuples that are nested more than {MAX_NESTING} deep")
            return {"kind": "tuple", "items": [self._attribute(item, depth + 1) for item in value]}
        if kind is int:
            return {"kind": "int", "text": hex(value)}
        if kind is _EXACT.get(name):
            return {"kind": name, "text": str(value)}
        if kind is _MATH.get(name):
            return {"kind": name, "items": self.trait(tuple(value.ravel().tolist()))}
        if kind is Pose:
            return {"kind": name, "items": self.trait(value._rigid)}
        if kind is bytes:
            return {"kind": name} | self.array(np.frombuffer(value, np.uint8))
        if kind is np.ndarray and value.dtype.kind in _NUMERIC:
            return self._entry(value)
        if isinstance(value, np.generic) and value.dtype.kind in _NUMERIC:
            return {"kind": "scalar"} | self.array(np.asarray(value))
        self._refuse(
            f"an array of {value.dtype}" if kind is np.ndarray else f"a value of type {name}"
        )

    def _refuse(self, what: str, advice: str = _STORABLE) -> NoReturn:
        holder, name = self._blamed
        node = holder if isinstance(holder, Node) else None
        whose = (
            "its"
            if node
            else "the world's"
            if holder is self._world
            else f"a {type(holder).__name__}'s"
        )
        raise ValidationError(
            f"{whose} attribute {name!r} holds {what}, which cannot be saved. {advice}, "
            f"or leave it out with skip=[{name!r}].",
            node,
        )


def _arguments(geometry: Geometry) -> dict[str, Any]:
    """Those of its constructor."""
    if isinstance(geometry, HeightFieldGeometry):
        return {"heights": geometry.heights, "size": geometry.size}
    if isinstance(geometry, PlaneGeometry):
        return {"width": geometry.width, "depth": geometry.depth, "segments": geometry.segments}
    if isinstance(geometry, MeshGeometry):
        indices = geometry.indices if len(geometry.indices) else None
        normals = vars(geometry).get("_normals")
        return {
            "vertices": geometry.vertices,
            "indices": indices,
            "normals": normals,
            "uvs": geometry.uvs,
        }
    primitive: Any = geometry
    return dict(zip(primitive._dimensions, primitive._primitive[1:], strict=True))


class Reader:
    """The other way. What is malformed raises whatever it leads to."""

    def __init__(
        self, world: object, places: list[Place], data: memoryview, classes: Classes
    ) -> None:
        self._world, self._places, self._data, self._classes = world, places, data, classes
        self._values: list[Any] = []

    def read_table(self, table: list[dict[str, Any]]) -> None:
        values = self._values = [{"list": [], "dict": {}}.get(entry["kind"]) for entry in table]
        for index, entry in enumerate(table):
            if values[index] is None:
                values[index] = self._built(entry)
        for value, entry in zip(values, table, strict=True):
            if entry["kind"] == "list":
                value += map(self.value, entry["items"])
            elif entry["kind"] == "dict":
                value.update(
                    zip(self.value(entry["keys"]), self.value(entry["items"]), strict=True)
                )

    def value(self, stored: Any) -> Any:
        if type(stored) is list:
            return tuple(map(self.value, stored))
        if type(stored) is not dict:
            return stored
        ((kind, index),) = stored.items()
        if kind == "value":
            return self._values[index]
        if kind == "world":
            return self._world
        return self._places[index] if kind == "place" else self._places[index].node

    def array(self, entry: dict[str, Any]) -> NDArray[Any]:
        """A view of the file's bytes."""
        dtype = np.dtype(entry["dtype"])
        if dtype.kind not in _NUMERIC:
            raise TypeError(f"an array of {dtype}")
        array = np.frombuffer(self._data, dtype, math.prod(entry["shape"]), entry["start"])
        return array.reshape(entry["shape"])

    def _built(self, entry: dict[str, Any]) -> Any:
        kind = entry["kind"]
        if "fields" in entry:
            return self._library_value(entry)
        if kind in _MATH:
            return _MATH[kind](entry["items"])
        if kind in _EXACT:
            return _EXACT[kind](entry["text"])
        match kind:
            case "tuple":
                return self.value(entry["items"])
            case "int":
                return int(entry["text"], 16)
            case "path":
                return Path(entry["text"])
            case "Pose":
                return Pose(*entry["items"])
            case "bytes":
                return self.array(entry).tobytes()
            case "scalar":
                return self.array(entry)[()]
            case "array":
                array = self.array(entry).copy()
                array.setflags(write=entry["writable"])
                return array
        raise KeyError(kind)

    def _library_value(self, entry: dict[str, Any]) -> Any:
        base = CLASSES.get(entry["kind"]) or self._classes.library(entry["kind"])
        if not (base in NAMES or issubclass(base, Geometry)):
            raise KeyError(entry["kind"])
        fields = {name: self.value(field) for name, field in entry["fields"].items()}
        value = base(**fields)
        if fields.get("normals") is not None:  # the constructor has rounded them anew
            vars(value)["_normals"] = fields["normals"]
        if (kind := self._classes.chosen(base, entry)) is base:
            return value
        other = object.__new__(kind)
        vars(other).update(vars(value))
        return other
