"""Which of a model's geoms touch which, and with what friction."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.mjcf.model import Model
from drawcall_physics.formats.systems import CollisionSystems, Filter
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import PhysicsMaterial

_MAX_KINDS = 1000  # of surface, each of which is compared with all the others
_MAX_IGNORED = 1_000_000


class _Surface(NamedTuple):
    contype: int
    conaffinity: int
    rubs: bool
    priority: int
    friction: float

    def meets(self, other: "_Surface") -> bool:
        return bool(self.contype & other.conaffinity or self.conaffinity & other.contype)


class Contacts:
    def __init__(self, model: Model, systems: CollisionSystems, findings: Findings) -> None:
        self._model, self._systems, self._findings = model, systems, findings
        columns = model.geom_contype, model.geom_conaffinity, model.geom_condim > 1
        rows = zip(*columns, model.geom_priority, model.geom_friction[:, 0], strict=True)
        self._surfaces = [_Surface(*(value.item() for value in row)) for row in rows]
        self._kinds = set(self._surfaces)
        if len(self._kinds) > _MAX_KINDS:
            raise Flaw(f"its geoms have more than {_MAX_KINDS:,} kinds of contact")
        self._rubbing = cache(self._find_rubbing)
        self._partners: dict[int, set[int]] = {}
        for pair in range(model.npair):
            first, second = int(model.pair_geom1[pair]), int(model.pair_geom2[pair])
            findings.note("a <pair> has the friction of its geoms", model.place("pair", pair))
            if not self._surfaces[first].meets(self._surfaces[second]):
                self._partners.setdefault(first, set()).add(second)
                self._partners.setdefault(second, set()).add(first)
        self.collides = [
            model.has("contact") and bool(own.contype or own.conaffinity or geom in self._partners)
            for geom, own in enumerate(self._surfaces)
        ]

    def adopt(self, geom: int, collider: Collider) -> None:
        """Give the geom's collider its material and its groups."""
        model, place = self._model, self._model.place("geom", geom)
        for table, what in ("geom_adhesion", "adhesion"), ("geom_surfacevel", "a moving surface"):
            if getattr(model, table)[geom].any():
                self._findings.cannot_map(what, place)
        collider.set_material(self._material(geom, place))
        if self._systems.admit(chosen := self._filter(geom)):
            self._systems.assign({collider: chosen})
        else:
            self._findings.cannot_map("a filter for which the world has no groups left", place)

    def _filter(self, geom: int) -> Filter:
        """MuJoCo needs one side's type in the other's affinity, and we need both sides to agree.

        So each bit of either mask is a system, which meets the same bit of the other mask.
        """
        own = self._surfaces[geom]
        systems = [*_bits("contype", own.contype), *_bits("conaffinity", own.conaffinity)]
        allowed = [*_bits("conaffinity", own.contype), *_bits("contype", own.conaffinity)]
        if geom in self._partners:
            systems.append(self._model.place("geom", geom))
            allowed += (self._model.place("geom", other) for other in self._partners[geom])
        return Filter(tuple(sorted(systems)), tuple(sorted(allowed)), ())

    def _material(self, geom: int, place: str) -> PhysicsMaterial:
        model = self._model
        friction, rule, is_exact = self._rubbing(self._surfaces[geom])
        if not is_exact:
            loss = "friction by condim or priority holds against some geoms only"
            self._findings.note(loss, place)
        turning = {}
        if model.geom_condim[geom] > 3 and (reach := model.geom_rbound[geom]):
            self._findings.note("spinning and rolling friction are approximated", place)
            _, spinning, rolling = model.geom_friction[geom] / reach
            turning["spinning_friction"] = spinning
            turning["rolling_friction"] = rolling * (model.geom_condim[geom] > 4)
        return PhysicsMaterial(friction, friction_combine=rule, **turning)

    def _find_rubbing(self, own: _Surface) -> tuple[float, Any, bool]:
        """The friction and the rule that come nearest to MuJoCo's, and whether they give it."""
        others = [other for other in self._kinds if own.meets(other)]
        lower = [other.friction for other in others if other.priority < own.priority]
        if lower:  # its own friction is to hold
            friction = own.friction * own.rubs
            is_least = friction < max(lower)
            return friction, "min" if is_least else "max", not is_least or friction <= min(lower)
        # Two geoms of condim 1 slide freely, but against any other the greater friction holds.
        if own.rubs or any(other.rubs and other.friction < own.friction for other in others):
            return own.friction, "max", own.rubs or all(other.rubs for other in others)
        return 0.0, "max", True

    def spare(self, bodies: Mapping[int, RigidBody]) -> None:
        """Keep bodies from touching their parents, and those that the file excludes."""
        model, welded = self._model, dict[int, list[int]]()
        touching = sorted({int(body) for body in model.geom_bodyid[self.collides]})
        for body in touching:
            welded.setdefault(int(model.body_weldid[body]), []).append(body)
        pairs = [
            (signature >> 16, signature & 0xFFFF) for signature in model.exclude_signature.tolist()
        ]
        for top, members in welded.items():
            if model.body_jntnum[top] > 1:  # with one joint between them, they are spared anyway
                above = welded.get(model.body_weldid[model.body_parentid[top]], ())
                tree = model.body_rootid[top]
                pairs += product(members, [one for one in above if model.body_rootid[one] == tree])
                if len(pairs) > _MAX_IGNORED:
                    raise Flaw(f"{model.place('body', top)} is welded to too many bodies")
        for first, second in pairs:
            if first != second:
                bodies[first].ignore_collisions(bodies[second])


def _bits(name: str, mask: int) -> Iterator[str]:
    return (f"{name} {1 << bit}" for bit in range(32) if mask >> bit & 1)
