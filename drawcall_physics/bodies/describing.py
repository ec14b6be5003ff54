"""A body's parts and mass, from the nodes below it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drawcall_physics.bodies.settings import given_mass, is_link
from drawcall_physics.bodies.soundness import check_sound
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.limits import MAX_SIZE
from drawcall_physics.math.transform import IDENTITY, ONE, Transform
from drawcall_physics.shapes.baking import PRIMITIVES, automatic_form, chosen_form
from drawcall_physics.shapes.colliders import ColliderPlace
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, masks
from drawcall_physics.shapes.owner import Description, Part

if TYPE_CHECKING:
    from drawcall_physics.bodies.member import BodyMember


_RECIPES_KEPT = 1024


def describe(body: BodyMember, world_scale: Transform) -> Description:
    """Most new bodies are a few bare primitives, like many others, and share one recipe."""
    if body.prepared or not body.children:
        return _describe_anew(body, world_scale)
    key, nodes = [world_scale, body.settings], []
    for child in body.children:
        if child.children or (recipe := child.recipe()) is None:
            return _describe_anew(body, world_scale)
        key += recipe, child.local
        nodes.append(child.node)
    recipes = body.registry.shapes.recipes
    known = recipes.get(recipe)
    if known is None or known[0] != key:  # comparing it all is far quicker than hashing it
        description = _describe_plain(body, world_scale) or _describe_anew(body, world_scale)
        if len(description.parts) != len(nodes) or _any_meshes(description):
            return description
        if body.registry.articulations and is_link(body.node):  # less is asked of a link
            return description
        try:
            check_sound(description, body.settings, body.node)
        except ValidationError:  # preparing will say so
            return description
        if len(recipes) >= _RECIPES_KEPT:
            recipes.clear()
        known = recipes[recipe] = key, world_scale, description.parts, description.assembly
    _, world_scale, parts, assembly = known
    return tuple.__new__(Description, (tuple(nodes), world_scale, parts, assembly, True))


def _describe_anew(body: BodyMember, world_scale: Transform) -> Description:
    settings = body.settings
    material, groups = settings.material, settings.collision_groups
    colliders, meshes = body.find_shapes(world_scale)
    parts, solid = [], body.is_solid()
    for collider, placed in colliders:
        own_material, own_groups, _ = collider.settings
        if body.has_on(collider):
            look = own_material or material, own_groups or groups
            form = chosen_form(collider.form, solid)
            parts.append(body.part(collider.node, form, placed, *look))
    if settings.colliders and not colliders:
        for mesh, placed in meshes:
            if body.has_on(mesh):
                form = automatic_form(mesh.geometry, settings.colliders, solid, placed)
                parts.append(body.part(mesh.node, form, placed, material, groups))
    return body.assemble(world_scale, parts, *given_mass(settings, world_scale[2]))


def _describe_plain(body: BodyMember, world_scale: Transform) -> Description | None:
    """The short way for unscaled primitives, or None. Each child must have a recipe."""
    if world_scale is not IDENTITY or body.settings.gyration_radius or body.settings.mass_scale:
        return None
    settings, nodes, parts, records = body.settings, [], [], []
    for child in body.children:
        placed = child.local
        if type(child) is not ColliderPlace:
            continue
        if not child.settings.enabled:
            return None
        if placed is not IDENTITY and (
            placed[2:] != (ONE, None) or max(map(abs, placed[0])) > MAX_SIZE
        ):
            return None
        material = child.settings.material or settings.material or DEFAULT_MATERIAL
        groups = masks(child.settings.collision_groups or settings.collision_groups)
        form, pose = child.form, placed[:2]
        nodes.append(child.node)
        parts.append(tuple.__new__(Part, (placed, form, pose, material, groups)))
        record = material._record
        if placed is not IDENTITY or record[-1]:
            record = material._record_at(placed)
        records.append((form, pose, record, groups))
    if not parts:
        return None
    assembly = body.registry.shapes.assemble(
        records, settings.mass, settings.center_of_mass, settings.inertia, settings.principal_axes
    )
    return tuple.__new__(Description, (tuple(nodes), IDENTITY, tuple(parts), assembly, False))


def _any_meshes(description: Description) -> bool:
    """Whether a part is built from a geometry, which a shared recipe would keep alive."""
    for part in description.parts:  # noqa: SIM110, as a generator takes four times as long
        if part.form[0] not in PRIMITIVES:
            return True
    return False


def successions(old: Description, new: Description) -> list[int | None]:
    """For each new part, the old one that it continues, if any."""
    before = {(old.nodes[index], part.form): index for index, part in enumerate(old.parts)}
    return [before.get((new.nodes[index], part.form)) for index, part in enumerate(new.parts)]
