"""What is drawn at a pixel: a ray against the very triangles that the renderer gets."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drawcall_physics.render.colors import body_of
from drawcall_physics.render.textures import read_texture
from drawcall_physics.scene.geometry import primitive_of
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import DEFAULT_MATERIAL
from drawcall_physics.viewer import looks
from drawcall_physics.viewer.draw_list import DrawList, Frame
from drawcall_physics.viewer.looks import Style
from drawcall_physics.viewer.view import Array, View, unit
from drawcall_physics.world.hits import Hit, hit_on
from drawcall_physics.world.world import PhysicsWorld

_SEAM = 1e-9  # of a triangle's size, so that no ray slips between two


class _Strike(NamedTuple):
    distance: float
    normal: Array
    node: Node


def pick(drawn: DrawList, world: PhysicsWorld, view: View, ray: Array) -> Hit | None:
    """The hit on the nearest of the world's bodies, unless something opaque is in front of it."""
    frame, nearest = drawn.frame(), None
    start = view.near / float(-ray @ view.axes[2])
    for entry, row, style in sorted(_candidates(frame, view.eye, ray), key=lambda one: one[:2]):
        if nearest is not None and entry > nearest.distance:
            break
        node = drawn.nodes[row]
        body = body_of(node)
        if style.transparent and (body is None or body.world is not world):
            continue
        found = _strike(style, *_placement(frame, row, view.eye), ray, start)
        if found is not None and (nearest is None or found[0] < nearest.distance):
            nearest = _Strike(*found, node)
    if nearest is None or (body := body_of(nearest.node)) is None or body.world is not world:
        return None
    # A bare character or wheel is drawn for itself, and stands for its body's collider.
    part = nearest.node if isinstance(nearest.node, Mesh | Collider) else body.get_colliders()[0]
    material = (part.material if isinstance(part, Collider) else None) or body.material
    point = view.eye + ray * nearest.distance
    return hit_on(body, part, material or DEFAULT_MATERIAL, nearest.distance, point, nearest.normal)


def _placement(frame: Frame, rows: int | slice, eye: Array) -> tuple[Array, Array]:
    """The axes and the origin that take a geometry into the world, as seen from the eye."""
    axes, origin = (frame.matrices[rows, part, :3].astype(float) for part in (slice(3), 3))
    shift = np.einsum("...i,...ij->...j", frame.instances["shift"][rows], axes)
    return frame.instances["size"][rows][..., None] * axes, origin - eye + shift


def _candidates(frame: Frame, eye: Array, ray: Array) -> Iterator[tuple[float, int, Style]]:
    """The rows whose bounding balls the ray meets, and how far away."""
    for style, rows in frame.batches:
        axes, origins = _placement(frame, rows, eye)
        corners = looks.corners(style.geometry) @ axes + origins[:, None]
        centers = corners.mean(axis=1)
        radii = np.linalg.norm(corners - centers[:, None], axis=2).max(axis=1)
        along = centers @ ray
        aside = np.linalg.norm(centers - along[:, None] * ray, axis=1)
        for index in np.flatnonzero((aside <= radii) & (along >= -radii)).tolist():
            yield along[index] - radii[index], rows.start + index, style


def _strike(
    style: Style, axes: Array, origin: Array, ray: Array, start: float
) -> tuple[float, Array] | None:
    """The distance and the normal of the first triangle that shows, from `start` (m) on."""
    geometry = style.geometry
    triangles = geometry.indices.reshape(-1, 3)
    a, b, c = (geometry.vertices @ axes + origin)[triangles.T]
    normals = np.cross(b - a, c - a)
    facing = normals @ ray
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.einsum("ij,ij->i", normals, a) / facing
        shares = np.array([np.cross(p, q - p) @ ray for p, q in ((b, c), (c, a), (a, b))]) / facing
    shows = (facing != 0) & (shares >= -_SEAM).all(axis=0) & (distances >= start)
    if primitive_of(geometry) is not None and style.texture is None:  # its back faces are culled
        shows &= (facing < 0) == (np.linalg.det(axes) >= 0)
    found = np.flatnonzero(shows)
    if found.size and style.texture is not None and geometry.uvs is not None:
        image = read_texture(style.texture)
        uvs = np.einsum("cn,ncx->nx", shares[:, found], geometry.uvs[triangles[found]])
        columns, rows = (np.floor(uvs * image.size) % image.size).astype(int).T
        found = found[np.asarray(image.getchannel("A"))[rows, columns] >= 128]
    if not found.size:
        return None
    first = found[distances[found].argmin()]
    return float(distances[first]), unit(normals[first]) * -np.sign(facing[first])
