"""Writes bodies, and their colliders' shapes, materials and filters."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations_with_replacement

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.member import BodyFacts
from drawcall_physics.formats.usd.sheet import Prim, Sheet
from drawcall_physics.formats.usd.values import DEGREE
from drawcall_physics.formats.usd.writing_looks import LookWriter
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import LARGEST, MIN_INERTIA
from drawcall_physics.math.transform import IDENTITY, ONE, Transform
from drawcall_physics.scene.geometry import BoxGeometry, Geometry
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.baking import PRIMITIVES, SURFACES, bake
from drawcall_physics.shapes.colliders import Form
from drawcall_physics.shapes.material import PhysicsMaterial
from drawcall_physics.shapes.owner import PartFacts

_LEAST = 1e-6, 1e-9  # kg and kg·m², for a link without any; in USD, 0 means unset
_LOSSES: dict[str, Callable[[RigidBody], object]] = {
    "USD has no axis locks": lambda body: body.lock_translation + body.lock_rotation,
    "USD has no constant forces": lambda body: (
        body.constant_force.any() or body.constant_torque.any()
    ),
    "USD has no can_sleep setting": lambda body: not body.can_sleep,
    "USD has no gravity scale but 0 and 1": lambda body: body.gravity_scale not in (0, 1),
    "USD has no speculative CCD": lambda body: body.ccd == "speculative",
    "USD has no velocity-driven kinematic bodies": lambda body: body.type == "kinematic_velocity",
}


def pieces_of(facts: PartFacts) -> Iterator[tuple[Form, Transform]]:
    """Each shape that makes a part, and its place in the body's rigid frame."""
    part = facts.part
    if part.form[0] in PRIMITIVES:
        yield part.form, (*part.pose, ONE, None)
    elif part.form[0] in SURFACES:
        yield ("none", part.form[1]), part.placed
    elif part.form[0] == "bounds":  # a sheared box
        (_, *size), (middle, turn) = bake(facts.form, IDENTITY, facts.node)
        yield ("convexHull", BoxGeometry(*size)), tf.compose(part.placed, (middle, turn, ONE, None))
    else:  # the very pieces that are simulated, so that no reader has to find its own
        yield from ((("convexHull", hull), part.placed) for hull in facts.hulls)


