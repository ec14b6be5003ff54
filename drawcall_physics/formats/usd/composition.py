"""Counts what composing a stage would take, from its layers alone.

The library composes in one call that cannot be interrupted, and a few lines of references that
multiply would keep it busy for years. Here each target of an arc is counted once, and then added
as often as it is used. The count follows sublayers, references, payloads, inherits, specializes
and the largest variant of each set. It takes no account of relocates, or of the classes that an
inherit implies in the layers above it.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeAlias

from pxr import Sdf

from drawcall_physics.formats.findings import Flaw

MAX_SPECS = 2_000_000
_MAX_LEVELS = 200  # of prims, arcs and variants within each other; this count recurses too
_ARCS = frozenset(("references", "payload", "inheritPaths", "specializes"))

_Names: TypeAlias = tuple[str, ...]  # a path, relative to some spec


def check_composition(root: Any) -> None:
    """Raise a Flaw if this root layer would compose to too much. All its layers must be open."""
    _Count().layer(root, root, (), 0)


class _Count:
    """Each method gives the specs at and below `names`, and those on the way there.

    stack: the root layer of the layer stack, in which arcs without a file find their targets.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[Any, Any, _Names], int] = {}
        self._visits = 0
        self._find = cache(Sdf.Layer.FindRelativeToLayer)

    def layer(self, stack: Any, layer: Any, names: _Names, level: int) -> int:
        if (count := self._known.get(key := (stack, layer, names))) is None:
            count = self._spec(stack, layer, layer.pseudoRoot, names, level)
            for name in filter(None, layer.subLayerPaths):
                if sublayer := self._find(layer, name):
                    count += self.layer(stack, sublayer, names, level + 1)
            self._known[key] = _checked(count, layer)
        return count

    def _spec(self, stack: Any, layer: Any, spec: Any, names: _Names, level: int) -> int:
        if level > _MAX_LEVELS:
            raise Flaw(
                f"{_place(spec)} is past the limit of {_MAX_LEVELS} levels of prims and "
                "composition arcs. Do they run in a circle? If not, flatten the stage"
            )
        self._visits = _checked(self._visits + 1, spec)
        count, level = 1, level + 1
        for other, target in self._arcs(stack, layer, spec):
            count += self.layer(other, other, target + names, level)
        for choices in _each(spec.variantSets):
            sizes = [
                self._spec(stack, layer, x.primSpec, names, level) for x in choices.variantList
            ]
            count += max(sizes, default=0)
        if not names:
            for child in _each(spec.nameChildren):
                count += self._spec(stack, layer, child, (), level)
        elif child := spec.nameChildren.get(names[0]):
            count += self._spec(stack, layer, child, names[1:], level)
        return _checked(count, spec)

    def _arcs(self, stack: Any, layer: Any, spec: Any) -> Iterator[tuple[Any, _Names]]:
        """The layer stack and the path of each target. The library reports missing ones."""
        for field in _ARCS.intersection(spec.ListInfoKeys()):
            for arc in spec.GetInfo(field).GetAddedOrExplicitItems():
                file, path = (
                    ("", arc) if isinstance(arc, Sdf.Path) else (arc.assetPath, arc.primPath)
                )
                other = self._find(layer, file) if file else stack
                if other and (target := str(path) or other.defaultPrim):
                    yield other, tuple(target.strip("/").split("/"))


def _each(view: Any) -> Any:
    """Iterating ends in a C++ exception, which costs more than all else for a spec."""
    return view.values() if view else ()


def _checked(count: int, source: Any) -> int:
    if count > MAX_SPECS:
        raise Flaw(
            f"{_place(source)} takes it past the limit of {MAX_SPECS:,} prim specs, counted each "
            "time that they are referenced. Split the stage"
        )
    return count


def _place(source: Any) -> str:
    """Of a layer or a spec."""
    if isinstance(source, Sdf.Layer):
        return repr(source.GetDisplayName())
    return f"{str(source.path)[-200:]} in {source.layer.GetDisplayName()!r}"
