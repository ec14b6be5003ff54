"""Clones, and users' own attributes."""

from collections.abc import Mapping
from types import MemberDescriptorType
from typing import Any

from drawcall_physics.interruptions import uninterrupted
from drawcall_physics.scene.belongings import Copier
from drawcall_physics.scene.place import Place, Portrait


@uninterrupted
def clone(top: Place, world: Any, enabled: bool | None) -> Any:
    """The node of a parentless copy of `top` and all below it."""
    twins = {place: blank(type(place.node)) for place in top.traverse()}
    for companion in [other for place in twins for other in place.companions(twins)]:
        twins[companion] = twins.get(companion) or blank(type(companion.node))
    portraits = [place.portrait_for_copy(twins, world) for place in twins]
    for (place, twin), portrait in zip(twins.items(), portraits, strict=True):
        assume(twin, portrait | {name: _twin_of(portrait[name], twins) for name in place.LINKS})
    _copy_attributes(twins)
    for place, twin in twins.items():
        if place is not top and place.parent in twins:
            twin.relink(twins[place.parent])
    for place in sorted(twins, key=lambda place: place.creation_order()):
        twins[place].finish_clone(place, twins)
    if enabled is not None:
        twins[top].set_enabled(enabled)
    return twins[top].node


def blank(kind: type[Any]) -> Place:
    """The place of a new node, none of whose constructors has run."""
    node = object.__new__(kind)
    place: Place = kind.__place__(node)
    node._drawcall = place
    return place


def assume(place: Place, portrait: Portrait) -> None:
    for name, value in portrait.items():
        setattr(place, name, value)


def attributes_of(thing: object) -> dict[str, Any]:
    """A copy of all that it holds, in slots too."""
    state: Any = object.__getstate__(thing)
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else dict(state or ())


def give_attributes(thing: object, attributes: Mapping[str, Any]) -> None:
    """Without running any setter."""
    for name, value in attributes.items():
        if isinstance(slot := getattr(type(thing), name, None), MemberDescriptorType):
            slot.__set__(thing, value)
        else:
            vars(thing)[name] = value


def _twin_of(link: Any, twins: Mapping[Place, Place]) -> Any:
    return tuple(map(twins.get, link, link)) if isinstance(link, tuple) else twins.get(link, link)


def _copy_attributes(twins: Mapping[Place, Place]) -> None:
    held = [(twin, attributes_of(place.node)) for place, twin in twins.items()]
    if not (held := [(twin, attributes) for twin, attributes in held if len(attributes) > 1]):
        return
    pairs = (zip(place.handles(), twin.handles(), strict=True) for place, twin in twins.items())
    copier = Copier({id(old): new for handles in pairs for old, new in handles})
    for twin, attributes in held:
        del attributes["_drawcall"]
        give_attributes(twin.node, {name: copier.copied(x) for name, x in attributes.items()})
    copier.finish()
