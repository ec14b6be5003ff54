"""Panda3D's Bullet nodes. None is swept by default; `ccd` sweeps a ball inside each."""

import numpy as np
from gauntlet.peers.base import Peer, State
from panda3d import bullet, core

_MARGIN = 0.001  # m, as in PyBullet


class Adapter(Peer):
    def __init__(self, scene, ccd=False):
        world = self.world = bullet.BulletWorld()
        world.set_gravity(*scene.gravity)
        nodes = []
        for solid in scene.solids:
            position, (x, y, z, w), velocity, spin, _ = solid.state
            node = bullet.BulletRigidBodyNode("solid")
            shape, place = _shape(solid.shape)
            pose = core.TransformState.make_pos_quat_scale(position, core.Quat(w, x, y, z), 1)
            if solid.mass:
                node.add_shape(shape, place)
            else:  # only a node can scale a shape
                node.add_shape(shape)
                pose = pose.compose(place)
            node.set_transform(pose)
            node.friction = scene.friction**0.5  # Bullet multiplies the two sides
            node.restitution = scene.restitution**0.5
            if solid.mass:
                node.mass, node.inertia = solid.mass, solid.inertia
                node.linear_velocity, node.angular_velocity = velocity, spin
                if ccd:
                    node.ccd_motion_threshold = solid.core / 4
                    node.ccd_swept_sphere_radius = solid.core / 2
            world.attach(node)
            nodes.append(node)
        for parent, child, _, on_parent, on_child in scene.joints:
            if parent is None:
                joint = bullet.BulletSphericalConstraint(nodes[child], on_child)
            else:
                joint = bullet.BulletSphericalConstraint(
                    nodes[parent], nodes[child], on_parent, on_child
                )
            world.attach_constraint(joint, linked_collision=True)  # True turns it off
        self.dt, self.nodes = scene.dt, nodes[: len(scene.moving)]

    def step(self):
        self.world.do_physics(self.dt, 0)  # exactly one step
        return [_state(node) for node in self.nodes]


def _state(node):
    pose = node.get_transform()
    w, x, y, z = pose.get_norm_quat()
    velocities = tuple(node.linear_velocity), tuple(node.angular_velocity)
    return State(tuple(pose.get_pos()), (x, y, z, w), *velocities, not node.active)


def _shape(shape):
    """A shape, and where it is on its node."""
    place = core.TransformState.make_identity()
    match shape:
        case "box", half_extents:
            made = bullet.BulletBoxShape(half_extents)
        case "ball", radius:
            made = bullet.BulletSphereShape(radius)
        case "capsule", radius, height:
            made = bullet.BulletCapsuleShape(radius, height, bullet.Y_up)
        case "cylinder", radius, height:
            made = bullet.BulletCylinderShape(radius, height, bullet.Y_up)
        case "cone", radius, height:
            made = bullet.BulletConeShape(radius, height, bullet.Y_up)
            place = core.TransformState.make_pos((0, height / 4, 0))
        case ("plane",):
            made = bullet.BulletPlaneShape((0, 1, 0), 0)
        case "hull", points:
            made = bullet.BulletConvexHullShape()
            for point in points:
                made.add_point(tuple(point))
        case "mesh", points, triangles:
            mesh = bullet.BulletTriangleMesh()
            vertices = core.PTA_LVecBase3f.empty_array(len(points))
            np.asarray(memoryview(vertices))[:] = points
            mesh.add_array(vertices, core.PTA_int(triangles.astype("i4").ravel()))
            made = bullet.BulletTriangleMeshShape(mesh, dynamic=False)
        case "height field", heights, width:
            made, place = _height_field(heights, width)
    if shape[0] in ("cone", "hull", "mesh", "height field"):
        made.margin = _MARGIN  # the default would make it 4 cm larger all round
    return made, place


def _height_field(heights, width):
    """It is read from an image, has cells of 1 m, and is centred on its range of heights."""
    rows, low, span = len(heights), heights.min(), max(np.ptp(heights), 0.001)
    image, cell = core.PNMImage(rows, rows, 1, 65535), width / (rows - 1)
    for (row, column), height in np.ndenumerate(heights):
        image.set_gray_val(column, rows - 1 - row, round((height - low) / span * 65535))
    field = bullet.BulletHeightfieldShape(image, span / cell, bullet.Y_up)
    return field, core.TransformState.make_pos_hpr_scale((0, low + span / 2, 0), 0, cell)
