"""OMI_physics_gravity: the gravity of a whole scene, and that within a trigger."""

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import Vec
from drawcall_physics.world.options import checked_gravity

GRAVITY = "OMI_physics_gravity"


def scene_gravity(document: Document) -> Vec | None:
    """In the file's axes (m/s²), or None if it has none."""
    entry = document.root.child("extensions", GRAVITY)
    if not entry.values:
        return None
    with entry.blamed():
        return checked_gravity(_along(entry, entry.number("gravity")))


def _along(entry: Entry, amount: float) -> Vec:
    direction = checks.direction(entry.numbers("direction", (0, -1, 0)), "direction")
    return tf.times(direction, (amount, amount, amount))
