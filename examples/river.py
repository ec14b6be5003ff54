"""Boats drift down a river with their cargo, while stones sink. Arrow keys drive the red one."""

import math

from runner import arrows, command_line, run
from scenery import GRASS, ORANGE, RED, SAND, STONE, TEAL, WHITE, WOOD, YELLOW, block, crate, tree

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    CylinderGeometry,
    Mesh,
    MeshGeometry,
    PhysicsMaterial,
    Quaternion,
    RigidBody,
    Scene,
    SphereGeometry,
    Water,
)
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=12).parse_args()
world = setup_world()

# The surface is the water's own y = 0. The collider says where the water is.
river = Water(flow=(1.2, 0, 0)).add(
    BoxCollider((200, 2, 12), position=(0, -1, 0)),
    Mesh(BoxGeometry(200, 2, 12), color=(0.16, 0.55, 0.8, 0.72), position=(0, -1, 0)),
)
scene = Scene().add(
    river,
    block((200, 1, 14), (0, -2, 0), SAND),
    *(block((200, 3, 60), (0, 0.4, z), GRASS) for z in (-35.9, 35.9)),
    *(tree((x, 0.4, -8 - x % 3), 4 + x % 2) for x in range(-20, 40, 5)),
)


def boat(position, color) -> RigidBody:
    """A boat displaces what its colliders do, so its hull is solid. It points along +X."""
    deck = [(-1.8, -0.8), (-1.8, 0.8), (0.7, 0.85), (2.1, 0), (0.7, -0.85)]
    corners = [(x, 0.25, z) for x, z in deck] + [(0.85 * x, -0.35, 0.75 * z) for x, z in deck]
    sides = [(i, i + 5, (i + 1) % 5 + 5, i, (i + 1) % 5 + 5, (i + 1) % 5) for i in range(5)]
    caps = [(0, i, i + 1, 5, i + 6, i + 5) for i in (1, 2, 3)]
    # Faces that share no vertices are drawn flat.
    points = [corners[index] for six in sides + caps for index in six]
    hull = MeshGeometry(points, list(range(len(points))))
    return RigidBody(mass=700, center_of_mass=(-0.15, -0.2, 0), position=position).add(
        Mesh(hull, color=color),
        Mesh(BoxGeometry(0.9, 0.6, 1), color=WHITE, position=(-1.1, 0.55, 0)),
    )


def afloat(geometry, position, color, density, **options) -> RigidBody:
    material = PhysicsMaterial(density=density)
    body = RigidBody(position=position, material=material, **options)
    return body.add(Mesh(geometry, color=color))


boats = [boat((-4, 0, 2), RED), boat((-8, 0, -2.5), TEAL), boat((1, 0, -2), YELLOW)]
cargo = [crate(0.6, one.position + (0.4, 0.56, 0), ORANGE, mass=60) for one in boats]
lying = Quaternion.from_eulers((math.pi / 2, 0, 0.6))
logs = [
    afloat(CylinderGeometry(0.22, 2.4), (x, 1, z), WOOD, 550, quaternion=lying)
    for x, z in ((-10, 3.5), (2, 3.2), (-2, -4.6))
]
stones = [afloat(SphereGeometry(0.35), (x, 2, 4.8), STONE, 2600) for x in (-2, 0, 3)]
scene.add(*boats, *cargo, *logs, *stones)


def controls(viewer) -> None:
    def drive(delta: float) -> None:
        """An outboard motor: it pushes at the stern, and the rudder turns that push."""
        right, forward = arrows(viewer)
        thrust = boats[0].quaternion * (2500 * forward, 0, -700 * right)
        boats[0].apply_force(thrust, point=boats[0].local_to_world((-1.6, -0.2, 0)))

    world.on_before_step(drive)


def outcome() -> str:
    displaced = river.density * river.get_submerged_volume(boats[0])
    speed = boats[0].get_velocity().linear.x
    aboard = sum(box.position.y > 0.3 for box in cargo)
    sunk = sum(stone.position.y < -1.5 for stone in stones)
    return (
        f"the red boat drifts at {speed:.2f} m/s, and displaces {displaced:.0f} kg\n"
        f"{aboard} crates are aboard, and {sunk} stones lie on the bed"
    )


run(
    options,
    scene,
    eye=(5.5, 4.2, 8.5),
    target=(0, 0, -1.5),
    follow=boats[0],
    controls=controls,
    outcome=outcome,
)
