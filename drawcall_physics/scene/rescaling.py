"""A change of scale, which the bodies and triggers that it reaches must take up."""

from collections.abc import Iterable
from typing import Any

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math.transform import IDENTITY, Transform, compose, relative
from drawcall_physics.scene.place import Place


@uninterrupted
def rescale(top: Place, local: Transform) -> None:
    """Give a watched node a local transform that differs in scale, or raise and change nothing."""
    scales: dict[Any, Transform | None] = {}  # None for those that are not prepared
    if (owner := top.owner) is not None and not top.IS_OWNER:
        scales[owner] = owner.scale_after(top, local, owner.above(), owner.world_transform())
    parts, stack = [], [(top, top.above(), local)]
    while stack:
        place, above, own = stack.pop()
        world = compose(above, own)
        if place.IS_OWNER:
            scales[place] = place.scale_after(top, local, above, world)  # type: ignore[attr-defined]
        else:
            parts.append(place)
        stack += [(child, world, child.local) for child in place.children if child.watched]

    prepared = {owner: scale for owner, scale in scales.items() if scale is not None}
    homes = _homes(top, local) if prepared.keys() - {top, top.owner} else {}

    travels = held_travels([top])

    # A move stops at a body that the solver leads, but its own scale moves what rides on it.
    carried = (child for child in top.children if child.watched) if top.solver_led else ()
    riders = [rider for child in carried for rider in child.followers()]
    for follower in *top.followers(), *riders:
        follower.before_move()
    for part in parts:
        part.pinned = None
    for owner, scale in prepared.items():
        owner.take_scale(scale, homes.get(owner))
    top.commit(top.parent, local)
    for rider in riders:
        rider.after_move(False)
    for owner in prepared:
        owner.after_rescale()
    restore_travels(travels)


def is_rescaled(child: Place, parent: Place) -> bool:
    """Whether add() gives bodies in it another world scale, other than by undoing remove()."""
    if not (child.watched and child.children):
        return False
    is_back = child.removal is not None and child.removal.parent() is parent
    return not is_back and _scale_of(child.parent) != _scale_of(parent)


def held_travels(tops: Iterable[Place]) -> dict[Any, float]:
    """The positions of the posed sliders below these. They are in metres, as their limits are."""
    joints = {joint: None for top in tops for joint in top.dependents_below()}
    return {joint: travel for joint in joints if (travel := joint.posed_travel()) is not None}


def restore_travels(travels: dict[Any, float]) -> None:
    for joint, travel in travels.items():
        joint.restore_travel(travel)


def _scale_of(place: Place | None) -> tuple[Any, ...]:
    if place is None or place.parent is None:  # this caches nothing, so a new group stays loose
        return (IDENTITY if place is None else place.local)[2:]
    return place.world_transform()[2:]


def _homes(top: Place, local: Transform) -> dict[Place, Transform]:
    """Where reset() must put the bodies below `top`, for the same local transforms as before."""
    before = _home_of(top)
    if top.home() is None:
        after = compose(_home_of(top.parent), local)
    else:
        after = *before[:2], *compose(top.above(), local)[2:]
    homes, stack = {}, [(top, before, after)]
    while stack:
        parent, before, after = stack.pop()
        for child in parent.children:
            if child.watched:
                own, old = child.local, compose(before, child.local)
                if (home := child.home()) is not None and home != old:
                    own, old = relative(before, home), home
                homes[child] = compose(after, own)
                stack.append((child, old, homes[child]))
    return homes


def _home_of(place: Place | None) -> Transform:
    """Its world transform after a reset()."""
    home, chain = IDENTITY, []
    for above in () if place is None else place.lineage():
        if (found := above.home()) is not None:
            home = found
            break
        chain.append(above.local)
    for local in reversed(chain):
        home = compose(home, local)
    return home
