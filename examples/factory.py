"""Belts carry parcels past a fan, which blows the empty ones off. Space sets off a blast."""

import math

from runner import command_line, run
from scenery import BLACK, BLUE, ORANGE, SLATE, STONE, TEAL, WHITE, YELLOW, block, crate, decal

from drawcall_physics import (
    BoxCollider,
    CylinderGeometry,
    ForceField,
    Mesh,
    PhysicsMaterial,
    Quaternion,
    RigidBody,
    Scene,
)
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=17).parse_args()
world = setup_world()
RUNNING = PhysicsMaterial(friction=0.9, surface_velocity=(1.5, 0, 0))
BIN, BLAST_TIME = (3.5, 0.1, 3.4), 15


def belt(length: float, position, heading: float) -> RigidBody:
    """It stands still, and its surface runs along its own +X."""
    turn = Quaternion.from_y_rotation(heading)
    body = block((length, 0.2, 1.2), position, BLACK, material=RUNNING, quaternion=turn)
    for z in (-0.62, 0.62):
        body.add(decal((length, 0.16, 0.06), (0, -0.12, z), YELLOW))
        for x in (0.3 - length / 2, 0, length / 2 - 0.3):
            body.add(decal((0.1, position[1], 0.1), (x, -0.15 - position[1] / 2, z), SLATE))
    return body


fan = ForceField(wind=(0, 0, 12), position=(-1.5, 1.7, 0)).add(BoxCollider((1.2, 1, 3)))
upright = Quaternion.from_x_rotation(math.pi / 2)
fan.add(
    Mesh(CylinderGeometry(0.55, 0.4), color=BLUE, position=(0, 0, -1.2), quaternion=upright),
    Mesh(CylinderGeometry(0.45, 0.42), color=SLATE, position=(0, 0, -1.2), quaternion=upright),
    decal((0.15, 1.3, 0.15), (0, -1.1, -1.2), SLATE),
)
scene = Scene().add(
    block((80, 1, 80), (0, 0, 0), STONE),
    belt(8.6, (-1.5, 1.2, 0), 0),
    belt(2.8, (3.5, 1, 0.7), -math.pi / 2),
    block((0.1, 0.8, 2.8), (4.15, 1.7, 0.7), TEAL),
    *(block((0.1, 0.6, 2.4), (BIN[0] + x, 0.6, BIN[2]), TEAL) for x in (-1.2, 1.2)),
    *(block((2.5, 0.6, 0.1), (BIN[0], 0.6, BIN[2] + z), TEAL) for z in (-1.2, 1.2)),
    fan,
)
parcels, log = [], []


def feed(delta: float) -> None:
    """A parcel every 0.6 s, of which each third is empty."""
    if world.step_count % 36 == 0:
        is_empty = len(parcels) % 3 == 2
        color, mass = (WHITE, 0.4) if is_empty else (ORANGE, 20)
        parcels.append(crate(0.45, (-5.3, 1.6, 0), color, mass))
        scene.add(parcels[-1])
        if len(parcels) > 60:
            parcels[-61].dispose()


def blast() -> None:
    hits = world.explode(BIN, radius=3, impulse=200, line_of_sight=True)
    log.append(f"the blast threw {len(hits)} parcels")


def script(delta: float) -> None:
    if world.step_count == round(BLAST_TIME / delta):
        binned = [one for one in parcels if (one.position - BIN).length < 1.7]
        full = sum(one.mass > 1 for one in binned)
        log.append(f"the bin holds {full} full parcels and {len(binned) - full} empty ones")
        blast()


world.on_before_step(feed)
run(
    options,
    scene,
    eye=(-3.5, 5, 11.5),
    target=(0.2, 1.4, 2),
    controls=lambda viewer: viewer.on_key("space", blast),
    script=script,
    outcome=lambda: "\n".join(log),
)
