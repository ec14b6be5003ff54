"""Small USD stages as text, and what Pixar's own library makes of a file."""

import math
import warnings

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdValidation

from drawcall_physics import PhysicsWarning, Quaternion, save_usd

BODY, SOLID, MASS = "PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"
ROOT, PAIRS = "PhysicsArticulationRootAPI", "PhysicsFilteredPairsAPI"
SI = 'metersPerUnit = 1\nupAxis = "Y"'


def numbers(values):
    return f"({', '.join(repr(float(value)) for value in values)})"


def wxyz(quaternion, factor=1):
    x, y, z, w = quaternion
    return numbers(factor * part for part in (w, x, y, z))


def prim(head, *lines, api=(), at=None, turn=None, scale=None, meta="", word="def"):
    """`head` is "Type name". `lines` are its attributes and its children."""
    *kind, name = head.split()
    steps = {
        "double3 xformOp:translate": None if at is None else numbers(at),
        "quatd xformOp:orient": None if turn is None else wxyz(turn),
        "double3 xformOp:scale": None if scale is None else numbers(scale),
    }
    placed = [f"{step} = {value}" for step, value in steps.items() if value]
    if order := [step.split()[1] for step, value in steps.items() if value]:
        placed.append(f"uniform token[] xformOpOrder = {order}")
    schemas = f"prepend apiSchemas = {list(api)}" if api else ""
    inside = "\n".join((*placed, *lines))
    return f'{word} {"".join(kind)} "{name}" (\n{schemas}\n{meta}\n) {{\n{inside}\n}}'


def cube(name, *lines, size=1, api=(), **options):
    """A body that is its own collider."""
    return prim(f"Cube {name}", f"double size = {size}", *lines, api=(BODY, SOLID, *api), **options)


def ground(*lines, api=(), **options):
    """A static slab whose top is y = 0."""
    place = {"at": (0, -1, 0), "scale": (50, 1, 50)}
    return prim("Cube ground", *lines, api=(SOLID, *api), **place | options)


def joint(kind, body0, body1, *lines, name="joint", **options):
    targets = [f"rel physics:body{n} = <{x}>" for n, x in enumerate((body0, body1)) if x]
    return prim(f"Physics{kind}Joint {name}", *targets, *lines, **options)


def mesh(name, points, faces, *lines, **options):
    return prim(
        f"Mesh {name}",
        f"point3f[] points = [{', '.join(map(numbers, points))}]",
        f"int[] faceVertexCounts = {[len(face) for face in faces]}",
        f"int[] faceVertexIndices = {[int(corner) for face in faces for corner in face]}",
        *lines,
        **options,
    )


def write(path, *prims, header=SI):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#usda 1.0\n(\n{header}\n)\n" + "\n".join(prims) + "\n", encoding="utf-8")
    return path


def saved(root, path):
    """Saves it without the warnings of what other programs miss."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*other programs will not see", PhysicsWarning)
        save_usd(root, path)
    return path


def edit(path, change):
    stage = Usd.Stage.Open(str(path))
    change(stage)
    stage.Save()


def strip(stage):
    """Leaves what other programs read of a file of ours."""
    top = stage.GetDefaultPrim()
    for attribute in top.GetPropertiesInNamespace("drawcall"):
        top.RemoveProperty(attribute.GetName())


def parsed(stage, *kinds):
    """The descriptions of Pixar's parser, by path, whose kinds end in one of these."""
    found = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])
    return {
        str(path): description
        for kind, (paths, descriptions) in found.items()
        if kind.name.endswith(kinds)
        for path, description in zip(paths, descriptions, strict=True)
    }


def findings(path):
    registry = UsdValidation.ValidationRegistry()
    plugins = ["usdPhysicsValidators", "usdGeomValidators", "usdShadeValidators"]
    names = [one.name for one in registry.GetValidatorMetadataForPlugins(plugins)]
    assert {name.split(":")[0] for name in names} == set(plugins)
    context = UsdValidation.ValidationContext(registry.GetOrLoadValidatorsByName(names))
    return [error.GetMessage() for error in context.Validate(Usd.Stage.Open(str(path)))]


def xyzw(turn):
    return Quaternion((*turn.imaginary, turn.real))


def axes(quaternion):
    """As the columns of a matrix, which has one sign."""
    return np.array([Quaternion(quaternion) * axis for axis in np.identity(3)]).T


def tensor(moments, quaternion):
    return axes(quaternion) @ np.diag(moments) @ axes(quaternion).T


def mass_by_pixar(stage, path):
    """The mass, centre and inertia tensor in SI. Its caller must measure the shapes."""
    shapes = parsed(stage, "Shape")

    def measure(collider):
        shape = shapes[str(collider.GetPath())]
        volume, spreads, rise = _measured(shape)
        along = "XYZ".index(shape.axis.name) if hasattr(shape, "axis") else 2
        spreads, center = np.roll(spreads, along + 1), np.roll((0, 0, rise), along + 1)
        known = UsdPhysics.RigidBodyAPI.MassInformation()
        known.volume, known.centerOfMass = volume, Gf.Vec3f(*center.astype(float))
        known.inertia = Gf.Matrix3f(Gf.Vec3f(*(volume * (sum(spreads) - spreads))))
        known.localPos, known.localRot = shape.localPos, shape.localRot
        return known

    body = UsdPhysics.RigidBodyAPI(stage.GetPrimAtPath(path))
    mass, moments, center, turn = body.ComputeMassProperties(measure)
    length, unit = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
    turn = xyzw(turn) if len(set(moments)) > 1 else Quaternion()  # it may leave that unset
    return mass * unit, np.array(center) * length, tensor(moments, turn) * unit * length**2


def _measured(shape):
    """Volume, mean squared distances from the centre, and its height, for an axis along Z."""
    kind = shape.type.name
    if kind == "CubeShape":
        half = np.abs(shape.halfExtents).astype(float)
        return 8 * half.prod(), half**2 / 3, 0
    r, h = shape.radius, 2 * getattr(shape, "halfHeight", 0)
    tube, ball = math.pi * r * r * h, 4 / 3 * math.pi * r**3
    if kind == "ConeShape":
        return tube / 3, (0.15 * r * r, 0.15 * r * r, 3 * h * h / 80), -h / 4
    if kind == "CylinderShape":
        return tube, (r * r / 4, r * r / 4, h * h / 12), 0
    across = (ball * r * r / 5 + tube * r * r / 4) / (ball + tube)
    along = (ball * (r * r / 5 + 3 * h * r / 8 + h * h / 4) + tube * h * h / 12) / (ball + tube)
    return ball + tube, (across, across, along), 0


def assert_same_mass(body, expected):
    """To 0.1%: of the mass, of the radius of gyration, and of the largest moment."""
    mass, center, inertia = expected
    found = body.get_mass_properties()
    assert abs(found.mass / mass - 1) < 1e-3
    assert np.abs(found.center_of_mass - center).max() < 1e-3 * math.sqrt(inertia.max() / mass)
    error = tensor(found.inertia, found.principal_axes) - inertia
    assert np.abs(error).max() < 1e-3 * inertia.max()
