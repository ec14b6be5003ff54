"""OMI_physics_gravity: the gravity of a whole scene, and that within a trigger."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ZERO, Vec
from drawcall_physics.triggers.fields import ForceField
from drawcall_physics.triggers.trigger import Trigger
from drawcall_physics.world.options import checked_gravity

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld

GRAVITY = "OMI_physics_gravity"


def scene_gravity(document: Document) -> Vec | None:
    """In the file's axes (m/s²), or None if it has none."""
    entry = document.root.child("extensions", GRAVITY)
    if not entry.values:
        return None
    with entry.blamed():
        return checked_gravity(_along(entry, entry.number("gravity")))


def new_trigger(document: Document, node: Entry, world: PhysicsWorld | None) -> Trigger:
    """That of a node, which is a ForceField if the node has gravity."""
    entry, name = node.child("extensions", GRAVITY), node.text("name", "")
    if not entry.values:
        return Trigger(name=name, world=world)
    kind, amount = entry.text("type"), entry.number("gravity")
    if kind not in ("directional", "point"):
        document.cannot_map(f"gravity of the type {checks.show(kind)}", node)
        return Trigger(name=name, world=world)
    details = entry.child(kind) if kind in entry else entry
    with entry.blamed():
        effect: dict[str, Any] = (
            {"pull": amount, "pull_radius": details.number("unitDistance", 0, low=0) or None}
            if kind == "point"
            else {"gravity": _along(details, amount)}
        )
        return ForceField(name=name, world=world, replace_gravity=entry.flag("stop"), **effect)


def check_fields(document: Document, triggers: dict[FileNode, Trigger | None]) -> None:
    """Once each node has its own trigger, if any, and each trigger its colliders."""
    fields: list[tuple[Entry, Any]] = []
    for node, trigger in triggers.items():
        if not node.entry.child("extensions", GRAVITY).values or not any(node.world[2]):
            continue
        if trigger is None:
            document.cannot_map("gravity without a trigger of its own", node.entry)
        elif isinstance(trigger, ForceField):
            if shapes := trigger._drawcall.description().nodes:
                corners = np.array([each.get_bounds() for each in shapes])
                fields.append((node.entry, (corners[:, 0].min(0), corners[:, 1].max(0))))
            else:  # it would act everywhere
                trigger.set_field(gravity=ZERO, pull=0, replace_gravity=False)
    boxes = np.array([box for _, box in fields])
    for node_entry, (low, high) in fields:
        entry = node_entry.child("extensions", GRAVITY)
        if entry.flag("replace") or entry.flag("stop"):
            document.spend("array rows", len(boxes), entry.place)
            if ((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1).sum() > 1:
                document.note("where gravity triggers overlap, they add up", node_entry)


def _along(entry: Entry, amount: float) -> Vec:
    direction = checks.direction(entry.numbers("direction", (0, -1, 0)), "direction")
    return tf.times(direction, (amount, amount, amount))
