"""Rapier's own wheel. It has no bulk call for poses or rays, so those are Python loops."""

from collections.abc import Callable
from itertools import chain

import numpy as np
import rapier3d as rapier

from benchmarks.engines.base import Array, Engine, as_tuples
from benchmarks.scenes import DT, FRICTION, Scene, Vector


class Adapter(Engine):
    def __init__(self, scene: Scene, threads: int) -> None:
        world = rapier.PhysicsWorld(gravity=scene.gravity)
        world.integration_parameters.dt = DT

        dynamic = rapier.RigidBody.dynamic().can_sleep(scene.sleep)
        fixed = rapier.RigidBody.fixed()
        colliders: dict[object, list[rapier.Collider | rapier.ColliderBuilder]] = {}
        handles = []
        for body in scene.bodies:
            kind = body.shape, body.half_extents, body.mass
            if kind not in colliders:
                if body.shape == "box":
                    collider = rapier.Collider.cuboid(*body.half_extents)
                else:
                    collider = rapier.Collider.ball(body.radius)
                colliders[kind] = [collider.mass(body.mass).friction(FRICTION)]
            builder = (fixed if body.static else dynamic).translation(body.position)
            handles.append(world.add_body(builder, colliders[kind]))
        for parent, child, anchor in scene.joints:
            joint = (
                rapier.SphericalJointBuilder()
                .local_anchor1(scene.to_local(parent, anchor))
                .local_anchor2(scene.to_local(child, anchor))
            )
            world.impulse_joints.insert(handles[parent], handles[child], joint.build())
        self.threads, self.handles = threads, handles[: scene.dynamic_count]
        self._use(world)

    def _use(self, world: rapier.PhysicsWorld) -> None:
        self.world = world
        world.set_num_threads(self.threads)
        world.physics_pipeline.counters.disable()  # profiling is on by default
        self.bodies = [world.rigid_bodies[handle] for handle in self.handles]
        self.cast_ray = world.query_pipeline.cast_ray

    def step(self) -> None:
        self.world.step()

    def poses(self) -> tuple[Array, Array]:
        positions = [body.translation.to_tuple() for body in self.bodies]
        quaternions = [body.rotation.to_tuple() for body in self.bodies]
        return (
            np.fromiter(chain.from_iterable(positions), float).reshape(-1, 3),
            np.fromiter(chain.from_iterable(quaternions), float).reshape(-1, 4),
        )

    def position(self, index: int) -> object:
        return self.bodies[index].translation

    def apply_force(self, index: int, force: Vector) -> None:
        # add_force lasts until a second call, reset_forces; an impulse does the same in one.
        self.bodies[index].apply_impulse((force[0] * DT, force[1] * DT, force[2] * DT))

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return self.cast_ray(rapier.Ray(origin, direction), reach, True)

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        cast_ray = self.cast_ray
        rays = map(rapier.Ray, as_tuples(origins), as_tuples(directions))
        return np.array([hit[1] if (hit := cast_ray(ray, reach, True)) else np.inf for ray in rays])

    def snapshot(self) -> bytes:
        return self.world.snapshot()

    def restore(self, snapshot: bytes) -> Callable[[], None]:
        world = rapier.PhysicsWorld.restore(snapshot)
        # Restoring in place includes freeing the old state, so this does too.
        del self.world, self.bodies, self.cast_ray
        return lambda: self._use(world)
