"""Collect the coins: up the stairs, over a gap, on a moving platform and under a beam.

Arrows or WASD walk, space jumps and left shift crouches.
"""

import math

import numpy as np
from runner import arrows, command_line, run
from scenery import (
    BLUE,
    GRASS,
    ORANGE,
    SAND,
    TEAL,
    WATER,
    WHITE,
    YELLOW,
    Walker,
    block,
    crate,
    decal,
    tree,
)

from drawcall_physics import (
    CylinderGeometry,
    Mesh,
    Quaternion,
    Scene,
    SphereCollider,
    Trigger,
    Vector3,
)
from drawcall_rapier import setup_world

SPEED, JUMP = 3.5, 5  # m/s
START = (-3, 0, 0)

options = command_line(__doc__, seconds=15).parse_args()
world = setup_world()

# The level runs along +X.
scene = Scene().add(decal((300, 1, 300), (0, -2, 0), WATER))
for x, top, length in ((0, 0, 10), (5.5, 1.25, 3), (10.5, 1.25, 3), (23, 1.25, 8)):
    depth = 7 if length > 3 else 3
    scene.add(block((length, 0.25, depth), (x, top, 0), GRASS))
    scene.add(block((length - 0.2, 4, depth - 0.2), (x, top - 0.25, 0), SAND))
for step in range(1, 5):
    scene.add(block((0.5, step / 4, 2), (1.75 + step / 2, step / 4, 0), WHITE))
scene.add(tree((-3, 0, -2.4), 3.6), tree((2, 0, -2.6), 3), tree((25.5, 1.25, -2.4), 3.6))
scene.add(crate(0.7, (0, 0.35, 2), ORANGE, 15), crate(0.7, (0.1, 1.05, 2), BLUE, 15))
scene.add(crate(0.7, (23.5, 1.6, 0), ORANGE, 15))
scene.add(block((0.6, 0.4, 7), (21.5, 2.9, 0), TEAL, name="beam"))
scene.add(*(block((0.6, 1.25, 0.6), (21.5, 2.5, z), WHITE) for z in (-3.2, 3.2)))

hero = Walker(name="hero", position=START)
platform = block((2.4, 0.3, 2.4), (13.3, 1.25, 0), ORANGE, name="platform", type="kinematic")
scene.add(hero, platform)


def make_coin(position: tuple[float, float, float]) -> Trigger:
    upright = Quaternion.from_x_rotation(math.pi / 2)
    coin = Trigger(name="coin", position=position).add(
        SphereCollider(0.4), Mesh(CylinderGeometry(0.3, 0.08), color=YELLOW, quaternion=upright)
    )

    def collect(event) -> None:
        if event.body is hero:
            coin.visible = False

    coin.on_enter(collect)
    return coin


places = (0, 1), (5.5, 2.2), (8.6, 3.6), (11, 2.2), (15.5, 2.2), (21.5, 1.8), (24, 2.4)
coins = [make_coin((x, y, 0)) for x, y in places]
scene.add(*coins)


def animate(delta: float) -> None:
    platform.set_kinematic_target(position=(15.5 + 2.2 * math.cos(world.time * 0.7), 1.25, 0))
    for coin in coins:
        coin.quaternion = Quaternion.from_y_rotation(2 * world.time)
    if hero.position.y < -3:
        hero.teleport(position=START)


world.on_before_step(animate)


def crouch(low: bool) -> None:
    height = 1.1 if low else 1.8
    if hero.set_height(height):  # refused where there is no room to rise
        hero.figure.scale = (1, height / 1.8, 1)


def script(delta: float) -> None:
    """Walk along +X, but wait at an edge until there is ground to step or jump to."""

    def ground_at(distance: float) -> bool:
        return world.raycast(hero.local_to_world((distance, 0.9, 0)), (0, -1, 0), 2) is not None

    x = hero.position.x
    if 6.7 < x < 7:
        hero.jump(JUMP)
    safe = x < 10 or ground_at(0.6) or ground_at(0.9)
    hero.walk(SPEED if safe and x < 24.5 else 0, 0)
    crouch(20.5 < x < 21.5)


def score() -> str:
    return f"{sum(not coin.visible for coin in coins)} of {len(coins)} coins"


def controls(viewer) -> None:
    def play(seconds: float) -> None:
        right, forward = arrows(viewer)
        x, _, z = Vector3(viewer.camera.target) - viewer.camera.eye
        way = np.array((forward * x - right * z, forward * z + right * x))  # as the camera sees it
        hero.walk(*SPEED * way / (np.linalg.norm(way) or 1))
        crouch(viewer.is_key_down("lshift"))
        viewer.status = f"arrows or WASD: walk, space: jump, shift: crouch | {score()}"

    def restart() -> None:
        for coin in coins:
            coin.visible = True

    viewer.on_frame(play)
    viewer.on_key("space", lambda: hero.jump(JUMP), "jump")
    viewer.on_reset(restart)
    viewer.camera.eye = hero.local_to_world((0, 5, 10))
    viewer.camera.target = hero.local_to_world((0, 1, 0))


run(
    options,
    scene,
    follow=hero,
    eye=(6, 1.7, 6.4),
    target=(-0.6, -0.1, 0),
    controls=controls,
    script=script,
    outcome=lambda: f"the hero has {score()}, and ends at x = {hero.position.x:.1f} m",
)
