"""Turns a file into a scene that has something to simulate."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    FormatError,
    Mesh,
    MeshCollider,
    MeshGeometry,
    Node,
    PhysicsWorld,
    RigidBody,
    Scene,
    ValidationError,
    load_geometry,
    load_gltf,
    load_mjcf,
    load_urdf,
    load_usd,
)
from drawcall_physics.errors import warn
from drawcall_physics.formats import upright
from drawcall_physics.formats.usd import calls as usd
from drawcall_physics.math.limits import MAX_SIZE, MIN_SIZE
from drawcall_rapier import holding
from drawcall_rapier.outline import outline

MJCF = ".xml", ".mjcf"

_HIGHEST_DROP = 1.0  # m
_FLOOR_SIZE = 10  # in model sizes
_CARD_THICKNESS = 0.02  # likewise
_CLEARANCE, _GAP = 0.02, 0.002  # likewise: below a fixed robot's limbs, and a floating one
_LEAST_FLOOR = 1.0  # m of model; the viewer takes nothing much smaller for the ground


def stage(
    file: Path, world: PhysicsWorld, max_memory: float | None, strict: bool, floating: bool
) -> Scene:
    """The file's scene in an empty `world`. A model with no physics hangs above a floor."""
    if file.suffix.lower() == ".urdf":
        return _stood_urdf(file, world, max_memory, strict, floating)
    if file.suffix.lower() in MJCF:
        return _stood_mjcf(file, world, strict, floating)
    if file.suffix.lower() in (".gltf", ".glb"):
        model: Node = load_gltf(file, world=world, strict=strict, max_memory=max_memory)
    elif file.suffix.lower() in usd.SUFFIXES:
        if usd.outline_of(file)[0]:  # the file's own gravity may yet replace this
            world._adopt_gravity(upright.tipped(world._options.gravity, 1))
        model = load_usd(
            file, world=world, strict=strict, apply_gravity=True, max_memory=max_memory
        )
    else:
        model = Mesh(load_geometry(file, strict=strict, max_memory=max_memory))
    if world.bodies or world.triggers or world.deformables:
        return Scene().add(model)
    if not upright.is_z_up(None, world):
        return _dropped(model, file, world)
    model.quaternion = upright.about_x(-1)  # it is dropped with Y up, and all is then turned back
    dropped = _dropped(model, file, world)
    upright.turn_children(dropped, 1)
    return dropped


def _stood_urdf(
    file: Path, world: PhysicsWorld, max_memory: float | None, strict: bool, floating: bool
) -> Scene:
    robot = load_urdf(
        file, fixed_base=not floating, strict=strict, max_memory=max_memory, world=world
    )
    scene = _above_floor(robot, world)
    _hold(world, floating, lambda joint: True)
    return scene


def _stood_mjcf(file: Path, world: PhysicsWorld, strict: bool, floating: bool) -> Scene:
    """A file with scenery has its own floor, and joints without actuators are meant to swing."""
    model = load_mjcf(file, strict=strict, world=world)
    for robot in world.articulations if floating else ():
        if robot.root is not None:
            robot.root.set_type("dynamic")
    scene = Scene().add(model) if world.bodies[0].children else _above_floor(model, world)
    _hold(world, floating, holding.is_actuated)
    return scene


def _hold(
    world: PhysicsWorld, floating: bool, chosen: Callable[[holding.Coordinate], bool]
) -> None:
    for robot in world.articulations:
        if floating and robot.fixed_base:
            warn("its file ties it to the world, so it does not float.", robot)
        holding.hold(robot, list(filter(chosen, holding.coordinates(robot))))


def _above_floor(model: Node, world: PhysicsWorld) -> Scene:
    """A fixed base that is the lowest part stands on the floor. Limbs that hang lower clear it."""
    boxes = {body: box for body in world.bodies if (box := body.get_bounds()) is not None}
    corners = np.array([*boxes.values()]).reshape(-1, 3) if boxes else np.zeros((1, 3))
    if not np.isfinite(corners).all():  # it has a plane, which is a floor
        return Scene().add(model)
    size = min(float(np.ptp(corners, axis=0).max()), MAX_SIZE / _FLOOR_SIZE)
    lift = -corners[:, 1].min()
    is_fixed = all(robot.fixed_base for robot in world.articulations)
    for body, box in boxes.items():
        if body.type == "dynamic":
            lift = max(lift, size * (_CLEARANCE if is_fixed else _GAP) - box.min.y)
    model.position += (0, lift, 0)
    return Scene().add(_floor(max(size, _LEAST_FLOOR), world), model)


def _floor(size: float, world: PhysicsWorld) -> RigidBody:
    """Its top is at y = 0."""
    floor = RigidBody(type="static", name="floor", position=(0, -size / 2, 0), world=world)
    return floor.add(
        Mesh(BoxGeometry(_FLOOR_SIZE * size, size, _FLOOR_SIZE * size), color="#8a8f98")
    )


def _dropped(model: Node, file: Path, world: PhysicsWorld) -> Scene:
    """The model as one body, whose origin is the middle of its bounds."""
    points = outline(model)
    if not len(points):
        raise FormatError(f"{file} has no meshes and no physics, so there is nothing to simulate.")
    low, high = points.min(axis=0), points.max(axis=0)
    middle, extents = (low + high) / 2, high - low
    size = float(extents.max())
    if not MIN_SIZE <= size <= MAX_SIZE / _FLOOR_SIZE:
        raise FormatError(f"{file} is {size:g} m across, which cannot be simulated. Scale it.")
    model.position -= middle

    height = extents[1] / 2 + min(size / 2, _HIGHEST_DROP)
    hull = MeshCollider(MeshGeometry(points - middle), "convex_hull")
    floor = _floor(size, world)
    body = RigidBody(name=file.stem, position=(0, height, 0), world=world).add(model, hull)
    try:
        body.get_mass_properties()
    except ValidationError:  # a flat model has no hull
        body.remove(hull).add(BoxCollider(np.maximum(extents, _CARD_THICKNESS * size)))
    return Scene().add(floor, body)
