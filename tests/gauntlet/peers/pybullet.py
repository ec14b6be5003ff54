"""PyBullet. By default each body is a multibody, which neither sleeps nor can be swept.

`ccd` makes plain rigid bodies, and sweeps a ball inside each.
"""

import pybullet
from gauntlet.peers.base import Z_TO_Y, Lacking, Peer, State, other_diagonal
from gauntlet.things import rotation

from drawcall_physics import Quaternion

_BASE = -1


class Adapter(Peer):
    def __init__(self, scene, ccd=False):
        if pybullet.isConnected():
            pybullet.disconnect()
        pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(*scene.gravity)
        pybullet.setTimeStep(scene.dt)
        self.ids, self.turns = [], []
        ids = [self._add(scene, other_diagonal(solid), ccd) for solid in scene.solids]
        for parent, child, _, on_parent, on_child in scene.joints:
            other = _pin(ccd) if parent is None else ids[parent]
            pybullet.createConstraint(
                *(ids[child], _BASE, other, _BASE, pybullet.JOINT_POINT2POINT, (0, 0, 0)),
                *(on_child, on_parent),
            )
            pybullet.setCollisionFilterPair(other, ids[child], _BASE, _BASE, False)

    def _add(self, scene, solid, ccd):
        position, quaternion, velocity, spin, _ = solid.state
        kind, *sizes = solid.shape
        turn = Z_TO_Y if kind in ("capsule", "cylinder", "height field") else Quaternion()
        if kind == "height field":  # it is centred on its bounds
            position += rotation(quaternion)[:, 1] * (sizes[0].min() + sizes[0].max()) / 2
        body = pybullet.createMultiBody(
            solid.mass,
            _shape(solid.shape),
            basePosition=position,
            baseOrientation=tuple(Quaternion(quaternion) * turn),
            useMaximalCoordinates=ccd,
        )
        # Bullet multiplies the two sides.
        friction, restitution = scene.friction**0.5, scene.restitution**0.5
        pybullet.changeDynamics(body, _BASE, lateralFriction=friction, restitution=restitution)
        if solid.mass:
            pybullet.changeDynamics(
                body,
                _BASE,
                mass=solid.mass,
                localInertiaDiagonal=(solid.inertia @ rotation(turn) ** 2).tolist(),
                linearDamping=0,
                angularDamping=0,
                **({"ccdSweptSphereRadius": solid.core / 2} if ccd else {}),
            )
            pybullet.resetBaseVelocity(body, velocity, spin)
            self.ids.append(body)
            self.turns.append(turn.conjugate)
        return body

    def step(self):
        pybullet.stepSimulation()
        states = []
        for body, back in zip(self.ids, self.turns, strict=True):
            position, turn = pybullet.getBasePositionAndOrientation(body)
            turn = tuple(Quaternion(turn) * back)
            states.append(State(position, turn, *pybullet.getBaseVelocity(body)))
        return states


def _pin(is_plain):
    """A static body at the origin, since a plain rigid body cannot be joined to the world."""
    return pybullet.createMultiBody(0, _shape(("ball", 0.001)), useMaximalCoordinates=is_plain)


def _shape(shape):
    make = pybullet.createCollisionShape
    match shape:
        case "box", half_extents:
            return make(pybullet.GEOM_BOX, halfExtents=half_extents)
        case "ball", radius:
            return make(pybullet.GEOM_SPHERE, radius=radius)
        case "capsule", radius, height:
            return make(pybullet.GEOM_CAPSULE, radius=radius, height=height)
        case "cylinder", radius, height:
            return make(pybullet.GEOM_CYLINDER, radius=radius, height=height)
        case ("plane",):
            return make(pybullet.GEOM_PLANE, planeNormal=(0, 1, 0))
        case "hull", points:
            return make(pybullet.GEOM_MESH, vertices=points.tolist())
        case "mesh", points, triangles:
            corners = triangles.ravel().tolist()
            return make(pybullet.GEOM_MESH, vertices=points.tolist(), indices=corners)
        case "height field", heights, width:
            rows, cell = len(heights), width / (len(heights) - 1)
            return make(
                pybullet.GEOM_HEIGHTFIELD,
                meshScale=(cell, cell, 1),
                heightfieldData=heights[::-1].ravel().tolist(),
                numHeightfieldRows=rows,
                numHeightfieldColumns=rows,
            )
    raise Lacking("cones")
