"""Passing a switch down a tree. All places are marked before any is notified."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drawcall_physics.scene.place import Place


def resuspend(tops: Iterable[Place], suspended: bool) -> list[Place]:
    """Set whether these are suspended, and follow that down. Returns the places that changed."""
    changed = [top for top in tops if top.suspended != suspended]
    for place in changed:
        place.suspended = suspended
        if place.is_enabled():
            changed += place.children
    return changed


def tell_suspended(places: list[Place]) -> None:
    for place in places:
        place.suspension_changed()
