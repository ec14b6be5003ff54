"""Trees of nodes as tables: one for each class, with a column for each trait."""

from collections import defaultdict, deque
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.saves.classes import Classes, library_class, subclass_entry
from drawcall_physics.saves.values import Reader, Writer
from drawcall_physics.scene.copying import blank, give_attributes
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import Place
from drawcall_physics.scene.removal import Removal

_TRANSFORMS = "local", "reset_pose"  # the traits that differ for most nodes
_ARRAYS = "texture", "start_"  # how the names of the traits begin that may hold arrays
_NO_SHEAR = (np.nan,) * 3


class NodeWriter:
    """Writes the trees of a world, and then those that they refer to."""

    def __init__(self, registry: Registry, skip: frozenset[str]) -> None:
        self.values = Writer(registry.world, self._index, self._stranger, skip)
        self._registry = registry
        self._indices: dict[Place | None, int] = {None: -1}
        self._unwritten: list[Place] = []
        self._transforms: dict[int, Transform] = {id(IDENTITY): IDENTITY}
        self._transform_rows = {id(IDENTITY): 0}
        for root in registry.roots():
            self._index(root)

    def write(self) -> dict[str, Any]:
        tables, values = [], self.values
        values.finish()
        while self._unwritten:
            places, self._unwritten = self._unwritten, []
            self._registry.check_own(places, "save")
            by_class = defaultdict(list)
            for place in places:
                by_class[type(place.node)].append(place)
            tables += [self._table(kind, alike) for kind, alike in by_class.items()]
            values.finish()
        parents = [self._indices[place.parent] for place in self._indices if place is not None]
        numbers = (
            (*p, *q, *s, *(shear or _NO_SHEAR)) for p, q, s, shear in self._transforms.values()
        )
        transforms = np.fromiter(chain.from_iterable(numbers), "<f8").reshape(-1, 13)
        arrays: dict[str, Any] = {
            "parents": self._numbers(parents),
            "transforms": values.array(transforms),
        }
        if removals := self._removals():
            arrays["removals"] = removals
        return arrays | {"nodes": tables, "values": values.table, "attributes": values.attributes}

    def _removals(self) -> list[Any]:
        """Those that can be undone in the loaded world, which has the parent too."""
        rows = self._indices
        removed = ((row, place.removal) for place, row in rows.items() if place and place.removal)
        return [
            (row, rows[parent], removal.above, removal.local, removal.is_baked)
            for row, removal in removed
            if (parent := removal.parent()) is not None and parent in rows
        ]

    def _stranger(self, place: Place) -> Place | None:
        if self._registry.is_foreign(place):
            return place
        if place in self._indices:
            return None
        *_, root = place.lineage()
        return next(filter(self._registry.is_foreign, root.traverse()), None)

    def _index(self, place: Place) -> int:
        indices = self._indices
        if place not in indices:
            *_, root = place.lineage()
            tree = [root]
            for one in tree:
                tree += one.children
            indices.update(
                zip(tree, range(len(indices) - 1, len(indices) - 1 + len(tree)), strict=True)
            )
            self._unwritten += tree
        return indices[place]

    def _table(self, kind: type, places: list[Place]) -> dict[str, Any]:
        rows = list(map(self._indices.__getitem__, places))
        has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
        for place, row in zip(places, rows, strict=True):
            if has_slots or len(vars(place.node)) > 1:
                self.values.add_attributes(place.node, {"node": row}, ("_drawcall",))
        names = places[0].TRAITS + places[0].PROGRESS
        traits = {name: self._column(name, list(map(attrgetter(name), places))) for name in names}
        table = {"class": library_class(kind).__name__} | subclass_entry(kind)
        return table | {"rows": self._numbers(rows), "traits": traits}

    def _column(self, name: str, cells: list[Any]) -> dict[str, Any]:
        if name in _TRANSFORMS:
            known = self._transform_rows
            self._transforms.update(zip(map(id, cells), cells, strict=True))
            return {
                "transforms": self._numbers([known.setdefault(id(x), len(known)) for x in cells])
            }
        keys = list(map(id, cells)) if name.startswith(_ARRAYS) else cells  # an array has no hash
        distinct = dict(zip(keys, cells, strict=True))
        column: dict[str, Any] = {"values": list(map(self.values.trait, distinct.values()))}
        if 1 < len(distinct) < len(cells):
            numbers = dict(zip(distinct, range(len(distinct)), strict=True))
            column["picks"] = self._numbers(list(map(numbers.__getitem__, keys)))
        return column

    def _numbers(self, numbers: list[int]) -> dict[str, Any]:
        return self.values.array(np.array(numbers, "<i4"))


def read_nodes(
    stored: dict[str, Any], data: memoryview, world: object, classes: Classes
) -> list[Place]:
    """The places of a file, in their trees, with their traits. None has joined the world."""
    places: list[Any] = []
    values = Reader(world, places, data, classes)
    parents = values.array(stored["parents"])
    if (parents >= np.arange(len(parents))).any():
        raise ValueError("a node comes before its parent")
    places += repeat(None, len(parents))
    tables = [(table, values.array(table["rows"]).tolist()) for table in stored["nodes"]]
    if sorted(chain.from_iterable(rows for _, rows in tables)) != list(range(len(places))):
        raise ValueError("its tables do not hold each node once")
    for table, rows in tables:
        if not issubclass(base := classes.library(table["class"]), Node):
            raise KeyError(table["class"])
        kind = classes.chosen(base, table)
        for row in rows:
            places[row] = blank(kind)
    values.read_table(stored["values"])
    transforms = _unpacked(values.array(stored["transforms"]))
    for table, rows in tables:
        alike = list(map(places.__getitem__, rows))
        for name, column in table["traits"].items():
            if name not in alike[0].TRAITS + alike[0].PROGRESS:
                raise KeyError(name)
            cells = _cells(column, len(rows), values, transforms)
            deque(map(setattr, alike, repeat(name), cells), 0)
    for place, parent in zip(places, parents.tolist(), strict=True):
        if type(place.parent_number) is not int or type(place.disposed) is not bool:
            raise ValueError("a node's parent_number or disposed has the wrong type")
        if parent >= 0:
            place.hang(places[parent])
    for row, parent, *details in stored.get("removals", ()):
        places[row].removal = Removal(places[parent], *map(values.value, details))
    for holder, attributes in stored["attributes"]:
        give_attributes(values.value(holder), {k: values.value(x) for k, x in attributes.items()})
    return places


def _cells(
    column: dict[str, Any], count: int, values: Reader, transforms: list[Transform]
) -> list[Any]:
    cells = transforms if "transforms" in column else list(map(values.value, column["values"]))
    if picks := column.get("transforms") or column.get("picks"):
        cells = list(map(cells.__getitem__, values.array(picks).tolist()))
    elif len(cells) == 1:
        cells = cells * count
    if len(cells) != count:
        raise ValueError("a column has the wrong length")
    return cells


def _unpacked(rows: NDArray[Any]) -> list[Transform]:
    if not np.isfinite(rows[:, :10]).all():
        raise ValueError("a transform is not finite")
    numbers = rows[:, :10].T.tolist()
    shears: list[Any] = [None] * len(rows)
    for row in np.flatnonzero(np.isfinite(rows[:, 10:]).all(axis=1)):
        shears[row] = tuple(rows[row, 10:].tolist())
    parts = (zip(*numbers[start:end], strict=True) for start, end in ((0, 3), (3, 7), (7, 10)))
    transforms: list[Any] = list(zip(*parts, shears, strict=True))
    transforms[0] = IDENTITY
    return transforms
