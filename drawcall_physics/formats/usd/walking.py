"""Walks a stage and reads its prims. What instances share is read once."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom

from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.usd import gprims, own
from drawcall_physics.formats.usd.layers import Files
from drawcall_physics.formats.usd.materials import Look, Materials, color_of
from drawcall_physics.formats.usd.physics import JOINTS, read_body, read_joint, read_mass
from drawcall_physics.formats.usd.plan import CollisionPlan, Item, ShapePlan
from drawcall_physics.formats.usd.sheet import MAX_DEPTH
from drawcall_physics.formats.usd.values import DEGREE, Units, Values, transforms_of
from drawcall_physics.formats.usd.vendors import Vendors
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import ZERO, Transform, Vec

MAX_PRIMS = 200_000  # with instances expanded
_EARTH = 9.81
_NO_NODES = frozenset(
    ("Material", "Shader", "NodeGraph", "GeomSubset", "PhysicsScene", "PhysicsCollisionGroup")
)
_APPROXIMATIONS = (
    *("none", "meshSimplification", "sdf", "convexHull", "convexDecomposition"),
    *("boundingSphere", "boundingCube"),
)
_DEFINED = Usd.TraverseInstanceProxies(Usd.PrimDefaultPredicate)
# An instancer's prototypes are often kept below an `over` or a `class`.
_IN_PROTOTYPE = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)


def start_of(stage: Any) -> Any:
    has_start = stage.HasAuthoredMetadata("startTimeCode")
    return Usd.TimeCode(stage.GetStartTimeCode()) if has_start else Usd.TimeCode.EarliestTime()


def gravity_of(stage: Any, scene: Any) -> Vec:
    """That of a PhysicsScene, in the stage's axes (m/s²)."""
    values = Values(scene, str(scene.GetPath()), start_of(stage))
    way = values.vector("physics:gravityDirection") or ZERO
    if not any(way):
        way = (0.0, 0.0, -1.0) if UsdGeom.GetStageUpAxis(stage) == "Z" else (0.0, -1.0, 0.0)
    size = values.number("physics:gravityMagnitude", -1)
    size = _EARTH if size < 0 else size * Units.of(stage).length
    x, y, z = (part / math.hypot(*way) * size for part in way)
    return x, y, z


