"""An explosion: one impulse for each body that it reaches."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from drawcall_physics.bodies.commands import push_checked
from drawcall_physics.bodies.member import BodyMember
from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.backend import HIT_HEAD, IMPULSE, Doubles, Filter, QueryBackend
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.world.hits import Hit

# A line of sight is moved this far (m) towards its body's centre of mass, so that the ground on
# which both ends lie does not block it.
_LIFT = 0.01


@uninterrupted
def explode(
    registry: Registry, center: Vec, radius: float, impulse: float, sight: bool, filter: Filter
) -> list[Hit]:
    engine = registry.engine_as(QueryBackend)
    members = cast("dict[int, BodyMember]", registry.members)
    records = [
        record
        for record in engine.surrounding(center, radius, filter)
        if members[record[0]].takes_pushes() and HIT_HEAD.unpack_from(record[1])[1] < radius
    ]
    if not records:
        return []
    hits, bodies = [Hit(members, one, None) for one in records], [members[id] for id, _ in records]
    points = np.array([hit.point for hit in hits])
    middles = np.array([body.world_center() for body in bodies])
    ways = _directions(middles - center)
    shares = 1 - np.array([hit.distance for hit in hits]) / radius
    is_pushed = np.ones(len(hits), bool)
    if sight:
        assert filter is not None
        near = engine.surrounding(center, radius + 2 * _LIFT, None)
        clear = [id for id, _ in near if members[id].takes_pushes() or not members[id].IS_BODY]
        clear += filter[1]
        ends = points + _LIFT * _directions(middles - points)
        is_pushed = (shares == 1) | _is_seen(engine, center + _LIFT * ways, ends, clear)
    pushed = np.flatnonzero(is_pushed).tolist()
    impulses, places = (impulse * shares[:, None] * ways).tolist(), points.tolist()
    for index in pushed:
        push_checked(bodies[index], IMPULSE, impulses[index], places[index], True)
    return [hits[index] for index in pushed]


def _is_seen(engine: QueryBackend, starts: Doubles, ends: Doubles, clear: Sequence[int]) -> Doubles:
    """Whether nothing but the `clear` bodies lies between each start and its end."""
    lengths = np.linalg.norm(ends - starts, axis=1)
    filter = None, list(clear), False, None
    distances = engine.raycast_many(starts, _directions(ends - starts), lengths.max(), filter)[0]
    return distances >= lengths  # type: ignore[no-any-return]


def _directions(ways: Doubles) -> Doubles:
    """Of unit length, and +Y where there is none."""
    lengths = np.linalg.norm(ways, axis=1, keepdims=True)
    return np.where(lengths > 1e-6, ways / np.maximum(lengths, 1e-6), (0, 1, 0))
