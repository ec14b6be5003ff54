"""The world's queries: what is over there?"""

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from drawcall_physics.attributes import Guarded
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.errors import ValidationError
from drawcall_physics.math import checks
from drawcall_physics.math.checks import VectorLike
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE
from drawcall_physics.math.pose import PoseLike, as_rigid
from drawcall_physics.math.transform import ONE, UNTURNED, Quat, Rigid
from drawcall_physics.runtime.backend import Doubles, Filter, QueryBackend, Shape
from drawcall_physics.runtime.member import colliding
from drawcall_physics.runtime.ray_hits import RayHits
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.geometry import Geometry, HeightFieldGeometry, primitive_of
from drawcall_physics.shapes.material import CollisionGroups, masks
from drawcall_physics.world.hits import Hit

if TYPE_CHECKING:
    from drawcall_physics.deformables.deformable import Deformable

_new = object.__new__


class QueryOptions(TypedDict, total=False):
    """The keywords that every query takes.

    collision_groups: the query meets only colliders that a collider of these groups would.
    exclude_bodies: bodies to pass through. Their triggers are not excluded.
    include_triggers: whether triggers can be hit.
    """

    collision_groups: CollisionGroups | None
    exclude_bodies: "Iterable[RigidBody | Deformable]"
    include_triggers: bool


class RayOptions(QueryOptions, total=False):
    """The keywords that rays take.

    against: "colliders", or "meshes" for the drawn triangles of each body's visible meshes.
    """

    against: Literal["colliders", "meshes"]


