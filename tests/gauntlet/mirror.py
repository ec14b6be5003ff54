"""A trial that a peer steps. Our world holds the scene, and shows the laws the peer's state."""

import numpy as np
from gauntlet.peers.base import Joint, Scene, Solid, State
from gauntlet.things import UNTURNED, rotation
from gauntlet.trial import Trial, require

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    CylinderCollider,
    HeightFieldCollider,
    MeshCollider,
    PhysicsMaterial,
    PlaneCollider,
    Quaternion,
    SphereCollider,
)

FAR = 1e6  # m, m/s and rad/s


class PeerTrial(Trial):
    def __init__(self, world, rng, make_peer):
        super().__init__(world, rng, [])
        self.make_peer, self.peer, self.steps = make_peer, None, 0

    @property
    def time(self):
        return self.steps * self.world.fixed_delta

    def step(self):
        if self.peer is None:
            self.frames = [mass_frame(body) for body in self.bodies]
            self.peer = self.make_peer(scene_of(self.world, self.bodies))
        self.steps += 1
        for body, (center, axes), state in zip(
            self.bodies, self.frames, self.peer.step(), strict=True
        ):
            require(all(abs(x) < FAR for vector in state[:4] for x in vector), "explodes")
            turn = (
                state.quaternion
                if axes is UNTURNED
                else Quaternion(state.quaternion) * axes.conjugate
            )
            place = state.position - rotation(turn) @ center if center.any() else state.position
            body.teleport(position=place, quaternion=turn)
            body.set_velocity(linear=state.velocity, angular=state.spin)
            if state.is_sleeping:  # each teleport wakes it again
                body.sleep()


def mass_frame(body):
    """Its centre of mass and principal axes. A primitive's own axes are principal already."""
    mass, (collider,) = body.get_mass_properties(), body.get_colliders()
    is_hull = isinstance(collider, MeshCollider)
    return np.asarray(mass.center_of_mass), mass.principal_axes if is_hull else UNTURNED


def scene_of(world, bodies):
    statics = [body for body in world.bodies if body.type == "static"]
    solids = [_moving(body) for body in bodies]
    solids += [_static(collider) for body in statics for collider in body.get_colliders()]
    # Frictions average and the greater restitution wins, so one of each holds for every pair.
    (friction,) = {_material(body).friction for body in world.bodies}
    (restitution,) = {_material(body).restitution for body in bodies}
    assert not any(_material(body).restitution for body in statics)
    joints = [_joint(joint, bodies, solids) for joint in world.joints]
    return Scene(solids, joints, friction, restitution, _floats(world.gravity), world.fixed_delta)


def _material(body):
    return body.material or PhysicsMaterial()


def _static(collider):
    pose = collider.world_pose
    return Solid(_shape(collider), State(_floats(pose.position), _floats(pose.quaternion)))


def _moving(body):
    mass, (center, axes) = body.get_mass_properties(), mass_frame(body)
    shape = _shape(*body.get_colliders())
    if shape[0] == "hull":
        shape = "hull", (shape[1] - center) @ rotation(axes)
    inertia = (rotation(axes).T @ rotation(mass.principal_axes)) ** 2 @ np.asarray(mass.inertia)
    state = body.world_center_of_mass, body.quaternion * Quaternion(axes), *body.get_velocity()
    return Solid(shape, State(*map(_floats, state)), mass.mass, _floats(inertia), _core(shape))


def _shape(collider):
    match collider:
        case BoxCollider(size=size):
            return "box", _floats(np.asarray(size) / 2)
        case SphereCollider(radius=radius):
            return "ball", radius
        case CapsuleCollider(radius=radius, height=height):
            return "capsule", radius, height
        case CylinderCollider(radius=radius, height=height):
            return "cylinder", radius, height
        case ConeCollider(radius=radius, height=height):
            return "cone", radius, height
        case PlaneCollider():
            return ("plane",)
        case HeightFieldCollider(heights=heights, size=size):
            return "height field", np.array(heights, float), float(size[0])
        case MeshCollider(geometry=geometry, approximation="convex_hull"):
            return "hull", np.array(geometry.vertices, float)
        case MeshCollider(geometry=geometry, approximation="trimesh"):
            return "mesh", np.array(geometry.vertices, float), geometry.indices.reshape(-1, 3)
    raise TypeError(f"{collider!r} has no mirror")


def _core(shape):
    match shape:
        case "box", half_extents:
            return min(half_extents)
        case ("ball", radius) | ("capsule", radius, _):
            return radius
        case "cylinder", radius, height:
            return min(radius, height / 2)
        case "cone", radius, height:
            return min(height / 4, 0.75 * height * radius / np.hypot(radius, height))
    directions = np.hstack([np.eye(3), -np.eye(3), np.random.default_rng(0).normal(size=(3, 2000))])
    return float((shape[1] @ directions / np.linalg.norm(directions, axis=0)).max(axis=0).min())


def _joint(joint, bodies, solids):
    anchor = np.asarray(joint.world_position)
    pair = [None if body is None else bodies.index(body) for body in (joint.body0, joint.body1)]
    states = [State((0, 0, 0), (0, 0, 0, 1)) if i is None else solids[i].state for i in pair]
    arms = [(anchor - state.position) @ rotation(state.quaternion) for state in states]
    return Joint(*pair, _floats(anchor), *map(_floats, arms))


def _floats(vector):
    return tuple(np.asarray(vector, float).tolist())
