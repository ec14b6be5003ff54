"""Disposing a node, with all the physics below it."""

from typing import Any

from drawcall_physics.interruptions import HeldSignals
from drawcall_physics.scene.place import Place


def dispose(top: Place, registries: list[Any]) -> None:
    """`registries` are from `registries_of`. Their listeners get the exits and ends afterwards."""
    if not top.disposed:
        top.check_detachable()
        ended = {top: None}
        for place in top.traverse() if top.children else ():
            if not place.disposed and place.ends_with(ended):
                place.check_usable()
                ended[place] = None
        with HeldSignals():
            for place in reversed(ended):
                if not place.disposed:  # as a joint is, with its body
                    place.release()
    for registry in registries:
        registry.deliver_owed()


def registries_of(top: Place) -> list[Any]:
    """Those of the worlds that disposing it concerns."""
    places = top.traverse() if top.owner is None else (top.owner, *top.traverse())
    return list(dict.fromkeys(one.registry for one in places if one.creation_order()))