class Queries(Guarded):
    """Queries see the scene as it is now, unprepared nodes and fresh edits included.

    They never change the simulation. Everything is in world space, distances are in metres, and
    directions need not have unit length. A `shape` is a primitive geometry, a convex mesh, or bare
    points, which stand for their hull; a mesh with hollows is refused. Its `pose` is a Pose, a
    rigid matrix, or just a position.
    """

    _drawcall: Registry

    def raycast(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float = inf,
        **options: Unpack[RayOptions],
    ) -> Hit | None:
        """The nearest hit along a ray, or None. From inside a shape, that is its exit."""
        registry = self._drawcall
        filter = self._ray_filter(options) if options else None
        is_current = not (registry.unqueried or registry.disposed) and registry.has_queries
        engine: Any = registry.engine if is_current else self._current()
        if type(max_distance) is int:
            max_distance = _reach(max_distance)
        record = engine.raycast(origin, direction, max_distance, filter)
        if record is False:
            ray = checks.vector(origin, "origin"), checks.direction(direction, "direction")
            record = engine.raycast(*ray, _reach(max_distance), filter)
        if not record:
            return None
        if filter and filter[3]:
            return self._hits([record], filter)[0]
        owner: Any = registry.members[record[0]]
        hit = _new(Hit)  # calling the class would be a sixth of a ray
        hit._owner, hit._description, hit._record = owner.node, owner.described, record[1]
        return hit

    def raycast_all(
        self,
        origin: VectorLike,
        direction: VectorLike,
        max_distance: float = inf,
        max_hits: int | None = None,
        **options: Unpack[RayOptions],
    ) -> list[Hit]:
        """One hit for each collider along a ray, nearest first; at most `max_hits`."""
        most = _most(max_hits)
        ray = checks.vector(origin, "origin"), checks.direction(direction, "direction")
        reach, filter = _reach(max_distance), self._ray_filter(options)
        return self._hits(self._current().raycast_all(*ray, reach, filter)[:most], filter)

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = inf,
        **options: Unpack[RayOptions],
    ) -> RayHits:
        """The nearest hit of each of N rays, as arrays, worked out on all cores.

        origins, directions: (N, 3) each. One vector in place of either serves for all rays.
        """
        rays = _rays(origins, directions)
        reach, filter = _reach(max_distance), self._ray_filter(options)
        return RayHits(*self._current().raycast_many(*rays, reach, filter))

    def shape_cast(
        self,
        shape: Geometry,
        pose: PoseLike | VectorLike,
        direction: VectorLike,
        max_distance: float = inf,
        **options: Unpack[QueryOptions],
    ) -> Hit | None:
        """The first hit of a moving shape, or None. What it overlaps at the start is hit at 0."""
        return next(iter(self._sweep(shape, pose, direction, max_distance, options, False)), None)

    def shape_cast_all(
        self,
        shape: Geometry,
        pose: PoseLike | VectorLike,
        direction: VectorLike,
        max_distance: float = inf,
        max_hits: int | None = None,
        **options: Unpack[QueryOptions],
    ) -> list[Hit]:
        """One hit for each collider in a moving shape's way, nearest first; at most `max_hits`."""
        most = _most(max_hits)
        return self._sweep(shape, pose, direction, max_distance, options, True)[:most]

    def overlap(
        self,
        shape: Geometry | RigidBody,
        pose: PoseLike | VectorLike | None = None,
        max_hits: int | None = None,
        **options: Unpack[QueryOptions],
    ) -> list[Hit]:
        """One hit for each collider that a shape overlaps, by its owner's id; at most `max_hits`.

        For a body, the shape is its own colliders, where it is or else at `pose`. It may be
        disabled, and it does not hit itself.
        """
        most, filter = _most(max_hits), self._filter(options)
        if not isinstance(shape, RigidBody):
            arguments = self._shape(shape), _placement(pose), filter
            return self._hits(self._current().overlap(*arguments)[:most])
        self._drawcall.check_member(body := shape._drawcall)
        place = body.world_transform()[:2]
        place = place if pose is None else _placement(pose, place[1])
        filter[1].append(body.id)
        return self._hits(
            self._current().overlap_parts(body.description().assembly, place, filter)[:most]
        )

    def overlap_point(
        self, point: VectorLike, max_hits: int | None = None, **options: Unpack[QueryOptions]
    ) -> list[Hit]:
        """One hit for each collider that contains a point. Surfaces have no inside."""
        most, arguments = _most(max_hits), (checks.vector(point, "point"), self._filter(options))
        return self._hits(self._current().overlap_point(*arguments)[:most])

    def closest_point(
        self, point: VectorLike, max_distance: float = inf, **options: Unpack[QueryOptions]
    ) -> Hit | None:
        """The nearest place on any collider's surface, also from inside, or None."""
        arguments = checks.vector(point, "point"), _reach(max_distance), self._filter(options)
        return next(iter(self._hits(self._current().closest_point(*arguments))), None)

    def _sweep(
        self, shape: Any, pose: Any, direction: Any, reach: Any, options: QueryOptions, all: bool
    ) -> list[Hit]:
        way = self._shape(shape), _placement(pose), checks.direction(direction, "direction")
        reach, filter = _reach(reach), self._filter(options)
        return self._hits(self._current().shape_cast(*way, reach, filter, all))

    def _current(self) -> QueryBackend:
        """The engine, once it has been shown all that is new or edited."""
        self._drawcall.check_usable()
        self._drawcall.show_to_queries()
        return self._drawcall.engine_as(QueryBackend)

    def _hits(self, records: Iterable[tuple[Any, ...]], filter: Filter = None) -> list[Hit]:
        meshes = self._drawcall.meshes if filter and filter[3] else None
        return [Hit(self._drawcall.members, record, meshes) for record in records]

    def _shape(self, geometry: Any) -> Shape:
        if isinstance(checks.instance(geometry, "shape", Geometry), HeightFieldGeometry):
            raise ValidationError("a height field cannot be a query's shape. Use a convex one.")
        form = primitive_of(geometry) or ("convex", geometry, ONE, None)
        return self._drawcall.shapes.get(form, None)

    def _ray_filter(self, options: RayOptions) -> Filter:
        against = options.pop("against", "colliders")
        groups, excluded, triggers, _ = filter = self._filter(options)
        if checks.choice(against, "against", ("colliders", "meshes")) == "colliders":
            return filter
        from drawcall_physics.world.meshes import drawn_meshes

        self._current()
        return groups, excluded, triggers, drawn_meshes(self._drawcall).placed()

    def _filter(self, options: QueryOptions) -> tuple[Any, list[int], bool, None]:
        if unknown := options.keys() - QueryOptions.__optional_keys__:
            known = ", ".join(sorted(QueryOptions.__optional_keys__))
            raise TypeError(
                f"queries take no keyword {min(unknown)!r}. They take {known}, and rays also "
                "take against=."
            )
        if (groups := options.get("collision_groups")) is not None:
            checks.instance(groups, "collision_groups", CollisionGroups)
        bodies = options.get("exclude_bodies", ())
        if not isinstance(bodies, Iterable):
            raise checks.wrong_type(bodies, "exclude_bodies", "a list of bodies")
        excluded = []
        for body in bodies:
            member = colliding(body, "each of exclude_bodies")
            self._drawcall.check_member(member)
            excluded.append(member.id)
        triggers = checks.flag(options.get("include_triggers", False), "include_triggers")
        return None if groups is None else masks(groups), excluded, triggers, None


def _most(max_hits: Any) -> int | None:
    return None if max_hits is None else checks.integer(max_hits, "max_hits")


def _reach(max_distance: Any) -> float:
    return min(checks.number(max_distance, "max_distance", None, 0, infinite=True), LARGEST)


def _placement(pose: Any, turn: Quat = UNTURNED) -> Rigid:
    if hasattr(pose, "__len__") and len(pose) == 3:
        return checks.vector(pose, "pose"), turn
    return as_rigid(pose, "pose")


def _rays(origins: Any, directions: Any) -> tuple[Doubles, Doubles]:
    """Both as (N, 3) arrays."""

    def rows(value: Any, name: str, limit: float) -> Doubles:
        return checks.array(value, name, (None, 3) if checks.is_table(value) else (3,), None, limit)

    starts, ways = rows(origins, "origins", MAX_COORDINATE), rows(directions, "directions", LARGEST)
    if starts.ndim == ways.ndim == 2 and len(starts) != len(ways):
        raise ValidationError(
            f"origins and directions must have as many rows, got shapes {starts.shape} "
            f"and {ways.shape}."
        )
    zero = (ways[..., 0] == 0) & (ways[..., 1] == 0) & (ways[..., 2] == 0)
    if zero.any():
        raise ValidationError(f"directions must point somewhere, but row {zero.argmax()} is zero.")
    starts, ways = np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ways))
    return np.ascontiguousarray(starts), np.ascontiguousarray(ways)
