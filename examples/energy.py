"""Plots the energy of a pendulum and of two springs against theory. Needs matplotlib."""

import argparse
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scenery import BLUE, SLATE

from drawcall_physics import JointDrive, PrismaticJoint, RevoluteJoint, RigidBody, SphereCollider
from drawcall_rapier import setup_world


def record(world, seconds: float, energy) -> tuple[np.ndarray, np.ndarray]:
    """The times, and the energy at each as a share of that at the start."""
    rows = [(0.0, energy())]
    world.on_after_step(lambda delta: rows.append((world.time, energy())))
    world.step(round(seconds / world.fixed_delta))
    times, energies = np.transpose(rows)
    return times, energies / energies[0]


def pendulum(length: float = 0.9, angle: float = 1.1) -> tuple[np.ndarray, np.ndarray]:
    with setup_world() as world:
        # Its lowest point is at the origin, where the potential energy is 0.
        start = (length * math.sin(angle), length * (1 - math.cos(angle)), 0)
        bob = RigidBody(position=start).add(SphereCollider(0.05))
        RevoluteJoint(None, bob, position=(0, length, 0), axis="z")
        return record(world, 60, lambda: sum(world.get_energy()))


def spring(hertz: float, damping: float) -> tuple[np.ndarray, np.ndarray]:
    with setup_world(gravity=(0, 0, 0)) as world:
        body = RigidBody(mass=1, inertia=1)
        body.set_velocity(linear=(1, 0, 0))
        slider, stiffness = PrismaticJoint(None, body, axis="x"), (math.tau * hertz) ** 2
        slider.set_drive(JointDrive(stiffness, damping).set_target(position=0))

        def energy() -> float:
            return world.get_energy().kinetic + stiffness * slider.get_state().position ** 2 / 2

        return record(world, 10, energy)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--image", type=Path, default="energy.png", metavar="PNG")
path = parser.parse_args().image

# Each with the rate, in 1/s, at which theory says that its energy dies away.
runs = {
    "A pendulum of 0.9 m": (pendulum(), 0),
    "A spring of 5 Hz": (spring(5, damping=0), 0),
    "A damped spring of 1 Hz": (spring(1, damping=0.2), 0.2),
}
figure = Figure(figsize=(10, 3), layout="constrained")
for axes, (name, ((times, shares), rate)) in zip(
    figure.subplots(1, 3, sharey=True), runs.items(), strict=True
):
    theory = np.exp(-rate * times)
    axes.plot(times, 100 * shares, color=BLUE, label="simulated")
    axes.plot(times, 100 * theory, color=SLATE, linestyle="--", linewidth=1, label="theory")
    axes.set(title=name, xlabel="seconds", ylim=(0, 110))
    print(f"{name} ends with {shares[-1]:.1%} of its energy; theory says {theory[-1]:.1%}")
figure.axes[0].set_ylabel("energy (% of the start)")
figure.axes[0].legend(loc="lower left")
try:
    figure.savefig(path, dpi=110)
except (OSError, ValueError) as error:
    raise SystemExit(f"{path} was not written: {error}") from None
print(f"wrote {path}")
