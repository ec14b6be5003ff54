"""Three robots, built in code with Y up: an arm, a quadruped, and a pole on a cart."""

import math

from scenery import BLACK, ORANGE, SLATE, TEAL, WHITE, YELLOW, decal

from drawcall_physics import (
    Articulation,
    BoxGeometry,
    CapsuleGeometry,
    CylinderGeometry,
    Imu,
    Mesh,
    PhysicsMaterial,
    PrismaticJoint,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    SphereGeometry,
)

RUBBER = PhysicsMaterial(friction=1.2)
GRIP_POINT = 0, 0.125, 0  # between the fingertips, in the hand's frame
OPENING = 0.032  # m, of each finger
LEG_BONE = 0.2  # m
HIPS = {
    "front_left": (0.22, -0.15),
    "front_right": (0.22, 0.15),
    "rear_left": (-0.22, -0.15),
    "rear_right": (-0.22, 0.15),
}  # along X and Z


def _bone(radius: float, length: float, color: str) -> Mesh:
    """From the origin along Y, or against it."""
    return Mesh(CapsuleGeometry(radius, abs(length)), color=color, position=(0, length / 2, 0))


def _motor(radius: float, width: float) -> Mesh:
    """A drum about Z, which is only drawn."""
    turn = Quaternion.from_x_rotation(math.pi / 2)
    return Mesh(CylinderGeometry(radius, width), color=SLATE, quaternion=turn, collide=False)


def make_arm() -> Articulation:
    """Five hinges and a gripper, pointing straight up. The coordinate "grip" opens both fingers."""
    plinth = Mesh(CylinderGeometry(0.1, 0.06), color=SLATE, position=(0, 0.03, 0))
    parent = RigidBody(name="base", type="static").add(plinth)
    arm = Articulation(name="arm").add(parent)
    palm = Mesh(BoxGeometry(0.1, 0.04, 0.045), color=SLATE, position=(0, 0.04, 0))
    for link, joint, axis, height, reach, mass, meshes in (
        ("turret", "pan", "y", 0.06, 3, 2, [_bone(0.06, 0.1, WHITE)]),
        ("upper_arm", "lift", "z", 0.2, 2, 2, [_bone(0.04, 0.36, ORANGE), _motor(0.06, 0.14)]),
        ("forearm", "elbow", "z", 0.56, 2.6, 1, [_bone(0.03, 0.34, WHITE), _motor(0.05, 0.11)]),
        ("cuff", "wrist", "z", 0.9, 2.2, 0.4, [_bone(0.026, 0.06, ORANGE), _motor(0.038, 0.08)]),
        ("hand", "twist", "y", 0.96, 3.2, 0.4, [palm]),
    ):
        body = RigidBody(name=link, mass=mass, position=(0, height, 0)).add(*meshes)
        arm.add(body, RevoluteJoint(parent, body, axis=axis, limits=(-reach, reach), name=joint))
        parent = body
    sliders = []
    for name, side in ("grip", 1), ("other_grip", -1):
        pad = Mesh(BoxGeometry(0.008, 0.08, 0.025), color=BLACK, position=(side * 0.005, 0.1, 0))
        finger = RigidBody(name="finger", mass=0.05, material=RUBBER, position=parent.position)
        sliders.append(
            PrismaticJoint(parent, finger, axis=(side, 0, 0), limits=(0, OPENING), name=name)
        )
        arm.add(finger.add(pad), sliders[-1])
    sliders[1].set_mimic(sliders[0])
    arm.set_gains(stiffness=4000, damping=150, max_force=100)
    arm.set_gains(stiffness=3000, damping=100, max_force=30, joints=["grip"])
    return arm


def make_quadruped(**placement) -> Articulation:
    """It faces +X with straight legs, and floats. Each leg has a hip, a thigh and a knee."""
    torso = RigidBody(name="torso", mass=6).add(
        Mesh(BoxGeometry(0.54, 0.12, 0.2), color=YELLOW),
        decal((0.3, 0.03, 0.14), (-0.03, 0.07, 0), SLATE),
        decal((0.02, 0.05, 0.14), (0.27, 0.01, 0), BLACK),
        Imu(name="imu"),
    )
    robot = Articulation(name="quadruped", **placement).add(torso)
    for leg, (x, z) in HIPS.items():
        hip = RigidBody(name=f"{leg}_motor", mass=0.4, inertia=4e-4, position=(x, 0, z))
        thigh = RigidBody(name=f"{leg}_upper", mass=0.4, position=(x, 0, z))
        shin = RigidBody(name=f"{leg}_lower", mass=0.2, material=RUBBER, position=(x, -LEG_BONE, z))
        foot = Mesh(SphereGeometry(0.028), color=BLACK, position=(0, -LEG_BONE, 0))
        robot.add(
            hip.add(_motor(0.05, 0.1)),
            thigh.add(_bone(0.026, -LEG_BONE, YELLOW)),
            shin.add(_bone(0.015, -LEG_BONE, WHITE), _motor(0.032, 0.06), foot),
            RevoluteJoint(torso, hip, axis="x", limits=(-0.6, 0.6), name=f"{leg}_hip"),
            RevoluteJoint(hip, thigh, axis="z", limits=(-1.6, 1.6), name=f"{leg}_thigh"),
            RevoluteJoint(thigh, shin, axis="z", limits=(0, 2.8), name=f"{leg}_knee"),
        )
    robot.set_gains(stiffness=120, damping=4, max_force=25)
    return robot


def make_cart_pole(color: str = TEAL, **placement) -> Articulation:
    """A cart that is pushed along X by up to 15 N, and an upright pole of 1 m on a free hinge."""
    rail = RigidBody(name="rail", type="static").add(decal((4.4, 0.04, 0.04), (0, 0, 0), SLATE))
    cart = RigidBody(name="cart", mass=1).add(Mesh(BoxGeometry(0.36, 0.16, 0.16), color=color))
    pole = RigidBody(name="pole", mass=0.2, position=(0, 0, 0.11))
    tip = Mesh(SphereGeometry(0.06), color=color, position=(0, 1, 0), collide=False)
    robot = Articulation(name="cart_pole", **placement).add(
        rail,
        cart,
        pole.add(_bone(0.022, 1, WHITE), _motor(0.05, 0.07), tip),
        PrismaticJoint(rail, cart, axis="x", limits=(-2, 2), name="slider"),
        RevoluteJoint(cart, pole, axis="z", name="hinge"),
    )
    robot.set_gains(max_force=15, joints=["slider"])
    return robot
