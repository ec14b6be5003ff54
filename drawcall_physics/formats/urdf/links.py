"""The mass, the visuals and the colliders of a URDF's links."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.robots import shapes
from drawcall_physics.formats.robots.meshes import MeshFiles
from drawcall_physics.formats.robots.plan import LinkPlan
from drawcall_physics.formats.urdf import schema
from drawcall_physics.formats.xml_files import place
from drawcall_physics.math import checks, turns
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.transform import quaternion_of
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.shapes.colliders import Collider, MeshCollider, PlaneCollider
from drawcall_physics.shapes.material import PhysicsMaterial

_UNSEEN = "visuals that cannot be read are left out"


def pose_of(origin: Any) -> Pose:
    """That of yourdfpy's matrix, or of None."""
    return Pose() if origin is None else Pose(origin[:3, 3], quaternion_of(origin[:3, :3]))


class Links:
    def __init__(self, robot: Element, files: MeshFiles, findings: Findings) -> None:
        self._findings, self._files = findings, files
        # A name may be defined at the top, which wins, or in any visual.
        named = robot.findall("link/visual/material")[::-1] + robot.findall("material")[::-1]
        self._materials = {one.get("name"): one for one in named if len(one)}

    def plan(self, element: Element, is_fixed_root: bool) -> LinkPlan:
        link = schema.record(element)
        plan = LinkPlan(link.name, place(element), xml=schema.foreign(element))
        with blamed(plan.place):
            if (inertial := link.inertial) is not None:
                plan.mass, plan.center = inertial.mass, pose_of(inertial.origin)._rigid[0]
                turn = np.identity(3) if inertial.origin is None else inertial.origin[:3, :3]
                if inertial.inertia is not None:
                    plan.inertia = turn @ inertial.inertia @ turn.T
            material = _contact_material(element)
        for child, visual in zip(element.findall("visual"), link.visuals, strict=True):
            try:
                with blamed(place(child)):
                    plan.parts += self._meshes(child, visual)
            except Flaw as flaw:
                self._findings.note(_UNSEEN, str(flaw))
        for child, collision in zip(element.findall("collision"), link.collisions, strict=True):
            with blamed(f"{place(child)}, in {plan.place},"):
                for collider, *placing in self._colliders(child, collision, is_fixed_root):
                    collider.set_material(material)
                    name = collision.name or "collision"
                    plan.parts.append(shapes.placed(collider, name, *placing))
        return plan

    def _meshes(self, element: Element, visual: Any) -> list[Node]:
        color, texture = self._look(element)
        pose, scale, name = pose_of(visual.origin), None, visual.name or "visual"
        if (file := visual.geometry.mesh) is not None:
            scale, meshes = file.scale, self._files.meshes(file.filename)
        elif element.find("geometry/plane") is not None:
            raise Flaw(f"{place(element)} is an endless plane")
        else:
            geometry, _, pose = self._primitive(element, visual)
            meshes = [Mesh(geometry, collide=False)]
        for mesh in meshes:
            if color is not None or texture is not None:
                mesh.color = color
                mesh.texture = None if mesh.geometry.uvs is None else texture
        return [shapes.placed(mesh, name, pose, scale) for mesh in meshes]

    def _look(self, visual: Element) -> tuple[Any, str | None]:
        """The colour and the texture that the file gives it."""
        if (material := visual.find("material")) is None:
            return None, None
        if not len(material):
            material = self._materials.get(material.get("name"), material)
        color, texture = material.find("color[@rgba]"), material.find("texture[@filename]")
        rgba = None if color is None else np.array(color.attrib["rgba"].split(), float)
        if rgba is not None and not np.array_equal(rgba, rgba.clip(0, 1)):
            self._findings.note("colours are clipped to the range from 0 to 1", place(material))
            rgba = rgba.clip(0, 1)
        return rgba, None if texture is None else self._files.texture(texture.attrib["filename"])

    def _colliders(
        self, element: Element, collision: Any, is_fixed_root: bool
    ) -> Iterator[tuple[Collider, Pose, Any]]:
        pose = pose_of(collision.origin)
        if (plane := element.find("geometry/plane")) is not None:
            given = [float(word) for word in plane.get("normal", "0 0 1").split()]
            turn = turns.between(turns.Y, checks.direction(given, "its normal"))
            yield PlaneCollider(), pose * Pose(quaternion=turn), None
        elif (file := collision.geometry.mesh) is None:
            yield *self._primitive(element, collision)[1:], None
        else:
            try:
                pieces = self._files.pieces(file.filename)
            except Flaw as flaw:
                raise Flaw(f"the mesh of {place(element)} cannot be used: {flaw}") from flaw
            for piece in pieces:
                if element.get("concave") in ("yes", "true"):  # PyBullet's word for "no hull"
                    way: Any = "trimesh" if is_fixed_root else "convex_decomposition"
                    yield MeshCollider(piece, way), pose, file.scale
                else:
                    yield self._files.hull(piece, file.filename), pose, file.scale

    def _primitive(self, element: Element, record: Any) -> tuple[Geometry, Collider, Pose]:
        shape = record.geometry
        if shape.box is not None:
            kind, sizes = "box", shape.box.size.tolist()
        elif shape.sphere is not None:
            kind, sizes = "sphere", [shape.sphere.radius]
        else:
            kind = "cylinder" if element.find("geometry/capsule") is None else "capsule"
            sizes = [shape.cylinder.radius, shape.cylinder.length]
        return shapes.primitive(kind, sizes, pose_of(record.origin), self._findings, place(element))


def _contact_material(link: Element) -> PhysicsMaterial | None:
    """PyBullet's <contact>."""
    given: dict[str, Any] = {}
    for name in "lateral_friction", "restitution", "rolling_friction", "spinning_friction":
        if (element := link.find("contact[1]/" + name)) is not None:
            given[name.removeprefix("lateral_")] = float(element.attrib["value"])
    return PhysicsMaterial(**given) if given else None
