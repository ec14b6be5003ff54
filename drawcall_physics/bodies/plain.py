"""The short way to describe a body of unscaled primitive colliders, as most bodies are."""

from typing import Any

from drawcall_physics.math.limits import MAX_SIZE
from drawcall_physics.math.transform import IDENTITY, ONE, Transform
from drawcall_physics.shapes.baking import PRIMITIVES
from drawcall_physics.shapes.colliders import ColliderPlace
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, masks
from drawcall_physics.shapes.owner import Description, Part


def describe_plain(body: Any, world_scale: Transform) -> Description | None:
    """What `describe_anew` gives, or None. Each of the body's children must have a recipe."""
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


def any_meshes(description: Description) -> bool:
    """Whether a part is built from a geometry, which a shared recipe would keep alive."""
    for part in description.parts:  # noqa: SIM110, as a generator takes four times as long
        if part.form[0] not in PRIMITIVES:
            return True
    return False
