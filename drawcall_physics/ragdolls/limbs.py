"""Chooses the bones that become bodies, and gives each its capsule."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drawcall_physics.ragdolls.capsules import Capsule, fitted
from drawcall_physics.ragdolls.skin import Doubles, Indices, Skin

_LEAST_SHARE = 0.01  # of the volume, for a bone to be chosen by default


class Limb(NamedTuple):
    bone: int
    parent: int | None  # the limb that it is tied to, which comes before it
    capsule: Capsule


def limbs_of(skin: Skin, bones: Sequence[int] | None) -> tuple[list[Limb], list[int]]:
    """The limbs of these bones, and the limb that each bone of the skin rides on.

    There are none if the skin has no area.
    """
    chosen = _bulky_bones(skin) if bones is None else bones
    if not chosen:
        return [], []
    is_chosen = set(chosen)
    above: dict[int, int | None] = {}  # the nearest chosen bone above each
    for bone in skin.order:
        parent = skin.parents[bone]
        above[bone] = parent if parent is None or parent in is_chosen else above[parent]
    first = next(bone for bone in chosen if above[bone] is None)
    ordered = [first, *(bone for bone in skin.order if bone in is_chosen and bone != first)]
    rows: dict[int | None, int] = {bone: row for row, bone in enumerate(ordered)}
    carriers = [rows.get(bone, rows.get(above[bone], 0)) for bone in range(len(skin.names))]

    owners = np.array(carriers)[skin.patches.bones]
    capsules = list(map(fitted, _grouped(skin.patches.corners, owners, len(ordered))))
    if not any(capsules):
        return [], []
    thinnest = min(capsule.radius for capsule in capsules if capsule)
    limbs = []
    for bone, capsule in zip(ordered, capsules, strict=True):
        ball = Capsule(np.array(skin.poses[bone][0]), np.array((0.0, 1.0, 0.0)), thinnest, 0)
        limbs.append(
            Limb(bone, None if bone == first else rows.get(above[bone], 0), capsule or ball)
        )
    return limbs, carriers


def _bulky_bones(skin: Skin) -> list[int]:
    """Those with enough of the volume, the bulkiest first.

    A bone counts what rides on it, or a snake of 200 equal bones would have no body at all.
    """
    capsules = map(fitted, _grouped(*skin.patches, len(skin.names)))
    own = [capsule.volume if capsule else 0.0 for capsule in capsules]
    least, carried, chosen = _LEAST_SHARE * sum(own), list(own), []
    for bone in reversed(skin.order):
        if own[bone] and carried[bone] >= least:
            chosen.append(bone)
        elif (parent := skin.parents[bone]) is not None:
            carried[parent] += carried[bone]
    if least and not chosen:
        return [own.index(max(own))]
    return sorted(chosen, key=lambda bone: (-carried[bone], bone))


def _grouped(corners: Doubles, owners: Indices, count: int) -> Iterator[Doubles]:
    """The triangles of each of `count` owners."""
    order = np.argsort(owners, kind="stable")
    for rows in np.split(order, np.searchsorted(owners[order], range(1, count))):
        yield corners[rows]