class Walker:
    """Has the stage's `tops`, `scenes` and collision `groups`, and the paths of `prototypes`."""

    def __init__(self, stage: Any, files: Files, findings: Findings) -> None:
        self._stage, self._findings = stage, findings
        self._units, self._time = Units.of(stage), start_of(stage)
        self._gprims, self._vendors = gprims.Gprims(self._units.length), Vendors(findings)
        self._materials = Materials(files, self._units, self._time, findings)
        self._shared: dict[Any, tuple[Sequence[Item], str]] = {}
        self._frames = UsdGeom.XformCache(self._time)
        self._placed: list[Item] = []
        self._matrices: list[Any] = []
        self._count = self._colliders = 0
        self.has_physics = False  # whether any body or collider has been read
        self.scenes: list[Any] = []
        self.groups: list[Any] = []
        self.prototypes: set[str] = set()
        self.tops = self._children(stage.GetPseudoRoot(), "", (), 0, _DEFINED)
        self._vendors.settle()
        for layer in stage.GetUsedLayers():
            if layer.ListAllTimeSamples():
                findings.note("animation is left out", layer.GetDisplayName())
        matrices = np.array(self._matrices, float).reshape(-1, 4, 4)
        for item, local in zip(
            self._placed, transforms_of(matrices, self._units.length), strict=True
        ):
            item.local = _sound(local, item.path)

    def _spend(self, count: int, path: str) -> None:
        self._count += count
        if self._count > MAX_PRIMS:
            raise Flaw(
                f"{path} takes it past the limit of {MAX_PRIMS:,} prims, instances included. "
                "Split the stage"
            )

    def _children(
        self, prim: Any, path: str, bindings: tuple[Any, ...], depth: int, wanted: Any
    ) -> list[Item]:
        items = []
        for child in prim.GetFilteredChildren(wanted):
            if item := self._read(child, f"{path}/{child.GetName()}", bindings, depth + 1, wanted):
                items.append(item)
        return items

    def _read(
        self, prim: Any, path: str, bindings: tuple[Any, ...], depth: int, wanted: Any
    ) -> Item | None:
        """`bindings` stands for the materials that the prims above it give it."""
        if depth > MAX_DEPTH:
            raise Flaw(
                f"...{path[-200:]} is past the limit of {MAX_DEPTH} levels. Flatten the stage"
            )
        self._spend(1, path)
        values, kind = Values(prim, path, self._time), prim.GetTypeName()
        if kind in _NO_NODES:
            self._note_other(values, kind)
            return None
        self._vendors.check(values, kind)
        item, colliders = Item(path.rpartition("/")[2], path, prim), self._colliders
        for name in values.names:
            if name.startswith("material:binding"):
                strength = prim.GetProperty(name).GetMetadata("bindMaterialAs")
                # A collection may tell one instance from another.
                bindings += (
                    path if ":collection" in name else (name, values.targets(name), strength),
                )
            elif name == own.LIST:
                own.note_unused(values, self._findings)
        self._place(item, values)
        if values.schemas or kind != "Xform":
            self._furnish(item, values, kind, bool(bindings))
        if kind == "PointInstancer":
            item.children = self._copies(item, values, depth)
        elif not prim.IsInstance():
            item.children = self._children(prim, path, bindings, depth, wanted)
        elif (key := (prim.GetPrototype(), bindings)) in self._shared:
            item.children, item.source = self._shared[key]
            self._spend(sum([child.size for child in item.children]), path)
            self._colliders += 1  # or else the first instance has been blamed
        else:
            item.children = self._children(prim, path, bindings, depth, wanted)
            self._shared[key] = item.children, path
        item.size += sum([child.size for child in item.children])
        if "PhysicsCollisionAPI" in values.schemas and self._colliders == colliders:
            what = f"a collider on a prim of the type {kind or 'none'}"
            if values.flag("physics:collisionEnabled", True):
                self._findings.cannot_map(
                    "a collider without faces" if kind == "Mesh" else what, path
                )
        return item

    def _note_other(self, values: Values, kind: str) -> None:
        if kind == "PhysicsScene":  # all that vendors put there is about their solvers
            self.scenes.append(values.prim)
        elif kind == "PhysicsCollisionGroup" and values.prim.IsInstanceProxy():
            self._findings.cannot_map("a collision group within an instance", values.path)
        elif kind == "PhysicsCollisionGroup":
            self.groups.append(values.prim)
        elif kind != "GeomSubset":
            self._vendors.check(values, kind)
        elif "material:binding:physics" in values.names:
            self._findings.cannot_map("a physics material for a part of a mesh", values.path)
        elif "material:binding" in values.names:
            self._findings.note("the looks of parts of a mesh are left out", values.path)

    def _place(self, item: Item, values: Values) -> None:
        names = values.names
        if "xformOpOrder" in names:
            matrix, item.resets = self._frames.GetLocalTransformation(values.prim)
            self._matrices.append(matrix)
            self._placed.append(item)
        if "visibility" in names or "purpose" in names:
            item.visible = (
                values.get("visibility") != "invisible" and values.get("purpose") != "guide"
            )
        if "primvars:displayColor" in names:
            item.color = color_of(
                *map(values.get, ("primvars:displayColor", "primvars:displayOpacity"))
            )

    def _furnish(self, item: Item, values: Values, kind: str, is_bound: bool) -> None:
        schemas = values.schemas
        self.has_physics |= "PhysicsRigidBodyAPI" in schemas or "PhysicsCollisionAPI" in schemas
        if "PhysicsRigidBodyAPI" in schemas:
            item.body = read_body(values, self._units)
        if "PhysicsArticulationRootAPI" in schemas:
            item.self_collision = values.flag("physxArticulation:enabledSelfCollisions", True)
        if "PhysicsFilteredPairsAPI" in schemas:
            item.filtered = values.targets("physics:filteredPairs")
        if kind in JOINTS:
            with blamed(item.path):
                item.joint = read_joint(values, kind, self._units, self._findings)
        elif kind in gprims.KINDS:
            with blamed(item.path):
                item.shape = self._shape(values, kind, is_bound)
        elif kind != "Xform" and values.prim.IsA(UsdGeom.Gprim):
            self._findings.note(f"prims of the type {kind} are not drawn", item.path)

    def _shape(self, values: Values, kind: str, is_bound: bool) -> ShapePlan | None:
        look = self._materials.look(values.prim) if is_bound else Look()
        if (surfaces := self._gprims.read(values, kind, look.uvs_name)) is None:
            return None
        collision = None
        if "PhysicsCollisionAPI" in values.schemas:
            self._colliders += 1
            is_approximated = kind == "Mesh" and "PhysicsMeshCollisionAPI" in values.schemas
            way = values.get("physics:approximation") if is_approximated else None
            if way and way not in _APPROXIMATIONS:
                self._findings.cannot_map(f"the approximation {way}", values.path)
            collision = CollisionPlan(
                way if way in _APPROXIMATIONS else "none",
                values.flag("physics:collisionEnabled", True),
                self._materials.matter(values.prim) if is_bound else None,
                read_mass(values, self._units),
            )
        if (texture := look.texture) is not None and surfaces.drawn.uvs is None:
            self._findings.note("textures on meshes without uvs are left out", values.path)
            texture = None
        return ShapePlan(kind, surfaces, look.color, texture, collision)

    def _copies(self, item: Item, values: Values, depth: int) -> list[Item]:
        """A point instancer's. They are named after their prototypes, and numbered."""
        paths, picks = values.targets("prototypes"), values.array("protoIndices")
        self.prototypes.update(paths)
        if not len(picks):
            return []
        if not 0 <= picks.min() <= picks.max() < len(paths):
            raise Flaw(f"the protoIndices of {item.path} name prototypes that it lacks")
        models = [self._prototype(path, item, depth) for path in paths]
        self._spend(int(np.take([model.size for model in models], picks).sum()), item.path)
        instancer = UsdGeom.PointInstancer(values.prim)
        matrices = instancer.ComputeInstanceTransformsAtTime(
            self._time, self._time, instancer.IncludeProtoXform, instancer.IgnoreMask
        )
        ids = values.array("ids") if values.get("ids") else np.arange(len(picks))
        motion = [values.array(name, 3) for name in ("velocities", "angularVelocities")]
        if {len(matrices), len(ids), *filter(None, map(len, motion))} != {len(picks)}:
            raise Flaw(f"the arrays of {item.path} do not have one entry for each instance")
        inactive = values.prim.GetMetadata("inactiveIds")
        gone = set(inactive.GetAppliedItems() if inactive else ())
        hidden, copies = set(values.array("invisibleIds").tolist()), []
        places = transforms_of(np.asarray(matrices), self._units.length)
        for row, (pick, id) in enumerate(zip(picks.tolist(), ids.tolist(), strict=True)):
            model = models[pick]
            if id in gone:
                continue
            copy = replace(model, name=f"{model.name}_{row}", original=model.path, resets=False)
            copy.local, copy.visible = (
                _sound(places[row], item.path),
                model.visible and id not in hidden,
            )
            if copy.body and any(map(len, motion)):
                back = tf.conjugate(copy.local[1])
                linear, angular = (
                    tf.rotate(back, (rows[row] * unit).tolist()) if len(rows) else usual
                    for rows, unit, usual in zip(
                        motion,
                        (self._units.length, DEGREE),
                        (copy.body.linear, copy.body.angular),
                        strict=True,
                    )
                )
                copy.body = copy.body._replace(linear=linear, angular=angular)
            copies.append(copy)
        return copies

    def _prototype(self, path: str, instancer: Item, depth: int) -> Item:
        prim = self._stage.GetPrimAtPath(path)
        model = self._read(prim, path, (path,), depth + 1, _IN_PROTOTYPE) if prim else None
        if model is None:
            raise Flaw(f"the prototype {path} of {instancer.path} is missing")
        return model


def _sound(local: Transform | None, path: str) -> Transform:
    if local is None:
        raise Flaw(f"the transform of {path} must be finite, and have no perspective")
    return local
