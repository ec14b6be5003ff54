"""A skinned figure at rest, whatever file it came from, and its surface shared out by bone."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.math.transform import Rigid

Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class Patches(NamedTuple):
    """Triangles, each of which belongs to one bone."""

    corners: Doubles  # (T, 3, 3), in m
    bones: Indices  # (T,)


class Skin(NamedTuple):
    """Each list is by bone, in the skin's order. Places are in the figure's frame, at rest."""

    names: tuple[str, ...]
    parents: list[int | None]  # the nearest bone above each
    order: list[int]  # the bones, each before those below it
    poses: list[Rigid]
    matrices: Doubles  # (J, 4, 4), from the bind pose to the rest pose
    patches: Patches


class Weighted(NamedTuple):
    """Vertices at rest, with the K bones that pull on each."""

    points: Doubles  # (N, 3)
    bones: Indices  # (N, K)
    weights: Doubles  # (N, K), whose rows sum to 1
    owners: Indices  # (N,), the bone that weighs most


def posed(points: Doubles, bones: Indices, weights: Doubles, matrices: Doubles) -> Weighted:
    """Bind-pose vertices, moved by their bones' matrices."""
    moved, shares = np.zeros_like(points), np.empty_like(weights)
    for column in range(bones.shape[1]):
        pulls = matrices[:, :, :3][bones[:, column]]
        moved += weights[:, column, None] * (
            np.einsum("ni,nij->nj", points, pulls[:, :3]) + pulls[:, 3]
        )
        # A vertex may list a bone twice.
        shares[:, column] = (weights * (bones == bones[:, column, None])).sum(axis=1)
    return Weighted(moved, bones, weights, bones[np.arange(len(bones)), shares.argmax(axis=1)])


def is_shared(vertices: Weighted, triangles: Indices) -> NDArray[np.bool_]:
    """For each triangle, whether its corners belong to different bones."""
    owners = vertices.owners[triangles]
    shared: NDArray[np.bool_] = (owners != owners[:, :1]).any(axis=1)
    return shared


def patches_of(vertices: Weighted, triangles: Indices) -> Patches:
    """The triangles by bone. One that bones share is cut where their weights are equal.

    A coarse limb has vertices only at its ends, so those of one bone may be no more than a ring.
    """
    shared = is_shared(vertices, triangles)
    whole, starts = triangles[~shared], triangles[shared]
    ends = np.roll(starts, -1, axis=1)
    own, other = vertices.owners[starts], vertices.owners[ends]
    lead = _weight(vertices, starts, own) - _weight(vertices, starts, other)
    span = lead + _weight(vertices, ends, other) - _weight(vertices, ends, own)
    way = np.divide(lead, span, out=np.full_like(span, 0.5), where=span > 0)
    corners = vertices.points[starts]
    cuts = corners + way[..., None] * (vertices.points[ends] - corners)
    is_border = (own != other)[..., None]
    middle = (cuts * is_border).sum(axis=1, keepdims=True) / is_border.sum(axis=1, keepdims=True)
    middle = np.broadcast_to(middle, corners.shape)
    halves = (corners, cuts, middle), (corners, middle, np.roll(cuts, 1, axis=1))
    pieces = [np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves]
    return Patches(
        np.concatenate((vertices.points[whole], *pieces)),
        np.concatenate((vertices.owners[whole[:, 0]], own.ravel(), own.ravel())),
    )


def _weight(vertices: Weighted, rows: Indices, bones: Indices) -> Doubles:
    """That of each bone, on the vertex in the same place of `rows`."""
    total = np.zeros(rows.shape)
    for listed, weights in zip(vertices.bones.T, vertices.weights.T, strict=True):
        total += weights[rows] * (listed[rows] == bones)
    return total
