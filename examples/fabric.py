"""A flag flies, a crane swings a load, a boulder tears a net, and a soft ball bounces."""

import math

import numpy as np
from runner import command_line, run
from scenery import BLUE, GRASS, ORANGE, RED, SLATE, TEAL, WHITE, WOOD, YELLOW, block, crate, tree

from drawcall_physics import (
    Attachment,
    BoxGeometry,
    Cloth,
    Mesh,
    PlaneGeometry,
    Quaternion,
    RigidBody,
    Rope,
    Scene,
    SoftBody,
    SphereGeometry,
)
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=6).parse_args()
world = setup_world()
scene = Scene().add(block((200, 1, 200), (0, 0, 0), GRASS))
scene.add(*(tree((x, 0, -9 - x % 5), 3.5 + x % 3 / 2) for x in range(-14, 15, 4)))

# A plane lies flat, so the flag is turned upright. Its first column of vertices is at the pole.
checks = np.array(
    [[(229, 72, 77), (247, 197, 72)] * 3, [(247, 197, 72), (229, 72, 77)] * 3] * 2, np.uint8
)
flag = Cloth(
    PlaneGeometry(1.5, 1, (12, 8)),
    texture=checks,
    self_collision=False,
    position=(-3.4, 2.7, -1),
    quaternion=Quaternion.from_x_rotation(math.pi / 2),
)
pole = block((0.07, 3.3, 0.07), (-4.19, 3.3, -1), WHITE)
scene.add(pole, flag, Attachment(pole, flag, flag.geometry.vertices[:, 0] < -0.74))

jib = RigidBody(type="kinematic_velocity", position=(4, 3.5, -1.5))
jib.add(Mesh(BoxGeometry(3, 0.16, 0.16), color=YELLOW, position=(-0.8, 0, 0)))
jib.add(Mesh(BoxGeometry(0.5, 0.45, 0.4), color=SLATE, position=(0.65, -0.05, 0)))
cable = Rope([(1.8, 3.42, -1.5), (1.8, 1.7, -1.5)], segments=10, radius=0.02, mass=2, color=SLATE)
load = crate(0.6, (1.8, 1.4, -1.5), BLUE, mass=40)
hook = Attachment(jib, cable, 0)
scene.add(block((0.22, 3.4, 0.22), (4, 3.4, -1.5), YELLOW), jib, cable, load)
scene.add(hook, Attachment(load, cable, -1))

# A texel without alpha is a hole, which makes the sheet look like a net.
mesh = np.zeros((256, 256, 4), np.uint8) + np.uint8((244, 241, 234, 0))
cords = (np.arange(256) + 3) % 16 < 6
mesh[cords, :, 3] = mesh[:, cords, 3] = 255
net = Cloth(
    PlaneGeometry(1.8, 1.8, (10, 10)),
    mass=2,
    stiffness=4000,
    tear_force=150,
    texture=mesh,
    self_collision=False,
    position=(-0.7, 1.5, 0.5),
)
scene.add(net, Attachment(None, net, np.abs(net.geometry.vertices).max(axis=1) > 0.89))
for side in (-0.94, 0.94):
    scene.add(block((0.08, 0.08, 1.8), (-0.7 + side, 1.54, 0.5), WOOD))
    scene.add(block((1.96, 0.08, 0.08), (-0.7, 1.54, 0.5 + side), WOOD))
    scene.add(*(block((0.08, 1.46, 0.08), (-0.7 + side, 1.46, z), WOOD) for z in (-0.44, 1.44)))
boulder = RigidBody(name="boulder", mass=60, position=(-0.7, 4, 0.5))
scene.add(boulder.add(Mesh(SphereGeometry(0.3), color=RED)))

ball = SoftBody(
    SphereGeometry(0.5),
    mass=30,
    youngs_modulus=4e3,
    cell_size=0.4,
    self_collision=False,
    color=ORANGE,
    position=(2.2, 3.2, 1.2),
)
scene.add(ball, crate(0.4, (-3, 0.2, 1.2), TEAL, mass=5))

tears, heights = [], []
net.on_tear(lambda event: tears.append(world.time))


def blow_and_slew(delta: float) -> None:
    flag.set_wind((9, 0, 2.5 * math.sin(3 * world.time)))
    jib.set_velocity(angular=(0, 0.25 * math.sin(0.8 * world.time), 0))


world.on_before_step(blow_and_slew)
world.on_after_step(lambda delta: heights.append(np.ptp(ball.get_vertices()[:, 1])))


def outcome() -> str:
    reach = flag.get_positions()[:, 0].max() - pole.position.x
    torn = f"tore at {tears[0]:.2f} s" if tears else "is whole"
    return (
        f"the flag reaches {reach:.2f} m downwind\n"
        f"the cable carries {hook.get_reaction().force.length:.0f} N\n"
        f"the net {torn}, and the boulder is at a height of {boulder.position.y:.2f} m\n"
        f"the ball was squashed to {min(heights) / heights[0]:.0%} of its height"
    )


def controls(viewer) -> None:
    viewer.on_key("space", lambda: ball.set_velocities((0, 6, 0)), "toss the ball")
    viewer.on_reset(tears.clear)  # the reset itself mends the net


run(options, scene, eye=(0.6, 3.3, 8.2), target=(0, 1.6, 0), controls=controls, outcome=outcome)
