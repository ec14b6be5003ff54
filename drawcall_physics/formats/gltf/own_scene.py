"""The scene as we have it, kept in the `extras` of the file's physics block.

The draft's bodies and colliders do not map one to one to ours, and lack most of our settings. So
a file that we save lists our nodes too, with the traits that clones and saved worlds carry. A
digest of the draft's part tells whether the two still say the same.
"""

import hashlib
import json
from typing import Any

from drawcall_physics.formats.gltf.entries import PHYSICS, SHAPES

KEY = "drawcall"
VERSION = 1
# What may be edited on a node that stands for one of ours, and is then read from there.
_FREE = "name", "extras"
PLACEMENT = "translation", "rotation", "scale", "matrix"


def digest(root: dict[str, Any], own: dict[str, Any]) -> str:
    """Of the file's physics and its trees, however its JSON is spelled."""
    placed = {row["node"] for row in own["nodes"] if row.get("placed")}
    nodes = [
        {
            key: value.get(PHYSICS) if key == "extensions" else value
            for key, value in node.items()
            if key not in _FREE and not (index in placed and key in PLACEMENT)
        }
        for index, node in enumerate(root.get("nodes", ()))
    ]
    tables = {name: dict(root["extensions"].get(name) or {}) for name in (PHYSICS, SHAPES)}
    del tables[PHYSICS]["extras"]
    tops = [scene.get("nodes") for scene in root["scenes"]]
    content = [nodes, tables, tops, root.get("scene"), own | {"digest": None}]
    text = json.dumps(_plainly(content), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _plainly(value: Any) -> Any:
    """Programs write 1.0 as 1 and -0.0 as 0, and may add a null."""
    if isinstance(value, dict):
        return {key: _plainly(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_plainly, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
