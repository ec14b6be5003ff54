"""A scene as a few arrays for instanced drawing, kept current at the cost of its edits."""

from itertools import chain, compress
from operator import attrgetter, ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.math import checks
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.scene.place import LookLog
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.viewer import looks
from drawcall_physics.viewer.looks import INSTANCE, Bare, Look, Style
from drawcall_physics.world.world import PhysicsWorld

# Colliders log no edits of their own, so those that are drawn are compared with what they were.
_collider_state = attrgetter("_drawcall.form", "_drawcall.settings")


class Batch(NamedTuple):
    """The rows of a frame that one draw call takes."""

    style: Style
    rows: slice


class Frame(NamedTuple):
    """All that is drawn. `batches` and `instances` stay the same objects until an edit."""

    batches: tuple[Batch, ...]
    instances: NDArray[np.void]
    matrices: NDArray[np.float32]


class DrawList:
    """The visible meshes of a scene, and the colliders of its bodies and waters that have none."""

    def __init__(self, scene: Node, world: PhysicsWorld | None) -> None:
        self._scene = checks.instance(scene, "scene", Node)
        self._world = world
        self._edited = LookLog({scene._drawcall: None})
        self._members: dict[Node, Bare | None] = {}  # each node of the scene, and its owner
        self._groups: dict[Style, dict[Node, bytes]] = {}
        self._styles: dict[Node, Style] = {}
        self._stand_ins: dict[Bare, list[Node]] = {}
        self._collider_states: dict[Collider, object] = {}
        self._collider_bodies: dict[Collider, Bare] = {}
        self.nodes: tuple[Node, ...] = ()  # one for each row of the last frame
        self.selected: RigidBody | None = None
        self._frame = Frame((), np.empty(0, INSTANCE), np.empty((0, 4, 4), np.float32))

    @property
    def up(self) -> NDArray[np.float64]:
        """Against gravity, or +Y without any."""
        gravity = np.zeros(3) if self._world is None else np.array(self._world.gravity)
        return -gravity / np.linalg.norm(gravity) if gravity.any() else np.array((0.0, 1.0, 0.0))

    @property
    def origin(self) -> NDArray[np.float64]:
        return np.zeros(3) if self._world is None else np.array(self._world.origin)

    def select(self, body: RigidBody | None) -> None:
        """Highlight this body, and no other."""
        self._edited.update((one._drawcall, None) for one in (self.selected, body) if one)
        self.selected = body

    def frame(self) -> Frame:
        """The scene as it is now. The next call reuses the array of matrices."""
        if self.selected is not None and self.selected.disposed:
            self.select(None)
        states = self._collider_states
        for collider in compress(states, map(ne, map(_collider_state, states), states.values())):
            self._edited[self._collider_bodies[collider]._drawcall] = None
        if self._edited:
            self._apply_edits()
            self._pack()
        if self._world is not None:
            self._world.render_matrices(self.nodes, out=self._frame.matrices)
        elif self.nodes:
            self._frame.matrices[:] = [node.render_matrix for node in self.nodes]
        return self._frame

    def outline(self, top: Node | None = None) -> NDArray[np.float32]:
        """Points around what is drawn at and below `top`, or else around all but the ground."""
        batches, instances, matrices = self.frame()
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
            boxes = boxes[[node in below for node in self.nodes]]
        elif not instances["ground"].all():
            boxes = boxes[instances["ground"] == 0]
        points: NDArray[np.float32] = boxes.reshape(-1, 3)
        return points

    def shows(self, node: Node) -> bool:
        """Whether the node is in the scene, and neither it nor anything above it is hidden."""
        for link in node._drawcall.lineage():
            if not link.visible or link.node is self._scene:
                return link.visible
        return False

    def _apply_edits(self) -> None:
        up = self.up
        seen: set[Node] = set()
        bodies: dict[Bare | None, None] = {}
        for place in list(self._edited):
            top, inside = place.node, self._scene._drawcall in place.lineage()
            stack = [(top, inside and self.shows(top))]
            while stack:
                node, shown = stack.pop()
                if node in seen:
                    continue
                seen.add(node)
                bodies[self._members.pop(node, None)] = None
                if inside:
                    self._edited.subscribe(node._drawcall)
                    self._members[node] = body = looks.owner_of(node)
                    bodies[body] = None
                if isinstance(node, Mesh):
                    self._set(node, looks.mesh_look(node, up) if shown else None)
                stack += [(child, shown and child.visible) for child in reversed(node.children)]
        # All go before any come, since a collider may have passed from one body to another.
        for body in filter(None, bodies):
            self._remove_stand_ins(body)
        for body in filter(None, bodies):
            if body in self._members and not body.disposed and not looks.has_mesh(body):
                self._add_stand_ins(body, up)
        self._edited.clear()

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
        if old is not None and (look is None or look.style != old):
            del self._groups[old][node]
            if not self._groups[old]:
                del self._groups[old]
        if look is not None:
            if self.selected is not None and looks.body_of(node) is self.selected:
                look = looks.highlighted(look)
            self._styles[node] = look.style
            self._groups.setdefault(look.style, {})[node] = look.instance

    def _pack(self) -> None:
        batches, start = [], 0
        for style, group in self._groups.items():
            batches.append(Batch(style, slice(start, start + len(group))))
            start += len(group)
        groups = self._groups.values()
        if (nodes := tuple(chain.from_iterable(groups))) != self.nodes:
            self.nodes = nodes
        packed = b"".join(chain.from_iterable(group.values() for group in groups))
        matrices = np.empty((start, 4, 4), np.float32)
        self._frame = Frame(tuple(batches), np.frombuffer(packed, INSTANCE), matrices)
