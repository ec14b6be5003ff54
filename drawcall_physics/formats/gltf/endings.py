"""Decides which meshes of a level become bodies, by the name endings that Godot reads."""

import re
import string
from typing import Literal, NamedTuple, TypeAlias

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import Entry
from drawcall_physics.formats.gltf.hierarchy import FileNode, pruned

LevelColliders: TypeAlias = Literal[False, "named", "all"]


class Role(NamedTuple):
    """What a node's mesh is to be."""

    is_hull: bool = False
    is_drawn: bool = True
    is_dynamic: bool = False


_ROLES = {
    "colonly": Role(is_drawn=False),
    "convcolonly": Role(is_hull=True, is_drawn=False),
    "rigid": Role(is_hull=True, is_dynamic=True),
    "col": Role(),
    "convcol": Role(is_hull=True),
}
_DROP = "noimp"
_WORDS = "|".join((_DROP, *_ROLES))
# Godot finds a word after `$` anywhere in the name. We ask that it ends there, unlike "$column".
_ENDING = re.compile(rf"[-_]({_WORDS})\Z|\$({_WORDS})(?![a-z])")
_COPY_NUMBER = string.digits + string.whitespace + "._"  # as in Blender's "wall-col.001"


def imported(nodes: list[FileNode]) -> list[FileNode]:
    """The nodes, which come each before its children, less those at and below a `-noimp`."""
    return pruned(nodes, lambda node: _DROP not in _endings(node.entry))


def roles(
    document: Document, nodes: list[FileNode], every: list[FileNode], takes_all: bool
) -> dict[FileNode, Role]:
    """Those of a scene's `nodes`, each before its children. `every` node is listed by index."""
    found: dict[FileNode, Role] = {}
    claimed: set[FileNode | None] = set()  # at or below what has physics, or asks for it by name
    carried: set[FileNode | None] = set()  # at or below one of the file's own moving bodies
    shapes = _shape_sources(nodes, every)
    for node in nodes:
        has_own = node.is_static or any(
            key in node.physics for key in ("motion", "collider", "trigger")
        )
        if "motion" in node.physics or node.parent in carried:
            carried.add(node)
        role = None if has_own else _named_role(document, node)
        if has_own or role or node in shapes or node.parent in claimed:
            claimed.add(node)
        elif takes_all and "mesh" in node.entry and "skin" not in node.entry:
            role = _ROLES["col"]
        # A static shape there would join the file's body, and change its mass.
        if role and (role.is_dynamic or node not in carried):
            found[node] = role
    return found


def _named_role(document: Document, node: FileNode) -> Role | None:
    endings = _endings(node.entry)
    if "mesh" not in node.entry:
        if endings:
            document.note("name endings do nothing on nodes without a mesh", node.entry)
        return None
    if not endings:  # Godot then tries the name of the mesh, for these two
        endings = _endings(node.entry.follow("mesh", document.table("meshes"))) & {"col", "convcol"}
    return next((role for word, role in _ROLES.items() if word in endings), None)


def _endings(entry: Entry) -> set[str]:
    name = entry.text("name", "").lower().rstrip(_COPY_NUMBER)
    return {last or marked for last, marked in _ENDING.findall(name)}


def _shape_sources(nodes: list[FileNode], every: list[FileNode]) -> set[FileNode]:
    """The nodes whose meshes the file's own colliders and triggers are made of."""
    users = (
        node.physics.child(key, "geometry") for node in nodes for key in ("collider", "trigger")
    )
    return {user.follow("node", every) for user in users if "node" in user}
