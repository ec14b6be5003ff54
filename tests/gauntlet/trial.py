"""One scene under way, and the laws that hold in every scene."""

import math

import numpy as np
from gauntlet.things import UNTURNED, rotation

from drawcall_physics import RigidBody

G = 9.81


class Broken(Exception):
    """A law of mechanics was broken. Its first word says which."""


def require(holds, complaint):
    if not holds:
        raise Broken(complaint)


class Trial:
    def __init__(self, world, rng, meshes):
        self.world, self.rng, self.meshes = world, rng, meshes
        self.notes, self.bodies = [], []
        self.lowest = 0  # the height at which potential energy is nil

    @property
    def time(self):
        return self.world.time

    def step(self):
        self.world.step()

    def note(self, text):
        self.notes.append(text)

    def add(self, thing, position, quaternion=UNTURNED, velocity=None, spin=None, **options):
        body = RigidBody(position=position, quaternion=quaternion, **options).add(thing.collider)
        if velocity is not None:
            body.set_velocity(linear=velocity)
        if spin is not None:
            body.set_velocity(angular=spin)
        self.bodies.append(body)
        if len(self.notes) < 5:
            self.note(thing.label)
        return body

    def run(self, seconds):
        """Yields after each step, until the time is up or everything sleeps."""
        self.world.update(0)
        batch, dt = self.world.batch(self.bodies), self.world.fixed_delta
        masses = [body.get_mass_properties() for body in self.bodies]
        most = 1.1 * self._energy(masses)
        before, stalled = batch.get_positions(), np.zeros(len(self.bodies))
        for step in range(round(seconds / dt)):
            self.step()
            now, speeds = batch.get_positions(), _lengths(batch.get_linear_velocities())
            stalled = (stalled + 1) * (
                (speeds > 0.5) & (_lengths(now - before) < 0.1 * speeds * dt)
            )
            before = now
            require(stalled.max() < 10, f"hangs at {speeds[stalled.argmax()]:.3g} m/s")
            if step % (3 * len(masses)) == 0:
                energy = self._energy(masses)
                require(energy <= most, f"energy grew to {1.1 * energy / most:.3g} times")
            yield
            if speeds.max() == 0 and all(body.is_sleeping for body in self.bodies):
                return

    def _energy(self, masses):
        total = 0
        for body, mass in zip(self.bodies, masses, strict=True):
            linear, angular = map(np.asarray, body.get_velocity())
            spin = (rotation(body.quaternion) @ rotation(mass.principal_axes)).T @ angular
            total += mass.mass * (
                linear @ linear / 2 + G * (body.world_center_of_mass.y - self.lowest)
            )
            total += np.asarray(mass.inertia) @ spin**2 / 2
        return total


def _lengths(vectors):
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def clearance(body, thing):
    """From y = 0 up to the body's lowest point."""
    return body.position.y - thing.reach(body.quaternion)


def lean(body, up=(0, 1, 0)):
    """Degrees between the body's Y axis and `up`."""
    return math.degrees(math.acos(min(1, rotation(body.quaternion)[:, 1] @ up)))


def speed(body):
    return body.get_velocity().linear.length
