"""Rapier's own wheel. It sweeps fast bodies against static ones; `ccd` adds the moving ones."""

import rapier3d as rapier
from gauntlet.peers.base import Peer, State


class Adapter(Peer):
    def __init__(self, scene, ccd=False):
        world = self.world = rapier.PhysicsWorld(gravity=scene.gravity)
        world.integration_parameters.dt = scene.dt
        world.set_num_threads(1)
        handles = []
        for solid in scene.solids:
            position, (x, y, z, w), velocity, spin, _ = solid.state
            body = rapier.RigidBody.fixed()
            collider = _collider(solid.shape).friction(scene.friction)  # both are averaged
            collider = collider.restitution(scene.restitution)
            if solid.mass:
                body = rapier.RigidBody.dynamic().linvel(velocity).angvel(spin).ccd_enabled(ccd)
                body = body.allow_fast_rotation(True)  # or else it is held to 47 rad/s
                collider = collider.mass(solid.mass)
            body = body.position((position, rapier.Rotation3.from_quaternion(w, x, y, z)))
            handles.append(world.add_body(body, [collider]))
        for parent, child, _, on_parent, on_child in scene.joints:
            joint = rapier.SphericalJointBuilder().local_anchor1(on_parent).local_anchor2(on_child)
            world.impulse_joints.insert(
                world.add_body(rapier.RigidBody.fixed(), []) if parent is None else handles[parent],
                handles[child],
                joint.contacts_enabled(False).build(),
            )
        self.bodies = [world.rigid_bodies[handle] for handle in handles[: len(scene.moving)]]

    def step(self):
        self.world.step()
        return [
            State(
                *(
                    v.to_tuple()
                    for v in (body.translation, body.rotation, body.linvel, body.angvel)
                ),
                body.is_sleeping,
            )
            for body in self.bodies
        ]


def _collider(shape):
    match shape:
        case "box", half_extents:
            return rapier.Collider.cuboid(*half_extents)
        case "ball", radius:
            return rapier.Collider.ball(radius)
        case "capsule", radius, height:
            return rapier.Collider.capsule_y(height / 2, radius)
        case "cylinder", radius, height:
            return rapier.Collider.cylinder(height / 2, radius)
        case "cone", radius, height:
            return rapier.Collider.cone(height / 2, radius).translation((0, height / 4, 0))
        case "hull", points:
            return rapier.Collider.convex_hull(points)
        case "mesh", points, triangles:
            smooth = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED  # off by default, and helps
            return rapier.Collider.trimesh(points, triangles, smooth)
        case "height field", heights, width:
            return rapier.Collider.heightfield(heights, (width, 1, width))
    return rapier.Collider.halfspace((0, 1, 0))
