"""A deformable's life with the engine. Until it is prepared, the engine has a preview of it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from drawcall_physics.bodies import ignoring
from drawcall_physics.bodies.contacts import ContactEvent
from drawcall_physics.deformables.backend import (
    FORCES,
    IMPULSES,
    POSITIONS,
    VELOCITIES,
    DeformableBackend,
    Matter,
    Tears,
    Tissue,
)
from drawcall_physics.deformables.meshing import Form
from drawcall_physics.deformables.settings import DeformableSettings
from drawcall_physics.errors import StateError, ValidationError
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.limits import MIN_MASS
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, ZERO, Quat, Transform, Vec
from drawcall_physics.runtime.backend import TEAR, Doubles, Floats, Triangles, Twist
from drawcall_physics.runtime.member import Member, Record
from drawcall_physics.runtime.settings import amended
from drawcall_physics.scene.geometry import MeshGeometry
from drawcall_physics.scene.mesh import Color, TextureLike
from drawcall_physics.scene.place import Facts, Place, Portrait
from drawcall_physics.scene.tessellation import immutable
from drawcall_physics.shapes.baking import check_scale
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, masks
from drawcall_physics.shapes.owner import Parts
from drawcall_physics.state.codec import alike

if TYPE_CHECKING:
    from drawcall_physics.deformables.kinds import Cloth, Rope

_STARTS = "start_positions", "start_velocities", "start_forces", "start_impulses"  # by quantity
_ROUNDING = 5e-7  # of a coordinate in the engine


@dataclass(frozen=True, eq=False)
class TearEvent:
    """A rope or a cloth, `body`, tore in the last step at (N, 3) `points` in world space."""

    body: "Rope | Cloth"
    points: Floats


class Topology(NamedTuple):
    key: Any
    indices: Triangles
    uvs: Floats | None


class DeformableMember(Member):
    """What is behind a Deformable. Each kind adds its shape."""

    __slots__ = (
        *_STARTS, "attachments", "color", "form", "frame", "has_preview", "ignored", "start_tears",
        "stretched", "texture", "topology",
    )  # fmt: skip

    IS_OWNER = COLLIDES = True
    IS_BODY = False
    UNPICKLED: ClassVar[tuple[str, ...]] = *Member.UNPICKLED, "form", "stretched", "topology"
    TRAITS: ClassVar[tuple[str, ...]] = (
        *(*Member.TRAITS, "settings", "color", "texture", "ignored_ids", *_STARTS, "start_tears"),
    )
    PROGRESS: ClassVar[tuple[str, ...]] = *Member.PROGRESS, "frame"

    settings: DeformableSettings
    ignored_ids = ignoring.IDS

    def __init__(self, node: Any) -> None:
        Member.__init__(self, node)
        self.settings = DeformableSettings()
        self.color: Color | None = None
        self.texture: TextureLike | None = None
        self.ignored: set[int] | None = None
        self.attachments: dict[Any, None] | None = None  # they end with it
        self.frame = IDENTITY  # its world transform when it was prepared
        # What it starts with, where that is not rest. Positions are in its own frame.
        self.start_positions = self.start_velocities = None
        self.start_forces = self.start_impulses = None
        self.start_tears: Tears = ()
        self.has_preview = False
        self.form: Form | None = None
        self.stretched: tuple[Any, Tissue] | None = None  # for one world scale
        self.topology: Topology | None = None

    # What each kind says

    def make_form(self, engine: DeformableBackend) -> Form:
        raise NotImplementedError

    def shape_digest(self) -> Any:
        """What a snapshot knows its shape by."""
        raise NotImplementedError

    def substance(self, settings: DeformableSettings, measure: float) -> tuple[float, float, float]:
        """Its stiffness, its radius and its default mass, at this length, area or volume."""
        raise NotImplementedError

    def surface(self, elements: Triangles, origins: Triangles) -> tuple[Any, Any]:
        """The triangles and the texture coordinates that it is drawn with."""
        raise NotImplementedError

    def vertices(self, alpha: float) -> Floats:
        return self.reader().soft_vertices(self.id, alpha).reshape(-1, 3)

    def normals(self) -> Floats:
        return self.reader().soft_normals(self.id).reshape(-1, 3)

    # Its shape and matter

    @property
    def engine(self) -> DeformableBackend:
        return self.registry.engine_as(DeformableBackend, self.node)

    def made_form(self) -> Form:
        if self.form is None:
            self.form = self.make_form(self.engine)
        return self.form

    def tissue(self) -> Tissue:
        """At its world scale."""
        _, _, scale, shear = self.world_transform()
        if self.stretched is None or self.stretched[0] != (scale, shear):
            check_scale(scale, self.node)
            form = self.made_form()
            linear = tf.linear_part((ZERO, UNTURNED, scale, shear)) * form.size
            if (tissue := form.tissue.stretched(linear.T.tolist())) is None:
                raise ValidationError(
                    "some of its cells are under 0.13 cm³, which the engine takes for flat. "
                    "Give a larger cell_size, or make it larger.",
                    self.node,
                )
            self.stretched = (scale, shear), tissue
        return self.stretched[1]

    def matter(self, settings: DeformableSettings) -> Matter:
        stiffness, radius, mass = self.substance(settings, self.tissue().measure)
        if (mass := settings.mass or mass) < MIN_MASS:
            raise ValidationError(
                "it has no mass. Give it one, or a material with a density.", self.node
            )
        enabled, material = settings.enabled and not self.suspended, settings.material
        shared = {name: getattr(settings, name) for name in Matter._fields[1:-5]}
        return Matter(
            enabled=enabled,
            stiffness=stiffness,
            radius=radius,
            mass=mass,
            material=(material or DEFAULT_MATERIAL)._record,
            groups=masks(settings.collision_groups),
            **shared,
        )

    @property
    def described(self) -> Parts:
        """For hits and contacts, to which it is its own one collider."""
        return Parts.of(self.node, self.settings.material or DEFAULT_MATERIAL)

    fitted = described

    @uninterrupted
    def set(self, **changes: Any) -> None:
        self.check_usable()
        self.configure(amended(self.settings, self.node, **changes))

    def configure(self, settings: DeformableSettings) -> None:
        if self.prepared:
            self.engine.configure_deformable(self.id, self.matter(settings))
        self.settings = settings
        self.invalidate()

    def invalidate(self) -> None:
        self.log_look(self)
        if not (self.prepared or self.disposed):
            self.registry.enqueue(self)

    def suspension_changed(self) -> None:
        if self.id and not self.disposed:
            self.configure(self.settings)

    def takes_pushes(self) -> bool:
        """Those of an explosion."""
        return False

    def run_away(self) -> None:
        self.settings = self.settings._replace(enabled=False)
        self.pass_switch_on()

    def event(self, kind: int, other: Any, details: Any) -> object:
        if kind == TEAR:
            points = np.frombuffer(details, "<f8").reshape(-1, 3)
            return TearEvent(self.node, immutable(points, np.float32))
        return self.node if other is None else ContactEvent(self, other, details)

    # Its particles

    def reader(self) -> DeformableBackend:
        """The engine, once it has this deformable as it is."""
        self.check_usable()
        if not self.prepared and self.id in self.registry.unqueried:
            self.show_to_queries()
            del self.registry.unqueried[self.id]
        return self.engine

    def count(self) -> int:
        return self.reader().topology_key(self.id)[0]

    def read(self, quantity: int) -> Doubles:
        return self.reader().read_particles(self.id, quantity).reshape(-1, 3)

    @uninterrupted
    def write(self, quantity: int, values: Doubles) -> None:
        if self.prepared:
            self.engine.write_particles(self.id, quantity, values)
        else:
            if quantity == POSITIONS:
                values = _unplaced(self.invertible_world(), values)
            elif quantity == VELOCITIES:
                self.start_impulses = None
            elif (earlier := getattr(self, _STARTS[quantity])) is not None:
                values = values + earlier
            setattr(self, _STARTS[quantity], immutable(values, np.float64))
        if quantity == POSITIONS or not self.prepared:
            self.invalidate()

    def mean(self, quantity: int) -> Vec:
        masses = self.reader().particle_masses(self.id)
        x, y, z = np.average(self.read(quantity), axis=0, weights=masses).tolist()
        return x, y, z

    def velocity(self) -> Twist:
        return self.mean(VELOCITIES), ZERO

    def drawn(self) -> Topology:
        """The same object for as long as it does not tear."""
        engine = self.reader()
        key = engine.topology_key(self.id), tf.is_left_handed(self.world_transform()[2])
        if self.topology is None or self.topology.key != key:
            elements, origins = engine.topology(self.id)
            indices, uvs = self.surface(elements.reshape(-1, 3), origins)
            uvs = None if uvs is None else immutable(uvs, np.float32)
            self.topology = Topology(key, immutable(indices, np.uint32), uvs)
        return self.topology

    def outline(self) -> tuple[tuple[Any, ...], Transform] | None:
        if self.disposed:
            return None
        return (MeshGeometry(_unplaced(self.invertible_world(), self.vertices(1))),), IDENTITY

    # Preparation

    def enter(self, is_preview: bool) -> None:
        engine, world, matter = self.engine, self.world_transform(), self.matter(self.settings)
        checks.vector(world[0], "its world position", self.node)
        middle = _placed(world, self.made_form().offset)
        pose = checks.vector(middle, "its middle in the world", self.node), world[1]
        engine.add_deformable(self.id, self.tissue(), self.start_tears, matter, pose, is_preview)
        self.has_preview = is_preview
        for quantity, name in enumerate(_STARTS):
            if (values := getattr(self, name)) is not None:
                values = _placed(world, values) if quantity == POSITIONS else values
                engine.write_particles(self.id, quantity, values)

    def show_to_queries(self) -> None:
        if not self.prepared:
            self.enter(True)

    def prepare(self) -> None:
        if not self.prepared:
            self.frame = self.world_transform()
            self.rebuild()
            self.start_forces = self.start_impulses = None

    def rebuild(self) -> None:
        self.enter(False)
        self.hold_frame()
        ignoring.announce(self)
        if self.audience:
            self.audience.announce()

    def hold_frame(self) -> None:
        self.forget_world()
        self.prepared = self.driven = self.solver_led = True
        self.log_look(self)

    def rewind(self) -> None:
        self.start_forces = self.start_impulses = None

    def attach(self) -> None:
        self.watch()
        self.registry.deformables[self] = None
        starts = [values for name in _STARTS if (values := getattr(self, name)) is not None]
        tissue = self.made_form().tissue
        if self.start_tears and not tissue.can_take(self.start_tears):
            raise ValidationError("its tears do not fit its shape.", self.node)
        least = tissue.count + len(self.start_tears)
        for values in starts:
            count = len(starts[0]) if self.start_tears else least
            checks.array(values, "its starting state", (max(count, least), 3), self.node, 1e30)

    def take_up(self) -> None:
        ignoring.check_loaded(self)
        self.hold_frame()

    # Its place

    def driven_world(self) -> Transform:
        return self.frame

    def check_movable(self) -> None:
        self.check_usable()
        if self.prepared:
            raise StateError(
                "its pose was fixed when it was prepared, and only its particles move. "
                "Call set_positions(...) to move them.",
                self.node,
            )

    def check_adoptable(self, child: Place) -> None:
        if getattr(child, "kind", None) != "attachment":
            raise ValidationError(
                f"the deformable {self.node.path} has no rigid frame to carry a node. "
                "Tie a body to its particles with an Attachment.",
                child.node,
            )
        super().check_adoptable(child)

    def validate_place(self, above: Transform, world: Transform, owner: Any) -> None:
        self.registry.check_thread(self.node)

    def scale_after(self, top: Place, local: Transform, above: Transform, world: Transform) -> None:
        if self.prepared:
            raise StateError(
                "its scale was baked in when it was prepared. Scale it first, or build it anew.",
                self.node,
            )

    def after_move(self, jump: bool) -> None:
        self.invalidate()

    def owner_changed(self) -> None:
        pass

    def turn_world_axes(self, turn: Quat) -> None:
        """Turn what it has in world axes, by right angles. It is not prepared."""
        axes = tf.linear_part((ZERO, turn, ONE, None)).T.round()
        for name in _STARTS[VELOCITIES:]:
            if (values := getattr(self, name)) is not None:
                setattr(self, name, immutable(values @ axes, np.float64))
        x, y, z = (self.settings.wind @ axes + 0).tolist()
        self.configure(self.settings._replace(wind=(x, y, z)))

    def shift(self, offset: Vec) -> None:
        self.frame = tf.shifted(self.frame, offset)

    def after_shift(self) -> None:
        self.invalidate()

    def facts(self) -> Facts:
        self.reader()
        return super().facts()

    # Snapshots

    def state(self) -> Record:
        state = {"settings": self.settings, "shape": self.shape_digest(), "home": self.frame}
        return state | {"ignored": ignoring.elders(self)} if self.ignored else state

    def mismatch(self, record: Record, final: Any) -> str:
        ours = self.shape_digest(), self.world_transform()[2:]
        is_same = alike(ours, (record["shape"], record["home"][2:]))
        return "" if is_same else "its shape differs from the snapshot's"

    def restore(self, record: Record) -> None:
        self.settings, self.frame = DeformableSettings(**record["settings"]), record["home"]
        self.pass_switch_on()
        ignoring.restore(self, record.get("ignored", ()))
        self.rewind()
        self.hold_frame()
        super().restore(record)

    # Copying and ending

    def portrait(self) -> Portrait:
        portrait = super().portrait()
        if not self.prepared:
            return portrait
        points, velocities, forces = map(self.read, (POSITIONS, VELOCITIES, FORCES))
        tears = tuple((node, tuple(moved)) for node, moved in self.engine.tears(self.id))
        if tears != self.start_tears or not self.is_where_it_started(points):
            portrait["start_positions"] = immutable(_unplaced(self.frame, points), np.float64)
        for name, values in (_STARTS[VELOCITIES], velocities), (_STARTS[FORCES], forces):
            portrait[name] = immutable(values, np.float64) if values.any() else None
        return portrait | {"local": self.local_transform(), "start_tears": tears}

    def is_where_it_started(self, points: Doubles) -> bool:
        """But for the engine's rounding, which a copy should not take for a deformation."""
        start = _placed((ZERO, self.frame[1], ONE, None), self.tissue().points().reshape(-1, 3))
        start += _placed(self.frame, self.made_form().offset)
        if self.start_positions is not None:
            start = _placed(self.frame, self.start_positions)
        return bool(np.abs(points - start).max() <= _ROUNDING * min(np.abs(start).max(), 1024))

    def portrait_for_copy(self, copied: Container[Place], world: Any) -> Portrait:
        portrait = super().portrait_for_copy(copied, world)
        portrait["registry"].require("deformables", self.node)
        portrait |= {"start_forces": None, "ignored_ids": (), "form": self.form}
        if self.start_impulses is not None:
            portrait["start_velocities"] = immutable(self.read(VELOCITIES), np.float64)
        return portrait | {_STARTS[IMPULSES]: None}

    def finish_clone(self, original: Self, twins: Mapping[Any, Any]) -> None:
        super().finish_clone(original, twins)
        ignoring.copy(self, original, twins)

    def companions(self, cloned: Mapping[Any, Any]) -> Iterable[Place]:
        return [one for one in self.attachments or () if one.body in cloned]

    def links(self) -> dict[str, Any]:
        return {"attachments": self.attachments}

    def release(self) -> None:
        world = self.world_transform()
        for attachment in reversed(list(self.attachments or ())):
            attachment.release()
        if self.prepared:
            events = self.registry.events
            events.queue += events.built(self.registry.engine.remove_body(self.id))
        elif self.has_preview:
            self.engine.drop_preview(self.id)
        ignoring.end(self)
        del self.registry.deformables[self]
        self.prepared = self.driven = self.solver_led = False
        self.commit(None, world)
        super().release()
        self.form = self.stretched = self.topology = None


def _placed(world: Transform, points: Doubles | Floats) -> Doubles:
    return np.asarray(points @ tf.linear_part(world).T + world[0])


def _unplaced(world: Transform, points: Doubles | Floats) -> Doubles:
    return np.asarray((points - world[0]) @ np.linalg.inv(tf.linear_part(world)).T)
