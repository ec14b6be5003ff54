"""What a body is made of, and whether a body of its type can be made of that."""

from contextlib import suppress

from drawcall_physics.bodies.colliders import Collider
from drawcall_physics.bodies.owner import ColliderOwner, Description, Part
from drawcall_physics.bodies.settings import DEFAULTS
from drawcall_physics.bodies.shapes import PRIMITIVES, SURFACES, automatic_form
from drawcall_physics.errors import ValidationError
from drawcall_physics.math.limits import LARGEST, MIN_INERTIA, MIN_MASS
from drawcall_physics.math.transform import IDENTITY, Transform
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.placement import Placed

_RECIPES_KEPT = 1024


class ComposedBody(ColliderOwner):
    """Turns a body's colliders, or else its meshes, into parts and mass."""

    _settings = DEFAULTS

    def _describe(self, stretch: Transform) -> Description:
        """Most new bodies are a few bare primitives, like many others, and share one recipe."""
        if self._prepared:
            return self._describe_anew(stretch)
        key = [stretch, self._settings]
        for child in self._children:
            if child._children or (recipe := child._recipe()) is None:
                return self._describe_anew(stretch)
            key += recipe, child._local
        shapes = self._registry.shapes
        recipes = shapes.recipes
        latest, known = shapes.latest_recipe
        if key != latest:  # comparing is far quicker than hashing, and like follows like
            known = recipes.get(tuple(key))
        if known is not None:
            shapes.latest_recipe = key, known
            return tuple.__new__(Description, (tuple(self._children), *known))
        description = self._describe_anew(stretch)
        plain = all(part.form[0] in PRIMITIVES for part in description.parts)
        if plain and len(description.parts) == len(self._children):
            with suppress(ValidationError):
                self._check_sound(description)
                description = description._replace(sound=True)
            if len(recipes) >= _RECIPES_KEPT:
                recipes.clear()
            recipes[tuple(key)] = description[1:]
        return description

    def _describe_anew(self, stretch: Transform) -> Description:
        settings = self._settings
        material, groups = settings.material, settings.collision_groups
        colliders, meshes = self._survey(stretch)
        parts = []
        for collider, placed in colliders:
            own_material, own_groups, enabled = collider._settings
            if enabled:
                look = own_material or material, own_groups or groups
                parts.append(self._part(collider, collider._form, placed, *look))
        if settings.colliders and not colliders:
            static = settings.type == "static"
            for mesh, placed in meshes:
                form = automatic_form(mesh._geometry, settings.colliders, static, placed)
                parts.append(self._part(mesh, form, placed, material, groups))
        mass = settings.mass, settings.center_of_mass, settings.inertia, settings.principal_axes
        return self._assemble(stretch, parts, *mass)

    def _colliders(self) -> list[Collider | Mesh]:
        colliders, meshes = self._survey(IDENTITY)
        return [node for node, _ in colliders or (meshes if self._settings.colliders else ())]

    def _holds_scale_of(self, part: Placed) -> bool:
        return self._described is self._fitted or part in self._colliders()

    def _sound_description(self) -> Description:
        """The description, if a body of this type can be made of it. Queries do not ask that."""
        description = self._described or self._description()
        if not description.sound and description is not self._fitted:
            self._check_sound(description)
        return description

    def _check_sound(self, description: Description) -> None:
        if self._settings.type != "static":
            for node, part in zip(description.nodes, description.parts, strict=True):
                self._check_can_move(node, part)
        if self._settings.type == "dynamic":
            mass, _, moments, _ = description.assembly.mass_properties()
            self._check_mass(mass, min(moments))

    def _check_can_move(self, node: Collider | Mesh, part: Part) -> None:
        if part.form[0] == "plane":
            raise ValidationError(
                "a plane is endless, so it cannot move. Make its body static, or use a box.",
                node,
            )
        if part.form[0] in SURFACES and self._settings.type == "dynamic":
            raise ValidationError(
                f"a {part.form[0]} is only a surface, so a dynamic body cannot have one. Decompose "
                'it with "convex_decomposition", or make the body static or kinematic.',
                node,
            )

    def _check_mass(self, mass: float, least_moment: float) -> None:
        if mass == 0 or least_moment == 0:
            lack = "inertia" if mass else "mass"
            raise ValidationError(
                f"a dynamic body needs mass and inertia, and it has no {lack}. "
                "Add a Collider or a Mesh with volume and density, or give both mass and inertia.",
                self,
            )
        too_heavy = mass > LARGEST and self._settings.mass is None
        if mass < MIN_MASS or least_moment < MIN_INERTIA or too_heavy:
            raise ValidationError(
                f"its mass ({mass:g} kg) must be from {MIN_MASS:g} to {LARGEST:g}, and its least "
                f"moment ({least_moment:g} kg·m²) at least {MIN_INERTIA:g}. "
                "Change its size or density, or give mass and inertia.",
                self,
            )
