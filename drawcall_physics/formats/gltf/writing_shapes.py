"""Writes the shapes of colliders, explicit and automatic."""

from drawcall_physics.formats.gltf.entries import SHAPES
from drawcall_physics.formats.gltf.writing_document import Draft, Json
from drawcall_physics.formats.gltf.writing_meshes import MeshWriter
from drawcall_physics.math.transform import IDENTITY, ONE, UNTURNED, Transform
from drawcall_physics.shapes.baking import PRIMITIVES, SURFACES, bake
from drawcall_physics.shapes.colliders import Form
from drawcall_physics.shapes.owner import PartFacts

_TURNED_OVER: Transform = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0), (1.0, -1.0, 1.0), None


class ShapeWriter:
    """Adds shapes to a draft."""

    def __init__(self, draft: Draft, meshes: MeshWriter) -> None:
        self._draft, self._meshes = draft, meshes

    def pieces(self, part: PartFacts) -> list[tuple[Transform, Json]]:
        """The `geometry` objects that make a part, each with its place in the part's node."""
        form, place = part.form, IDENTITY
        if form[0] == "bounds":
            form, (centre, _) = bake(form, IDENTITY, part.node)
            place = centre, UNTURNED, ONE, None
        if form[0] in PRIMITIVES:
            # Our mirror turns a shape over. That of glTF does not, so the file must.
            over = part.part.placed[2][1] < 0
            place = _TURNED_OVER if over and form[0] == "plane" else place
            return [(place, {"shape": self._draft.share("shapes", _implicit(form, over), SHAPES)})]
        kind, geometry = form
        if kind in SURFACES:
            return [(place, {"mesh": self._meshes.shape(geometry)})]
        # The very pieces that are simulated, so that no reader has to find its own.
        meshes = map(self._meshes.shape, part.hulls)
        return [(place, {"mesh": mesh, "convexHull": True}) for mesh in meshes]


def _implicit(form: Form, over: bool) -> Json:
    kind, *sizes = form
    if kind == "plane":
        return {"type": kind, kind: {}}
    if kind == "box":
        return {"type": kind, kind: {"size": sizes}}
    if kind == "sphere" or sizes[1] == 0:  # a glTF capsule must have a height
        return {"type": "sphere", "sphere": {"radius": sizes[0]}}
    radius, height = sizes
    kind, top = ("cylinder", 0) if kind == "cone" else (kind, radius)
    radius, top = (top, radius) if over else (radius, top)
    return {"type": kind, kind: {"height": height, "radiusBottom": radius, "radiusTop": top}}
