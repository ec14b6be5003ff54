"""A scene with every kind of node, joint, collider and setting, and the files that it leaves.

At a release, `python tests/releases/everything.py FOLDER` writes them, beside what that release
reads back from them. Stored snapshots need `build` as it was, so only ever add to it in a new
`edition`. Edition 1 is the scene of release 0.1.0, and edition 2 that of 0.2.0.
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

LATEST = 2
SCENE_FILES = {
    ".glb": (dp.save_gltf, dp.load_gltf),
    ".gltf": (dp.save_gltf, dp.load_gltf),
    ".usda": (dp.save_usd, dp.load_usd),
    ".usdc": (dp.save_usd, dp.load_usd),
    ".usdz": (dp.save_usd, dp.load_usd),
}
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


def fields():
    field = dp.ForceField(name="well", position=(0, 10, 40), gravity=(0, 1, 0), pull=2)
    pool = dp.Water(name="pool", position=(10, 10, 40), density=1030, flow=(0.1, 0, 0))
    belt = dp.PhysicsMaterial(friction=1, surface_velocity=(0.5, 0, 0))
    ledge = dp.PhysicsMaterial(one_way=(0, 1, 0))
    return [
        field.add(dp.SphereCollider(4)),
        body("moon", (2, 10, 40)),
        pool.add(dp.BoxCollider((4, 4, 4))),
        body("buoy", (10, 12, 40), mass=500),
        body("belt", (20, 1, 40), dp.BoxCollider((8, 1, 2)), type="static", material=belt),
        body("luggage", (18, 2, 40)),
        body("ledge", (30, 1, 40), type="static", material=ledge),
    ]


def machines():
    wheel, rack = body("pinion", (0, 5, 50), mass=2), body("rack", (5, 5, 50), mass=2)
    light, heavy = body("light", (10, 8, 50), mass=2), body("heavy", (13, 8, 50), mass=1.1)
    pulleys = {"pulley0": (10, 12, 50), "pulley1": (13, 12, 50), "ratio": 0.5}
    return [
        *(wheel, rack, light, heavy),
        dp.RevoluteJoint(None, wheel, axis="z", name="leader"),
        dp.PrismaticJoint(None, rack, axis="x", name="follower"),
        dp.PulleyJoint(light, heavy, name="pulley", **pulleys),
    ]


def robot(name, position, base, **options):
    """A boom on a hinge, a trolley on a slider, a hook on a ball joint, and a welded load."""
    sizes = (1, 1.8, 1), (1.2, 0.1, 0.1), (0.2, 0.1, 0.2), (0.1, 0.3, 0.1), (0.3, 0.2, 0.2)
    places = (0, 0.9, 0), (1.2, 2, 0), (1.4, 1.85, 0), (1.4, 1.55, 0), (1.45, 1.25, 0.05)
    parts = "tower", "boom", "trolley", "hook", "load"
    tower, boom, trolley, hook, load = links = [
        body(f"{name} {part}", place, dp.BoxCollider(size), mass=200 if part == "tower" else 1)
        for part, size, place in zip(parts, sizes, places, strict=True)
    ]
    tower.set_type(base)
    return dp.Articulation(name=name, position=position, **options).add(
        *links,
        dp.RevoluteJoint(tower, boom, axis="z", name=f"{name} luff", position=(0, 2, 0)),
        dp.PrismaticJoint(boom, trolley, axis="x", limits=(-0.3, 0.3), name=f"{name} travel"),
        dp.SphericalJoint(trolley, hook, name=f"{name} swivel", position=(1.4, 1.75, 0)),
        dp.FixedJoint(hook, load, name=f"{name} lashing", measure=True),
    )


def robots():
    crane = robot("crane", (0, 0, 60), "static")
    crane.find("crane tower").add(
        dp.Imu(name="imu", quaternion=TILT),
        dp.Lidar([(0, -1, 0), (1, -1, 0)], 8, name="lidar", position=(0, 2, 2)),
        dp.DepthCamera((3, 2), 0.8, 70, against="meshes", name="camera", position=(0, 2, 2)),
    )
    return [crane, robot("derrick", (10, 0, 60), "dynamic", self_collision=False)]


def deformables():
    sheet, pixels = dp.PlaneGeometry(1, 1, (4, 4)), np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    cable = dp.Rope([(0, 5, 70), (0, 4, 70)], name="cable", segments=6, radius=0.02, mass=0.5)
    weight = body("weight", (0, 3.9, 70), dp.SphereCollider(0.1), mass=1)
    flag = dp.Cloth(sheet, name="flag", position=(5, 5, 70), bending=0.2, texture=pixels * 20)
    rag = dp.Cloth(sheet, name="rag", position=(10, 5, 70), tear_force=4, stiffness=2e4, drag=0.5)
    thread = dp.Rope([(15, 5, 70), (16, 5, 70)], name="thread", segments=4, tear_force=10)
    jelly = {"youngs_modulus": 5e4, "poisson_ratio": 0.3, "cell_size": 0.25, "color": "#20c040"}
    return [
        *(cable, weight, flag, rag, thread),
        dp.SoftBody(dp.BoxGeometry(0.5, 0.5, 0.5), name="jelly", position=(20, 0.3, 70), **jelly),
        dp.Cloth(sheet, name="stowed", position=(25, 5, 70), self_collision=False, can_sleep=False),
        dp.Attachment(None, cable, 0, name="hook"),
        dp.Attachment(weight, cable, -1, name="knot", collide_connected=True),
        dp.Attachment(None, flag, slice(5), name="pole"),
        dp.Attachment(None, rag, slice(5), name="nails"),
        dp.Attachment(None, thread, 0, name="peg"),
        dp.Attachment(None, flag, -1, name="untied", enabled=False),
    ]


def others():
    ragdoll = dp.load_ragdoll(Path(__file__).parents[1] / "data" / "figure.glb", mass=9)
    ragdoll.name, ragdoll.position = "ragdoll", (0, 0.5, 80)
    axles = [dp.Axle(2, 0, steering=1), dp.Axle(-0.6, 1.8, 0, 1), dp.Axle(-1.8, 1.8, -0.2, 1)]
    truck = dp.VehicleDefinition(mass=2000, axles=axles, center_differential="locked")
    gait = {"acceleration": 4, "air_acceleration": 1, "up_direction": (0, 1, 0)}
    sign = dp.Mesh(dp.PlaneGeometry(2, 1), name="sign", position=(10, 1, 80))
    sign.user_data = {"text": "exit", "seen": [1, 2.5, None]}
    return [
        ragdoll,
        dp.Vehicle(truck, name="truck", position=(-40, 0, 0)),
        dp.Character(name="walker", position=(-10, 0, 80), lock_translation="z", **gait),
        sign,
        dp.Group(name="cellar", enabled=False).add(body("barrel", (20, 1, 80))),
    ]


def build(edition=1):
    """The scene before `play`, which is what a snapshot is restored into."""
    definition = dp.VehicleDefinition(mass=900, wheelbase=2.4, gear_ratios=(3.2, 1.9, 1.2))
    aids = {"anti_lock_brakes": False, "traction_control": False}
    scene = dp.Scene(name="everything").add(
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
    if edition >= 2:
        scene.add(*fields(), *machines(), *robots(), *deformables(), *others())
    return scene


def change_edition_2(find):
    find("well").set_field(pull_radius=1.5, replace_gravity=True, wind=(1, 0, 0))
    find("pool").set_fluid(drag=2)
    find("leader").set_drive(dp.JointDrive(damping=50).set_target(velocity=4))
    find("follower").set_mimic(find("leader"), 0.1, 0.05)
    find("crane luff").set_dynamics(0.5, 0.1, 0.01, 2, 0.1, 5)
    find("crane").set_gains(2000, 200, 500)
    find("crane").set_targets((0.4, -0.2))
    find("cable").set_linear_damping(2)
    find("cable").ignore_collisions(find("ground"))
    find("flag").set_wind((3, 0, 0))
    find("flag").set_gravity_scale(0.5)
    find("jelly").set_material(dp.PhysicsMaterial(friction=0.9))
    find("jelly").set_collision_groups(dp.CollisionGroups(4))
    find("stowed").set_enabled(False)
    for torn in find("rag"), find("thread"):
        velocities = np.zeros_like(torn.get_velocities())
        velocities[-1] = 60, -60, 60
        torn.set_velocities(velocities)
    find("truck").set_input(throttle=0.4, steering=-0.3)
    find("walker").move((1, 0, 0))


def play(world, scene, edition=1):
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
    if edition >= 2:
        change_edition_2(find)
    world.step(240)
    world.update(0.004)
    find("lift").set_kinematic_target(position=(10, 62, 0))
    find("damped").apply_force((0, 0, 6e4))
    find("hero").jump(3)
    if edition >= 2:
        find("jelly").apply_forces((0, 500, 0))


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
READS_2 = """
    user_data gravity pull pull_radius replace_gravity wind density drag flow
    mimic pulley0 pulley1 ratio damping friction armature stiffness rest_position velocity_limit
    self_collision links joints fixed_base joint_names get_positions get_velocities
    directions max_distance against fov_y
    segments thickness bending tear_force youngs_modulus poisson_ratio cell_size solver_iterations
    indices get_masses body deformable particles bone_names bodies
    acceleration air_acceleration up_direction throttle brake steering handbrake
