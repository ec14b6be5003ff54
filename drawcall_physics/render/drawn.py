"""What a scene shows and where, kept current at the cost of its edits and of what has moved."""

import os
from dataclasses import dataclass, field
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.deformables.attachment import Attachment
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.render.colors import color_of
from drawcall_physics.render.surfaces import Surfaces
from drawcall_physics.runtime.backend import Floats
from drawcall_physics.scene.geometry import Geometry, primitive_of
from drawcall_physics.scene.logs import LookLog
from drawcall_physics.scene.mesh import Color, Mesh, TextureLike
from drawcall_physics.scene.node import Node
from drawcall_physics.world.matrices import MatrixPlan
from drawcall_physics.world.world import PhysicsWorld


@dataclass(frozen=True)
class Appearance:
    """How a mesh or a deformable looks. Equal ones are drawn alike."""

    geometry: Geometry = field(compare=False)
    geometry_key: Any  # primitives of one size share theirs
    color: Color  # never None, unlike the mesh's
    texture: TextureLike | None = field(compare=False)
    texture_key: str | int | None


class Drawn:
    """Follows a scene. A subclass says which of its nodes get a row.

    After each `update`, row i of `matrices` is the render matrix of `nodes[i]`, and `moved` has
    the rows of the nodes that are new or elsewhere. Deformables get no rows: see `surfaces`.
    """

    def __init__(self, scene: Node, world: PhysicsWorld | None) -> None:
        self.scene = checks.instance(scene, "scene", Node)
        self.world = world
        self.edited = LookLog({scene._drawcall: None})
        self.nodes: tuple[Node, ...] = ()
        self.rows: dict[Node, int] = {}
        self.matrices: Floats = np.empty((0, 4, 4), np.float32)
        self.moved: NDArray[np.intp] = np.empty(0, np.intp)
        self._plan: MatrixPlan | None = None
        self.deformables: dict[Deformable, int] = {}  # that show, each with its last edit's number
        self._edit_numbers = count()
        self._surfaces = Surfaces()

    def review(self, found: dict[Node, bool | None]) -> tuple[Node, ...]:
        """Take in the nodes that were edited, and return all that now get a row.

        Each comes with whether it shows, or with None if it is not in the scene.
        """
        raise NotImplementedError

    def update(self) -> None:
        if self.world is not None:
            self.world._drawcall.check_usable()
        if (self.nodes or self.deformables) and self.scene._drawcall.disposed:  # a root logs none
            self.edited[self.scene._drawcall] = None
        if self.edited:
            self._take_in_edits()
        if self.world is None:
            self.matrices[:] = np.reshape([node.render_matrix for node in self.nodes], (-1, 4, 4))
            return
        if self._plan is None:
            self._plan = MatrixPlan(self.world._drawcall, self.nodes)
        self.moved = self._plan.follow(self.world.alpha, self.matrices)

    def surfaces(self) -> dict[Deformable, Appearance]:
        """How the deformables look between the last two steps. Call `update` first."""
        return self.surfaces_by(self._surfaces, 1 if self.world is None else self.world.alpha)

    def surfaces_by(self, follower: Surfaces, alpha: float) -> dict[Deformable, Appearance]:
        """Looks that are equal differ only in their vertices and normals."""
        surfaces = follower.follow(self.deformables, alpha).items()
        return {node: _appearance(node, one, (node, id(one.indices))) for node, one in surfaces}

    @property
    def up(self) -> NDArray[np.float64]:
        """Against gravity, or +Y without any."""
        gravity = np.zeros(3) if self.world is None else np.array(self.world.gravity)
        return -gravity / np.linalg.norm(gravity) if gravity.any() else np.array((0.0, 1.0, 0.0))

    def shows(self, node: Node) -> bool:
        """Whether the node is in the scene, and neither it nor anything above it is hidden."""
        for link in node._drawcall.lineage():
            if link.disposed or not link.visible:
                return False
            if link.node is self.scene:
                return True
        return False

    @uninterrupted
    def _take_in_edits(self) -> None:
        found: dict[Node, bool | None] = {}
        for place in list(self.edited):
            inside = self.scene._drawcall in place.lineage()
            stack = [(place.node, inside and self.shows(place.node))]
            while stack:
                node, shown = stack.pop()
                if node not in found:
                    found[node] = shown if inside else None
                    if inside:
                        self.edited.subscribe(node._drawcall)
                    stack += [(child, shown and child.visible) for child in reversed(node.children)]
        self._review_deformables(found)
        # A wind that is set in each frame must not have all else laid out again.
        is_all_soft = all(isinstance(node, Deformable | Attachment) for node in found)
        nodes = self.nodes if is_all_soft else self.review(found)
        self.edited.clear()
        if nodes != self.nodes:
            # A new node starts from NaN, which differs from wherever it is.
            known = np.concatenate((self.matrices, np.full((1, 4, 4), np.nan, np.float32)))
            former = np.fromiter(map(self.rows.get, nodes, repeat(-1)), np.intp, len(nodes))
            self.matrices, self._plan = known.take(former, axis=0), None
            self.nodes, self.rows = nodes, dict(zip(nodes, count()))

    def _review_deformables(self, found: dict[Node, bool | None]) -> None:
        for node in [node for node in found if isinstance(node, Deformable)]:
            if not found[node]:
                self.deformables.pop(node, None)
                continue
            if self.world is not None:
                self.world._drawcall.check_member(node._drawcall)
            self.deformables[node] = next(self._edit_numbers)


class ShownMeshes(Drawn):
    """The visible meshes, in the order in which they came to show."""

    def __init__(self, scene: Node, world: PhysicsWorld) -> None:
        super().__init__(scene, checks.instance(world, "world", PhysicsWorld))
        self.appearances: dict[Node, Appearance] = {}
        self.revision = 0
        # The meshes that came, went or look different. Whoever acts on them clears it.
        self.changed: dict[Node, None] = {}

    def review(self, found: dict[Node, bool | None]) -> tuple[Node, ...]:
        meshes = ((node, shown) for node, shown in found.items() if isinstance(node, Mesh))
        looks = {mesh: _mesh_appearance(mesh) if shown else None for mesh, shown in meshes}
        changed = {mesh: look for mesh, look in looks.items() if look != self.appearances.get(mesh)}
        for mesh, look in changed.items():
            self.changed[mesh] = None
            if look is None:
                del self.appearances[mesh]
            else:
                self.appearances[mesh] = look
        self.revision += bool(changed)
        return tuple(self.appearances) if changed else self.nodes


def texture_key(texture: TextureLike | None) -> str | int | None:
    """A texture's path, or else its identity."""
    if isinstance(texture, str | os.PathLike):
        return os.fspath(texture)
    return None if texture is None else id(texture)


def _mesh_appearance(mesh: Mesh) -> Appearance:
    return _appearance(mesh, mesh.geometry, primitive_of(mesh.geometry) or mesh.geometry)


def _appearance(node: Mesh | Deformable, geometry: Geometry, key: Any) -> Appearance:
    texture = node.texture
    color = color_of(node, texture is not None)
    return Appearance(geometry, key, color, texture, texture_key(texture))
