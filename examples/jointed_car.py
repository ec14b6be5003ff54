"""A buggy made of nine bodies and eight joints crosses logs. Drive it with the arrows or WASD."""

import math

from assemblies import JointedCar
from runner import arrows, command_line, run
from scenery import GRASS, RED, SAND, WHITE, WOOD, block, decal, tree

from drawcall_physics import (
    BoxCollider,
    CylinderGeometry,
    Mesh,
    Quaternion,
    RigidBody,
    Scene,
    Trigger,
)
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=10).parse_args()
world = setup_world()

car = JointedCar()
goal = Trigger(position=(0, 0, 30)).add(decal((6, 0.06, 6), (0, 0, 0), RED))
goal.add(BoxCollider((6, 2, 6), position=(0, 1.1, 0)))  # clear of the ground, which it would see
scene = Scene().add(car, goal, block((200, 1, 200), (0, 0, 0), GRASS))
scene.add(decal((6, 0.02, 50), (0, 0, 15), SAND), decal((4, 0.08, 4), (0, 0, 30), WHITE))

# Logs under one side and then the other, so that each spring works alone.
lying = Quaternion.from_z_rotation(math.pi / 2)
for index in range(8):
    side, z = (-1) ** index, 7 + 2.2 * index
    log = RigidBody(type="static", position=(1.5 * side, -0.04, z), quaternion=lying)
    scene.add(log.add(Mesh(CylinderGeometry(0.24, 2.6), color=WOOD)))
    scene.add(tree((-6 - index % 3 * 2, 0, 4 * index - 6), 3 + index % 4 * 0.6))

arrivals = []
goal.on_enter(lambda event: arrivals.append(world.time) if event.body is car.chassis else None)


def script(delta: float) -> None:
    """Steer for the middle of the track, and brake in the goal."""
    ahead = car.chassis.local_to_world((0, 0, 4))
    car.drive(0 if arrivals else 5, steering=max(-0.4, min(-0.3 * ahead.x, 0.4)))


def controls(viewer) -> None:
    def drive(seconds: float) -> None:
        right, forward = arrows(viewer)
        car.drive(8 * forward, steering=-0.4 * right)

    viewer.on_frame(drive)
    viewer.camera.follow(car.chassis, chase=True)
    viewer.status = "arrows or WASD: drive"


def outcome() -> str:
    arrival = f"reached the goal at {arrivals[0]:.1f} s" if arrivals else "is on its way"
    speed = car.chassis.get_velocity().linear.length
    return f"the buggy {arrival}\nit ends {car.chassis.position.z:.1f} m on, at {speed:.1f} m/s"


run(
    options,
    scene,
    follow=car.chassis,
    eye=(5, 1.7, 4.2),
    target=(0, 0, 0.2),
    controls=controls,
    script=script,
    outcome=outcome,
)
