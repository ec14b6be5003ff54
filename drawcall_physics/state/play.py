"""What begin_play records, and the way back to it."""

from typing import Any

from drawcall_physics.runtime.registry import Registry
from drawcall_physics.scene.copying import assume
from drawcall_physics.scene.place import Place, Portrait


class Play(dict[Any, tuple[Place | None, Portrait]]):
    """The parent and the portrait of each place in a world's trees, each after its parent."""

    last_id: int
    settings: dict[str, Any]  # the world's own


def record(registry: Registry, settings: dict[str, Any]) -> Play:
    places = [place for root in registry.roots() for place in root.traverse()]
    registry.check_own(places, "begin_play")
    play = Play((place, (place.parent, place.portrait() | _parentage(place))) for place in places)
    play.last_id, play.settings = registry.last_id, settings
    return play


def _parentage(place: Place) -> Portrait:
    return {"parent_number": place.parent_number, "removal": place.removal}


def put_back(registry: Registry, play: Play) -> None:
    """Make every recorded node new again, as it was, and end the members that came since."""
    for member in reversed(list(registry.members.values())):
        if not (member in play or member.disposed):
            member.release()
    for place in play:
        if place.parent is not None and place.parent not in play:
            place.relink(None)
    for stranger in [child for place in play for child in place.children if child not in play]:
        stranger.detach()

    for place in play:
        place.start_over()
    for place, (parent, portrait) in play.items():
        assume(place, portrait)
        if parent is not None:
            place.hang(parent)
        if place.edit_logs or place.look_logs:
            place.log_edit()
            place.log_look(place)

    registry.start_over(place for place in play if place.creation_order())
    registry.last_id = play.last_id
    for member in registry.members.values():
        registry.enqueue(member)
        if member.audience:
            member.audience.mute(False)
        member.loosen()
