"""A scene in a world of its own, read in the scene's axes wherever and however it stands."""

import math

import numpy as np
from support import ZERO, G, linear, run, state

from drawcall_physics import Character, Deformable, Group, Quaternion, RigidBody, Vehicle

FAR = (20_000, 300, -14_000)
Z_UP = Quaternion.from_x_rotation(math.pi / 2)


class Trial:
    """`scene` below a group named "stage". Nodes are found by name, so that copies serve too."""

    def __init__(self, scene, make_world, *, position=ZERO, up="y", heading=0, rate=60):
        turn = Quaternion.from_y_rotation(heading)
        self.scene, turn = scene, Z_UP * turn if up == "z" else turn
        gravity = (0, 0, -G) if up == "z" else (0, -G, 0)
        self.make_world = lambda: make_world(gravity=gravity, fixed_delta=1 / rate)
        self.rebuild = lambda: Trial(
            scene, make_world, position=position, up=up, heading=heading, rate=rate
        )
        self.world = self.make_world()
        self.stage = Group(name="stage", position=position, quaternion=turn)
        self.stage.add(*scene.build())
        scene.start(self)

    def __getitem__(self, name):
        return self.stage.find(name)

    def all(self, kind):
        return [node for node in self.stage.traverse() if isinstance(node, kind)]

    def move_to(self, world):
        self.world, self.stage = world, world.find("stage")

    def run(self, seconds):
        run(self.world, seconds)

    def assert_law(self, elapsed=0):
        """Lets the scene settle for what is left of its time, and checks it."""
        self.run(self.scene.seconds - elapsed)
        self.scene.check(self)

    def track(self, seconds, read):
        """What `read()` gives after each step."""
        rows = []
        for _ in range(round(seconds / self.world.fixed_delta)):
            self.world.step()
            rows.append(read())
        return np.array(rows)

    def mean(self, seconds, read):
        return self.track(seconds, read).mean(axis=0)

    def outward(self, vector):
        """From the scene's axes to the world's."""
        return np.asarray(vector, float) @ self._axes()

    def inward(self, vectors):
        return np.asarray(vectors, float) @ self._axes().T

    def local(self, points):
        return self.inward(np.asarray(points, float) - np.asarray(self.stage.world_position))

    def place(self, name):
        """Of a character's feet, or of anything else's centre of mass."""
        node = self[name]
        is_walker = isinstance(node, Character)
        return self.local(node.world_position if is_walker else node.world_center_of_mass)

    def velocity(self, name):
        return self.inward(_velocity(self[name]))

    def momentum(self, name):
        """Of that node and all below it."""
        nodes = [node for node in self[name].traverse() if isinstance(node, RigidBody | Deformable)]
        return self.inward(sum(node.mass * _velocity(node) for node in nodes))

    def motion(self):
        """A row of place and velocity for each body and particle."""
        bodies = [(body.world_position, linear(body)) for body in self.all(RigidBody)]
        particles = [
            pair
            for node in self.all(Deformable)
            for pair in zip(node.get_positions(), node.get_velocities(), strict=True)
        ]
        places, velocities = np.array(bodies + particles).swapaxes(0, 1)
        return np.hstack((self.local(places), self.inward(velocities)))

    def fingerprint(self):
        """All that moves, as bytes."""
        arrays = [
            read() for d in self.all(Deformable) for read in (d.get_positions, d.get_velocities)
        ]
        wheels = [wheel for car in self.all(Vehicle) for wheel in car.wheels]
        arrays.append(np.array([(wheel.load, wheel.angular_velocity) for wheel in wheels]))
        return state(self.all(RigidBody)) + b"".join(array.tobytes() for array in arrays)

    def _axes(self):
        return np.asarray(self.stage.matrix_world)[:3, :3]


def _velocity(node):
    if isinstance(node, Deformable):
        return np.average(node.get_velocities(), axis=0, weights=node.get_masses())
    return np.asarray(linear(node))
