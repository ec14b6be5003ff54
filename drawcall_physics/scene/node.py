"""Node, and the plain containers Group and Scene."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Never, Self, TypedDict

from drawcall_physics.attributes import Guarded, unknown_keyword
from drawcall_physics.errors import ValidationError, printable
from drawcall_physics.interruptions import HeldSignals, is_cutting_in, uninterrupted
from drawcall_physics.math import checks, turns
from drawcall_physics.math import transform as tf
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import MAX_SCALE
from drawcall_physics.math.matrix44 import Matrix44, frozen_matrix
from drawcall_physics.math.pose import Pose, pose_of
from drawcall_physics.math.quaternion import Quaternion, bound_quaternion
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Transform, Vec
from drawcall_physics.math.vector3 import Vector3, bound_vector3, frozen_vector3, vector3
from drawcall_physics.scene import copying, disposal, paths
from drawcall_physics.scene.bounds import Bounds, bounds_below
from drawcall_physics.scene.place import Facts, Place
from drawcall_physics.scene.removal import local_for, remove
from drawcall_physics.scene.rescaling import plan_adoption, rescale

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


class Placement(TypedDict, total=False):
    """The keywords that every node takes, but for `enabled`."""

    name: str
    position: VectorLike
    quaternion: VectorLike
    scale: float | VectorLike
    visible: bool


class NodeOptions(Placement, total=False):
    """The keywords that every node takes."""

    enabled: bool


_ASSIGN_LOCAL = "Assign position, quaternion or scale."


class Node(Guarded):
    """A named place in the scene graph, with children that move along with it.

    position (m), quaternion (xyzw) and scale are relative to the parent. `visible` is for
    renderers, and hides the node's children too; it changes no physics. `enabled` is for physics,
    and hides nothing.

    >>> from drawcall_physics import Node
    >>> table = Node(name="table", position=(2, 0, 0))
    >>> cup = Node(name="cup", position=(0, 1, 0))
    >>> table.add(cup)
    <Node table>
    >>> table.position.x = 5
    >>> cup.path, cup.world_position
    ('table/cup', Vector3([5.0, 1.0, 0.0]))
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
        "forward": "Call look_at(target).",
    }

    # The only private name of any node. A class attribute of that name would slow every read.
    _drawcall: Place
    __place__: ClassVar[type[Place]] = Place

    def __init_subclass__(cls, inner: type[Place] | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if inner is not None:
            cls.__place__ = inner

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        node = object.__new__(cls)
        node._drawcall = cls.__place__(node)
        return node

    def __init__(
        self,
        *,
        name: str = "",
        position: VectorLike = ZERO,
        quaternion: VectorLike = UNTURNED,
        scale: float | VectorLike = ONE,
        visible: bool = True,
        enabled: bool = True,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise unknown_keyword(type(self), next(iter(unknown)))
        if name != "":
            self.name = name
        if visible is not True:
            self.visible = visible
        if enabled is not True:
            self._drawcall.set_enabled(enabled)
        if position is not ZERO or quaternion is not UNTURNED or scale is not ONE:
            self._drawcall.local = (
                checks.vector(position, "position", self),
                UNTURNED
                if quaternion is UNTURNED
                else checks.rotation(quaternion, "quaternion", self),
                ONE if scale is ONE else _checked_scale(scale, self),
                None,
            )

    def __repr__(self) -> str:
        return printable(f"<{type(self).__name__} {self.path}>")

    def __copy__(self) -> Self:
        return self.clone()

    @property
    def name(self) -> str:
        """What `find`, paths and messages call it."""
        return self._drawcall.name

    @name.setter
    def name(self, value: str) -> None:
        if self._drawcall.parent is None and type(value) is str:
            self._drawcall.name = value
            paths.EDITS[0] += 1
        else:
            paths.rename(self._drawcall, str(checks.instance(value, "name", str)))

    @property
    def visible(self) -> bool:
        """Whether renderers draw it and the nodes below it."""
        return self._drawcall.visible

    @visible.setter
    def visible(self, value: bool) -> None:
        if checks.flag(value, "visible", self) != self._drawcall.visible:
            self._drawcall.visible = not self._drawcall.visible
            self._drawcall.log_look(self._drawcall)

    @property
    def enabled(self) -> bool:
        """Whether it is enabled. It takes part in the physics only if its ancestors are too."""
        return self._drawcall.is_enabled()

    def set_enabled(self, enabled: bool) -> None:
        """Enable or disable the physics of this subtree. Each node keeps its own `enabled`."""
        self._drawcall.set_enabled(enabled)

    @property
    def disposed(self) -> bool:
        """Whether it has been disposed."""
        return self._drawcall.disposed

    def dispose(self) -> None:
        """Remove it from its parent for good, and dispose every physics object in its subtree.

        A second call does nothing.
        """
        registries = disposal.registries_of(self._drawcall)
        if registries and is_cutting_in():
            registries[0].postponed.append(partial(disposal.dispose, self._drawcall, registries))
        else:
            disposal.dispose(self._drawcall, registries)

    # Hierarchy

    @property
    def parent(self) -> Node | None:
        """The node that this one is a child of, if any."""
        parent = self._drawcall.parent
        return None if parent is None else parent.node

    @property
    def children(self) -> tuple[Node, ...]:
        """The direct children, in the order that they were added."""
        return tuple([place.node for place in self._drawcall.children])

    @property
    def path(self) -> str:
        """The names from the root down, joined by "/". An unnamed node shows its class.

        If an earlier sibling, or an earlier root of its world, has the same name, the node adds its
        id, as in "crate#7", or else a count, as in "leg[1]". A backslash escapes such characters
        within a name.
        """
        return paths.path_of(self._drawcall)

    def add(self, *children: Node, index: int | None = None) -> Self:
        """Make these nodes children of this one, keeping their local transforms. Returns self.

        They go last, or else at `index` among the other children, as in `list.insert`. A node
        that comes back from remove() gets the local transform that it had here.
        """
        own = self._drawcall
        own.check_usable()
        for child in children:
            place = child._drawcall if isinstance(child, Node) else _place_of_child(child, self)
            own.check_adoptable(place)
            if place.watched:
                place.validate(own, local_for(place, own) if place.removal else place.local)
        if index is not None:
            index = _checked_index(index, self, children)
        elif len(children) == 1 and place.is_loose():
            place.relink(own)
            return self
        with HeldSignals():
            fit_joints = plan_adoption(own, [child._drawcall for child in children])
            for child in children:
                place = child._drawcall
                if place.is_loose():
                    place.relink(own)
                else:
                    place.commit(own, local_for(place, own))
            fit_joints()
            if index is not None:
                own.reorder([child._drawcall for child in children], index)
        return self

    @uninterrupted
    def attach(self, child: Node, *, index: int | None = None) -> Self:
        """Make the node a child of this one, keeping its world transform. Returns self.

        It goes last, or else at `index`, as for add().
        """
        own = self._drawcall
        own.check_usable()
        place = _place_of_child(child, self)
        own.check_adoptable(place)
        local = place.local_under(own.invertible_world(), place.world_transform())
        if place.watched:
            place.validate(own, local)
        index = None if index is None else _checked_index(index, self, (child,))
        dependents = place.dependents_below()
        for other in dependents:
            other.before_attach()
        place.commit(own, local)
        for other in dependents:
            other.after_attach()
        if index is not None:
            own.reorder([place], index)
        return self

    @uninterrupted
    def remove(self, *children: Node) -> Self:
        """Take these children away, without disposing them. Returns self.

        A prepared body keeps its world transform, and so does a group that holds one.
        """
        for child in children:
            if _place_of_child(child, self).parent is not self._drawcall:
                raise ValidationError(
                    f"it is not a child of {self.path}. Remove it from its own parent.", child
                )
            child._drawcall.check_detachable()
        for place in dict.fromkeys(child._drawcall for child in children):
            remove(place)
        return self

    def traverse(self) -> Iterator[Node]:
        """This node and all below it, each before its children."""
        return (place.node for place in self._drawcall.traverse())

    def find(self, name: str) -> Node | None:
        """The node with that path, here or below; else the first of that name; else None.

        A path is a node's `path`, or the part of it below this node.
        """
        place = paths.find([self._drawcall], checks.instance(name, "name", str, self))
        return None if place is None else place.node

    def clone(self, *, world: PhysicsWorld | None = None, enabled: bool | None = None) -> Self:
        """A parentless copy of this node and all below it.

        Settings and current velocities are copied, listeners are not. A joint between two of its
        bodies is copied wherever it hangs. In your own attributes, containers, vectors and
        arrays are copied, nodes of the subtree become their copies, and other objects are shared.

        world: where the copy's physics goes, if not into the same world.
        enabled: the copy's `enabled`. A disabled copy, as for a clipboard, disturbs nothing.
        """
        if world is not None and not hasattr(world, "_PROVIDER"):
            raise checks.wrong_type(world, "world", "a PhysicsWorld", self)
        enabled = None if enabled is None else checks.flag(enabled, "enabled", self)
        clone: Self = copying.clone(self._drawcall, world, enabled)
        return clone

    # Transform

    @property
    def position(self) -> Vector3:
        """Where the node is in its parent's frame (m). `node.position.x = 1` moves it."""
        return bound_vector3(self._drawcall.local_transform()[0], self, "position")

    @position.setter
    def position(self, value: VectorLike) -> None:
        self._drawcall.check_movable()
        _, quaternion, scale, shear = self._drawcall.local_transform()
        self._drawcall.move((checks.vector(value, "position", self), quaternion, scale, shear))
        self._drawcall.removal = None
        self._drawcall.position_assigned()

    @property
    def quaternion(self) -> Quaternion:
        """How the node is turned in its parent's frame (xyzw). It is kept at unit length."""
        return bound_quaternion(self._drawcall.local_transform()[1], self, "quaternion")

    @quaternion.setter
    def quaternion(self, value: VectorLike) -> None:
        self._drawcall.check_movable()
        position, _, scale, shear = self._drawcall.local_transform()
        self._drawcall.move((position, checks.rotation(value, "quaternion", self), scale, shear))
        self._drawcall.removal = None

    @property
    def scale(self) -> Vector3:
        """The factors along the node's own axes. Assign a number to scale evenly."""
        return bound_vector3(self._drawcall.local[2], self, "scale")

    @scale.setter
    def scale(self, value: float | VectorLike) -> None:
        place = self._drawcall
        place.check_detachable()
        position, quaternion, _, _ = place.local_transform()
        local = position, quaternion, _checked_scale(value, self), None
        if place.watched and local[2:] != place.local[2:]:
            rescale(place, local)
        else:
            place.move(local)
        place.removal = None

    @property
    def matrix(self) -> Matrix44:
        """From the node's frame to its parent's, with the translation in the last row."""
        return frozen_matrix(tf.to_matrix(self._drawcall.local_transform()))

    @property
    def matrix_world(self) -> Matrix44:
        """From the node's frame to the world's. It is always current."""
        return frozen_matrix(tf.to_matrix(self._drawcall.world_transform()))

    @property
    def render_matrix(self) -> Matrix44:
        """matrix_world between the last two steps, by `world.alpha`. Draw with this one."""
        anchor, offset = self._drawcall.anchorage()
        frame = IDENTITY if anchor is None else anchor.rendered()
        return frozen_matrix(tf.to_matrix(tf.compose(frame, offset)))

    @property
    def world_position(self) -> Vector3:
        """The node's origin in world space (m)."""
        return frozen_vector3(self._drawcall.world_transform()[0])

    @property
    def world_pose(self) -> Pose:
        """The node's position and rotation in world space, without its scale."""
        return pose_of(self._drawcall.world_transform()[:2])

    @property
    def forward(self) -> Vector3:
        """The unit vector that it faces, in world axes: its +Z, or the +X of a Z-up car."""
        _, quaternion, scale, shear = self._drawcall.invertible_world()
        way = tf.apply((ZERO, quaternion, scale, shear), self._drawcall.forward_and_up()[0])
        return frozen_vector3(vector3(way).normalized.tolist())

    def look_at(self, target: VectorLike, up: VectorLike | None = None) -> None:
        """Turn it so that `forward` points at a world point (m), with its top nearest to `up`.

        By default `up` is +Y, but at or below a body whose world's gravity is mainly along Z, it is
        the end of Z that opposes that. A sensor that is below no body yet goes by the default
        world. A body whose pose the solver owns is teleported.
        """
        place = self._drawcall
        place.check_usable()
        up = place.upward() if up is None else up
        target, up = checks.vector(target, "target", self), checks.direction(up, "up", self)
        way = vector3(target) - place.world_transform()[0]
        if not way.any():
            raise ValidationError(f"it is at the target {target}. Name another point.", self)
        parent: Transform = IDENTITY if place.parent is None else place.parent.invertible_world()
        above = ZERO, *parent[1:]
        wanted = (vector3(tf.unapply(above, one)).normalized.tolist() for one in (way.tolist(), up))
        own = (tf.times(one, tf.signs(place.local[2])) for one in place.forward_and_up())
        place.turn_to(tf.multiply(turns.facing(*wanted), tf.conjugate(turns.facing(*own))))

    def get_bounds(self) -> Bounds | None:
        """The tight world box around the meshes and colliders here and below, or None without any.

        Hidden and disabled ones count too. A plane makes it infinite.
        """
        return bounds_below(self._drawcall)

    def local_to_world(self, point: VectorLike) -> Vector3:
        """A point of the node's frame, in world space."""
        return vector3(
            tf.apply(self._drawcall.world_transform(), checks.vector(point, "point", self))
        )

    def world_to_local(self, point: VectorLike) -> Vector3:
        """A point of world space, in the node's frame."""
        return vector3(
            tf.unapply(self._drawcall.invertible_world(), checks.vector(point, "point", self))
        )


def survey(root: Node) -> dict[Node, Facts]:
    """The facts of `root` and all below it, each before its children."""
    return {place.node: place.facts() for place in root._drawcall.traverse()}


def _checked_scale(value: float | VectorLike, node: Node) -> Vec:
    if hasattr(value, "__len__"):
        return checks.vector(value, "scale", node, MAX_SCALE)
    factor = checks.number(value, "scale", node, -MAX_SCALE, MAX_SCALE)
    return factor, factor, factor


def _checked_index(index: int, parent: Node, children: tuple[Node, ...]) -> int:
    own, moved = parent._drawcall, {child._drawcall for child in children}
    others = len(own.children) - sum(place.parent is own for place in moved)
    return checks.integer(index, "index", parent, -others, others)


def _place_of_child(child: Node, parent: Node) -> Place:
    if not isinstance(child, Node):
        raise checks.wrong_type(child, "a child", "a Node", parent)
    return child._drawcall


class Group(Node):
    """A node that only holds others."""


class Scene(Node):
    """The root of what is drawn. Bodies simulate whether or not they are in one."""