""".split()  # noqa: SIM905


def describe(root, edition=1):
    """What the public reads tell of each node, as JSON."""
    reads = READS + READS_2 * (edition >= 2)
    return [_describe(node, reads) for node in root.traverse()]


def _describe(node, reads):
    facts = {"class": type(node).__name__, "pose": node.world_pose}
    for name in reads:
        if name == "get_state" and isinstance(node, dp.GenericJoint):
            facts |= {name: node.get_state("rot_z"), "drive": node.get_drive("rot_z")}
        elif hasattr(node, name):
            value = getattr(node, name)
            facts[name] = value() if name.startswith("get_") else value
    if isinstance(node, dp.Ragdoll):
        facts["skin"] = node.get_skin_matrices()
    if isinstance(facts.get("texture"), str | Path):  # a USD file keeps it beside itself
        facts["texture"] = Path(facts["texture"]).name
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
    """Write every kind of file that the library stores, and what it reads back from each."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty, and stored files are never regenerated.")
    with setup_world(**OPTIONS) as world:
        play(world, scene := build(LATEST), LATEST)
        (folder / "everything.snapshot").write_bytes(world.snapshot())
        world.save(folder / "everything.world")
        reads = {"world": describe_world(world), "snapshot": describe(scene, LATEST)}
        with warnings.catch_warnings(action="ignore", category=dp.PhysicsWarning):
            for suffix, (save, _) in SCENE_FILES.items():
                save(scene, folder / f"everything{suffix}")
    for suffix, (_, load) in SCENE_FILES.items():
        with setup_world():
            reads[suffix] = describe(load(folder / f"everything{suffix}"), LATEST)
    text = json.dumps({"edition": LATEST} | reads, separators=(",", ":"))
    (folder / "everything.json").write_text(text)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
