"""The file's tree of nodes, and where each one is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import LARGEST, MAX_SCALE
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform


@dataclass(eq=False)
class FileNode:
    """A node as the file has it. `world` is relative to the file's origin."""

    entry: Entry
    physics: Entry
    local: Transform
    world: Transform = IDENTITY
    parent: FileNode | None = None
    children: list[FileNode] = field(default_factory=list, repr=False)

    def traverse(self) -> Iterator[FileNode]:
        """This node and all below it, each before its children."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)


def read_nodes(document: Document) -> list[FileNode]:
    """All nodes by their indices, linked into trees."""
    nodes = [
        FileNode(entry, entry.child("extensions", PHYSICS), _local(entry))
        for entry in document.table("nodes")
    ]
    for node in nodes:
        node.children = [nodes[index] for index in node.entry.indices("children", len(nodes))]
        for child in node.children:
            if child.parent is not None:
                raise child.entry.flaw(
                    f"is a child of both {child.parent.entry.place} and {node.entry.place}. "
                    "Nodes must form trees, without cycles"
                )
            child.parent = node
    reached = [node for root in nodes if root.parent is None for node in root.traverse()]
    if len(reached) < len(nodes):
        rooted = set(reached)
        stray = next(node for node in nodes if node not in rooted and node.children)
        raise stray.entry.flaw("is in or below a cycle of children. Nodes must form trees")
    for node in reached:
        node.world = composed(node.parent.world if node.parent else IDENTITY, node)
    return nodes


def default_scene(document: Document) -> Entry | None:
    if not (scenes := document.table("scenes")):
        return None
    return document.root.follow("scene", scenes) if "scene" in document.root else scenes[0]


def scene_nodes(document: Document, nodes: list[FileNode]) -> list[FileNode]:
    """The nodes of the default scene, each before its children. With no scenes, all of them."""
    roots = [node for node in nodes if node.parent is None]
    if scene := default_scene(document):
        roots = [nodes[index] for index in dict.fromkeys(scene.indices("nodes", len(nodes)))]
        for root in roots:
            if root.parent is not None:
                raise scene.flaw(f"lists {root.entry.place}, a child of {root.parent.entry.place}")
        for other in document.table("scenes"):
            if other is not scene:
                document.note("scenes other than the default one are left out", other)
    return [node for root in roots for node in root.traverse()]


def composed(above: Transform, node: FileNode) -> Transform:
    """The node's transform below `above`, which a long chain of scales must not overflow."""
    transform = tf.compose(above, node.local)
    if max(map(abs, (*transform[0], *transform[2], *(transform[3] or ZERO)))) > LARGEST:
        raise node.entry.flaw(f"has a world position or scale beyond {LARGEST:g}")
    return transform


def _local(entry: Entry) -> Transform:
    with entry.blamed():
        if "matrix" in entry:
            rows = np.reshape(entry.numbers("matrix", (0,) * 16), (4, 4))
            matrix = checks.array(rows, "matrix", (4, 4))
            if np.abs(matrix[:, 3] - UNTURNED).max() > 1e-5:
                raise entry.flaw("must list its columns, and end them in 0, 0, 0 and 1", "matrix")
            return checks.vector(matrix[3, :3], "translation"), *tf.factor(matrix[:3, :3].T)
        local = (
            checks.vector(entry.numbers("translation", ZERO), "translation"),
            checks.rotation(entry.numbers("rotation", UNTURNED), "rotation"),
            checks.vector(entry.numbers("scale", ONE), "scale", None, MAX_SCALE),
            None,
        )
    return IDENTITY if local == IDENTITY else local
