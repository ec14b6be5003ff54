"""Drive a sports car over a kerb, off a ramp, across ice and on to a ferry.

Arrows or WASD drive and reverse, and space is the handbrake.
"""

import math

import numpy as np
from runner import arrows, command_line, run
from scenery import (
    BLACK,
    BRIGHT,
    GRASS,
    ORANGE,
    RED,
    SLATE,
    WATER,
    WHITE,
    YELLOW,
    block,
    crate,
    decal,
    tapered,
    tree,
)

from drawcall_physics import (
    BoxCollider,
    CylinderGeometry,
    Mesh,
    PhysicsMaterial,
    Quaternion,
    Scene,
    Trigger,
    Vehicle,
)
from drawcall_rapier import setup_world

ICE, NEAR_QUAY, FAR_QUAY, FINISH = 85, 115, 140, 155  # m along the course, towards +Z
NEAR_BERTH, FAR_BERTH = NEAR_QUAY + 5, FAR_QUAY - 5  # the middle of the ferry, when it is there


def make_car() -> Vehicle:
    """The preset brings the physics. Meshes are only drawn, and those on a wheel move with it."""
    car = Vehicle("sports", name="car").add(
        decal((1.7, 0.32, 4.1), (0, 0.42, 0), RED),
        tapered((1.7, 0.18, 4.1), (0.9, 0.82), (0, 0.67, 0), RED),
        tapered((0.4, 0.18, 4.1), (1, 0.82), (0, 0.68, 0), WHITE),
        tapered((1.5, 0.38, 2.4), (0.8, 0.45), (0, 0.95, -0.3), "#27425e"),
        decal((1.22, 0.04, 1.12), (0, 1.15, -0.3), RED),
        decal((0.4, 0.04, 1.13), (0, 1.16, -0.3), WHITE),
        decal((1.7, 0.05, 0.4), (0, 1, -1.9), BLACK),
    )
    for x in (-0.55, 0.55):
        car.add(decal((0.32, 0.13, 0.05), (x, 0.48, 2.05), YELLOW))
        car.add(decal((0.05, 0.4, 0.2), (x, 0.8, -1.9), BLACK))
    sideways = Quaternion.from_z_rotation(math.pi / 2)
    for wheel in car.wheels:
        wheel.add(Mesh(CylinderGeometry(0.33, 0.3), color=BLACK, quaternion=sideways))
        wheel.add(decal((0.32, 0.42, 0.09), (0, 0, 0), WHITE))
        wheel.add(decal((0.32, 0.09, 0.42), (0, 0, 0), WHITE))
    return car


def make_course() -> Scene:
    """A material's `surface` tells the tyres what they are on."""
    grass, ice = PhysicsMaterial(surface="grass"), PhysicsMaterial(friction=0.05, surface="ice")
    course = Scene().add(decal((200, 1, FAR_QUAY - NEAR_QUAY), (0, -1.2, 127.5), WATER))
    for start, end in ((-60, NEAR_QUAY), (FAR_QUAY, 220)):
        length, middle = end - start, (start + end) / 2
        course.add(block((200, 3, length), (0, -0.02, middle), GRASS, material=grass))
        course.add(block((10, 3, length), (0, 0, middle), SLATE))
        for z in range(start + 3, end - 2, 6):
            if abs(z - ICE) > 10:
                course.add(decal((0.2, 0.01, 2.5), (0, 0, z), WHITE))
            course.add(tree((-11 - z * 7 % 17, 0, z), 4 + z % 5 * 0.7))
            course.add(tree((14 + z * 5 % 19, 0, z), 4 + z % 4))
    for x in range(10):
        course.add(block((1, 0.1, 1), (x - 4.5, 0.1, 10), (RED, WHITE)[x % 2], name="kerb"))
        course.add(decal((1, 0.02, 1), (x - 4.5, 0, FINISH + x % 2), WHITE))
    tilt = Quaternion.from_x_rotation(-0.2)
    course.add(block((5, 1.6, 8), (0, 0.78, 42), ORANGE, name="ramp", quaternion=tilt))
    # All but flush: a crate that caught on a lip would throw the car that is pushing it.
    course.add(block((16, 0.1, 18), (0, 0.003, ICE), "#cdeefa", name="ice", material=ice))
    for row in range(9):
        for column in range(9 - row):
            position = (0.54 * (column + row / 2 - 4), 0.25 + 0.5 * row, 49)
            course.add(crate(0.5, position, BRIGHT[(row + 2 * column) % 5], mass=4))
    return course


