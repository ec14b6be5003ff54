"""A walk round a small planet, whose ForceField pulls everything towards its centre."""

import math

import numpy as np
from runner import arrows, command_line, run
from scenery import BRIGHT, GRASS, SAND, STONE, WHITE, YELLOW, Walker, crate, decal, tapered, tree

from drawcall_physics import (
    BoxGeometry,
    ForceField,
    Mesh,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
    Vector3,
)
from drawcall_rapier import setup_world

RADIUS, PULL, SPEED, JUMP = 6, 9.81, 4, 5  # m, m/s², m/s and m/s

options = command_line(__doc__, seconds=12).parse_args()
world = setup_world(gravity=(0, 0, 0))

planet = RigidBody(name="planet", type="static").add(Mesh(SphereGeometry(RADIUS), color=GRASS))
# With no collider the field acts everywhere. Above the ground it weakens as 1/r².
planet.add(ForceField(pull=PULL, pull_radius=RADIUS))
scene = Scene().add(planet)


def plant(node, around: float, aside: float, height: float = 0):
    """Stand a node on the planet, so many degrees along the path and to the side of it."""
    turn = Quaternion.from_z_rotation(-math.radians(around))
    node.quaternion = turn * Quaternion.from_x_rotation(math.radians(aside))
    node.position = node.quaternion * Vector3((0, RADIUS + height, 0))
    scene.add(node)
    return node


def hut(color: str) -> RigidBody:
    return RigidBody(name="hut", type="static").add(
        Mesh(BoxGeometry(1.5, 1.4, 1.5), color=WHITE, position=(0, 0.55, 0)),
        tapered((1.9, 0.8, 1.9), (0.05, 0.05), (0, 1.65, 0), color),
        decal((0.5, 0.9, 1.54), (0, 0.4, 0), color),
    )


for around in range(0, 360, 8):
    plant(decal((0.7, 0.08, 1.1), (0, 0, 0), SAND), around, 0, -0.02)
for index, around in enumerate(range(5, 360, 30)):
    aside = (25 + 11 * (index % 3)) * (-1) ** index
    plant(tree((0, 0, 0), 1.8 + 0.4 * (index % 3)), around + 10, aside, -0.05)
    plant(crate(0.6, (0, 0, 0), BRIGHT[index % 5], mass=8), around, -0.5 * aside, 0.3)
for index, (around, aside) in enumerate(((-45, -24), (70, -26), (200, 30), (-60, 62))):
    plant(hut(BRIGHT[index]), around, aside)
for around in (100, 250):  # steps across the path
    step = Mesh(BoxGeometry(1, 0.4, 2), color=STONE)
    plant(RigidBody(name="step", type="static").add(step), around, 0)

ORBIT = 10.5  # m
moon = plant(RigidBody(name="moon", mass=50), -95, 0, ORBIT - RADIUS)
moon.add(Mesh(SphereGeometry(0.7), color=YELLOW))
moon.set_velocity(linear=moon.quaternion * Vector3((RADIUS * math.sqrt(PULL / ORBIT), 0, 0)))

hero = plant(Walker(name="hero", acceleration=20, air_acceleration=5), 0, 0)
hero.figure.quaternion = Quaternion.from_y_rotation(math.pi / 2)
angles, steps_in_the_air = [0.0], 0


def script(delta: float) -> None:
    """Follow the path. The level direction changes with every step, so `move` is called anew."""
    global steps_in_the_air
    x, y, _ = hero.position
    angles.append(math.atan2(x, y))
    steps_in_the_air += world.step_count > 0 and not hero.is_grounded
    hero.move(hero.quaternion * Vector3((SPEED, 0, 0)))


def outcome() -> str:
    laps = np.unwrap(angles)[-1] / math.tau
    return (
        f"the hero walked {laps:.2f} laps, with {steps_in_the_air} steps in the air\n"
        f"the moon is {moon.position.length:.1f} m from the centre"
    )


def controls(viewer) -> None:
    def play(seconds: float) -> None:
        right, forward = arrows(viewer)
        hero.figure.quaternion *= Quaternion.from_y_rotation(-3 * right * seconds)
        hero.move(hero.figure.forward * (forward * SPEED))

    viewer.status = "up and down: walk, left and right: turn, space: jump"
    viewer.on_frame(play)
    viewer.on_key("space", lambda: hero.jump(JUMP), "jump")


run(
    options,
    scene,
    eye=(6, 10, 20),
    target=(0, 0.2, 0),
    controls=controls,
    script=script,
    outcome=outcome,
)
