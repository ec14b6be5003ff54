"""What is drawn at a pixel: a ray against the very triangles that the renderer gets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.render.textures import CUTOFF, read_texture
from drawcall_physics.scene.geometry import primitive_of
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.shapes.colliders import Collider
from drawcall_physics.shapes.material import DEFAULT_MATERIAL
from drawcall_physics.viewer import looks
from drawcall_physics.viewer.draw_list import Frame
from drawcall_physics.viewer.looks import Solid, Style
from drawcall_physics.viewer.view import Array, Ray, View, unit
from drawcall_physics.world.hits import Hit, hit_on
from drawcall_physics.world.world import PhysicsWorld

_SEAM = 1e-9  # of a triangle's size, so that no ray slips between two


class _Strike(NamedTuple):
    distance: float
    normal: Array
    row: int


def pick(frame: Frame, world: PhysicsWorld, view: View, ray: Ray) -> Hit | None:
    """The hit on the nearest of the world's live bodies, unless something opaque is before it."""

    def body_at(row: int) -> Solid | None:
        body = frame.bodies[row]
        return body if body is not None and body.world is world and not body.disposed else None

    nearest = None
    for entry, row, style in sorted(_candidates(frame, *ray), key=lambda one: one[:2]):
        if nearest is not None and entry > nearest.distance:
            break
        if style.transparent and body_at(row) is None:
            continue
        shows_at = partial(_is_in_view, view, ray, bool(frame.instances["ground"][row]))
        found = _strike(style, *_placement(frame, row, ray.start), ray.direction, shows_at)
        if found is not None and (nearest is None or found[0] < nearest.distance):
            nearest = _Strike(*found, row)
    if nearest is None or (body := body_at(nearest.row)) is None:
        return None
    # A bare character or wheel is drawn for itself, and stands for its body's collider.
    node = frame.nodes[nearest.row]
    part: Mesh | Collider | Deformable
    if isinstance(body, Deformable):
        part = body
    else:
        part = node if isinstance(node, Mesh | Collider) else body.get_colliders()[0]
    material = (part.material if isinstance(part, Collider) else None) or body.material
    point = ray.start + ray.direction * nearest.distance
    return hit_on(body, part, material or DEFAULT_MATERIAL, nearest.distance, point, nearest.normal)


def _is_in_view(view: View, ray: Ray, is_ground: bool, distances: Array) -> Any:
    """For each distance along the ray, whether the shaders draw what is there."""
    is_ahead = distances * -(ray.direction @ view.axes[2]) >= view.near
    if not (view.ortho_height and is_ground):
        return is_ahead
    heights = (ray.start - view.eye) @ view.up + distances * (ray.direction @ view.up)
    return is_ahead | (heights <= 0)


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
        may_show = (along >= -radii) | (frame.instances["ground"][rows] != 0)
        for index in np.flatnonzero((aside <= radii) & may_show).tolist():
            yield along[index] - radii[index], rows.start + index, style


def _strike(
    style: Style, axes: Array, origin: Array, ray: Array, shows_at: Callable[[Array], Any]
) -> tuple[float, Array] | None:
    """The distance and the normal of the first triangle that shows. `shows_at` tests distances."""
    geometry = style.geometry
    triangles = geometry.indices.reshape(-1, 3)
    a, b, c = (geometry.vertices @ axes + origin)[triangles.T]
    normals = np.cross(b - a, c - a)
    facing = normals @ ray
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.einsum("ij,ij->i", normals, a) / facing
        shares = np.array([np.cross(p, q - p) @ ray for p, q in ((b, c), (c, a), (a, b))]) / facing
        shows = (facing != 0) & (shares >= -_SEAM).all(axis=0) & shows_at(distances)
    if primitive_of(geometry) is not None and style.texture is None:  # its back faces are culled
        shows &= (facing < 0) == (np.linalg.det(axes) >= 0)
    found = np.flatnonzero(shows)
    if found.size and style.texture is not None and geometry.uvs is not None:
        image = read_texture(style.texture)
        uvs = np.einsum("cn,ncx->nx", shares[:, found], geometry.uvs[triangles[found]])
        columns, rows = (np.floor(uvs * image.size) % image.size).astype(int).T
        found = found[np.asarray(image.getchannel("A"))[rows, columns] >= 255 * CUTOFF]
    if not found.size:
        return None
    first = found[distances[found].argmin()]
    return float(distances[first]), unit(normals[first]) * -np.sign(facing[first])
