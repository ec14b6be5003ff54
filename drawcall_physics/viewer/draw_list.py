"""A scene as a few arrays for instanced drawing, kept current at the cost of its edits."""

from itertools import chain, compress
from operator import attrgetter, ne
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.render.colors import body_of
from drawcall_physics.render.drawn import Appearance, Drawn
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.viewer import looks
from drawcall_physics.viewer.looks import INSTANCE, Bare, Drape, Look, Solid, Style
from drawcall_physics.viewer.view import Array
from drawcall_physics.world.world import PhysicsWorld

# Colliders log no edits of their own, so those that are drawn are compared with what they were.
_collider_state = attrgetter("_drawcall.form", "_drawcall.settings")

Drapes: TypeAlias = dict[Deformable, Drape]


class Batch(NamedTuple):
    """The rows of a frame that one draw call takes."""

    style: Style
    rows: slice


class Frame(NamedTuple):
    """All that is drawn. All but `matrices` stay the same until an edit, or it is `draped`."""

    batches: tuple[Batch, ...]
    instances: NDArray[np.void]
    matrices: NDArray[np.float32]
    nodes: tuple[Node, ...]
    bodies: tuple[Solid | None, ...]  # that each node is, or is a part of

    def draped(self, drapes: Drapes) -> "Frame":
        """With a row and a batch more for each deformable."""
        if not drapes:
            return self
        ones = drapes.values()
        rows = enumerate(ones, len(self.nodes))
        batches = tuple(Batch(one.style, slice(row, row + 1)) for row, one in rows)
        instances = np.frombuffer(b"".join(one.instance for one in ones), INSTANCE)
        matrices = np.tile(np.identity(4, np.float32), (len(ones), 1, 1))
        matrices[:, 3, :3] = [one.middle for one in ones]
        return Frame(
            self.batches + batches,
            np.concatenate((self.instances, instances)),
            np.concatenate((self.matrices, matrices)),
            self.nodes + tuple(drapes),
            self.bodies + tuple(drapes),
        )


def drapes_of(surfaces: dict[Deformable, Appearance], former: Drapes) -> Drapes:
    return {node: looks.drape(node, look, former.get(node)) for node, look in surfaces.items()}


class DrawList(Drawn):
    """A scene's visible meshes and deformables, and the colliders of what has no mesh."""

    def __init__(self, scene: Node, world: PhysicsWorld | None) -> None:
        super().__init__(scene, world)
        self._members: dict[Node, Bare | None] = {}  # each node of the scene, and its owner
        self._groups: dict[Style, dict[Node, bytes]] = {}
        self._styles: dict[Node, Style] = {}
        self._stand_ins: dict[Bare, list[Node]] = {}
        self._collider_states: dict[Collider, object] = {}
        self._collider_bodies: dict[Collider, Bare] = {}
        self._body_of: dict[Node, RigidBody | None] = {}
        self._bodies: tuple[RigidBody | None, ...] = ()
        self._batches: tuple[Batch, ...] = ()
        self._instances = np.empty(0, INSTANCE)
        self._drapes: Drapes = {}

    @property
    def origin(self) -> NDArray[np.float64]:
        return np.zeros(3) if self.world is None else np.array(self.world.origin)

    def frame(self) -> Frame:
        """The scene as it is now. The next call reuses the array of matrices."""
        self.catch_up()
        if self.deformables or self._drapes:
            self._drapes = drapes_of(self.surfaces(), self._drapes)
        return self.laid_out(self.matrices).draped(self._drapes)

    def catch_up(self) -> None:
        states = self._collider_states
        for collider in compress(states, map(ne, map(_collider_state, states), states.values())):
            self.edited[self._collider_bodies[collider]._drawcall] = None
        self.update()

    def laid_out(self, matrices: NDArray[np.float32]) -> Frame:
        """The last frame, with these matrices and without its deformables."""
        return Frame(self._batches, self._instances, matrices, self.nodes, self._bodies)

    def matrix_of(self, node: Node) -> Array:
        """Where any node is in the picture. A deformable is where its middle is."""
        if isinstance(node, Deformable) and node in (frame := self.frame()).nodes:
            return np.array(frame.matrices[frame.nodes.index(node)], float)
        return np.array(node.render_matrix, float)

    def outline(self, top: Node | None = None) -> NDArray[np.float32]:
        """Points around what is drawn at and below `top`, or else around all but the ground."""
        batches, instances, matrices, nodes, _ = self.frame()
        if not batches:
            return np.empty((0, 3), np.float32)
        boxes: NDArray[np.float32] = np.empty((len(instances), 8, 3), np.float32)
        for style, rows in batches:
            boxes[rows] = looks.corners(style.geometry)
        # An endless plane is framed as a patch of it.
        size = np.minimum(instances["size"], np.where(instances["ground"], 50, np.inf)[:, None])
        boxes = boxes * size[:, None] + instances["shift"][:, None]
        boxes = boxes @ matrices[:, :3, :3] + matrices[:, None, 3, :3]
        if top is not None:
            below = set(top.traverse())
            boxes = boxes[[node in below for node in nodes]]
        elif not instances["ground"].all():
            boxes = boxes[instances["ground"] == 0]
        points: NDArray[np.float32] = boxes.reshape(-1, 3)
        return points

    def review(self, found: dict[Node, bool | None]) -> tuple[Node, ...]:
        up = self.up
        bodies: dict[Bare | None, None] = {}
        for node, shown in found.items():
            bodies[self._members.pop(node, None)] = None
            if shown is not None:
                self._members[node] = body = looks.owner_of(node)
                bodies[body] = None
            if isinstance(node, Mesh):
                self._set(node, looks.mesh_look(node, up) if shown else None)
        # All go before any come, since a collider may have passed from one body to another.
        for body in filter(None, bodies):
            self._remove_stand_ins(body)
        for body in filter(None, bodies):
            if body in self._members and not body.disposed and not looks.has_mesh(body):
                self._add_stand_ins(body, up)
        return self._pack()

    def _remove_stand_ins(self, body: Bare) -> None:
        for node in self._stand_ins.pop(body, ()):
            self._set(node, None)
            if isinstance(node, Collider) and node in self._collider_states:
                del self._collider_states[node], self._collider_bodies[node]

    def _add_stand_ins(self, body: Bare, up: NDArray[Any]) -> None:
        nodes = self._stand_ins[body] = []
        for collider in looks.colliders_of(body):
            self._collider_states[collider] = _collider_state(collider)
            self._collider_bodies[collider] = body
            nodes.append(collider)
        for node, look in looks.stand_ins(body, up):
            if self.shows(node):
                self._set(node, look)
                nodes.append(node)

    def _set(self, node: Node, look: Look | None) -> None:
        old = self._styles.pop(node, None)
        self._body_of.pop(node, None)
        if old is not None and (look is None or look.style != old):
            del self._groups[old][node]
            if not self._groups[old]:
                del self._groups[old]
        if look is not None:
            self._styles[node], self._body_of[node] = look.style, body_of(node)
            self._groups.setdefault(look.style, {})[node] = look.instance

    def _pack(self) -> tuple[Node, ...]:
        batches, start = [], 0
        for style, group in self._groups.items():
            batches.append(Batch(style, slice(start, start + len(group))))
            start += len(group)
        groups = self._groups.values()
        packed = b"".join(chain.from_iterable(group.values() for group in groups))
        self._batches, self._instances = tuple(batches), np.frombuffer(packed, INSTANCE)
        nodes = tuple(chain.from_iterable(groups))
        self._bodies = tuple(map(self._body_of.__getitem__, nodes))
        return nodes
