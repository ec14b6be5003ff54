"""A layer in the making, and how it gets onto the disk."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Tf, UsdUtils

from drawcall_physics.errors import PhysicsError, ValidationError
from drawcall_physics.files import write_whole
from drawcall_physics.formats.losses import Losses
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ONE, UNTURNED, ZERO, Transform
from drawcall_physics.scene.node import Node

MAX_DEPTH = 128  # of prims; the library recurses, and so does our reader
_OWN_LEVELS = 2  # the default prim above the nodes, and a shape below
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")  # the library cuts a text at the first, or fails
_NO_IDENTIFIER = re.compile(r"[^A-Za-z0-9_]|^(?=[0-9])")


class Prim:
    """A prim of the layer. The library's classes for stages would compose after each edit."""

    def __init__(self, spec: Any) -> None:
        self.spec, self.path = spec, spec.path
        self._schemas: list[str] = []
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def names_for(self, nodes: Sequence[tuple[str, str]]) -> list[str]:
        """Sets prim names aside for children of these names and classes. Valid ones go first."""
        kept = [_is_valid(name) and self._take(name) for name, _ in nodes]
        return [
            name if is_kept else self.free_name(name or kind)
            for (name, kind), is_kept in zip(nodes, kept, strict=True)
        ]

    def free_name(self, wish: str) -> str:
        name = stem = wish if _is_valid(wish) else _NO_IDENTIFIER.sub("_", wish)
        while not self._take(name):
            self._counts[stem] = self._counts.get(stem, 0) + 1
            name = f"{stem}_{self._counts[stem]}"
        return name

    def _take(self, name: str) -> bool:
        is_free = name not in self._taken
        self._taken.add(name)
        return is_free

    def child(self, name: str, kind: str, shown: str = "") -> "Prim":
        """`name` has been set aside. `shown` is the node's own, which may differ."""
        prim = Prim(Sdf.PrimSpec(self.spec, name, Sdf.SpecifierDef, kind))
        if shown and shown != name:
            prim.spec.SetInfo("displayName", _UNWRITABLE.sub("\ufffd", shown))
        return prim

    def extra(self, wish: str, kind: str) -> "Prim":
        """A child that stands for no node."""
        return self.child(self.free_name(wish), kind)

    def apply(self, *schemas: str) -> None:
        self._schemas += [schema for schema in schemas if schema not in self._schemas]
        self.spec.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=self._schemas))

    def set(self, name: str, kind: str, value: Any = None) -> Any:
        """`kind` is as in a text file, such as "uniform token". Returns the attribute."""
        *marks, kind = kind.split()
        variability = Sdf.VariabilityUniform if "uniform" in marks else Sdf.VariabilityVarying
        attribute = Sdf.AttributeSpec(
            self.spec, name, Sdf.ValueTypeNames.Find(kind), variability, "custom" in marks
        )
        if value is not None:
            attribute.default = _converted(value, kind)
        return attribute

    def sample(self, name: str, kind: str, samples: Iterable[tuple[int, Any]]) -> None:
        """Give an attribute these values at these time codes."""
        path, layer = self.set(name, kind).path, self.spec.layer
        for time, value in samples:
            layer.SetTimeSample(path, time, _converted(value, kind))

    def relate(self, name: str, targets: Iterable["Prim"]) -> None:
        relationship = Sdf.RelationshipSpec(self.spec, name, False)
        relationship.targetPathList.explicitItems = [target.path for target in targets]

    def refer(self, other: "Prim") -> None:
        self.spec.referenceList.prependedItems = [Sdf.Reference("", other.path)]

    def place(self, *places: Transform, times: Sequence[int] = (0,)) -> None:
        """Its local transform, or one for each of the `times`."""
        steps: list[tuple[str, str, list[Any], Any]]
        if any(place[3] for place in places):
            steps = [("transform", "matrix4d", list(map(tf.to_matrix, places)), None)]
        else:
            positions, turns, scales, _ = map(list, zip(*places, strict=True))
            steps = [
                ("translate", "double3", positions, ZERO),
                ("orient", "quatd", turns, UNTURNED),
                ("scale", "double3", scales, ONE),
            ]
        order = []
        for step, kind, values, plain in steps:
            if len(values) > 1 and (plain is None or values.count(values[0]) < len(values)):
                self.sample(f"xformOp:{step}", kind, zip(times, values, strict=True))
            elif plain is None or values[0] != plain:
                self.set(f"xformOp:{step}", kind, values[0])
            else:
                continue
            order.append(f"xformOp:{step}")
        if order:
            self.set("xformOpOrder", "uniform token[]", order)


