"""A scene with every kind of node, joint, collider and setting, and the files that it leaves.

At a release, `python tests/releases/everything.py FOLDER` writes them, beside what that release
reads back from them. Stored snapshots need `build` as it was, so only ever add to it behind a flag.
"""

import dataclasses
import json
import math
import sys
import warnings
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

import drawcall_physics as dp
from drawcall_rapier import setup_world

OPTIONS = {
    "fixed_delta": 1 / 120,
    "solver_iterations": 6,
    "sleep": dp.SleepSettings(0.03, 0.06, 0.4),
}
TILT = dp.Quaternion.from_axis_rotation((1, 2, 3), 0.7)
RUBBER = dp.PhysicsMaterial(0.7, 0.9, 0.3, 1100, 0.02, 0.03, "max", "average", "mud")


def cubes(*centers):
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = np.array([half for a, b, c, d in quads for half in ((a, b, c), (a, c, d))])
    return dp.MeshGeometry(
        np.concatenate([corners + center for center in centers]),
        np.concatenate([triangles + 8 * index for index in range(len(centers))]),
    )


def body(name, position, *children, **options):
    node = dp.RigidBody(name=name, position=position, **options)
    return node.add(*(children or [dp.BoxCollider(name=f"{name} box")]))


def grounds():
    heights = [[0, 0.1, 0], [0.2, 0.5, 0.1], [0, 0.3, 0]]
    drawn = dp.Mesh(dp.HeightFieldGeometry(heights, (4, 6)))
    return [
        body("ground", (0, 0, 0), dp.PlaneCollider(), type="static"),
        body("hill", (0, 1, -20), dp.HeightFieldCollider(heights, (8, 6)), type="static"),
        body("drawn hill", (10, 1, -20), drawn, type="static"),
        body("rock", (20, 1, -20), dp.MeshCollider(cubes((0, 0, 0)), "trimesh"), type="static"),
        body("drawn rock", (30, 1, -20), dp.Mesh(cubes((0, 0, 0))), type="static"),
    ]


def shapes():
    pair, pixels = cubes((-1, 0, 0), (1, 0, 0)), np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    parts = {
        "crate": dp.BoxCollider((1, 0.4, 2), name="crate box"),
        "ball": dp.SphereCollider(0.3),
        "pill": dp.CapsuleCollider(0.3, 0.5, quaternion=TILT),
        "can": dp.CylinderCollider(0.6, 0.4, scale=(2, 1, 2)),
        "cone": dp.ConeCollider(0.7, 0.8, position=(0.1, 0, 0)),
        "hull": dp.MeshCollider(pair),
        "pieces": dp.MeshCollider(pair, "convex_decomposition"),
        "drawn box": dp.Mesh(dp.BoxGeometry(1, 0.5, 2), color="#ff8000", texture=pixels * 14),
        "drawn ball": dp.Mesh(dp.SphereGeometry(0.4), color=(0, 0, 1, 0.25)),
        "drawn egg": dp.Mesh(dp.SphereGeometry(0.4), scale=(1, 0.5, 1), visible=False),
        "drawn pill": dp.Mesh(dp.CapsuleGeometry(0.2, 0.4)),
        "drawn can": dp.Mesh(dp.CylinderGeometry(0.4, 0.3)),
        "drawn cone": dp.Mesh(dp.ConeGeometry(0.4, 0.3)),
    }
    made = [
        body(name, (5 * i, 0.6, 0), part, mass=2) for i, (name, part) in enumerate(parts.items())
    ]
    for index, mode in enumerate(("box", "convex_hull", "convex_decomposition", "trimesh", False)):
        options = {"type": "kinematic"} if mode == "trimesh" else {"mass": 3, "inertia": 2}
        meshes = dp.Mesh(pair), dp.Mesh(dp.BoxGeometry(), collide=False)
        made.append(body(f"as {mode}", (5 * index, 0.5, 5), *meshes, colliders=mode, **options))
    return made


