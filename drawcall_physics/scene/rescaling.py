"""A change of scale, which the bodies and triggers that it reaches must take up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math.transform import IDENTITY, Transform, compose, relative
from drawcall_physics.scene.place import Place
from drawcall_physics.scene.removal import local_for

_Edit: TypeAlias = tuple[Place, str, Any]  # an attribute, and its new value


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
            if place.articulation is not None:
                place.articulation.check_scalable(top, place)
            scales[place] = place.scale_after(top, local, above, world)  # type: ignore[attr-defined]
        else:
            parts.append(place)
        stack += [(child, world, child.local) for child in place.children if child.watched]

    prepared = {owner: scale for owner, scale in scales.items() if scale is not None}
    homes = _homes(top, local) if prepared.keys() - {top, top.owner} else {}

    edits: list[_Edit] = [(owner, "pinned", scale) for owner, scale in prepared.items()]
    fit_joints = _plan_joints([top], [(top, "local", local), *edits])

    # A move stops at a solver-driven body, but its own scale moves what rides on it.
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
    fit_joints()


def plan_adoption(parent: Place, children: list[Place]) -> Callable[[], None]:
    """What add() must do for their joints once they hang there. Raises if nothing would do."""
    if not any(_is_rescaled(child, parent) for child in children if child.watched):
        return lambda: None
    tops = [child for child in children if _is_rescaled(child, parent)]
    above = compose(parent.above(), parent.local_transform())
    return _plan_joints(
        tops, [(top, "cached_world", compose(above, local_for(top, parent))) for top in tops]
    )


def _is_rescaled(child: Place, parent: Place) -> bool:
    """Whether add() gives it another world scale, other than by undoing remove()."""
    is_back = child.removal is not None and child.removal.parent() is parent
    return not (is_back or child.driven) and _scale_of(child.parent) != _scale_of(parent)


def _plan_joints(tops: list[Place], edits: list[_Edit]) -> Callable[[], None]:
    """Limits are in metres, so bodies may have to move to stay within them."""
    scaled = {place: None for top in tops for place in top.traverse()}
    joints = [
        joint
        for joint in {joint: None for place in scaled for joint in place.dependents()}
        if joint.HAS_LENGTHS and not all(body.prepared for body in joint.bodies())
    ]
    return joints[0].plan_scaling(joints, scaled, _tried(edits)) if joints else lambda: None


@contextmanager
def _tried(edits: list[_Edit]) -> Iterator[None]:
    """Within it, world transforms read as after the edits, and nobody is notified."""
    for place, _, _ in edits:
        place.forget_world()
    undoing = [(place, name, getattr(place, name)) for place, name, _ in edits]
    try:
        for edit in edits:
            setattr(*edit)
        yield
    finally:
        for place, name, value in undoing:
            place.forget_world()
            setattr(place, name, value)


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
