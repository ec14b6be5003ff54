"""Culverin (Jolt). It cannot turn off Jolt's damping of 0.05/s, sleeping or last worker thread."""

import culverin
import numpy as np

from benchmarks.engines.base import Array, Engine
from benchmarks.scenes import DT, FRICTION, Body, Scene, Vector

_HIT = np.dtype({"names": ["handle", "fraction"], "formats": ["u8", "f4"], "itemsize": 48})
_MAX_JOINTS = 256
_WAKE_EVERY = 25  # Jolt puts a body to sleep after 30 quiet steps


class Adapter(Engine):
    takes_compounds = True

    def __init__(self, scene: Scene, threads: int) -> None:
        if len(scene.joints) > _MAX_JOINTS:
            raise NotImplementedError(f"at most {_MAX_JOINTS} joints")
        room = max(1, len(scene.bodies) // 2500)  # scales the default limits up for big scenes
        world = self.world = culverin.PhysicsWorld(
            settings={
                "gravity": scene.gravity,
                "num_threads": max(1, threads - 1),  # workers besides the caller
                "max_bodies": max(10240, len(scene.bodies)),
                "max_pairs": 65536 * room,
                "max_contact_constraints": 32768 * room,
                "temp_allocator_size": 2**25 * room,
            }
        )
        # One by one, because the batch call takes neither mass nor friction.
        handles = [
            _make_compound(world, body)
            if body.blocks
            else world.create_body(
                pos=body.position,
                size=body.half_extents if body.shape == "box" else (body.radius,),
                mass=body.mass,
                friction=FRICTION,
                shape=culverin.SHAPE_BOX if body.shape == "box" else culverin.SHAPE_SPHERE,
                motion=culverin.MOTION_STATIC if body.static else culverin.MOTION_DYNAMIC,
            )
            for body in scene.bodies
        ]
        world.step(0)  # commits the bodies and optimises the broad phase
        for parent, child, anchor in scene.joints:
            # The anchor must be wrapped in a tuple, whatever the documentation says.
            world.create_constraint(
                culverin.CONSTRAINT_POINT, handles[parent], handles[child], (anchor,)
            )
        self.handles = handles[: scene.dynamic_count]
        if any(world.get_index(handle) != index for index, handle in enumerate(self.handles)):
            raise RuntimeError("Culverin's pose buffers are not in creation order")
        self.may_sleep = scene.sleep
        self.step_count = 0
        self.positions = self.poses()[0]  # a view that stays live across steps

    def step(self) -> None:
        self.step_count += 1
        if not self.may_sleep and self.step_count % _WAKE_EVERY == 0:
            for handle in self.handles:
                self.world.activate(handle)
        self.world.step(DT)

    def poses(self) -> tuple[Array, Array]:
        count = len(self.handles)
        return (
            np.frombuffer(self.world.positions, "f8").reshape(-1, 4)[:count, :3],
            np.frombuffer(self.world.rotations, "f4").reshape(-1, 4)[:count],
        )

    pose_views = poses

    def position(self, index: int) -> object:
        return self.positions[index]  # faster than get_position

    def apply_force(self, index: int, force: Vector) -> None:
        self.world.apply_force(self.handles[index], force[0], force[1], force[2])

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return self.world.raycast(origin, direction, reach)

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        packed = self.world.raycast_batch(
            origins.astype("f4").ravel(), directions.astype("f4").ravel(), reach
        )
        hits = np.frombuffer(packed, _HIT)
        return np.where(hits["handle"] != 0, hits["fraction"] * reach, np.inf)


def _make_compound(world: culverin.PhysicsWorld, body: Body) -> int:
    parts = [(center, (0, 0, 0, 1), culverin.SHAPE_BOX, half) for center, half in body.blocks]
    return world.create_compound_body(
        body.position, body.quaternion, parts, mass=body.mass, friction=FRICTION
    )