def fliers():
    names = "tensor", "moments", "immovable", "damped", "locked", "swept", "speculative", "off"
    made = [body(name, (5 * i, 50, 10)) for i, name in enumerate((*names, "turned static"))]
    mirrored = body("mirrored", (0, 60, 0), scale=(-1, 2, 1), quaternion=TILT, can_sleep=False)
    compound = body("compound", (5, 60, 0), dp.BoxCollider(), dp.SphereCollider(name="knob"))
    lift = body("lift", (10, 60, 0), type="kinematic")
    lift.add(body("parcel", (0, 2, 0), type="kinematic"))
    lift.add(dp.Trigger(name="deck", position=(0, 2, 0)).add(dp.SphereCollider(0.8)))
    ferry = body("ferry", (15, 60, 0), type="kinematic_velocity")
    group = dp.Group(name="fliers", position=(0, 0, 30), quaternion=TILT, scale=2)
    return [*made, mirrored, compound, lift, group.add(ferry)]


def joints():
    dofs = {"trans_x": (-0.2, 0.3), "rot_z": "free", "rot_y": dp.SoftLimits(-0.1, 0.1, 80, 3)}
    kinds = {
        "weld": (dp.FixedJoint, {"measure": True}),
        "fuse": (dp.FixedJoint, {"break_force": 1}),
        "hinge": (dp.RevoluteJoint, {"axis": (1, 1, 0)}),
        "door": (dp.RevoluteJoint, {"limits": (-0.3, 0.6)}),
        "slider": (dp.PrismaticJoint, {"axis": "x", "limits": (-0.4, math.inf)}),
        "socket": (dp.SphericalJoint, {"swing_limit": 0.4, "twist_limits": (-0.1, 0.2)}),
        "rod": (dp.DistanceJoint, {}),
        "rope": (dp.DistanceJoint, {"limits": (0, 3), "frame1": dp.Pose((0, 0.5, 0))}),
        "generic": (dp.GenericJoint, {"dofs": dofs}),
        "tube": (dp.GenericJoint, {"dofs": {("trans_x", "trans_y"): (0, 0.3)}}),
    }
    made = []
    for index, (name, (kind, options)) in enumerate(kinds.items()):
        post = body(f"{name} post", (5 * index, 22, 20), type="static") if index % 2 else None
        load = body(f"{name} load", (5 * index, 20, 20), mass=2)
        joint = kind(post, load, name=name, position=(5 * index, 20.8, 20), **options)
        made += [load, joint, *([post] if post else [])]
    return made


def build():
    """The scene before `play`, which is what a snapshot is restored into."""
    definition = dp.VehicleDefinition(mass=900, wheelbase=2.4, gear_ratios=(3.2, 1.9, 1.2))
    aids = {"anti_lock_brakes": False, "traction_control": False}
    return dp.Scene(name="everything").add(
        *grounds(),
        *shapes(),
        *fliers(),
        *joints(),
        dp.Trigger(name="zone", position=(0, 0.5, 0)).add(dp.BoxCollider((2, 0.5, 2))),
        dp.Trigger(name="pit", position=(0, -5, 0)).add(dp.PlaneCollider()),
        dp.Vehicle("sports", name="car", position=(-20, 0, 0)),
        dp.Vehicle(definition, name="van", position=(-30, 0, 0), **aids),
        dp.Character(name="hero", position=(-10, 0, 0), radius=0.35, mass=80, strength=300),
    )


