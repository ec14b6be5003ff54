"""Ragdolls tumble down a flight of stairs. Drag one by a limb, or press space to toss them all."""

from assemblies import Ragdoll
from runner import command_line, run
from scenery import BRIGHT, SAND, WHITE, block

from drawcall_physics import Quaternion, Scene
from drawcall_rapier import setup_world

STEPS, RISE, TREAD = 10, 0.28, 0.36  # the last two in m
TOP = STEPS * RISE

options = command_line(__doc__, seconds=15).parse_args()
world = setup_world()

scene = Scene().add(
    block((200, 1, 200), (0, 0, 0), SAND), block((8, TOP, 3), (0, TOP, -1.5), WHITE)
)
for step in range(1, STEPS):
    height = TOP - step * RISE
    scene.add(block((8, height, TREAD), (0, height, (step - 0.5) * TREAD), WHITE))

dolls = []
for index, color in enumerate(BRIGHT):
    turn = Quaternion.from_y_rotation(2.4 * index)
    doll = Ragdoll(shirt=color, position=(1.3 * (index - 2), TOP, -0.3), quaternion=turn)
    # A shove in the chest, given as a velocity because a reset brings that back.
    doll.chest.set_velocity(linear=(0, 3, 7 + 2 * (index % 3)))
    dolls.append(doll)
scene.add(*dolls)


def toss() -> None:
    for doll in dolls:
        doll.pelvis.apply_impulse((0, 500, -100))


def at_rest() -> list[Ragdoll]:
    return [doll for doll in dolls if doll.pelvis.is_sleeping]


def outcome() -> str:
    fall = min(TOP + 1.68 - doll.head.world_position.y for doll in dolls)
    return (
        f"{len(at_rest())} of {len(dolls)} ragdolls came to rest in {world.time:.1f} s\n"
        f"every head fell at least {fall:.1f} m"
    )


run(
    options,
    scene,
    eye=(-3.6, 3.9, 6.2),
    target=(-0.4, 2.4, 1.4),
    controls=lambda viewer: viewer.on_key("space", toss, "toss the ragdolls"),
    until=lambda: at_rest() == dolls,
    outcome=outcome,
)
