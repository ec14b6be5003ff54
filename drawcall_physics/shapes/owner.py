"""What bodies and triggers share: they own the colliders below them."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import repeat
from typing import Any, ClassVar, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary, ref

from drawcall_physics.errors import StateError, ValidationError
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
    relative,
    same_scale,
)
from drawcall_physics.runtime.backend import Assembly
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.scene.geometry import Geometry, blocks, primitive_of
from drawcall_physics.scene.mesh import Mesh, MeshPlace
from drawcall_physics.scene.place import Facts, Place
from drawcall_physics.shapes.baking import PRIMITIVES, bake, check_scale, chosen_form
from drawcall_physics.shapes.colliders import Collider, ColliderPlace, ColliderSettings, Form
from drawcall_physics.shapes.material import (
    DEFAULT_MATERIAL,
    CollisionGroups,
    PhysicsMaterial,
    masks,
)
from drawcall_physics.state.codec import alike, given
from drawcall_physics.state.switches import switched_off, switches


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
    world_scale: Transform
    parts: tuple[Part, ...]
    assembly: Assembly
    sound: bool = False  # whether it is known to suit its owner's type


class HitPart(NamedTuple):
    material: PhysicsMaterial


class Parts(NamedTuple):
    """All that hits and contacts read of a description."""

    nodes: tuple[Any, ...]
    parts: tuple[HitPart, ...]

    @classmethod
    def of(cls, node: Any, material: PhysicsMaterial) -> "Parts":
        return cls((node,), (HitPart(material),))


Made: TypeAlias = tuple[Collider | Mesh, Part]


class PartFacts(NamedTuple):
    node: Collider | Mesh
    part: Part
    form: Form  # before scale
    hulls: tuple[Geometry, ...]  # if it is made of hulls


@dataclass(eq=False, repr=False)
class OwnerFacts(Facts):
    settings: Any
    parts: tuple[PartFacts, ...] | None  # None while it is switched off


_digests: WeakKeyDictionary[Geometry, int] = WeakKeyDictionary()


class ColliderOwner(Member):
    """Describes its colliders on demand. Describing changes nothing, so reads may do it too."""

    __slots__ = ("described", "fitted", "perches")

    IS_OWNER = True
    IS_BODY: ClassVar[bool] = False
    UNPICKLED: ClassVar[tuple[str, ...]] = (*Member.UNPICKLED, "perches")
    TRAITS: ClassVar[tuple[str, ...]] = *Member.TRAITS, "settings"
    PROGRESS: ClassVar[tuple[str, ...]] = *Member.PROGRESS, "pinned", "driven"

    def __init__(self, node: Any) -> None:
        Member.__init__(self, node)
        self.described: Description | None = None  # None after an edit
        self.fitted: Description | None = None  # what the engine has
        # The plain parents that it has left, by their bodies' ids, for a restore to put it back.
        self.perches: dict[int, ref[Place]] | None = None

    def describe(self, world_scale: Transform) -> Description:
        raise NotImplementedError

    def is_solid(self) -> bool:
        """Whether its shapes need an inside, which bare triangles lack."""
        return True

    def description(self) -> Description:
        if self.described is None:
            description = self.describe(self.world_scale())
            # From now on, a move of any part must reach us.
            self.watch()
            for node in description.nodes:
                if (place := node._drawcall).parent is self:
                    place.watched = True
                else:
                    place.watch()
            self.described = description
        return self.described

    def world_scale(self) -> Transform:
        """The world scale and shear, without position and rotation."""
        if self.pinned is not None:
            return self.pinned
        return self.scale_of(self.world_transform())

    def scale_of(self, world: Transform) -> Transform:
        _, _, scale, shear = world
        if scale == ONE and shear is None:
            return IDENTITY
        check_scale(scale, self.node)
        return ZERO, UNTURNED, scale, shear

    def find_shapes(
        self, world_scale: Transform
    ) -> tuple[list[tuple[ColliderPlace, Transform]], list[tuple[MeshPlace, Transform]]]:
        """Its colliders and its collidable meshes, each placed in its rigid frame."""
        colliders, meshes = [], []
        stack = [(child, world_scale) for child in reversed(self.children)]
        while stack:
            node, above = stack.pop()
            if node.IS_OWNER:
                continue
            placed = compose(above, node.local)
            if not (node.watched or self.has_on(node)):
                node.watch()  # it makes no part, but a snapshot holds its place
            if isinstance(node, ColliderPlace):
                colliders.append((node, placed))
            elif isinstance(node, MeshPlace) and node.collide:
                meshes.append((node, placed))
            if node.children:
                stack += [(child, placed) for child in reversed(node.children)]
        return colliders, meshes

    def has_on(self, part: Place) -> bool:
        """Whether a node that it owns is switched on, and all between the two."""
        while part.suspended and part.parent is not self and part.is_enabled():
            part = part.parent
        return part.is_enabled()

    def part(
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

    def assemble(self, world_scale: Transform, made: list[Made], *mass: Any) -> Description:
        """`mass` is the authored mass, centre, inertia and axes."""
        registry = self.registry
        shapes = registry.shapes
        records = [
            (
                form if form[0] in PRIMITIVES else shapes.get(form, node, registry),
                pose,
                material._record_at(placed),
                groups,
            )
            for node, (placed, form, pose, material, groups) in made
        ]
        nodes, parts = zip(*made, strict=True) if made else ((), ())
        return Description(nodes, world_scale, parts, shapes.assemble(records, *mass))

    def pin(self, description: Description) -> None:
        """Record that the engine now has this description, and hold every scale in it."""
        if self.fitted is not None:
            self.unpin(self.fitted)
            self.saved = None  # it would keep the old geometries alive
        self.fitted, self.pinned = description, self.pinned or description.world_scale
        nodes, _, parts, _, _ = description
        for index, node in enumerate(nodes):
            node._drawcall.pinned = parts[index][0]

    def unpin(self, description: Description) -> None:
        for node in description.nodes:
            if node._drawcall.owner is self:
                node._drawcall.pinned = None

    def invalidate(self) -> None:
        """The colliders or the mass may have changed."""
        if not self.disposed:
            self.registry.enqueue(self)
        self.described = None

    def part_changed(self, part: Place, moved_only: bool) -> None:
        # Animating a node that no collider hangs on is no concern of ours.
        if self.described is not None and (part.watched or not moved_only):
            self.invalidate()

    def validate_place(self, above: Transform, world: Transform, owner: Any) -> None:
        self.registry.check_thread(self.node)
        if self.prepared:
            self.validate_scale(world)
            self.check_place(above, world, owner)

    def check_place(self, above: Transform, world: Transform, owner: Any) -> None:
        """Raise if it cannot be simulated at `world`, below `above`, in `owner`."""
        checks.vector(world[0], "its world position", self.node)
        if owner is not None:
            owner.check_nested()

    def check_nested(self) -> None:
        """Raise if a body or trigger hangs where this one cannot carry it."""

    def scale_after(
        self, top: Place, local: Transform, above: Transform, world: Transform
    ) -> Transform | None:
        """Its world scale if `top` took `local`, which puts it at `world`. None if unprepared."""
        self.registry.check_thread(self.node)
        if self.pinned is None:
            return None
        scale = self.pinned if same_scale(self.pinned, world) else self.scale_of(world)
        if self.solver_led and scale is not self.pinned and top is not self:
            raise StateError(
                f"the solver owns its pose, so the scale of {top.node.path} above it cannot "
                "change. Scale the body itself, or do this before it is prepared.",
                self.node,
            )
        self.check_place(above, world, self.owner)
        try:
            self.sound_description()
        except ValidationError:  # it is half built, and this may be part of the fix
            return scale
        old, top.local = top.local, local
        try:
            self.check_sound(self.describe(scale))
        finally:
            top.local = old
        return scale

    def take_scale(self, scale: Transform, home: Transform | None) -> None:
        """`home` is given if the scale moves the place that reset() returns it to."""
        self.invalidate()
        self.pinned = scale
        self.forget_world()
        self.log_edit()

    def after_rescale(self) -> None:
        """All that was scaled along with it is in its place."""

    def owner_changed(self) -> None:
        pass

    def relink(self, parent: Place | None) -> None:
        if (
            (old := self.parent) is not None
            and self.prepared
            and (self.perches or not old.IS_OWNER)
        ):
            perches = self.perches = self.perches or {}
            if len(perches) >= 8 and len(perches).bit_count() == 1:  # each time that they double
                perches = self.perches = {id: one for id, one in perches.items() if one()}
            perches[self.carrier_id()] = ref(old)
        Member.relink(self, parent)

    def release(self) -> None:
        super().release()
        if self.fitted is not None:
            self.unpin(self.fitted)
        self.described = self.fitted = self.pinned = None
        self.prepared = False

    def take_up(self) -> None:
        self.pinned = IDENTITY if self.pinned == IDENTITY else self.pinned  # for the quick ways
        self.pin(self.description())
        self.prepared = True

    def check_sound(self, description: Description) -> None:
        """Raise unless it can be made of that. Queries do not ask this."""

    def sound_description(self) -> Description:
        description = self.described or self.description()
        if not description.sound and description is not self.fitted:
            self.check_sound(description)
        return description

    def unscaled_form(self, node: Any, part: Part) -> Form:
        return chosen_form(node._drawcall.form, self.is_solid())

    def facts(self) -> OwnerFacts:
        facts = vars(super().facts()) | {"settings": self.settings}
        if not self.acts():
            return OwnerFacts(**facts, parts=None)
        self.check_place(self.above(), self.world_transform(), self.owner)
        description, parts = self.sound_description(), []
        for node, part in zip(description.nodes, description.parts, strict=True):
            form = self.unscaled_form(node, part)
            parts.append(PartFacts(node, part, form, self.registry.shapes.hulls(form)))
        return OwnerFacts(**facts, parts=tuple(parts))

    # Snapshots

    def state(self) -> Record:
        # Any edit of a collider brings a new description, so that stands for them all.
        state = {"settings": self.settings, "shapes": self.fitted}
        if not self.driven:
            state["pose"] = self.local, self.world_transform()
        if self.owner is not None and self.carrier_id():
            state["carrier"] = self.carrier_id()
        return state

    def carrier_id(self) -> int:
        """The id of the body that it hangs below, or 0."""
        id: int = 0 if self.owner is None else self.owner.id
        return id if self.registry.members.get(id) is self.owner else 0

    def record(self, state: Record) -> Record:
        colliders = [given(collider.settings) for collider, _ in self.find_shapes(IDENTITY)[0]]
        record = state | {"shapes": self.stored_shapes()}
        if any(colliders):
            record["colliders"] = colliders
        if any(off := [switched_off(place, self) for place, _, _ in self.shapes(IDENTITY)]):
            record["parts_off"] = off
        return record

    def stored_carrier(self, record: Record) -> int:
        """The id of the body that it will hang below after a restore, or 0."""
        carrier: int | None = record.get("carrier", 0)
        return self.carrier_id() if carrier is None else carrier

    def shapes(self, world_scale: Transform) -> list[tuple[Place, Form, Transform]]:
        """The nodes that give it shape, each with its form and place, whether it is on or not."""
        colliders, meshes = self.find_shapes(world_scale)
        if not colliders and (mode := getattr(self.settings, "colliders", False)):
            return [(mesh, (mode, mesh.geometry), at) for mesh, at in meshes]
        return [(collider, collider.form, at) for collider, at in colliders]

    def stored_shapes(self) -> list[Any]:
        """Its scale, and each collider's form and place, whatever the settings make of them."""
        world_scale = self.world_scale()
        forms = [(tuple(map(digest, form)), at) for _, form, at in self.shapes(world_scale)]
        return [world_scale[2:], *((form, None if at == IDENTITY else at) for form, at in forms)]

    def stored_switches(self, record: Record) -> dict[Place, bool] | None:
        """Those of the plain nodes from its shapes up, or None if its tree cannot have them."""
        shapes = [place for place, _, _ in self.shapes(IDENTITY)]
        return switches(zip(shapes, record.get("parts_off") or repeat(()), strict=False), self)

    def mismatch(self, record: Record, final: Callable[[Member], Record | None]) -> str:
        try:
            if not alike(*map(_less_defaults, (self.stored_shapes(), record["shapes"]))):
                return "its colliders differ from the snapshot's"
            if self.stored_switches(record) is None:
                return "the groups around its colliders differ from the snapshot's"
            if self.stored_carrier(record) == self.carrier_id():
                self.check_restorable(record, self.owner and final(self.owner))
        except ValidationError as error:
            return f"it cannot be as it was ({error})"
        return ""

    def check_restorable(self, record: Record, owner: Record | None) -> None:
        """Raise if it cannot have the record's settings, below an owner with those."""

    def make_way(self, record: Record) -> None:
        if self.owner is not None and self.stored_carrier(record) != self.carrier_id():
            *_, root = self.lineage()
            self.hang_below(self.perch(None) or (None if root.IS_OWNER else root))

    def take_place(self, record: Record) -> None:
        if (carrier := self.stored_carrier(record)) != self.carrier_id():
            owner = self.registry.members[carrier]
            self.hang_below(self.perch(owner) or owner)

    def perch(self, owner: Member | None) -> Place | None:
        """The plain node in that body, or in none, that it last hung on."""
        known = self.perches.get(owner.id if owner else 0) if self.perches else None
        node = known() if known else None
        return node if node and node.owner is owner and not node.IS_OWNER else None

    def hang_below(self, parent: Place | None) -> None:
        """Change its parent, and tell the engine nothing."""
        above = IDENTITY if parent is None else parent.world_transform()
        self.local = relative(above, self.world_transform())
        self.relink(parent)
        self.forget_world()
        self.log_edit()

    def restore(self, record: Record) -> None:
        colliders = [collider for collider, _ in self.find_shapes(IDENTITY)[0]]
        saved = record.get("colliders") or [{}] * len(colliders)
        for collider, fields in zip(colliders, saved, strict=True):
            if collider.settings != (restored := ColliderSettings(**fields)):
                collider.settings, self.described = restored, None
                collider.pass_switch_on()
        for place, is_on in (self.stored_switches(record) or {}).items():
            if place.is_on != is_on:
                place.set_enabled(is_on)
        for collider, (form, _) in zip(colliders, record["shapes"][1:], strict=False):
            if collider.form[0] != form[0]:  # they are the two defaults
                collider.form, self.described = (form[0], *collider.form[1:]), None
        self.pin(self.description())
        super().restore(record)

    def resume(self, record: Record) -> None:
        self.forget_world()
        self.driven = "pose" not in record
        if not self.driven:
            (local, world), above = record["pose"], self.above()
            self.local = local if compose(above, local) == world else relative(above, world)
            self.log_edit()


def _less_defaults(shapes: Any) -> Any:
    """A MeshCollider's default was once "convex_hull", so the same program now builds "auto".

    A snapshot of either restores onto the other, and brings its approximation with it.
    """
    match shapes:
        case ["convex_hull", geometry]:
            return "auto", geometry
        case [*entries]:
            return tuple(map(_less_defaults, entries))
    return shapes


def digest(value: Any) -> Any:
    if not isinstance(value, Geometry):
        return value
    if (primitive := primitive_of(value)) is not None:
        return primitive
    if value not in _digests:
        _digests[value] = reduce(lambda crc, block: zlib.crc32(block.data, crc), blocks(value), 0)
    return str(_digests[value])
