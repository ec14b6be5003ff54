"""A quadruped gets up on a deck that tilts, and keeps its back level by its IMU."""

import math

import numpy as np
from assemblies.robots import HIPS, LEG_BONE, make_quadruped
from runner import command_line, run
from scenery import SAND, SLATE, TEAL, block

from drawcall_physics import Mesh, Quaternion, RigidBody, Scene, SphereGeometry, Vector3
from drawcall_physics.viewer import Viewer
from drawcall_rapier import setup_world

CROUCHED, STANDING = 0.14, 0.29  # m, from hip to foot
DECK, TILT = 0.2, math.radians(12)
LEVELLING = 5  # 1/s

options = command_line(__doc__, seconds=8).parse_args()
world = setup_world(fixed_delta=1 / 240)
robot = make_quadruped(position=(0, DECK + CROUCHED + 0.03, 0))
imu, hips = robot.find("imu"), np.array([(x, 0, z) for x, z in HIPS.values()])
deck = block((1.1, 0.04, 0.8), (0, DECK, 0), TEAL, type="kinematic", name="deck")
pivot = Mesh(SphereGeometry(DECK - 0.04), color=SLATE)
ground = block((30, 0.1, 30), (0, 0, 0), SAND)
scene = Scene().add(ground, RigidBody(type="static").add(pivot), deck, robot)
extensions = np.zeros(len(hips))


def stance(lengths: np.ndarray) -> np.ndarray:
    """The angles that put each foot straight below its hip, this far (m)."""
    bends = np.arccos(np.clip(lengths / (2 * LEG_BONE), 0.25, 0.98))
    return np.outer(bends, (0, -1, 2)).ravel()


def eased(start: float, end: float) -> float:
    """Goes smoothly from 0 to 1 between these times (s)."""
    return (1 - math.cos(np.interp(world.time, (start, end), (0, math.pi)))) / 2


def control(delta: float) -> None:
    tilt = Quaternion.from_axis_rotation((0.5, 0, 1), TILT * eased(1.5, 3.5))
    deck.set_kinematic_target(quaternion=tilt)
    up = imu.read().quaternion.inverse * Vector3((0, 1, 0))  # in the torso's axes
    # A leg gets shorter for as long as its hip is higher than the torso's middle.
    extensions[:] = np.clip(extensions - LEVELLING * delta * hips @ up, -0.09, 0.09)
    robot.set_targets(stance(CROUCHED + (STANDING - CROUCHED) * eased(0.2, 1.4) + extensions))


def controls(viewer: Viewer) -> None:
    viewer.on_key("space", lambda: robot.root.apply_impulse((0, 0, -5)), "shove it")


def outcome() -> str:
    forces = robot.get_contact_forces()[:, 1]
    weight = -world.gravity.y * sum(link.mass for link in robot.links.values())
    deck_tilt, own_tilt = (
        math.degrees(math.acos(min((node.quaternion * Vector3((0, 1, 0))).y, 1)))
        for node in (deck, imu.read())
    )
    return (
        f"{(forces > 0).sum()} feet carry {forces.sum():.1f} N of a weight of {weight:.1f} N\n"
        f"the deck tilts by {deck_tilt:.1f} degrees, and the torso by {own_tilt:.1f}\n"
        f"the IMU feels {imu.read().acceleration.y:.2f} m/s^2 upwards"
    )


robot.set_state(positions=stance(CROUCHED + extensions))
world.on_before_step(control)
run(options, scene, eye=(0.75, 0.7, 1.25), target=(0, 0.3, 0), controls=controls, outcome=outcome)
