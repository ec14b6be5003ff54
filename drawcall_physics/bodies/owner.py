"""What bodies and triggers share: they own the colliders below them."""

from typing import Any, ClassVar, NamedTuple, TypeAlias

from drawcall_physics.bodies.colliders import Collider, Form
from drawcall_physics.bodies.material import (
    DEFAULT_MATERIAL,
    CollisionGroups,
    PhysicsMaterial,
    masks,
)
from drawcall_physics.bodies.shapes import bake, check_scale
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SIZE
from drawcall_physics.math.transform import (
    IDENTITY,
    ONE,
    UNTURNED,
    ZERO,
    Rigid,
    Transform,
    compose,
)
from drawcall_physics.registry import WorldObject
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.placement import Placed
from drawcall_physics.seam import Assembly


class Part(NamedTuple):
    """One collider, as it was described. Bodies that are built alike share theirs."""

    placed: Transform  # in the owner's rigid frame
    form: Form  # baked
    pose: Rigid  # what baking left of `placed`
    material: PhysicsMaterial
    groups: tuple[int, int]


class Description(NamedTuple):
    """An owner's parts and mass, as they were at one moment."""

    nodes: tuple[Collider | Mesh, ...]  # what each part was made from
    stretch: Transform
    parts: tuple[Part, ...]
    assembly: Assembly
    sound: bool = False  # whether it is known to suit its owner's type


Made: TypeAlias = tuple[Collider | Mesh, Part]


class ColliderOwner(WorldObject):
    """Describes its colliders on demand. Describing changes nothing, so reads may do it too."""

    _IS_HOST = True
    _TRANSIENT: ClassVar[tuple[str, ...]] = (*WorldObject._TRANSIENT, "_described", "_fitted")

    _described: Description | None = None  # None after an edit
    _fitted: Description | None = None  # what the engine has

    def _describe(self, stretch: Transform) -> Description:
        raise NotImplementedError

    def _description(self) -> Description:
        if self._described is None:
            self._described = self._describe(self._stretch())
            # From now on, a move of any part must reach us.
            self._watch()
            for node in self._described.nodes:
                node._watch()
        return self._described

    def _stretch(self) -> Transform:
        """The world scale and shear, without position and rotation."""
        if self._pinned is not None:
            return self._pinned
        _, _, scale, shear = self._world_transform()
        if scale == ONE and shear is None:
            return IDENTITY
        check_scale(scale, self)
        return ZERO, UNTURNED, scale, shear

    def _survey(
        self, stretch: Transform
    ) -> tuple[list[tuple[Collider, Transform]], list[tuple[Mesh, Transform]]]:
        """Its colliders and its collidable meshes, each placed in its rigid frame."""
        colliders, meshes = [], []
        stack = [(child, stretch) for child in reversed(self._children)]
        while stack:
            node, above = stack.pop()
            if node._IS_HOST:
                continue
            placed = compose(above, node._local)
            if isinstance(node, Collider):
                colliders.append((node, placed))
            elif isinstance(node, Mesh) and node._collide:
                meshes.append((node, placed))
            if node._children:
                stack += [(child, placed) for child in reversed(node._children)]
        return colliders, meshes

    def _part(
        self,
        node: Collider | Mesh,
        form: Form,
        placed: Transform,
        material: PhysicsMaterial | None,
        groups: CollisionGroups | None,
    ) -> Made:
        if placed is not IDENTITY:
            checks.vector(placed[0], "its offset from its owner", node, MAX_SIZE)
        baked, pose = bake(form, placed, node)
        return node, Part(placed, baked, pose, material or DEFAULT_MATERIAL, masks(groups))

    def _assemble(self, stretch: Transform, made: list[Made], *mass: Any) -> Description:
        """`mass` is the authored mass, centre, inertia and axes."""
        shapes = self._registry.shapes
        records = [
            (shapes.get(part.form, node), part.pose, part.material._record, part.groups)
            for node, part in made
        ]
        nodes, parts = zip(*made, strict=True) if made else ((), ())
        return Description(nodes, stretch, parts, shapes.assemble(records, *mass))

    def _pin(self, description: Description) -> None:
        """Record that the engine now has this description, and hold every scale in it."""
        if self._fitted is not None:
            self._unpin(self._fitted)
        self._fitted, self._pinned = description, description.stretch
        for index, node in enumerate(description.nodes):
            node._pinned = description.parts[index].placed

    def _unpin(self, description: Description) -> None:
        for node in description.nodes:
            if node._host is self:
                node._pinned = None

    def _outdate(self) -> None:
        """The colliders or the mass may have changed."""
        self._described = None
        if not self._disposed:
            self._registry.enqueue(self)

    def _part_changed(self, part: Placed, moved_only: bool) -> None:
        # Animating a node that no collider hangs on is no concern of ours.
        if self._described is not None and (part._watched or not moved_only):
            self._outdate()

    def _vet_place(self, above: Transform, world: Transform, host: Any) -> None:
        self._registry.check_thread(self)
        if self._prepared:
            self._vet_scale(world)
            self._check_place(above, world, host)

    def _check_place(self, above: Transform, world: Transform, host: Any) -> None:
        """Raise if it cannot be simulated at `world`, below `above`, in `host`."""
        checks.vector(world[0], "its world position", self)
        if host is not None:
            host._check_guests()

    def _check_guests(self) -> None:
        """Raise if a body or trigger hangs where this one cannot carry it."""

    def _carrier_changed(self) -> None:
        """The engine has just been given the body above this one, or a saved state."""

    def _host_changed(self) -> None:
        pass

    def _dispose(self) -> None:
        super()._dispose()
        if self._fitted is not None:
            self._unpin(self._fitted)
        self._described = self._fitted = self._pinned = None
        self._prepared = False