def play(world, scene):
    """Change every setting, run for two seconds, and leave commands pending."""
    find = scene.find
    world.set_gravity((0, -9, 0))
    world.set_surfaces(world.surfaces | {"mud": dp.Surface(0.35, 2, 0.1)})
    find("tensor").set_mass(2, (0.1, 0, 0), ((2, 0.1, 0), (0.1, 3, 0), (0, 0, 4)))
    find("tensor").set_velocity((1, 2, 3), (0.5, 1, -2))
    find("moments").set_mass(3, inertia=(2, 3, 4), principal_axes=TILT)
    find("moments").set_constant_force((1, 0, 0), (0, 2, 0))
    find("immovable").set_mass(math.inf)
    find("damped").set_linear_damping(0.5)
    find("damped").set_angular_damping(0.25)
    find("damped").set_gravity_scale(-0.5)
    find("locked").set_locks("xz", "y")
    find("swept").set_ccd("swept")
    find("swept").ignore_collisions(find("locked"))
    find("speculative").set_ccd("speculative", 0.5)
    find("off").set_enabled(False)
    find("turned static").set_type("static")
    find("compound").set_material(RUBBER)
    find("compound").set_collision_groups(dp.CollisionGroups(2, 5))
    find("knob").set_enabled(False)
    find("crate box").set_material(dp.PhysicsMaterial(friction=0.25))
    find("crate box").set_collision_groups(dp.CollisionGroups(1 << 31))
    find("ferry").set_velocity((1, 0, 0), (0, 0.5, 0))
    find("zone").set_collision_groups(dp.CollisionGroups(filter=1 << 31))
    find("pit").set_enabled(False)
    find("hinge").set_drive(dp.JointDrive(damping=50).set_target(velocity=8))
    find("door").set_drive(dp.JointDrive(30, 5, 40, "acceleration").set_target(0.5, 0, 1))
    find("door").set_collide_connected(True)
    find("slider").set_limits(dp.SoftLimits(-0.1, 0.1, 80, 3))
    find("slider").set_drive(dp.JointDrive(10, 1))
    find("socket").set_break_thresholds(1e6, 2e6)
    find("rod").set_frames(dp.Pose((30, 22, 20)), dp.Pose((0, 0.2, 0)))
    find("generic").set_drive("rot_z", dp.JointDrive(20, 4).set_target(1))
    find("tube").set_enabled(False)
    find("car").set_input(throttle=0.5, steering=0.2)
    find("van").set_input(brake=0.3, handbrake=1)
    find("van").set_gear("reverse")
    find("hero").move((0, 0, 1))
    find("hero").set_height(1.2)
    find("lift").set_kinematic_target(position=(10, 61, 0))
    find("crate").on_contact_begin(lambda event: None)
    world.step(240)
    world.update(0.004)
    find("lift").set_kinematic_target(position=(10, 62, 0))
    find("damped").apply_force((0, 0, 6e4))
    find("hero").jump(3)


READS = """
    name world_position scale visible enabled material collision_groups color collide texture
    size radius height heights approximation
    type mass center_of_mass inertia principal_axes colliders linear_damping angular_damping
    gravity_scale can_sleep ccd prediction_distance lock_translation lock_rotation constant_force
    constant_torque is_sleeping get_velocity get_overlapping_bodies
    body0 body1 axis limits swing_limit twist_limits dofs collide_connected break_force break_torque
    measure broken get_frames get_state drive
    definition up anti_lock_brakes traction_control speed rpm gear in_contact angular_velocity
    step_height max_slope strength walking_velocity is_grounded ground_body
""".split()  # noqa: SIM905


def describe(root):
    """What the public reads tell of each node, as JSON."""
    return [_describe(node) for node in root.traverse()]


def _describe(node):
    facts = {"class": type(node).__name__, "pose": node.world_pose}
    for name in READS:
        if name == "get_state" and isinstance(node, dp.GenericJoint):
            facts |= {name: node.get_state("rot_z"), "drive": node.get_drive("rot_z")}
        elif hasattr(node, name):
            value = getattr(node, name)
            facts[name] = value() if name.startswith("get_") else value
    if hasattr(node, "geometry"):
        facts["bounds"] = node.geometry.vertices.min(axis=0), node.geometry.vertices.max(axis=0)
    return plain(facts)


def plain(value):
    if isinstance(value, dp.Node):
        return value.name
    if isinstance(value, dp.Pose):
        return plain(value.matrix)
    if isinstance(value, dp.JointDrive):
        return plain([value.stiffness, value.damping, value.max_force, value.model, value.target])
    if dataclasses.is_dataclass(value):
        return {
            field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).tolist()
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def describe_world(world):
    names = "gravity", "surfaces", "time", "step_count", "alpha"
    return plain({name: getattr(world, name) for name in names})


def write(folder):
    with setup_world(**OPTIONS) as world:
        play(world, scene := build())
        (folder / "everything.snapshot").write_bytes(world.snapshot())
        world.save(folder / "everything.world")
        reads = {"world": describe_world(world), "snapshot": describe(scene)}
        with warnings.catch_warnings(action="ignore", category=dp.PhysicsWarning):
            dp.save_gltf(scene, folder / "everything.glb")
    with setup_world():
        reads["gltf"] = describe(dp.load_gltf(folder / "everything.glb"))
    (folder / "everything.json").write_text(json.dumps(reads, separators=(",", ":")))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
