"""A change of scale, which the bodies and triggers that it reaches must take up."""

from typing import Any

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.math.transform import Transform, compose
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

    # A move stops at a body that the solver leads, but its own scale moves what rides on it.
    carried = (child for child in top.children if child.watched) if top.solver_led else ()
    riders = [rider for child in carried for rider in child.followers()]
    for follower in *top.followers(), *riders:
        follower.before_move()
    for part in parts:
        part.pinned = None
    prepared = {owner: scale for owner, scale in scales.items() if scale is not None}
    for owner, scale in prepared.items():
        owner.take_scale(scale)
    top.commit(top.parent, local)
    for rider in riders:
        rider.after_move(False)
    for owner in prepared:
        owner.after_rescale()
