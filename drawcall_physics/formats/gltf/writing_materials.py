"""Writes physics materials and collision groups, whose meaning depends on the whole scene."""

from collections.abc import Sequence

from drawcall_physics.formats.gltf.contact_rules import COMBINE_RULES
from drawcall_physics.formats.gltf.entries import PHYSICS
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.material import ALL, PhysicsMaterial
from drawcall_physics.shapes.owner import Part

_RULES: dict[str | None, str | None] = {ours: theirs for theirs, ours in COMBINE_RULES.items()}


class MaterialWriter:
    """Adds the materials of `parts` to a draft."""

    def __init__(self, draft: Draft, parts: Sequence[Part]) -> None:
        self._draft = draft
        # With no rule named we take the greater restitution, and glTF the average. So "maximum"
        # is written out, but unlike no rule it wins over "multiply".
        materials = {part.material for part in parts}
        self._multiplies = any(each.restitution_combine == "multiply" for each in materials)
        self._unruled = {each.restitution for each in materials if not each.restitution_combine}

    def fields(self, node: Node, material: PhysicsMaterial) -> Json:
        """What a collider says of its material."""
        static = material.friction if material.static_friction is None else material.static_friction
        entry: Json = {
            "staticFriction": static,
            "dynamicFriction": material.friction,
            "restitution": material.restitution,
        }
        if material.friction_combine in _RULES:  # a weak average is glTF's own default
            entry["frictionCombine"] = _RULES[material.friction_combine]
        if (rule := self._restitution_rule(material, node)) in _RULES:
            entry["restitutionCombine"] = _RULES[rule]
        if material.rolling_friction or material.spinning_friction:
            self._draft.withhold("glTF has no rolling or spinning friction", node)
        if material.surface_velocity != (0, 0, 0) or material.one_way is not None:
            self._draft.withhold("glTF has no running or one-way surfaces", node)
        if material.surface is not None:
            self._draft.withhold("glTF has no surface names", node)
        return {"physicsMaterial": self._draft.share("physicsMaterials", entry, PHYSICS)}

    def _restitution_rule(self, material: PhysicsMaterial, node: Node) -> str | None:
        if material.restitution_combine or not self._multiplies:
            return material.restitution_combine or "max"
        if len(self._unruled) == 1:  # the average of equal values is their maximum
            return None
        self._draft.withhold(
            'a restitution with no combine rule gets "max", which wins over "multiply"', node
        )
        return "max"


class FilterWriter:
    """Adds the collision groups of `parts` to a draft, as named systems."""

    def __init__(self, draft: Draft, parts: Sequence[Part]) -> None:
        self._draft = draft
        masks = sorted({mask for part in parts for mask in part.groups})
        self._filtered = masks != [ALL]
        # Bits that no mask tells apart are one system, named after the lowest of them.
        lowest = {tuple(mask >> bit & 1 for mask in masks): bit for bit in reversed(range(32))}
        self._bits = sorted(lowest.values())

    def fields(self, part: Part) -> Json:
        """What a collider or a trigger says of its groups."""
        if not self._filtered:
            return {}
        member_of, accepted = (
            [f"group {bit}" for bit in self._bits if mask >> bit & 1] for mask in part.groups
        )
        entry = {"collisionSystems": member_of, "collideWithSystems": accepted}
        return {"collisionFilter": self._draft.share("collisionFilters", entry, PHYSICS)}
