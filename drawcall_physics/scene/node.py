"""Node, and the plain containers Group and Scene."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import ClassVar, Never, Self, TypedDict

from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SCALE
from drawcall_physics.math.matrix44 import Matrix44, frozen_matrix
from drawcall_physics.math.pose import Pose, pose_of
from drawcall_physics.math.quaternion import Quaternion, bound_quaternion
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, bound_vector3, frozen_vector3, vector3
from drawcall_physics.scene.placement import Placed


class NodeOptions(TypedDict, total=False):
    """The keywords that every node takes."""

    name: str
    position: VectorLike
    quaternion: VectorLike
    scale: float | VectorLike
    visible: bool


_ASSIGN_LOCAL = "Assign position, quaternion or scale."


class Node(Placed):
    """A named place in the scene graph, with children that move along with it.

    position (m), quaternion (xyzw) and scale are relative to the parent. `visible` is for
    renderers, and hides the node's children too; it changes no physics.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        "rotation": "Assign quaternion, such as Quaternion.from_y_rotation(angle).",
        "translation": "Assign position.",
        "parent": "Call parent.add(node) or parent.attach(node).",
        "children": "Call add(...) or remove(...).",
        "matrix": f"{_ASSIGN_LOCAL} split_transform(matrix) gives them.",
        "matrix_world": _ASSIGN_LOCAL,
        "render_matrix": _ASSIGN_LOCAL,
        "world_position": "Assign position, or teleport(position=...) a body.",
        "world_pose": "Assign position and quaternion, or teleport(pose) a body.",
    }

    name = ""
    _visible = True

    def __init__(
        self,
        *,
        name: str = "",
        position: VectorLike = ZERO,
        quaternion: VectorLike = UNTURNED,
        scale: float | VectorLike = ONE,
        visible: bool = True,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise self._unknown_keyword(next(iter(unknown)))
        if name != "":
            self.name = checks.instance(name, "name", str)
        if visible is not True:
            self.visible = visible
        if position is not ZERO or quaternion is not UNTURNED or scale is not ONE:
            self._local = (
                checks.vector(position, "position", self),
                UNTURNED
                if quaternion is UNTURNED
                else checks.rotation(quaternion, "quaternion", self),
                ONE if scale is ONE else self._checked_scale(scale),
                None,
            )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.path}>"

    def __copy__(self) -> Self:
        return self.clone()

    @property
    def visible(self) -> bool:
        """Whether renderers draw it and the nodes below it."""
        return self._visible

    @visible.setter
    def visible(self, value: bool) -> None:
        if checks.flag(value, "visible", self) != self._visible:
            self._visible = not self._visible
            self._log_look(self)

    # Hierarchy

    @property
    def parent(self) -> Node | None:
        """The node that this one is a child of, if any."""
        parent: Node | None = self._parent
        return parent

    @property
    def children(self) -> tuple[Node, ...]:
        """The direct children, in the order that they were added."""
        return tuple(self._children)

    @property
    def path(self) -> str:
        """The names from the root down, joined by "/". An unnamed node shows its class."""
        return "/".join(node._label() for node in reversed(list(self._lineage())))

    def add(self, *children: Node) -> Self:
        """Make these nodes children of this one, keeping their local transforms. Returns self."""
        self._check_usable()
        for child in children:
            self._check_adoptable(child)
            if child._watched:
                child._vet(self, child._local)
        for child in children:
            if child._parent is not None or child._watched or child._cached_world or child._logs:
                child._commit(self, child._local_transform() if child._driven else child._local)
            else:  # nothing has taken note of where it is
                child._relink(self)
        return self

    def attach(self, child: Node) -> Self:
        """Make the node a child of this one, keeping its world transform. Returns self."""
        self._check_usable()
        self._check_adoptable(child)
        local = child._local_under(self._invertible_world(), child._world_transform())
        if child._watched:
            child._vet(self, local)
        child._commit(self, local)
        return self

    def remove(self, *children: Node) -> Self:
        """Take these children away, without disposing them. Returns self.

        A prepared body keeps its world transform, and so does a group that holds one.
        """
        for child in children:
            if checks.instance(child, "a child", Node, self)._parent is not self:
                raise ValidationError(
                    f"it is not a child of {self.path}. Remove it from its own parent.", child
                )
            child._check_detachable()
        for child in children:
            child._detach()
        return self

    def traverse(self) -> Iterator[Node]:
        """This node and all below it, each before its children."""
        stack: list[Node] = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node._children)

    def find(self, name: str) -> Node | None:
        """The first node of that name, here or below, or None."""
        checks.instance(name, "name", str, self)
        return next((node for node in self.traverse() if node.name == name), None)

    def clone(self) -> Self:
        """A parentless copy of this node and all below it, in the same physics world.

        Settings and current velocities are copied, listeners are not. Your own attributes are
        copied one level deep, and those that hold a node of the subtree get its copy.
        """
        twins = {node: node._twin() for node in self.traverse()}
        for node, twin in twins.items():
            if node is not self:
                twin._relink(twins[node._parent])
            for key, value in vars(twin).items():
                if isinstance(value, Node) and key not in twin._TRANSIENT:
                    vars(twin)[key] = twins.get(value, value)
        for node in sorted(twins, key=lambda node: node._creation_order()):
            twins[node]._finish_clone(node, twins)
        clone = twins[self]
        assert isinstance(clone, type(self))
        return clone

    # Transform

    @property
    def position(self) -> Vector3:
        """Where the node is in its parent's frame (m). `node.position.x = 1` moves it."""
        return bound_vector3(self._local_transform()[0], self, "position")

    @position.setter
    def position(self, value: VectorLike) -> None:
        self._check_movable()
        _, quaternion, scale, shear = self._local_transform()
        self._move((checks.vector(value, "position", self), quaternion, scale, shear))
        self._position_assigned()

    @property
    def quaternion(self) -> Quaternion:
        """How the node is turned in its parent's frame (xyzw). It is kept at unit length."""
        return bound_quaternion(self._local_transform()[1], self, "quaternion")

    @quaternion.setter
    def quaternion(self, value: VectorLike) -> None:
        self._check_movable()
        position, _, scale, shear = self._local_transform()
        self._move((position, checks.rotation(value, "quaternion", self), scale, shear))

    @property
    def scale(self) -> Vector3:
        """The factors along the node's own axes. Assign a number to scale evenly."""
        return bound_vector3(self._local[2], self, "scale")

    @scale.setter
    def scale(self, value: float | VectorLike) -> None:
        self._check_usable()
        position, quaternion, _, _ = self._local_transform()
        self._move((position, quaternion, self._checked_scale(value), None))

    @property
    def matrix(self) -> Matrix44:
        """From the node's frame to its parent's, with the translation in the last row."""
        return frozen_matrix(tf.to_matrix(self._local_transform()))

    @property
    def matrix_world(self) -> Matrix44:
        """From the node's frame to the world's. It is always current."""
        return frozen_matrix(tf.to_matrix(self._world_transform()))

    @property
    def render_matrix(self) -> Matrix44:
        """matrix_world between the last two steps, by `world.alpha`. Draw with this one."""
        anchor, offset = self._anchorage()
        frame = IDENTITY if anchor is None else anchor._rendered()
        return frozen_matrix(tf.to_matrix(tf.compose(frame, offset)))

    @property
    def world_position(self) -> Vector3:
        """The node's origin in world space (m)."""
        return frozen_vector3(self._world_transform()[0])

    @property
    def world_pose(self) -> Pose:
        """The node's position and rotation in world space, without its scale."""
        return pose_of(self._world_transform()[:2])

    def local_to_world(self, point: VectorLike) -> Vector3:
        """A point of the node's frame, in world space."""
        return vector3(tf.apply(self._world_transform(), checks.vector(point, "point", self)))

    def world_to_local(self, point: VectorLike) -> Vector3:
        """A point of world space, in the node's frame."""
        return vector3(tf.unapply(self._invertible_world(), checks.vector(point, "point", self)))

    # Hooks for subclasses

    def _label(self) -> str:
        return str(self.name) or type(self).__name__

    def _check_detachable(self) -> None:
        """Raise if the node cannot change its parent."""
        self._check_usable()

    def _position_assigned(self) -> None:
        pass

    def _creation_order(self) -> int:
        return 0

    def _twin(self) -> Self:
        """An unconnected copy of this node alone. Raising here leaves nothing behind."""
        self._check_usable()
        twin = object.__new__(type(self))
        for key, value in vars(self).items():
            if key not in self._TRANSIENT:
                vars(twin)[key] = copy.copy(value) if type(value) in (dict, list, set) else value
        twin._local = self._local_transform()
        return twin

    def _finish_clone(self, original: Self, twins: Mapping[Node, Node]) -> None:
        """Called on each twin once all are connected, in the originals' creation order."""

    # Internals

    def _lineage(self) -> Iterator[Node]:
        node: Node | None = self
        while node is not None:
            yield node
            node = node._parent

    def _depth(self) -> int:
        return sum(1 for _ in self._lineage())

    def _check_adoptable(self, child: Node) -> None:
        if not isinstance(child, Node):
            raise checks.wrong_type(child, "a child", "a Node", self)
        child._check_detachable()
        below = self._parent is not None and child._children
        if child is self or (below and child in self._lineage()):
            raise ValidationError(
                f"adding it to {self.path} would make a cycle. Remove one from the other first.",
                child,
            )

    def _detach(self) -> None:
        if self._parent is not None:
            stays = self._watched and any(node._is_anchor for node in self.traverse())
            self._commit(None, self._world_transform() if stays else self._local)

    def _local_under(self, above: Transform, world: Transform) -> Transform:
        """The local transform that puts this node at `world` below `above`."""
        local = tf.relative(above, world)
        if local[3] is not None:
            raise ValidationError(
                "this would take a sheared local transform, because a node above it has uneven "
                "scale. Move that scale down to the meshes and colliders.",
                self,
            )
        checks.vector(local[0], "the local position", self)
        checks.vector(local[2], "the local scale", self, MAX_SCALE)
        return local

    def _invertible_world(self) -> Transform:
        world = self._world_transform()
        if min(map(abs, world[2])) < checks.TINY:  # dividing by it could overflow
            raise ValidationError(
                f"its world scale {world[2]} has a zero, or as good as one, so nothing maps into "
                "its frame. Give it a scale other than zero, and hide it with visible = False.",
                self,
            )
        return world

    def _checked_scale(self, value: float | VectorLike) -> Vec:
        if hasattr(value, "__len__"):
            return checks.vector(value, "scale", self, MAX_SCALE)
        factor = checks.number(value, "scale", self, -MAX_SCALE, MAX_SCALE)
        return factor, factor, factor


class Group(Node):
    """A node that only holds others."""


class Scene(Node):
    """The root of what is drawn. Bodies simulate whether or not they are in one."""
