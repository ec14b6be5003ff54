"""This library, through its public API, with every body a node in a scene graph."""

from collections.abc import Callable

import drawcall_physics as physics
from benchmarks.engines.base import Array, Engine
from benchmarks.scenes import DT, FRICTION, Body, Scene, Vector
from drawcall_rapier import _native, setup_world

_MATERIAL = physics.PhysicsMaterial(friction=FRICTION)


class Adapter(Engine):
    takes_compounds = True

    def __init__(self, scene: Scene, threads: int) -> None:
        self.world = setup_world(
            gravity=scene.gravity,
            fixed_delta=DT,
            sleep=scene.sleep,
            # The default is what users get. The worker's core affinity bounds it.
            threads=None if threads > 1 else 1,
        )
        bodies = [_make_body(body) for body in scene.bodies]
        self.root = physics.Scene().add(*bodies)
        for parent, child, anchor in scene.joints:
            joint = physics.SphericalJoint(
                bodies[parent], bodies[child], position=anchor, collide_connected=True
            )
            self.root.add(joint)
        self.bodies = bodies[: scene.dynamic_count]
        self.batch = self.world.batch(self.bodies)

    @classmethod
    def build_profile(cls) -> str:
        return _native.BUILD_PROFILE

    def step(self) -> None:
        self.world.update(DT)

    def poses(self) -> tuple[Array, Array]:
        return self.batch.get_positions(), self.batch.get_quaternions()

    def position(self, index: int) -> object:
        return self.bodies[index].position

    def quaternion(self, index: int) -> object:
        return self.bodies[index].quaternion

    def pose_views(self) -> tuple[Array, Array]:
        try:
            return self.batch.positions, self.batch.quaternions
        except AttributeError:  # a baseline may lack them
            return super().pose_views()

    def apply_force(self, index: int, force: Vector) -> None:
        self.bodies[index].apply_force(force)

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return self.world.raycast(origin, direction, reach)

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        return self.world.raycast_many(origins, directions, reach).distances

    def listen_to_contacts(self, listener: Callable[[object], None]) -> None:
        for body in self.world.bodies:
            body.on_contact_begin(listener)

    def add(self, body: Body) -> None:
        self.root.add(_make_body(body))

    def snapshot(self) -> bytes:
        return self.world.snapshot()

    def restore(self, snapshot: bytes) -> None:
        self.world.restore(snapshot)


def _make_body(body: Body) -> physics.RigidBody:
    if body.static:
        node = physics.RigidBody(type="static", position=body.position, material=_MATERIAL)
    else:
        node = physics.RigidBody(mass=body.mass, position=body.position, material=_MATERIAL)
    if body.shape == "sphere":
        return node.add(physics.SphereCollider(radius=body.radius))
    if body.blocks:
        node.quaternion = body.quaternion
        for center, (x, y, z) in body.blocks:
            node.add(physics.BoxCollider(size=(2 * x, 2 * y, 2 * z), position=center))
        return node
    x, y, z = body.half_extents
    return node.add(physics.BoxCollider(size=(2 * x, 2 * y, 2 * z)))
