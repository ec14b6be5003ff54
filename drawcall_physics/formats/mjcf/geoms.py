"""A model's geoms, as meshes and colliders."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.mjcf.contacts import Contacts
from drawcall_physics.formats.mjcf.model import Model, pose_of
from drawcall_physics.formats.robots import shapes
from drawcall_physics.formats.surfaces import Attribute, surface
from drawcall_physics.math.pose import Pose
from drawcall_physics.scene.geometry import (
    BoxGeometry,
    Geometry,
    HeightFieldGeometry,
    MeshGeometry,
    SphereGeometry,
)
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import (
    Collider,
    HeightFieldCollider,
    MeshCollider,
    PlaneCollider,
)

_SHOWN_GROUPS = 3  # MuJoCo's viewer hides the others, where authors put collision shapes
_DEFAULT_RGBA = 0.5, 0.5, 0.5, 1
_ENDLESS_PLANE = 20.0  # m; half the side that is drawn
_PLANE_THICKNESS = 0.01  # m


class Geoms:
    def __init__(
        self, model: Model, contacts: Contacts, pictures: Mapping[str, str], findings: Findings
    ) -> None:
        self._model, self._contacts, self._findings = model, contacts, findings
        self._pictures = pictures
        self._meshes: dict[int, MeshGeometry] = {}
        self._hulls: dict[int, Geometry] = {}

    def of(self, body: int) -> list[Node]:
        """A mesh for each of its geoms, and a collider for each that can touch another."""
        model, nodes = self._model, list[Node]()
        first = model.body_geomadr[body]
        for geom in range(first, first + model.body_geomnum[body]):
            with blamed(model.place("geom", geom)):
                nodes += self._nodes(geom)
        return nodes

    def _nodes(self, geom: int) -> list[Node]:
        model = self._model
        name, kind = model.name("geom", geom), model.word("mjtGeom", model.geom_type[geom])
        if kind == "sdf":
            self._findings.cannot_map("a signed distance field", model.place("geom", geom))
            return []
        geometry, collider, pose = self._shape(geom, kind)
        below = Pose((0, -_PLANE_THICKNESS / 2 * (kind == "plane"), 0))
        mesh = Mesh(geometry, collide=False, visible=bool(model.geom_group[geom] < _SHOWN_GROUPS))
        self._dress(mesh, geom)
        nodes = [shapes.placed(mesh, name, pose * below)]
        if collider is not None and self._contacts.collides[geom]:
            self._contacts.adopt(geom, collider)
            nodes.append(shapes.placed(collider, f"{name} collider", pose))
        return nodes

    def _shape(self, geom: int, kind: str) -> tuple[Geometry, Collider | None, Pose]:
        model, place = self._model, self._model.place("geom", geom)
        pose, data = pose_of(model.geom_pos[geom], model.geom_quat[geom]), model.geom_dataid[geom]
        x, y, z = model.geom_size[geom].tolist()
        if kind == "plane":
            width, depth = (2 * (half or _ENDLESS_PLANE) for half in (x, y))
            slab = BoxGeometry(width, _PLANE_THICKNESS, depth)
            return slab, PlaneCollider(), pose * shapes.Y_TO_Z
        if kind == "hfield":
            rows, columns, start = (
                model.hfield_nrow[data],
                model.hfield_ncol[data],
                model.hfield_adr[data],
            )
            x, y, z, _ = model.hfield_size[data].tolist()
            # Its rows run along +Y, which the turn makes our -Z.
            grid = z * model.hfield_data[start : start + rows * columns].reshape(rows, -1)[::-1]
            field = grid, (2 * x, 2 * y)
            return HeightFieldGeometry(*field), HeightFieldCollider(*field), pose * shapes.Y_TO_Z
        if kind == "ellipsoid":
            ball, radii = SphereGeometry(1), np.array((x, y, z))
            points = ball.vertices.astype(float)
            egg = MeshGeometry(points * radii, ball.indices, normals=points * radii.min() / radii)
            if self._contacts.collides[geom]:
                self._findings.note("ellipsoids collide as hulls with many faces", place)
            return egg, MeshCollider(egg, "convex_hull"), pose
        if kind == "mesh":
            mesh = self._mesh(data)
            if not self._contacts.collides[geom]:
                return mesh, None, pose
            if data not in self._hulls:
                self._hulls[data] = shapes.solid(mesh, self._findings, place)
            return mesh, MeshCollider(self._hulls[data], "convex_hull"), pose
        sizes = {"box": (2 * x, 2 * y, 2 * z), "sphere": (x,)}.get(kind, (x, 2 * y))
        return shapes.primitive(kind, sizes, pose, self._findings, place)

    def _mesh(self, index: int) -> MeshGeometry:
        model = self._model

        def rows(table: str, counted: str) -> Any:
            start, count = (getattr(model, f"mesh_{counted}{end}")[index] for end in ("adr", "num"))
            return np.array(getattr(model, f"mesh_{table}")[start : start + count])

        def attribute(table: str, faces: str) -> Attribute:
            return Attribute(rows(table, table), rows(faces, "face").ravel())

        if index not in self._meshes:
            uvs = None
            if model.mesh_texcoordadr[index] >= 0:
                table, corners = attribute("texcoord", "facetexcoord")
                uvs = Attribute(table * (1, -1) + (0, 1), corners)  # a surface's v counts up
            sizes, normals = (
                np.full(model.mesh_facenum[index], 3),
                attribute("normal", "facenormal"),
            )
            self._meshes[index] = surface(sizes, attribute("vert", "face"), normals, uvs).geometry()
        return self._meshes[index]

    def _dress(self, mesh: Mesh, geom: int) -> None:
        """A geom's own colour overrides its material's, and a texture tints either."""
        model = self._model
        rgba, material = np.array(model.geom_rgba[geom], float), model.geom_matid[geom]
        if material >= 0 and np.array_equal(rgba, _DEFAULT_RGBA):
            rgba = np.array(model.mat_rgba[material], float)
        if material >= 0 and (texture := model.mat_texid[material, 1]) >= 0:  # that for its colour
            rgba[:3] *= model.texture(int(texture)).data.reshape(-1, 3).mean(axis=0) / 255
            if (file := self._pictures.get(model.name("texture", texture))) is not None:
                if mesh.geometry.uvs is not None:
                    mesh.texture = file
                else:
                    loss = "textures are left out of meshes without texture coordinates"
                    self._findings.note(loss, model.place("geom", geom))
        mesh.color = rgba.clip(0, 1)
