"""Our own list of a scene's nodes, in attributes of the default prim.

A digest of the other prims tells whether they still say what the list does.
docs/usd-attributes.md describes both.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from drawcall_physics.errors import ValidationError, printable
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.node_list.reading import ListedValues, NodeList
from drawcall_physics.formats.node_list.writing import ListedValues as ValueTable
from drawcall_physics.formats.node_list.writing import is_plain_container, list_nodes
from drawcall_physics.formats.usd.materials import Materials
from drawcall_physics.formats.usd.sheet import Prim, Sheet
from drawcall_physics.formats.usd.values import Units, Values
from drawcall_physics.formats.user_data import write_extras
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.saves.values import MALFORMED
from drawcall_physics.scene.node import Group, Node

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

VERSION = 1
LIST = "drawcall:nodes"
_VERSION, _DATA, _BEYOND = "drawcall:version", "drawcall:data", "drawcall:beyondUsd"
_DIGEST = "drawcall:digest"
_EVERY = Usd.TraverseInstanceProxies(Usd.PrimDefaultPredicate)
_QUATERNIONS = Gf.Quatf, Gf.Quatd


def write(
    sheet: Sheet,
    root: Node,
    loose: Sequence[Node],
    stand_ins: Collection[Node],
    drawn: Mapping[Node, Prim],
) -> None:
    """Add the list to a sheet that has all else. `drawn` has the prims that hold the textures."""
    values = ValueTable()
    rows = list_nodes(root, loose, stand_ins, values)
    for node, row in rows.items():
        if node not in stand_ins:
            write_extras(sheet, node, row)
        if node in drawn and getattr(node, "texture", None) is not None:
            row["prim"] = str(drawn[node].path)
    listed = {"nodes": list(rows.values()), "values": values.table}
    if is_plain_container(root):
        write_extras(sheet, root, listed)
    top = sheet.top
    top.set(_VERSION, "custom int", VERSION)
    top.set(LIST, "custom string", json.dumps(listed, separators=(",", ":"), allow_nan=False))
    top.set(_DATA, "custom string", base64.b64encode(b"".join(values.blocks)).decode())
    top.set(_BEYOND, "custom string[]", sheet.withheld())
    top.set(_DIGEST, "custom string", _digest(Usd.Stage.Open(sheet.layer)))


def is_intact(stage: Any) -> bool:
    """Whether the stage is one that we saved, and may be built from its list."""
    if not (top := stage.GetDefaultPrim()) or not top.HasAttribute(LIST):
        return False
    values = Values(top, str(top.GetPath()), Usd.TimeCode.Default())
    return values.number(_VERSION, 0) == VERSION and values.get(_DIGEST) == _digest(stage)


def note_unused(values: Values, findings: Findings) -> None:
    """Say what is lost by reading a prim that has a list as another program's."""
    if values.number(_VERSION, 0) > VERSION:
        why = "was saved by a newer release of drawcall-physics"
    else:
        why = "was edited, or made part of another stage, since it was saved"
    lost = values.get(_BEYOND)
    if lost and hasattr(lost, "__len__"):
        what = f"what USD lacks ({'; '.join(map(str, lost))}), in a file that {why}"
        findings.cannot_map(what, values.path)
    else:
        findings.note(f"the file {why}, so it is read as another program's would be", values.path)


def build(
    stage: Any,
    root: Group,
    world: PhysicsWorld | None,
    quarters: int,
    materials: Materials,
    budget: Budget,
    before_joining: Callable[[], None],
) -> None:
    """Fill `root` from the list of a stage that `is_intact`."""
    top = stage.GetDefaultPrim()
    try:
        listed = json.loads(top.GetAttribute(LIST).Get())
        rows, is_physical = listed["nodes"], any("order" in row for row in listed["nodes"])
    except MALFORMED as error:
        raise Flaw(f"{LIST} is malformed ({printable(repr(error))})") from error
    if is_physical:
        registry_for(world, root)  # a world that is missing is no flaw of the file
        before_joining()
    try:
        values = ListedValues(budget, base64.b64decode(top.GetAttribute(_DATA).Get()))
        values.read_table(listed["values"])
        nodes = NodeList(rows, values, root, world)
        nodes.lay_out()
        for row, place in (listed, root._drawcall), *zip(rows, nodes.places, strict=True):
            if "extras" in row:
                vars(place.node)["user_data"] = row["extras"]
            if "prim" in row:
                place.node.texture = materials.look(stage.GetPrimAtPath(row["prim"])).texture
    except ValidationError as error:
        raise Flaw(f"{LIST} has a node that cannot be built: {error}") from error
    except MALFORMED as error:
        raise Flaw(f"{LIST} is malformed ({printable(repr(error))})") from error
    nodes.enter(quarters)


def _digest(stage: Any) -> str:
    """Of what is authored on the composed stage, in whichever kind of file it is."""
    digest = hashlib.sha256(_text(UsdGeom.GetStageUpAxis(stage), *Units.of(stage)))
    for prim in stage.Traverse(_EVERY):
        if (kind := prim.GetTypeName()) in ("PhysicsScene", "Camera") or kind.endswith("Light"):
            continue
        schemas = sorted(prim.GetPrimTypeInfo().GetAppliedAPISchemas())
        digest.update(_text(str(prim.GetPath()), kind, schemas))
        for name in sorted(set(prim.GetAuthoredPropertyNames()) - {_DIGEST}):
            if attribute := prim.GetAttribute(name):
                paths = attribute.GetConnections()
                digest.update(_bytes(attribute.Get(Usd.TimeCode.EarliestTime())))
                paths += ["animated"] * attribute.ValueMightBeTimeVarying()
            else:
                paths = prim.GetRelationship(name).GetTargets()
            digest.update(_text(name, list(map(str, paths))))
    return digest.hexdigest()


def _text(*items: Any) -> bytes:
    return json.dumps(items).encode()


def _bytes(value: Any) -> bytes:
    if value is None or isinstance(value, Sdf.AssetPath):  # packaging gives textures other paths
        return b""
    if isinstance(value, str):
        return _text(value)
    array = np.asarray((*value.imaginary, value.real) if isinstance(value, _QUATERNIONS) else value)
    if array.dtype.kind in "biuf" and array.size:
        return bytes((array.astype("<f8") + 0).tobytes())  # text has no -0
    return _text(*map(str, array.ravel().tolist()))
