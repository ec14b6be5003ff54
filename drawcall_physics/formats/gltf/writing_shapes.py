"""Writes the shapes of colliders, explicit and automatic."""

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.bodies.colliders import Collider, Form
from drawcall_physics.bodies.owner import ColliderOwner, Part
from drawcall_physics.bodies.shapes import PRIMITIVES, SURFACES, automatic_form, bake
from drawcall_physics.errors import ValidationError
from drawcall_physics.formats.gltf.writing_document import SHAPES, Draft, Json
from drawcall_physics.formats.gltf.writing_meshes import MeshWriter
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, Transform
from drawcall_physics.scene.geometry import Geometry, MeshGeometry
from drawcall_physics.scene.mesh import Mesh


class ShapeWriter:
    """Adds shapes to a draft."""

    def __init__(self, draft: Draft, meshes: MeshWriter) -> None:
        self._draft, self._meshes = draft, meshes
        self._hulls: dict[Geometry, list[Geometry]] = {}

    def pieces(
        self, owner: ColliderOwner, node: Collider | Mesh, part: Part
    ) -> list[tuple[Transform, Json]]:
        """The `geometry` objects that make a part, each with its place in the part's node."""
        form, place = _unscaled_form(owner, node, part), IDENTITY
        if form[0] == "bounds":
            form, (centre, _) = bake(form, IDENTITY, node)
            place = centre, UNTURNED, ONE, None
        if form[0] in PRIMITIVES:
            return [(place, {"shape": self._draft.share("shapes", _implicit(form), SHAPES)})]
        kind, geometry = form
        if kind in SURFACES:
            return [(place, {"mesh": self._meshes.shape(geometry)})]
        hulls = [geometry] if kind == "convex_hull" else self._decomposed(owner, geometry)
        return [(place, {"mesh": self._meshes.shape(hull), "convexHull": True}) for hull in hulls]

    def _decomposed(self, owner: ColliderOwner, geometry: Geometry) -> list[Geometry]:
        """The very pieces that are simulated, so that no reader has to find its own."""
        if geometry not in self._hulls:
            shapes = owner._registry.shapes
            self._hulls[geometry] = []
            for hull in map(MeshGeometry, shapes._decomposed(geometry)):
                try:
                    shapes.get(("convex_hull", hull, ONE, None), None)
                except ValidationError:  # flat, so the engine passes over it too
                    continue
                self._hulls[geometry].append(hull)
        return self._hulls[geometry]


def _unscaled_form(owner: ColliderOwner, node: Collider | Mesh, part: Part) -> Form:
    if isinstance(node, Collider):
        return node._form
    assert isinstance(owner, RigidBody)
    assert owner.colliders
    return automatic_form(node.geometry, owner.colliders, owner.type == "static", part.placed)


def _implicit(form: Form) -> Json:
    kind, *sizes = form
    if kind == "plane":
        return {"type": kind, kind: {}}
    if kind == "box":
        return {"type": kind, kind: {"size": sizes}}
    if kind == "sphere" or sizes[1] == 0:  # a glTF capsule must have a height
        return {"type": "sphere", "sphere": {"radius": sizes[0]}}
    radius, height = sizes
    kind, top = ("cylinder", 0) if kind == "cone" else (kind, radius)
    return {"type": kind, kind: {"height": height, "radiusBottom": radius, "radiusTop": top}}
