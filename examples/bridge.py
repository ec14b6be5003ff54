"""A bridge of hinged planks carries three crates, and breaks when a boulder rolls on to it."""

from assemblies import Bridge
from runner import command_line, run
from scenery import BLUE, GRASS, RED, SAND, SLATE, TEAL, WATER, YELLOW, block, crate, decal, tree

from drawcall_physics import Mesh, RigidBody, Scene, SphereGeometry
from drawcall_rapier import setup_world

options = command_line(__doc__, seconds=6).parse_args()
world = setup_world()

bridge = Bridge(strength=16_000)  # N, at each hinge
boulder = RigidBody(name="boulder", mass=600, position=(-5.5, 0.65, 0))
boulder.add(Mesh(SphereGeometry(0.6), color=RED))
boulder.set_velocity(linear=(1.5, 0, 0), angular=(0, 0, -2.5))

scene = Scene().add(
    bridge,
    boulder,
    crate(0.5, (-0.3, -0.15, 0.3), YELLOW, mass=15),
    crate(0.5, (0.7, -0.1, -0.3), TEAL, mass=15),
    crate(0.5, (1.5, 0, 0.2), BLUE, mass=15),
    block((200, 1, 200), (0, -4, 0), SLATE),
    decal((200, 0.6, 200), (0, -3.7, 0), WATER),
)
for side in (-1, 1):
    scene.add(decal((3.04, 0.2, 4.04), (4.5 * side, -0.09, 0), GRASS))
    scene.add(block((90, 0.2, 200), (51 * side, 0, 0), GRASS))
    scene.add(block((90, 4, 200), (51.1 * side, -0.2, 0), SAND))
    scene.add(*(tree(((7.5 + z % 3) * side, 0, -z), 3 + z % 4 / 3) for z in range(4, 50, 7)))

log = []


def report(event) -> None:
    number = bridge.hinges.index(event.joint)
    log.append(f"hinge {number} broke at {world.time:.1f} s under {event.force.length:.0f} N")


for hinge in bridge.hinges:
    hinge.on_break(report)


def controls(viewer) -> None:
    def show_load(seconds: float) -> None:
        load = max(hinge.get_reaction().force.length for hinge in bridge.hinges)
        viewer.status = log[0] if log else f"the hinges carry up to {load:.0f} N"

    viewer.on_frame(show_load)
    viewer.on_reset(log.clear)  # the reset itself mends the hinges


run(
    options,
    scene,
    eye=(-1.6, 1.6, 8.4),
    target=(0, -0.6, 0),
    controls=controls,
    outcome=lambda: "\n".join(
        [*log, f"the boulder ends at a height of {boulder.position.y:.1f} m"]
    ),
)
