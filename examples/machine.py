"""A motor turns two gears, a crank pulls a slider, and a rope over two pulleys lifts a weight."""

import math

from runner import command_line, run
from scenery import BLACK, BLUE, ORANGE, RED, SAND, SLATE, STONE, TEAL, WHITE, YELLOW, block, decal

from drawcall_physics import (
    BoxGeometry,
    CylinderGeometry,
    Group,
    JointDrive,
    Mesh,
    PrismaticJoint,
    PulleyJoint,
    Quaternion,
    RevoluteJoint,
    RigidBody,
    Scene,
    Vector3,
)
from drawcall_rapier import setup_world

AXLE = Vector3([-1.6, 1.2, 0])
CRANK, ROD = 0.5, 1.6  # m
PULLEYS = Vector3([1.4, 1.2, 0.2]), Vector3([2.3, 3.1, 0.2])
FACING = Quaternion.from_x_rotation(math.pi / 2)

options = command_line(__doc__, seconds=8).parse_args()
world = setup_world()
scene = Scene().add(
    block((200, 1, 200), (0, 0, 0), SAND),
    decal((6.4, 3.5, 0.1), (-0.2, 1.75, -0.2), WHITE),
    decal((1.5, 0.06, 0.3), (0, 1.04, 0), SLATE),
)


def disc(radius: float, depth: float, position, color: str, collide: bool = False) -> Mesh:
    shape = CylinderGeometry(radius, depth)
    return Mesh(shape, color=color, position=position, quaternion=FACING, collide=collide)


def gear(teeth: int, position, color: str) -> RevoluteJoint:
    """The teeth are only drawn: `set_mimic` is what passes the force."""
    radius = teeth * 0.025
    body = RigidBody(position=position).add(disc(radius - 0.04, 0.1, (0, 0, 0), color, True))
    for tooth in range(teeth):
        spoke = Group(quaternion=Quaternion.from_z_rotation(math.tau * tooth / teeth))
        body.add(spoke.add(decal((0.1, 0.065, 0.1), (radius - 0.01, 0, 0), color)))
    hinge = RevoluteJoint(None, body.add(disc(0.06, 0.16, (0, 0, 0), BLACK)), axis="z")
    scene.add(body, hinge)
    return hinge


wheel, pinion = gear(30, AXLE, TEAL), gear(10, AXLE - (1, 0, 0), ORANGE)
pinion.body1.quaternion = Quaternion.from_z_rotation(math.tau / 20)  # a gap for the wheel's tooth
wheel.set_mimic(pinion, multiplier=-1 / 3)
motor = JointDrive(damping=500, max_force=300)
pinion.set_drive(motor.set_target(velocity=4.5))

pin = AXLE + (CRANK, 0, 0.2)
wheel.body1.add(disc(0.05, 0.3, (CRANK, 0, 0.15), BLACK))
rod = RigidBody(position=pin + (ROD / 2, 0, 0))
rod.add(Mesh(BoxGeometry(ROD + 0.12, 0.12, 0.06), color=YELLOW))
slider = RigidBody(position=pin + (ROD, 0, 0)).add(Mesh(BoxGeometry(0.35, 0.26, 0.2), color=BLUE))
weight = RigidBody(mass=40, position=PULLEYS[1] - (0, 2.3, 0), linear_damping=0.1)
weight.add(Mesh(BoxGeometry(0.5, 0.5, 0.5), color=RED))
rope = PulleyJoint(slider, weight, pulley0=PULLEYS[0], pulley1=PULLEYS[1], measure=True)
scene.add(
    rod,
    slider,
    weight,
    rope,
    RevoluteJoint(wheel.body1, rod, position=pin, axis="z"),
    RevoluteJoint(rod, slider, axis="z"),
    PrismaticJoint(None, slider, axis="x"),
    *(disc(0.09, 0.5, point - (0, 0, 0.15), STONE) for point in PULLEYS),
)

strands = [Mesh(BoxGeometry(1, 0.025, 0.025), color=BLACK) for _ in range(3)]
scene.add(*strands)
heights, tensions = [], []


def follow_rope(delta: float) -> None:
    corners = slider.position, *PULLEYS, weight.position
    for strand, start, end in zip(strands, corners, corners[1:], strict=False):
        strand.position, strand.scale = (start + end) / 2, ((end - start).length, 1, 1)
        strand.quaternion = Quaternion.from_z_rotation(math.atan2(end.y - start.y, end.x - start.x))
    heights.append(weight.position.y)
    tensions.append(rope.get_reaction().force.length)


def outcome() -> str:
    turns = [abs(hinge.get_state().position) / math.tau for hinge in (pinion, wheel)]
    return (
        f"the pinion made {turns[0]:.2f} turns and the wheel {turns[1]:.2f}\n"
        f"the weight rose by {max(heights) - min(heights):.3f} m\n"
        f"the rope pulled with {sum(tensions) / len(tensions):.0f} N on average"
    )


def controls(viewer) -> None:
    def cut_power(seconds: float) -> None:
        motor.clear_target() if viewer.is_key_down("space") else motor.set_target(velocity=4.5)
        viewer.status = f"space: cut the power | the rope pulls with {tensions[-1]:.0f} N"

    viewer.on_frame(cut_power)


follow_rope(0)
world.on_after_step(follow_rope)
run(options, scene, eye=(1.2, 2.4, 6.2), target=(-0.1, 1.6, 0), controls=controls, outcome=outcome)
