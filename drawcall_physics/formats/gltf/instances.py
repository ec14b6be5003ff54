"""EXT_mesh_gpu_instancing: where the copies of a node's mesh are."""

import numpy as np

from drawcall_physics.formats.gltf.accessors import read_vectors
from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import INSTANCING, Entry
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SCALE
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform

_DEFAULTS = {"TRANSLATION": ZERO, "ROTATION": UNTURNED, "SCALE": ONE}
_INSTANCE_BYTES = 1024


def instances(document: Document, node: Entry, primitives: int) -> list[Transform]:
    """The places of its mesh, in the node's frame."""
    attributes = node.child("extensions", INSTANCING, "attributes")
    accessors = document.table("accessors")
    counts = {attributes.follow(key, accessors).integer("count") for key in attributes.values}
    if not counts:
        return [IDENTITY]
    if len(counts) > 1:
        raise attributes.flaw(f"must have one count, not {min(counts):,} and {max(counts):,}")
    count = counts.pop()
    document.spend("placed primitives", count * max(primitives, 1), attributes.place)
    document.reserve(count * _INSTANCE_BYTES, attributes.place)
    columns = (
        read_vectors(document, attributes, key, len(default))
        if key in attributes
        else np.tile(default, (count, 1))
        for key, default in _DEFAULTS.items()
    )
    with attributes.blamed():
        return [
            (
                checks.vector(position, "TRANSLATION"),
                checks.rotation(turn, "ROTATION"),
                checks.vector(scale, "SCALE", None, MAX_SCALE),
                None,
            )
            for position, turn, scale in zip(*(rows.tolist() for rows in columns), strict=True)
        ]
