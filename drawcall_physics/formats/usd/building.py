"""Makes the nodes of a stage. Only meshes and colliders get scale, so no body lies below any."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import UnsupportedError, ValidationError
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.usd.colliders import Fit, fitted
from drawcall_physics.formats.usd.masses import Source, mass_arguments
from drawcall_physics.formats.usd.plan import BodyPlan, Item, MassPlan, ShapePlan
from drawcall_physics.formats.usd.values import Units, is_animated, rigid
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MAX_COORDINATE
from drawcall_physics.math.transform import IDENTITY, UNTURNED, ZERO, Transform
from drawcall_physics.scene.mesh import Color, Mesh
from drawcall_physics.scene.node import Group, Node
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


@dataclass(eq=False, slots=True)
class Built:
    """A prim, or a copy of one, and what has become of it."""

    item: Item
    path: str
    parent: Any
    world: Transform
    node: Any = None
    owner: Built | None = None  # the body at or above it, or else the static collider
    collider: Collider | None = None
    color: Color | None = None
    parts: list[Built] | None = field(default=None, repr=False)  # the colliders of an owner

    def resolved(self, target: str) -> str:
        """Where a relationship that was read in a shared prim leads from this copy."""
        copy = self
        while copy is not None:
            for prefix in (None if copy is self else copy.item.source), copy.item.original:
                if prefix is not None and f"{target}/".startswith(f"{prefix}/"):
                    return copy.path + target[len(prefix) :]
            copy = copy.parent
        return target


class SceneBuilder:
    """Fills `root`. `built` has each prim by its path, and `owners` those that are bodies."""

    def __init__(
        self, root: Group, axes: Transform, world: PhysicsWorld | None, findings: Findings
    ) -> None:
        self.root, self.axes, self.world, self.findings = root, axes, world, findings
        self.built: dict[str, Built] = {}
        self.owners: list[Built] = []
        self._fits: dict[Any, Fit] = {}

    def build(self, tops: Sequence[Item], prototypes: Collection[str], units: Units) -> None:
        top = Built(Item("", ""), "", None, self.axes, self.root)
        stack = [(item, top) for item in reversed(tops)]
        while stack:
            item, parent = stack.pop()
            if item.original is None and item.path in prototypes:
                continue
            path = f"{parent.path}/{item.name}"
            try:
                built = self.built[path] = self._add(item, path, parent)
            except (ValidationError, UnsupportedError):
                with blamed(path):  # which is too slow to enter for each prim
                    raise
            if item.children:
                stack += [(child, built) for child in reversed(item.children)]
        self._weigh(units)

    def rehome(self, node: Node, parent: Node) -> None:
        """Give it another parent, and keep where it is and whether it shows."""
        node.visible = all(place.visible for place in node._drawcall.lineage())
        parent.attach(node)

    def _add(self, item: Item, path: str, parent: Built) -> Built:
        world = tf.compose(self.axes if item.resets else parent.world, item.local)
        color, owner = item.color or parent.color, parent.owner
        built = Built(item, path, parent, world, parent.node, owner, None, color)
        if item.local is not IDENTITY and not max(map(abs, world[0])) <= MAX_COORDINATE:
            raise Flaw(f"{path} is more than {MAX_COORDINATE:g} m from the origin")
        if item.joint is not None:
            return built
        shape, node = item.shape, None
        if item.body is not None:
            node = self._body(built, item.body)
        elif shape and shape.collision and not (owner and owner.item.body):
            node = RigidBody(type="static", colliders=False, world=self.world)
        if node is not None:
            built.owner, built.parts = built, []
            self.owners.append(built)
        local = _rigid_place(built)
        if node is None and shape and not item.children:
            built.node = self._leaf(built, shape, parent.node, local)
        else:
            built.node = _hung(node or Group(), parent.node, local)
            if shape:
                self._leaf(built, shape, built.node, IDENTITY)
        place = built.node._drawcall
        place.name, place.visible = item.name, item.visible
        if owner and item.body and item.body.is_kinematic:  # it would ride on the body above
            self.rehome(built.node, self.root)
        return built

    def _body(self, built: Built, plan: BodyPlan) -> RigidBody:
        kind: Any = "kinematic" if plan.is_kinematic else "dynamic"
        body = RigidBody(type=kind, colliders=False, world=self.world, **plan.options)
        is_moving = plan.linear != ZERO or plan.angular != ZERO
        if plan.is_kinematic:
            if _is_moved_by_samples(built):
                self.findings.cannot_map("time samples on a kinematic body", built.path)
            if is_moving:
                self.findings.cannot_map("a velocity on a kinematic body", built.path)
        elif plan.is_asleep:
            body.sleep()
        elif is_moving:
            turn = built.world[1]
            body.set_velocity(tf.rotate(turn, plan.linear), tf.rotate(turn, plan.angular))
        return body

    def _leaf(self, built: Built, shape: ShapePlan, parent: Node, local: Transform) -> Node:
        """The prim's mesh, below its collider if it has one."""
        owner, (_, _, scale, shear) = built.owner, built.world
        body = owner.item.body if owner else None
        use = "static" if body is None else "kinematic" if body.is_kinematic else "dynamic"
        if (fit := self._fits.get(key := (shape, scale, shear, use))) is None:
            fit = fitted(shape, (ZERO, UNTURNED, scale, shear), use, built.path, self.findings)
            self._fits[key] = fit
        mesh = Mesh(shape.surfaces.drawn)
        drawn = mesh._drawcall
        drawn.collide, drawn.texture = False, shape.texture
        drawn.color = shape.color or (built.color if shape.texture is None else None)
        if fit.collider is None or shape.collision is None or not owner or owner.parts is None:
            return _hung(mesh, parent, tf.compose(local, fit.drawn))
        collider = built.collider = fit.collider()
        _hung(mesh, _hung(collider, parent, tf.compose(local, fit.place)), fit.drawn)
        _, enabled, material, mass = shape.collision
        if density := mass.density or (body.mass.density if body else 0):
            material = _with_density(material or DEFAULT_MATERIAL, density)
        if material is not None:
            collider.set_material(material)
        if not enabled:
            collider.set_enabled(False)
        owner.parts.append(built)
        return collider

    def _weigh(self, units: Units) -> None:
        """Give the bodies their masses, and check them. One instance stands for all like it."""
        known: dict[Any, tuple[Any, ...]] = {}
        for built in self.owners:
            item, body = built.item, built.node
            plan = (item.body.mass, item.body.is_kinematic) if item.body else None
            key = id(item.children), item.shape, plan, built.world[2:]
            if key in known and not known[key]:
                continue
            with blamed(built.path):
                is_new = key not in known
                if is_new:
                    known[key] = _mass_arguments(built, plan[0], units) if plan else ()
                if known[key]:
                    body.set_mass(*known[key])
                if is_new:
                    body._drawcall.sound_description()  # raises what preparing it would


