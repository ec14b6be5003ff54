"""Whether a body of some type can be made of some parts."""

from drawcall_physics.bodies.settings import BodySettings, is_link
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.limits import LARGEST, MIN_INERTIA, MIN_MASS
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.baking import SURFACES
from drawcall_physics.shapes.owner import Description, Part

_UNWIELDY = SURFACES | {"plane"}


def check_sound(description: Description, settings: BodySettings, body: Node) -> None:
    """Raise unless a body of these settings can be made of that."""
    if settings.type != "static":
        for index, part in enumerate(description.parts):
            if part.form[0] in _UNWIELDY:
                _check_can_move(description.nodes[index], part, settings)
    if settings.type == "dynamic":
        mass, _, moments, _ = description.assembly.mass_properties()
        _check_mass(mass, min(moments), settings, body)


def _check_can_move(node: Node, part: Part, settings: BodySettings) -> None:
    if part.form[0] == "plane":
        raise ValidationError(
            "a plane is endless, so it cannot move. Make its body static, or use a box.",
            node,
        )
    if part.form[0] in SURFACES and settings.type == "dynamic":
        raise ValidationError(
            f"a {part.form[0]} is only a surface, so a dynamic body cannot have one. Decompose "
            'it with "convex_decomposition", or make the body static or kinematic.',
            node,
        )


def _check_mass(mass: float, least_moment: float, settings: BodySettings, body: Node) -> None:
    if settings.mass is not None and (mass == 0 or least_moment < MIN_INERTIA) and is_link(body):
        return
    if mass == 0 or least_moment == 0:
        lack = "inertia" if mass else "mass"
        raise ValidationError(
            f"a dynamic body needs mass and inertia, and it has no {lack}. "
            "Add a Collider or a Mesh with volume and density, or give both mass and inertia.",
            body,
        )
    too_heavy = mass > LARGEST and settings.mass is None
    if mass < MIN_MASS or least_moment < MIN_INERTIA or too_heavy:
        raise ValidationError(
            f"its mass ({mass:g} kg) must be from {MIN_MASS:g} to {LARGEST:g}, and its least "
            f"moment ({least_moment:g} kg·m²) at least {MIN_INERTIA:g}. "
            "Change its size or density, or give mass and inertia.",
            body,
        )
