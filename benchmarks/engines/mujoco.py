"""MuJoCo, far from its default step of 2 ms. Chains are kinematic trees, so joints cannot gap."""

from typing import Any

import mujoco
import numpy as np

from benchmarks.engines.base import Array, Engine
from benchmarks.scenes import DT, FRICTION, Scene, Vector

mujoco.set_mju_user_warning(print)  # otherwise it writes MUJOCO_LOG.TXT

_SHAPES = {"box": mujoco.mjtGeom.mjGEOM_BOX, "sphere": mujoco.mjtGeom.mjGEOM_SPHERE}


class Adapter(Engine):
    solver = mujoco.mjtSolver.mjSOL_NEWTON  # the default

    def __init__(self, scene: Scene, threads: int) -> None:
        spec = mujoco.MjSpec()
        spec.memory = 2**31  # address space: only what is touched counts as resident
        option = spec.option
        option.timestep, option.gravity, option.solver = DT, scene.gravity, self.solver
        # Without the automatic reset, a blow-up shows in the quality figures.
        option.disableflags = mujoco.mjtDisableBit.mjDSBL_AUTORESET
        if scene.joints:
            option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value
        if scene.sleep:
            option.enableflags = mujoco.mjtEnableBit.mjENBL_SLEEP.value
        _add_bodies(spec.worldbody, scene)

        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        if threads > 1:
            mujoco.mju_threadpool(self.data, threads - 1)  # workers besides the caller
        self.jointed = bool(scene.joints)
        self.pushed = False
        self.positions = self.data.xpos[1:]
        self.forces = self.data.xfrc_applied[1:, :3]

    def step(self) -> None:
        mujoco.mj_step(self.model, self.data)
        if self.pushed:
            self.forces[:] = 0
            self.pushed = False

    def poses(self) -> tuple[Array, Array]:
        if self.jointed:
            mujoco.mj_kinematics(self.model, self.data)  # xpos is one step old after mj_step
            return self.positions, self.data.xquat[1:, [1, 2, 3, 0]]
        poses = self.data.qpos.reshape(-1, 7)
        return poses[:, :3], poses[:, [4, 5, 6, 3]]

    def position(self, index: int) -> object:
        return self.positions[index]

    def apply_force(self, index: int, force: Vector) -> None:
        self.forces[index] = force
        self.pushed = True

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return mujoco.mj_ray(self.model, self.data, origin, direction, None, True, -1, None)

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        # One by one, because mj_multiRay needs a shared origin.
        distances = np.array(
            [
                mujoco.mj_ray(self.model, self.data, origin, direction, None, True, -1, None)
                for origin, direction in zip(origins, directions, strict=True)
            ]
        )
        return np.where((distances >= 0) & (distances <= reach), distances, np.inf)


def _add_bodies(root: Any, scene: Scene) -> None:
    joints = {joint.child: joint for joint in scene.joints}
    nodes: list[Any] = []
    for index, body in enumerate(scene.bodies):
        geom = {
            "type": _SHAPES[body.shape],
            "size": body.half_extents,
            "friction": (FRICTION, 0, 0),
        }
        if body.static:
            root.add_geom(pos=body.position, **geom)
            continue
        joint = joints.get(index)
        if joint and not scene.bodies[joint.parent].static:
            node = nodes[joint.parent].add_body(pos=scene.to_local(joint.parent, body.position))
        else:
            node = root.add_body(pos=body.position)
        node.add_geom(mass=body.mass, **geom)
        if joint:
            node.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, pos=scene.to_local(index, joint.anchor))
        else:
            node.add_freejoint()
        nodes.append(node)