class Sheet(Losses):
    """A layer in metres and kilograms. `top` is its default prim, and `pictures` go beside it."""

    def __init__(self, file: Path, name: str, is_z_up: bool) -> None:
        super().__init__()
        self.file, self.layer = file, Sdf.Layer.CreateAnonymous(".usdc")
        self.pictures: dict[str, bytes] = {}  # by their paths from the layer's folder
        root = Prim(self.layer.pseudoRoot)
        self.top = root.child(root.free_name(name or "World"), "Xform", name)
        self.layer.defaultPrim = self.top.spec.name
        root.spec.SetInfo("upAxis", "Z" if is_z_up else "Y")
        root.spec.SetInfo("metersPerUnit", 1.0)
        root.spec.SetInfo("kilogramsPerUnit", 1.0)
        self._scopes: dict[str, Prim] = {}

    def scope(self, name: str) -> Prim:
        """Where prims of one sort go. Ask only once the top's own children have their names."""
        if name not in self._scopes:
            self._scopes[name] = self.top.extra(name, "Scope")
        return self._scopes[name]

    def write(self) -> None:
        """Warn of the losses, and then write the file whole or not at all."""
        self.warn_of_losses(self.file.name)
        suffix = self.file.suffix.lower()
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            made = folder / f"scene{'.usdc' if suffix == '.usdz' else suffix}"
            try:
                is_made = self.layer.Export(str(made))
                if is_made and suffix == ".usdz":
                    self._put_pictures(folder)
                    layer, made = made, made.with_suffix(suffix)
                    is_made = UsdUtils.CreateNewUsdzPackage(str(layer), str(made))
            except Tf.ErrorException as error:
                raise PhysicsError(f"Cannot save {self.file}: {str(error).strip()}") from error
            if not is_made:
                raise PhysicsError(f"Cannot save {self.file}: USD could not write in {folder}.")
            if suffix != ".usdz":
                self._put_pictures(self.file.parent)
            write_whole(self.file, made.read_bytes())

    def _put_pictures(self, folder: Path) -> None:
        """They are named by their content, so none replaces one that an older file needs."""
        for name, data in self.pictures.items():
            (folder / name).parent.mkdir(exist_ok=True)
            write_whole(folder / name, data)


def label_of(node: Node) -> tuple[str, str]:
    """What its prim's name is made from."""
    return node.name, type(node).__name__


def check_depth(depth: int, node: Node) -> None:
    """`depth` counts the nodes from the root down to this one."""
    if depth > MAX_DEPTH - _OWN_LEVELS:
        raise ValidationError(
            f"it is more than {MAX_DEPTH - _OWN_LEVELS} nodes deep, which is too deep for a USD "
            "file. Hang it nearer to the root.",
            node,
        )


def _is_valid(name: str) -> bool:
    return not _UNWRITABLE.search(name) and bool(Sdf.Path.IsValidIdentifier(name))


@cache
def _python_class(kind: str) -> Any:
    return Sdf.ValueTypeNames.Find(kind).type.pythonClass


def _converted(value: Any, kind: str) -> Any:
    if kind in ("quatf", "quatd"):
        # USD takes the angle from w alone, so float32's error in the length would turn it by 1e-3.
        turn = Gf.Quatd(value[3], *value[:3]).GetNormalized()
        return Gf.Quatf(turn) if kind == "quatf" else turn
    if kind == "matrix4d":
        return Gf.Matrix4d(value.tolist())
    python = _python_class(kind)
    if hasattr(value, "dtype"):
        return python.FromNumpy(value)
    return python(value) if isinstance(value, tuple | list) else value