def _hung(node: Node, parent: Node, local: Transform) -> Node:
    """A new node has nothing for add() to check, which would take much of a load's time."""
    node._drawcall.local = local
    node._drawcall.relink(parent._drawcall)
    return node


def _is_moved_by_samples(built: Built) -> bool:
    """Whether time samples move it."""
    while built.parent is not None:
        if is_animated(built.item.prim):
            return True
        if built.item.resets:
            break
        built = built.parent
    return False


def _rigid_place(built: Built) -> Transform:
    """Its frame without scale, in that of its parent's node."""
    item, parent = built.item, built.parent
    while parent.item.joint is not None:  # which has no node, and no transform
        parent = parent.parent
    above = parent.world if parent.parent else IDENTITY
    if item.local is IDENTITY and parent.parent and not item.resets:
        return IDENTITY
    return tf.relative(rigid(above), rigid(built.world))


def _mass_arguments(body: Built, plan: MassPlan, units: Units) -> tuple[Any, ...]:
    frame, sources = rigid(body.world), []
    for part in body.parts or ():
        shape: Any = part.item.shape
        assert part.collider is not None
        # The MassAPI of a prim that is both is the body's.
        own = MassPlan() if part is body else shape.collision.mass
        sources.append((part.collider, Source(own, tf.relative(frame, part.world))))
    return mass_arguments(body.node, Source(plan, tf.relative(frame, body.world)), sources, units)


@lru_cache(256)
def _with_density(material: PhysicsMaterial, density: float) -> PhysicsMaterial:
    return replace(material, density=density)
