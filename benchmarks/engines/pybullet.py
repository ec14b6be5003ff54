"""PyBullet with plain rigid bodies (maximal coordinates). Only its ray batches use threads."""

from collections import defaultdict
from itertools import chain

import numpy as np
import pybullet

from benchmarks.engines.base import Array, Engine, ray_end
from benchmarks.scenes import DT, FRICTION, Body, Scene, Vector

_ORIGIN = (0.0, 0.0, 0.0)
_BASE_LINK = -1


class Adapter(Engine):
    many_worlds = False  # every call goes to the default client
    takes_compounds = True

    def __init__(self, scene: Scene, threads: int) -> None:
        pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(*scene.gravity)
        pybullet.setTimeStep(DT)

        alike = defaultdict(list)
        for index, body in enumerate(scene.bodies):
            alike[body.shape, body.half_extents, body.mass, body.blocks, body.quaternion].append(
                index
            )
        ids: dict[int, int] = {}
        for indices in alike.values():
            made = _make_alike([scene.bodies[index] for index in indices], scene.sleep)
            ids.update(zip(indices, made, strict=True))
        for parent, child, anchor in scene.joints:
            pybullet.createConstraint(
                ids[parent],
                _BASE_LINK,
                ids[child],
                _BASE_LINK,
                pybullet.JOINT_POINT2POINT,
                jointAxis=_ORIGIN,
                parentFramePosition=scene.to_local(parent, anchor),
                childFramePosition=scene.to_local(child, anchor),
            )
        self.ids = [ids[index] for index in range(scene.dynamic_count)]
        self.threads = threads

    def step(self) -> None:
        pybullet.stepSimulation()

    def poses(self) -> tuple[Array, Array]:
        parts = chain.from_iterable(map(pybullet.getBasePositionAndOrientation, self.ids))
        poses = np.fromiter(chain.from_iterable(parts), float).reshape(-1, 7)
        return poses[:, :3], poses[:, 3:]

    def position(self, index: int) -> object:
        return pybullet.getBasePositionAndOrientation(self.ids[index])[0]

    def apply_force(self, index: int, force: Vector) -> None:
        # Right only for unrotated bodies, but WORLD_FRAME would cost a position read as well.
        pybullet.applyExternalForce(
            self.ids[index], _BASE_LINK, force, _ORIGIN, pybullet.LINK_FRAME
        )

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return pybullet.rayTest(origin, ray_end(origin, direction, reach))

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        ends = origins + directions * reach
        hits = pybullet.rayTestBatch(origins.tolist(), ends.tolist(), numThreads=self.threads)
        return np.array([hit[2] * reach if hit[0] >= 0 else np.inf for hit in hits])


def _make_alike(bodies: list[Body], may_sleep: bool) -> tuple[int, ...]:
    """Create, in one call, bodies that differ only in position, and return their ids."""
    first = bodies[0]
    if first.blocks:
        # Tuples in place of these lists crash it.
        centers, halves = ([*map(list, column)] for column in zip(*first.blocks, strict=True))
        shape = pybullet.createCollisionShapeArray(
            [pybullet.GEOM_BOX] * len(halves), halfExtents=halves, collisionFramePositions=centers
        )
    elif first.shape == "box":
        shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=first.half_extents)
    else:
        shape = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=first.radius)
    if first.static:
        activation = pybullet.ACTIVATION_STATE_SLEEP
    elif may_sleep:
        activation = pybullet.ACTIVATION_STATE_ENABLE_SLEEPING
    else:
        activation = pybullet.ACTIVATION_STATE_DISABLE_SLEEPING

    made = pybullet.createMultiBody(
        first.mass,
        shape,
        baseOrientation=first.quaternion,
        useMaximalCoordinates=True,
        batchPositions=[body.position for body in bodies],
    )
    ids = made if isinstance(made, tuple) else (made,)
    for body_id in ids:
        pybullet.changeDynamics(
            body_id,
            _BASE_LINK,
            lateralFriction=FRICTION**0.5,  # Bullet multiplies the two sides
            linearDamping=0,
            angularDamping=0,
            activationState=activation,
        )
    return ids
