"""A file's physics materials and collision filters, as PhysicsMaterials and CollisionGroups."""

from dataclasses import replace

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import (
    ALL,
    DEFAULT_MATERIAL,
    CollisionGroups,
    CombineRule,
    PhysicsMaterial,
)

_RULES: dict[str | None, CombineRule] = {
    "average": "average",
    "minimum": "min",
    "maximum": "max",
    "multiply": "multiply",
}
# The last group is in every filter, so that a collider without a filter hits all.
_GROUPS = 31


def assign_materials(document: Document, colliders: list[tuple[Entry, Collider]]) -> None:
    """Give each collider the `physicsMaterial` that its entry refers to."""
    table = document.table("extensions", PHYSICS, "physicsMaterials")
    chosen = {
        collider: user.follow("physicsMaterial", table)
        for user, collider in colliders
        if "physicsMaterial" in user
    }
    materials = {entry: _material(entry) for entry in dict.fromkeys(chosen.values())}
    in_use = [*materials.values(), *[DEFAULT_MATERIAL] * (len(chosen) < len(colliders))]

    # Where neither side has a rule, a file means the average restitution and we take the greater.
    # Naming "average" on the greater side mends that, unless it would overrule another material.
    least = min((m.restitution for m in in_use if m.restitution_combine is None), default=0)
    overrules = any(m.restitution_combine not in (None, "average") for m in in_use)
    for entry, material in materials.items():
        if material.restitution_combine is None and material.restitution > least:
            if overrules:
                document.note(
                    "two materials without a restitutionCombine bounce by the greater value, not "
                    "the average, because others in the file have one. Give one to",
                    entry,
                )
            else:
                materials[entry] = replace(material, restitution_combine="average")
    for collider, entry in chosen.items():
        collider.set_material(materials[entry])


def assign_groups(document: Document, colliders: list[tuple[Entry, Collider]]) -> None:
    """Give each collider groups that act as the `collisionFilter` that its entry refers to.

    A group per system could not express deny lists. So each group stands for the filters that
    are refused by the same filters.
    """
    table = document.table("extensions", PHYSICS, "collisionFilters")
    chosen = {
        collider: user.follow("collisionFilter", table)
        for user, collider in colliders
        if "collisionFilter" in user
    }
    filters = {entry: _Filter(entry) for entry in dict.fromkeys(chosen.values())}
    document.spend("collision filters", len(filters), "collisionFilters")
    bits: dict[tuple[Entry, ...], int] = {}
    memberships, masks = {}, dict.fromkeys(filters, ALL)
    for entry, own in filters.items():
        refusers = tuple(key for key, other in filters.items() if not other.accepts(own))
        memberships[entry] = bits.setdefault(refusers, 1 << len(bits))
        if len(bits) > _GROUPS:
            raise entry.flaw(
                f"takes the file past the limit of {_GROUPS} kinds of collider that filters tell "
                "apart. Use fewer collision systems"
            )
        for refuser in refusers:
            masks[refuser] &= ~memberships[entry]
    for collider, entry in chosen.items():
        collider.set_collision_groups(CollisionGroups(memberships[entry], masks[entry]))


class _Filter:
    def __init__(self, entry: Entry) -> None:
        self.systems = set(entry.texts("collisionSystems"))
        self.denied = set(entry.texts("notCollideWithSystems"))
        self.allowed = set(entry.texts("collideWithSystems"))
        self.allows_all = "collideWithSystems" not in entry

    def accepts(self, other: "_Filter") -> bool:
        allowed = self.allows_all or not self.allowed.isdisjoint(other.systems)
        return allowed and self.denied.isdisjoint(other.systems)


def _material(entry: Entry) -> PhysicsMaterial:
    sliding, static = entry.number("dynamicFriction", 0.6), entry.number("staticFriction", 0.6)
    with entry.blamed():
        return PhysicsMaterial(
            friction=sliding,
            static_friction=None if static == sliding else static,
            restitution=entry.number("restitution", 0),
            friction_combine=_RULES.get(entry.choice("frictionCombine", _RULES, None)),
            restitution_combine=_RULES.get(entry.choice("restitutionCombine", _RULES, None)),
        )
