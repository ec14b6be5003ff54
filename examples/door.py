"""A hinged door that a motor opens while anything stands in a trigger. Drag the crate into it."""

import math

from runner import command_line, run
from scenery import GRASS, ORANGE, STONE, TEAL, WHITE, YELLOW, Walker, block, crate, decal, tree

from drawcall_physics import BoxCollider, JointDrive, RevoluteJoint, Scene, Trigger
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=9).parse_args()
world = setup_world()

scene = Scene().add(
    block((200, 1, 200), (0, 0, 0), GRASS),
    block((3, 3, 0.3), (-2.25, 3, 0), WHITE),
    block((3, 3, 0.3), (2.25, 3, 0), WHITE),
    block((1.5, 0.6, 0.3), (0, 3, 0), WHITE),
    block((7.8, 0.15, 0.5), (0, 3.15, 0), ORANGE),
    tree((-3.6, 0, -4), 4.5),
    tree((5.6, 0, 0.5), 3.6),
    crate(0.7, (2, 0.35, 1.8), ORANGE, mass=10),
)

for x in (-2.25, 2.25):  # a window on each side
    scene.add(
        decal((1.3, 1.2, 0.34), (x, 1.65, 0), TEAL), decal((1.5, 0.08, 0.5), (x, 1, 0), ORANGE)
    )
    scene.add(*(decal((0.52, 1.02, 0.36), (x + dx, 1.65, 0), "#bfe3f5") for dx in (-0.3, 0.3)))

# The joint node stands where the hinge pin is. `None` ties the door to the world.
door = block((1.3, 2.3, 0.08), (0, 2.35, 0), TEAL, type="dynamic", mass=25)
door.add(decal((0.2, 0.05, 0.2), (-0.45, -1.25, 0), YELLOW))
hinge = RevoluteJoint(None, door, position=(0.65, 1.2, 0), axis="y", limits=(0, 1.6))
motor = JointDrive(stiffness=250, damping=100, max_force=200)
hinge.set_drive(motor.set_target(position=0))

mat = decal((1.5, 0.02, 5), (0, 0.01, 0), STONE)
sensor = Trigger().add(BoxCollider((1.4, 1, 5), position=(0, 0.6, 0)), mat)
visitor = Walker(name="visitor", position=(0, 0, -5))
scene.add(door, hinge, sensor, visitor)
log = []


def operate_door(event=None) -> None:
    # A trigger sees bodies of every type, so the door must not count as its own visitor.
    occupied = any(body is not door for body in sensor.get_overlapping_bodies())
    motor.set_target(position=1.5 if occupied else 0)
    mat.color = YELLOW if occupied else STONE
    if event and event.body is visitor:
        verb = "entered" if sensor.overlaps(visitor) else "left"
        log.append(f"the visitor {verb} the trigger at {world.time:.1f} s, with the door {angle()}")


def angle() -> str:
    return f"at {abs(math.degrees(hinge.get_state().position)):.0f} degrees"


def stroll(delta: float) -> None:
    """Walk 9 m, wait, and walk back."""
    moment = world.time % 20
    visitor.walk(0, 1.5 if moment < 6 else -1.5 if 10 <= moment < 16 else 0)


sensor.on_enter(operate_door)
sensor.on_exit(operate_door)
world.on_before_step(stroll)

run(
    options,
    scene,
    eye=(-2.4, 2.6, 8.4),
    target=(0.1, 1.4, 0.4),
    # A reset sends no events, and keeps the motor's target.
    controls=lambda viewer: viewer.on_reset(operate_door),
    outcome=lambda: "\n".join([*log, f"the door ends {angle()}"]),
)
