"""Moving whole trees by one offset, without notifying their nodes of a move."""

from collections.abc import Iterable

from drawcall_physics.math import checks
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ZERO, Transform, Vec
from drawcall_physics.scene.node import Scene
from drawcall_physics.scene.place import Place
from drawcall_physics.scene.removal import Removal, bake_removal


def plan_shift(roots: Iterable[Place], offset: Vec) -> dict[Place, Transform]:
    """The local transforms that take `offset` from the trees' positions. A Scene root stays."""
    moves = {}
    for root in roots:
        bake_removal(root)
        if not _stays(root):
            moves[root] = tf.shifted(root.local, offset)
        elif root.children:
            own = tf.unapply((ZERO, *root.invertible_world()[1:]), offset)
            moves.update((child, tf.shifted(child.local, own)) for child in root.children)
    for place, local in moves.items():
        checks.vector(local[0], "its shifted position", place.node)
    return moves


def shift(moves: dict[Place, Transform], offset: Vec) -> None:
    for place, local in moves.items():
        place.local = local
        place.forget_world()
        if not place.is_anchor:
            place.log_edit()
        removal = place.removal
        if removal is not None and (parent := removal.parent()) and not _stays(parent):
            above = tf.shifted(removal.above, offset)
            place.removal = Removal(parent, above, removal.local, removal.is_baked)


def _stays(place: Place) -> bool:
    return place.parent is None and isinstance(place.node, Scene)
