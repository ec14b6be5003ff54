"""Deformable: what ropes, cloth and soft bodies share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drawcall_physics.attributes import PASS_TO_CONSTRUCTOR
from drawcall_physics.bodies import ignoring
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.deformables.backend import FORCES, IMPULSES, POSITIONS, VELOCITIES
from drawcall_physics.deformables.member import DeformableMember
from drawcall_physics.math import checks
from drawcall_physics.math.buffers import filled
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_SPEED
from drawcall_physics.math.vector3 import Vector3, frozen_vector3
from drawcall_physics.runtime.backend import BEGIN, END
from drawcall_physics.runtime.listeners import Unsubscribe
from drawcall_physics.runtime.member import WorldObject
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.mesh import ColorLike, Drawn, TextureLike
from drawcall_physics.scene.node import Placement
from drawcall_physics.shapes.material import CollisionGroups, PhysicsMaterial

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


class DeformableOptions(Placement, total=False):
    """The keywords that every deformable takes."""

    mass: float | None
    material: PhysicsMaterial | None
    collision_groups: CollisionGroups | None
    linear_damping: float
    gravity_scale: float
    self_collision: bool
    solver_iterations: int | None
    can_sleep: bool
    enabled: bool
    color: ColorLike | None
    texture: TextureLike | None
    world: PhysicsWorld | None


class Deformable(WorldObject, Drawn, inner=DeformableMember):
    """Base of Rope, Cloth and SoftBody: particles that move by themselves, and get drawn.

    The node's world transform places the shape at rest when it is prepared, and is fixed from then
    on. Arrays are float32 and in world space, with a row for each particle. Reads take `out`.

    mass: kg; by default its material's density times its volume, or 0.2 kg/m² for cloth.
    material: only its friction and its density apply.
    linear_damping: the rate at which its particles slow down (1/s).
    self_collision: whether it collides with itself.
    solver_iterations: the substeps into which each step is divided, for it and all that touches
        it. By default, as many as keep it from stretching under its load.
    color, texture: as for a Mesh.
    """

    _ADVICE: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(
            ("mass", "self_collision", "solver_iterations", "can_sleep"), PASS_TO_CONSTRUCTOR
        ),
        **dict.fromkeys(
            ("velocity", "velocities"), "Call get_velocities() or set_velocities(...)."
        ),
        **dict.fromkeys(("friction", "density"), "Call set_material(PhysicsMaterial(...))."),
        "positions": "Call get_positions() or set_positions(...).",
    }
    _drawcall: DeformableMember

    def __init__(
        self,
        *,
        mass: float | None = None,
        material: PhysicsMaterial | None = None,
        collision_groups: CollisionGroups | None = None,
        linear_damping: float = 0,
        gravity_scale: float = 1,
        self_collision: bool = True,
        solver_iterations: int | None = None,
        can_sleep: bool = True,
        enabled: bool = True,
        color: ColorLike | None = None,
        texture: TextureLike | None = None,
        world: PhysicsWorld | None = None,
        **node: Unpack[Placement],
    ) -> None:
        own = self._drawcall
        if type(own) is DeformableMember:
            raise TypeError("Deformable is only a base class. Use Rope, Cloth or SoftBody.")
        super().__init__(**node)
        self.color, self.texture = color, texture
        own.settings = amended(
            own.settings,
            self,
            mass=mass,
            material=material,
            collision_groups=collision_groups,
            linear_damping=linear_damping,
            gravity_scale=gravity_scale,
            self_collision=self_collision,
            solver_iterations=solver_iterations,
            can_sleep=can_sleep,
            enabled=enabled,
        )
        own.registry = registry_for(world, self)
        own.matter(own.settings)
        own.enroll(own.registry)

    # Settings

    @property
    def mass(self) -> float:
        """The mass of all its particles (kg)."""
        own = self._drawcall
        own.check_usable()
        return own.matter(own.settings).mass

    @property
    def material(self) -> PhysicsMaterial | None:
        """Its material, or None for the default one."""
        return self._drawcall.settings.material

    @property
    def collision_groups(self) -> CollisionGroups | None:
        """Its groups, or None for all."""
        return self._drawcall.settings.collision_groups

    @property
    def linear_damping(self) -> float:
        """The rate at which its particles slow down (1/s)."""
        return self._drawcall.settings.linear_damping

    @property
    def gravity_scale(self) -> float:
        """The factor on the gravity that it feels."""
        return self._drawcall.settings.gravity_scale

    @property
    def self_collision(self) -> bool:
        """Whether it collides with itself."""
        return self._drawcall.settings.self_collision

    @property
    def solver_iterations(self) -> int | None:
        """The substeps of each step, or None for as many as its load needs."""
        return self._drawcall.settings.solver_iterations

    @property
    def can_sleep(self) -> bool:
        """Whether it may fall asleep."""
        return self._drawcall.settings.can_sleep

    def set_enabled(self, enabled: bool) -> None:
        """A disabled one is frozen and collides with nothing, but is drawn. Attachments pause."""
        self._drawcall.set_enabled(enabled)

    def set_material(self, material: PhysicsMaterial | None) -> None:
        """Set its friction, and the density that gives a rope or a soft body its mass."""
        self._drawcall.set(material=material)

    def set_collision_groups(self, collision_groups: CollisionGroups | None) -> None:
        """Set its collision groups, for contacts, triggers and queries. None is all groups."""
        self._drawcall.set(collision_groups=collision_groups)

    def set_linear_damping(self, linear_damping: float | None) -> None:
        """Set the rate at which its particles slow down (1/s)."""
        self._drawcall.set(linear_damping=linear_damping)

    def set_gravity_scale(self, gravity_scale: float | None) -> None:
        """Set the factor on the gravity that it feels."""
        self._drawcall.set(gravity_scale=gravity_scale)

    def ignore_collisions(self, other: RigidBody | Deformable, ignore: bool = True) -> None:
        """Let it and a body or another deformable pass through each other, or collide again."""
        ignoring.ask(self, other, ignore)

    # Particles

    def get_positions(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The particles' (N, 3) positions in world space (m)."""
        return filled(self._drawcall.read(POSITIONS), out)

    def get_velocities(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The particles' (N, 3) velocities in world axes (m/s)."""
        return filled(self._drawcall.read(VELOCITIES), out)

    def get_masses(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The particles' (N,) masses (kg). Those that move as one share their mass equally."""
        return filled(self._drawcall.reader().particle_masses(self.id), out)

    def set_positions(self, positions: ArrayLike) -> None:
        """Put the particles at (N, 3) places. Their velocities stay, as does the shape at rest."""
        own = self._drawcall
        shape = own.count(), 3
        own.write(POSITIONS, checks.array(positions, "positions", shape, self, MAX_COORDINATE))

    def set_velocities(self, velocities: ArrayLike) -> None:
        """Give the particles (N, 3) velocities (m/s), or each the same."""
        _give(self, VELOCITIES, velocities, "velocities", MAX_SPEED)

    def apply_forces(self, forces: ArrayLike) -> None:
        """Apply (N, 3) forces (N), or the same to each particle, for the next fixed step."""
        _give(self, FORCES, forces, "forces", LARGEST)

    def apply_impulses(self, impulses: ArrayLike) -> None:
        """Apply (N, 3) impulses (N·s), or the same to each particle."""
        _give(self, IMPULSES, impulses, "impulses", LARGEST)

    @property
    def world_center_of_mass(self) -> Vector3:
        """The centre of mass in world space (m)."""
        return frozen_vector3(self._drawcall.mean(POSITIONS))

    @property
    def is_sleeping(self) -> bool:
        """Whether it is at rest and left out of the simulation."""
        own = self._drawcall
        own.check_usable()
        return own.prepared and own.registry.engine.is_sleeping(own.id)

    def wake(self) -> None:
        """Bring it back into the simulation."""
        own = self._drawcall
        own.check_usable()
        if own.prepared:
            own.registry.engine.set_sleeping(own.id, False)

    # Drawing

    def get_vertices(
        self, interpolated: bool = False, out: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """The (V, 3) vertices to draw its surface with, in world space (m).

        interpolated: whether to give them between the last two steps, by `world.alpha`.
        """
        alpha = self.world.alpha if checks.flag(interpolated, "interpolated", self) else 1
        return filled(self._drawcall.vertices(alpha), out)

    def get_normals(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The (V, 3) unit normals for get_vertices()."""
        return filled(self._drawcall.normals(), out)

    @property
    def indices(self) -> NDArray[np.uint32]:
        """The (M, 3) triangles for get_vertices(). It is the same read-only array until a tear."""
        return self._drawcall.drawn().indices

    @property
    def uvs(self) -> NDArray[np.float32] | None:
        """The (V, 2) texture coordinates for get_vertices(), or None if its geometry has none."""
        return self._drawcall.drawn().uvs

    # Events

    def on_contact_begin(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` after the step in which it first touches something."""
        return self._drawcall.listen(BEGIN, callback)

    def on_contact_end(self, callback: Callable[[ContactEvent], object]) -> Unsubscribe:
        """Call `callback(event)` when it stops touching something."""
        return self._drawcall.listen(END, callback)


def _give(node: Deformable, quantity: int, values: ArrayLike, name: str, limit: float) -> None:
    own = node._drawcall
    shape = own.count(), 3
    given = checks.array(values, name, shape if checks.is_table(values) else (3,), node, limit)
    if quantity == VELOCITIES or own.acts():
        own.write(quantity, np.ascontiguousarray(np.broadcast_to(given, shape)))
