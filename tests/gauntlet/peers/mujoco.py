"""MuJoCo, whose contacts are soft by design and never swept. A chain is a tree, and cannot gape.

It is made for steps of 2 ms, and `substeps` cuts each step into about those.
"""

import mujoco
import numpy as np
from gauntlet.peers.base import Z_TO_Y, Lacking, Peer, State
from gauntlet.things import rotation

from drawcall_physics import Quaternion

_GEOM = mujoco.mjtGeom


class Adapter(Peer):
    def __init__(self, scene, substeps=False):
        if scene.restitution:
            raise Lacking("restitution")
        spec = mujoco.MjSpec()
        self.steps = round(scene.dt / spec.option.timestep) if substeps else 1
        spec.option.timestep, spec.option.gravity = scene.dt / self.steps, scene.gravity
        spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_AUTORESET  # it would hide a blow-up
        joints, bodies = {joint.child: joint for joint in scene.joints}, []
        for index, solid in enumerate(scene.solids):
            body = _add_body(spec, scene, solid, joints.get(index), bodies)
            bodies.append(body)
            # The greater of two frictions holds. With none, the contact has no tangents.
            surface = {"friction": (scene.friction, 0, 0), "condim": 3 if scene.friction else 1}
            body.add_geom(**_geom(spec, f"solid {index}", solid.shape), **surface)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.ids = [body.id for body in bodies[: len(scene.moving)]]
        for index, solid in enumerate(scene.moving):
            if index not in joints:
                _, turn, velocity, spin, _ = solid.state
                first = self.model.body_dofadr[self.ids[index]]
                self.data.qvel[first : first + 6] = *velocity, *(spin @ rotation(turn))

    def step(self):
        model, data = self.model, self.data
        listener = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(print)  # otherwise it writes MUJOCO_LOG.TXT
        mujoco.mj_step(model, data, self.steps)
        mujoco.set_mju_user_warning(listener)
        for update in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            update(model, data)  # a step leaves these as they were before it
        states, motion = [], np.empty(6)
        for body in self.ids:
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, body, motion, 0)
            vectors = data.xpos[body], data.xquat[body, [1, 2, 3, 0]], motion[3:], motion[:3]
            states.append(State(*(tuple(vector.tolist()) for vector in vectors)))
        return states


def _add_body(spec, scene, solid, joint, bodies):
    position, turn, parent = (
        solid.state.position,
        Quaternion(solid.state.quaternion),
        spec.worldbody,
    )
    if joint and joint.parent is not None:
        parent, above = bodies[joint.parent], scene.solids[joint.parent].state
        position = np.subtract(position, above.position) @ rotation(above.quaternion)
        turn = Quaternion(above.quaternion).conjugate * turn
    body = parent.add_body(pos=position, quat=np.roll(turn, 1))
    if solid.mass:
        body.explicitinertial, body.ipos = True, (0, 0, 0)
        body.mass, body.inertia = solid.mass, solid.inertia
        if joint:
            body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, pos=joint.on_child)
        else:
            body.add_freejoint()
    return body


def _geom(spec, name, shape):
    upright = {"quat": np.roll(Z_TO_Y, 1)}
    match shape:
        case "box", half_extents:
            return {"type": _GEOM.mjGEOM_BOX, "size": half_extents}
        case "ball", radius:
            return {"type": _GEOM.mjGEOM_SPHERE, "size": (radius, 0, 0)}
        case "capsule", radius, height:
            return {"type": _GEOM.mjGEOM_CAPSULE, "size": (radius, height / 2, 0), **upright}
        case "cylinder", radius, height:
            return {"type": _GEOM.mjGEOM_CYLINDER, "size": (radius, height / 2, 0), **upright}
        case ("plane",):
            return {"type": _GEOM.mjGEOM_PLANE, "size": (0, 0, 1), **upright}
        case "hull", points:
            spec.add_mesh(name=name, uservert=points.ravel())
            return {"type": _GEOM.mjGEOM_MESH, "meshname": name}
        case "height field", heights, width:
            rows, size = len(heights), (width / 2, width / 2, max(np.ptp(heights), 0.001), 1)
            samples = heights[::-1].ravel()  # which it scales to run from 0 to 1
            spec.add_hfield(name=name, size=size, nrow=rows, ncol=rows, userdata=samples)
            place = {"pos": (0, heights.min(), 0), **upright}
            return {"type": _GEOM.mjGEOM_HFIELD, "hfieldname": name, **place}
    raise Lacking("cones" if shape[0] == "cone" else "triangle meshes")
