"""A file's physics materials and collision filters, as PhysicsMaterials and CollisionGroups."""

from dataclasses import replace

from drawcall_physics.formats.gltf.document import Document
from drawcall_physics.formats.gltf.entries import PHYSICS, Entry
from drawcall_physics.formats.systems import EVERY_GROUP, MAX_SYSTEMS, CollisionSystems, Filter
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import (
    DEFAULT_MATERIAL,
    CombineRule,
    PhysicsMaterial,
)

COMBINE_RULES: dict[str | None, CombineRule] = {
    "average": "average",
    "minimum": "min",
    "maximum": "max",
    "multiply": "multiply",
}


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
    least = min((m.restitution for m in in_use if m.restitution_combine is None), default=0)
    for entry, material in materials.items():
        if material.restitution_combine is None and material.restitution > least:
            materials[entry] = replace(material, restitution_combine="weak_average")
    for collider, entry in chosen.items():
        material, front = materials[entry], collider.material  # a plane may have one side only
        collider.set_material(replace(material, one_way=front.one_way) if front else material)


def assign_groups(
    document: Document, colliders: list[tuple[Entry, Collider]], systems: CollisionSystems
) -> None:
    """Give each collider groups that act as the `collisionFilter` that its entry refers to."""
    table = document.table("extensions", PHYSICS, "collisionFilters")
    chosen = {
        collider: user.follow("collisionFilter", table)
        for user, collider in colliders
        if "collisionFilter" in user
    }
    filters = {entry: _filter(entry) for entry in dict.fromkeys(chosen.values())}
    document.spend("collision filters", len(filters), "collisionFilters")
    if document.is_ours:
        filters = _with_all_groups(filters)
    # Those that spell out their groups go first, so that no name takes one of those.
    for entry, one in sorted(filters.items(), key=lambda pair: not pair[1].masks()):
        if not systems.admit(one):
            document.cannot_map(f"a collision system past the {MAX_SYSTEMS} of one world", entry)
            del filters[entry]
    systems.assign({each: filters[entry] for each, entry in chosen.items() if entry in filters})


def _with_all_groups(filters: dict[Entry, Filter]) -> dict[Entry, Filter]:
    """We write only one of the groups that act alike, so the default lists just a few for all."""
    few = tuple(sorted({name for one in filters.values() for name in one.names()}))
    if not ((default := Filter(few, few, ())).masks() and default in filters.values()):
        return filters
    return {
        entry: one._replace(
            systems=EVERY_GROUP if one.systems == few else one.systems,
            allowed=EVERY_GROUP if one.allowed == few else one.allowed,
        )
        for entry, one in filters.items()
    }


def _filter(entry: Entry) -> Filter:
    systems, allowed, denied = (
        tuple(sorted(set(entry.texts(key))))
        for key in ("collisionSystems", "collideWithSystems", "notCollideWithSystems")
    )
    return Filter(systems, allowed if "collideWithSystems" in entry else None, denied)


def _material(entry: Entry) -> PhysicsMaterial:
    sliding, static = entry.number("dynamicFriction", 0.6), entry.number("staticFriction", 0.6)
    with entry.blamed():
        return PhysicsMaterial(
            friction=sliding,
            static_friction=None if static == sliding else static,
            restitution=entry.number("restitution", 0),
            friction_combine=COMBINE_RULES.get(
                entry.choice("frictionCombine", COMBINE_RULES, None)
            ),
            restitution_combine=COMBINE_RULES.get(
                entry.choice("restitutionCombine", COMBINE_RULES, None)
            ),
        )
