"""Scenes that use every feature which glTF can hold. Each builder gives a list of nodes."""

import math

import numpy as np
from support import ball, box, cube_mesh, floor, grid_mesh, turn

from drawcall_physics import (
    ALL,
    BoxCollider,
    BoxGeometry,
    CapsuleCollider,
    CollisionGroups,
    ConeCollider,
    CylinderCollider,
    DistanceJoint,
    FixedJoint,
    GenericJoint,
    Group,
    HeightFieldCollider,
    JointDrive,
    Mesh,
    MeshCollider,
    MeshGeometry,
    PhysicsMaterial,
    PlaneCollider,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    SoftLimits,
    SphereCollider,
    SphereGeometry,
    SphericalJoint,
    Trigger,
)

TILT = turn((1, 2, 3), 0.7)
PIXELS = np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 14


def hulls():
    corners = np.random.default_rng(1).uniform(-0.5, 0.5, (20, 3))
    dumbbell = cube_mesh((-1, 0, 0), (1, 0, 0))
    return [
        RigidBody().add(MeshCollider(MeshGeometry(corners))),
        RigidBody().add(MeshCollider(dumbbell, "convex_decomposition")),
        RigidBody(colliders="box").add(Mesh(cube_mesh((0.5, 0, 0)), scale=(1, 0.5, 1))),
        RigidBody().add(Mesh(SphereGeometry(), scale=(1, 0.5, 1))),
        RigidBody(colliders="convex_hull").add(Mesh(dumbbell)),
    ]


def dropped(bodies):
    for index, body in enumerate(bodies):
        body.position = (5 * index - 10, 1.2, 0)
    return [RigidBody(type="static").add(PlaneCollider()), *bodies]


def primitives():
    shapes = BoxCollider((1, 0.4, 2)), SphereCollider(0.3), CapsuleCollider(0.3, 0)
    shapes += CylinderCollider(0.6, 0.4), ConeCollider(0.7, 0.8)
    lying = CapsuleCollider(0.2, 1, quaternion=turn((0, 0, 1), math.pi / 2))
    return dropped([RigidBody().add(shape) for shape in (*shapes, lying)])


def terrain():
    return [
        RigidBody(type="static").add(HeightFieldCollider([[0, 0], [0.5, 0.5]], (8, 8))),
        RigidBody(type="static", position=(0, -9, 0)).add(Mesh(grid_mesh(4))),
        box(position=(0, 1, 0)),
    ]


def flying():
    lead = PhysicsMaterial(density=11000)
    motion = {"velocity": (1, 2, 3), "spin": (0.5, 1, -2), "quaternion": TILT}
    return [
        box((1, 2, 3), **motion).add(SphereCollider(material=lead, position=(1, 1, 0))),
        box(position=(9, 0, 0), scale=(1, -2, 3), center_of_mass=(0.2, 0.3, 0.1), **motion),
        box(position=(-9, 0, 0), mass=2, inertia=(2, 3, 4), principal_axes=TILT, **motion),
        box(position=(0, 0, 19), scale=(-1, 1, 1), inertia=(2, 3, 4), principal_axes=TILT,
            **motion),
        box(position=(0, 0, -9), gravity_scale=-0.5),
        Group(position=(30, 0, 0), quaternion=TILT, scale=2).add(
            box(type="kinematic_velocity", **motion).add(box(position=(0, 4, 0), **motion))
        ),
    ]  # fmt: skip


def lanes():
    rubber, clay = PhysicsMaterial(restitution=0.8), PhysicsMaterial(restitution_combine="min")
    return [
        floor(material=PhysicsMaterial(friction=0.2, restitution=0.3)),
        ball(position=(0, 2, 0), material=rubber),
        ball(position=(2, 2, 0), material=clay),
        box(position=(4, 0.5, 0), velocity=(0, 0, 3)),
        box(
            position=(6, 0.5, 0),
            velocity=(0, 0, 3),
            material=PhysicsMaterial(friction=0.9, friction_combine="multiply"),
        ),
    ]


def filtered():
    groups = (1, ALL), (2, ALL), (1 << 31, 4), (1, 8), (0, ALL), (1, 0), (ALL, ALL)
    return [
        floor(collision_groups=CollisionGroups(4, ALL & ~2)),
        *(
            ball(position=(index - 3, 1, 0), radius=0.3, collision_groups=CollisionGroups(*pair))
            for index, pair in enumerate(groups)
        ),
    ]


def pushed(joint, drive, **target):
    joint.set_drive(drive.set_target(**target))
    return joint


JOINTS = {
    "fixed": FixedJoint,
    "hinge": lambda *a, **k: RevoluteJoint(*a, axis=(1, 1, 0), limits=(-0.3, 0.6), **k),
    "slider": lambda *a, **k: PrismaticJoint(*a, limits=(-0.4, math.inf), **k),
    "soft": lambda *a, **k: PrismaticJoint(*a, limits=SoftLimits(-0.1, 0.1, 80, 3), **k),
    "cone": lambda *a, **k: SphericalJoint(*a, swing_limit=0.4, twist_limits=(-0.1, 0.2), **k),
    "rod": DistanceJoint,
    "tube": lambda *a, **k: GenericJoint(
        *a, dofs={("trans_x", "trans_y"): (0, 0.3), "rot_z": "free", "trans_z": (0.1, 0.1)}, **k
    ),
    "servo": lambda *a, **k: pushed(
        RevoluteJoint(*a, **k), JointDrive(30, 5), position=1, effort=4
    ),
    "motor": lambda *a, **k: pushed(
        PrismaticJoint(*a, **k), JointDrive(0, 9, 25, "acceleration"), velocity=1
    ),
}


def jointed(kind, holder):
    first = holder and box(type=holder, quaternion=TILT, scale=(1, -0.5, 2), gravity_scale=0)
    second = box(position=(2, -2, 0), quaternion=TILT, scale=(0.5, 1, 2), mass=2, spin=(0, 1, 0))
    joint = JOINTS[kind](first, second, position=(1.5, -1, 0), quaternion=turn((1, 0, 1), 0.4))
    return [second, joint] if first is None else [first, second, joint]


def looks():
    geometry = BoxGeometry()
    return [
        Mesh(geometry, name="orange", color=(1, 0.5, 0.02)),
        Mesh(geometry, name="twin", color=(1, 0.5, 0.02)),
        Mesh(geometry, name="glass", color=(0, 0, 1, 0.25), visible=False),
        Mesh(geometry, name="picture", texture=PIXELS),
        Mesh(geometry, name="bare"),
    ]


def gate():
    zone = Trigger(name="gate", collision_groups=CollisionGroups(filter=1))
    zone.add(BoxCollider((3, 1, 1)), SphereCollider(position=(0, -1, 0)))
    return [
        zone,
        ball(0.25, name="seen", position=(0, 2, 0), collision_groups=CollisionGroups(1)),
        ball(0.25, name="unseen", position=(1, 2, 0), collision_groups=CollisionGroups(2)),
    ]


MOVING = {
    "primitives": primitives,
    "hulls": lambda: dropped(hulls()),
    "terrain": terrain,
    "flying": flying,
    "lanes": lanes,
    "filtered": filtered,
    **{
        f"{kind} on {holder}": lambda kind=kind, holder=holder: jointed(kind, holder)
        for kind in JOINTS
        for holder in (None, "static", "dynamic")
    },
}
EVERYTHING = {**MOVING, "looks": looks, "gate": gate, "empty": list}