class BodyWriter:
    """Call `finish` at the end. `shapes` has the collider prims of each body."""

    def __init__(self, sheet: Sheet, looks: LookWriter) -> None:
        self._sheet, self._looks = sheet, looks
        self._materials: dict[PhysicsMaterial, Prim] = {}
        self._groups: dict[tuple[int, int], list[Prim]] = {}
        self._apart: dict[tuple[Node, Node], None] = {}
        self.shapes: dict[Node, list[Prim]] = {}

    def body(self, prim: Prim, body: RigidBody, facts: BodyFacts) -> None:
        """A static body is only its colliders."""
        for other in facts.ignored:
            self.keep_apart(body, other)
        if body.type == "static":
            return
        for what in (what for what, applies in _LOSSES.items() if applies(body)):
            self._sheet.withhold(what, body)
        prim.apply("PhysicsRigidBodyAPI", "PhysicsMassAPI")
        self._mass(prim, body, facts)
        if body.type != "dynamic":
            prim.set("physics:kinematicEnabled", "bool", True)
            if facts.owner is not None and facts.owner.type != "static":
                self._sheet.withhold("in USD a kinematic body rides on no other", body)
            return
        back = tf.conjugate(facts.world[1])
        linear, angular = (tf.rotate(back, part) for part in facts.velocity)
        prim.set("physics:velocity", "vector3f", linear)
        prim.set("physics:angularVelocity", "vector3f", tuple(x / DEGREE for x in angular))
        if body.is_sleeping:
            prim.set("physics:startsAsleep", "uniform bool", True)
        for name, kind, value in (
            ("linearDamping", "float", body.linear_damping),
            ("angularDamping", "float", body.angular_damping),
            ("disableGravity", "bool", not body.gravity_scale or body.mass == math.inf),
            ("enableCCD", "bool", body.ccd in (True, "swept")),
        ):
            if value:
                prim.apply("PhysxRigidBodyAPI")
                prim.set(f"physxRigidBody:{name}", kind, value)

    def _mass(self, prim: Prim, body: RigidBody, facts: BodyFacts) -> None:
        mass, center, moments, axes = facts.mass_properties
        if body.type == "dynamic" and not all(0 < x < math.inf for x in (mass, *moments)):
            self._sheet.withhold("USD has no mass or inertia that is 0 or infinite", body)
        prim.set("physics:mass", "float", min(mass, LARGEST) or _LEAST[0])
        prim.set("physics:centerOfMass", "point3f", tuple(center))
        moments = tuple(min(x, LARGEST) if x > MIN_INERTIA else _LEAST[1] for x in moments)  # type: ignore[assignment]
        prim.set("physics:diagonalInertia", "float3", moments)
        prim.set("physics:principalAxes", "quatf", axes)

    def collider(
        self, prim: Prim, body: Node, facts: PartFacts, form: Form, local: Transform
    ) -> None:
        prim.apply("PhysicsCollisionAPI", "MaterialBindingAPI")
        if isinstance(form[-1], Geometry):
            self._looks.mesh(prim, form[1])
            prim.place(local)
            prim.apply("PhysicsMeshCollisionAPI")
            prim.set("physics:approximation", "uniform token", form[0])
        else:
            self._looks.primitive(prim, form, local)
        prim.set("purpose", "uniform token", "guide")
        prim.relate("material:binding:physics", [self._material(facts.part.material, facts.node)])
        self._groups.setdefault(facts.part.groups, []).append(prim)
        self.shapes.setdefault(body, []).append(prim)

    def _material(self, material: PhysicsMaterial, node: Node) -> Prim:
        is_plain = not (material.rolling_friction or material.spinning_friction or material.surface)
        if not is_plain or material.surface_velocity != (0, 0, 0) or material.one_way is not None:
            what = (
                "USD has no rolling or spinning friction, and no named, running or one-way surfaces"
            )
            self._sheet.withhold(what, node)
        if material not in self._materials:
            prim = self._sheet.scope("PhysicsMaterials").extra("material", "Material")
            prim.apply("PhysicsMaterialAPI", "PhysxMaterialAPI")
            static = (
                material.friction if material.static_friction is None else material.static_friction
            )
            prim.set("physics:staticFriction", "float", static)
            prim.set("physics:dynamicFriction", "float", material.friction)
            prim.set("physics:restitution", "float", material.restitution)
            prim.set("physics:density", "float", material.density)
            rules = material.friction_combine or "average", material.restitution_combine or "max"
            for name, rule in zip(("friction", "restitution"), rules, strict=True):
                mode = rule.removeprefix("weak_")
                prim.set(f"physxMaterial:{name}CombineMode", "uniform token", mode)
            self._materials[material] = prim
        return self._materials[material]

    def keep_apart(self, one: Node, other: Node) -> None:
        if (other, one) not in self._apart:
            self._apart[one, other] = None

    def finish(self, prims: Mapping[Node, Prim]) -> None:
        """Write the filters. `prims` has that of each moving body."""
        targets: dict[Prim, list[Prim]] = {}
        for pair in self._apart:
            ours, theirs = ([prims[x]] if x in prims else self.shapes.get(x, []) for x in pair)
            for prim in ours if theirs else ():
                targets.setdefault(prim, []).extend(theirs)
        for prim, others in targets.items():
            prim.apply("PhysicsFilteredPairsAPI")
            prim.relate("physics:filteredPairs", others)
        filtered: dict[tuple[int, int], dict[tuple[int, int], None]] = {}
        for one, other in combinations_with_replacement(self._groups, 2):
            if not (one[0] & other[1] and other[0] & one[1]):
                filtered.setdefault(one, {})[other] = filtered.setdefault(other, {})[one] = None
        groups = {
            masks: self._sheet.scope("CollisionGroups").extra("group", "PhysicsCollisionGroup")
            for masks in filtered
        }
        for masks, group in groups.items():
            group.relate("collection:colliders:includes", self._groups[masks])
            group.relate("physics:filteredGroups", map(groups.__getitem__, filtered[masks]))
