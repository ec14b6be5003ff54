"""Moving the origin of a world under its objects."""

from drawcall_physics.math.transform import Vec
from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.shifting import plan_shift, shift


def shift_origin(registry: Registry, offset: Vec) -> None:
    """Take `offset` from every position, or raise and change none."""
    roots = registry.roots()
    registry.check_own((place for root in roots for place in root.traverse()), "shift_origin")
    moves = plan_shift(roots, offset)
    members = list(registry.members.values())
    for member in members:
        member.shift(offset)
    shift(moves, offset)
    for member in members:
        member.after_shift()
    registry.engine.shift_origin(offset)
