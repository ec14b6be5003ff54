"""The file's tree of nodes, and where each one is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import LARGEST, MAX_SCALE
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform, Vec

_FLAT = 1e-7  # a world scale that stands for zero
_THIN = 1e-4  # and the one that replaces it, so that a shape 100 units high becomes 1 cm


@dataclass(eq=False)
class FileNode:
    """A node as the file has it. `world` is relative to the file's origin."""

    entry: Entry
    physics: Entry
    local: Transform
    world: Transform = IDENTITY
    parent: FileNode | None = None
    children: list[FileNode] = field(default_factory=list, repr=False)
    # What OMI's physics can say, and the draft of Khronos cannot:
    is_static: bool = False  # it is one static body, with the colliders below it
    joined: tuple[FileNode | None, ...] = ()  # the two sides of its joint; None is the world
    moments: Vec | None = None  # of inertia, of which those that are 0 are to be computed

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
    _uproot(document, nodes, reached)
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
        listed = (nodes[index] for index in dict.fromkeys(scene.indices("nodes", len(nodes))))
        roots = [node for node in listed if node.parent is None]
        for other in document.table("scenes"):
            if other is not scene:
                document.note("scenes other than the default one are left out", other)
    return [node for root in roots for node in root.traverse()]


def pruned(nodes: list[FileNode], keeps: Callable[[FileNode], bool]) -> list[FileNode]:
    """The nodes, which come each before its children, less those at and below any not kept."""
    dropped: set[FileNode | None] = set()
    for node in nodes:
        if node.parent in dropped or not keeps(node):
            dropped.add(node)
    return [node for node in nodes if node not in dropped]


def is_visible(node: FileNode) -> bool:
    return node.entry.child("extensions", "KHR_node_visibility").flag("visible", True)


def thicken(nodes: list[FileNode], is_solid: Callable[[FileNode], bool]) -> None:
    """Give a little depth to the nodes that are scaled flat, at or above a solid one.

    The nodes come each before its children. Those with zero scale on all axes stay as they are.
    """
    if all(min(map(abs, node.world[2])) > _FLAT for node in nodes):
        return
    bearing: set[FileNode | None] = set()
    for node in reversed(nodes):
        if node in bearing or is_solid(node):
            bearing |= {node, node.parent}
    for node in nodes:
        above = node.parent.world if node.parent else IDENTITY
        position, turn, scale, shear = node.local
        outer, largest = max(map(abs, above[2])), max(map(abs, scale))
        if node in bearing and outer * largest > _THIN:
            # A small scale tells of small units, in which the shapes are large.
            thin = _THIN * min(1 / outer, 10 * largest)
            x, y, z = (factor if abs(factor) * outer > _FLAT else thin for factor in scale)
            if (x, y, z) != scale:
                node.local = position, turn, (x, y, z), shear
        node.world = composed(above, node)


def composed(above: Transform, node: FileNode) -> Transform:
    """The node's transform below `above`, which a long chain of scales must not overflow."""
    transform = tf.compose(above, node.local)
    if max(map(abs, (*transform[0], *transform[2], *(transform[3] or ZERO)))) > LARGEST:
        raise node.entry.flaw(f"has a world position or scale beyond {LARGEST:g}")
    return transform


def _uproot(document: Document, nodes: list[FileNode], top_down: list[FileNode]) -> None:
    """Make roots of the nodes that the scene lists, unless it also lists one above them."""
    scene = default_scene(document)
    listed = {nodes[index] for index in scene.indices("nodes", len(nodes))} if scene else set()
    in_scene: set[FileNode | None] = set()
    for node in top_down:
        if node.parent in in_scene or node in listed:
            in_scene.add(node)
    for parent in {node.parent for node in listed} - in_scene:
        if parent:
            parent.children = [child for child in parent.children if child not in listed]
    for node in listed:
        if node.parent not in in_scene:
            node.parent = None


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