options = command_line(__doc__, seconds=32).parse_args()
world = setup_world()

car = make_car()
ferry = block((8, 1, 9.9), (0, 0, FAR_BERTH), YELLOW, name="ferry", type="kinematic")
finish = Trigger(position=(0, 3, FINISH)).add(BoxCollider((10, 4, 1), position=(0, -0.5, 0)))
scene = make_course().add(car, ferry, finish)
log = []


def sail(delta: float) -> None:
    """Wait at a berth, ease across to the other, and so on: a round trip in 24 s."""
    tide = np.clip(-1.6 * math.sin(2 * math.pi * (world.time - 9) / 24), -1, 1)
    share = (1 + math.sin(tide * math.pi / 2)) / 2
    ferry.set_kinematic_target(position=(0, 0, NEAR_BERTH + share * (FAR_BERTH - NEAR_BERTH)))


def watch(delta: float) -> None:
    """Note what the car meets, fish it out of the water, and right it after a roll."""
    ground = world.raycast(car.local_to_world((0, 0.2, 0)), (0, -1, 0), 0.7, exclude_bodies=[car])
    if not any(wheel.in_contact for wheel in car.wheels):
        note("in the air")
    elif ground and ground.body.name in ("kerb", "ramp", "ice", "ferry"):
        note(f"on the {ground.body.name}")
    if car.local_to_world((0, 1, 0)).y < car.position.y + 0.5 and abs(car.speed) < 1:
        car.teleport(position=(0, 0.6, car.position.z), quaternion=(0, 0, 0, 1))
        car.set_velocity(linear=(0, 0, 0), angular=(0, 0, 0))
    if car.position.y < -3:
        note("in the water")
        car.teleport(position=(0, 0.2, NEAR_QUAY - 15), quaternion=(0, 0, 0, 1))
        car.set_velocity(linear=(0, 0, 0), angular=(0, 0, 0))


def note(what: str) -> None:
    if not any(what in line for line in log):
        log.append(f"{world.time:4.1f} s: {what} at {3.6 * car.speed:.0f} km/h")


world.on_before_step(sail)
world.on_after_step(watch)
finish.on_enter(lambda event: note("over the finish line") if event.body is car else None)


def script(delta: float) -> None:
    """Head for the next place to stop: the quay, the ferry's deck, and beyond the finish."""
    z, deck = car.position.z, ferry.position.z
    if z < NEAR_QUAY or (z < deck < NEAR_BERTH + 0.01):
        stop = deck if deck < NEAR_BERTH + 0.01 else NEAR_QUAY - 4
    else:
        stop = FINISH + 10 if z > FAR_QUAY - 2 or deck > FAR_BERTH - 0.01 else None
    room = stop - z if stop else 0
    wanted = min(15, math.sqrt(6 * max(room - 0.5, 0)))  # m/s, from which it can stop gently
    car.set_input(
        throttle=np.clip(wanted - car.speed, 0, 1) if wanted else 0,
        brake=np.clip(car.speed - wanted, 0, 1) if wanted else 1,
        steering=np.clip(-0.1 * car.local_to_world((0, 0, 8)).x, -1, 1),
    )


def controls(viewer) -> None:
    def drive(seconds: float) -> None:
        right, forward = arrows(viewer)
        braking = forward * car.speed < -1  # the key opposes the motion
        if forward and not braking:
            car.set_gear("auto" if forward > 0 else "reverse")
        car.set_input(
            throttle=0 if braking else abs(forward),
            brake=1 if braking else 0 if forward else 0.15,
            steering=-right / (1 + (car.speed / 10) ** 2),  # a key is all or nothing
            handbrake=float(viewer.is_key_down("space")),
        )
        dials = f"{3.6 * abs(car.speed):.0f} km/h, gear {car.gear}, {car.rpm:.0f} rpm"
        viewer.status = f"arrows or WASD: drive, space: handbrake | {dials}"

    viewer.on_frame(drive)
    viewer.camera.follow(car, chase=True)
    viewer.camera.eye, viewer.camera.target = (0, 3.5, -9), (0, 1, 0)


run(
    options,
    scene,
    follow=car,
    eye=(-6.2, 2.2, 4.8),
    target=(0, 0.1, -0.4),
    controls=controls,
    script=script,
    outcome=lambda: "\n".join([*log, f"the car ends {car.position.z:.0f} m along the course"]),
)
