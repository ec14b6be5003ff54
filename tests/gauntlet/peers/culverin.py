"""Culverin (Jolt). It sweeps no body by default; `ccd` sweeps all."""

import math

import culverin
from gauntlet.peers.base import Lacking, Peer, State, other_diagonal
from gauntlet.things import rotation

# Jolt's defaults, which Culverin cannot change.
_DAMPING = 0.05  # 1/s
_MAX_SPIN = 15 * math.pi  # rad/s
_MESH_FRICTION = 0.2


class Adapter(Peer):
    def __init__(self, scene, ccd=False):
        if any(math.hypot(*solid.state.spin) > _MAX_SPIN for solid in scene.moving):
            raise Lacking("spin above 47 rad/s")
        # Two frictions give their geometric mean, and two restitutions the greater.
        friction = scene.friction
        if any(solid.shape[0] == "mesh" for solid in scene.solids):
            if len(scene.moving) > 1:
                raise Lacking("a friction for meshes, which only a lone body can make up for")
            friction = friction**2 / _MESH_FRICTION
        world = self.world = culverin.PhysicsWorld({"gravity": scene.gravity, "num_threads": 1})
        handles = []
        for index, solid in enumerate(scene.solids):
            options = {"friction": friction, "restitution": scene.restitution}
            if solid.mass:
                joined = [sum(joint[:2]) - index for joint in scene.joints
                          if index in joint[:2] and joint.parent is not None]  # fmt: skip
                mask = 0xFFFF - sum(1 << other for other in joined)
                options |= {"mass": solid.mass, "ccd": ccd, "category": 1 << index, "mask": mask}
            handles.append(_add(world, other_diagonal(solid), options))
        if scene.joints:
            ground = world.create_body((0, 1000, 0), motion=culverin.MOTION_STATIC)
        world.step(0)  # commits the bodies
        for parent, child, anchor, *_ in scene.joints:
            first = ground if parent is None else handles[parent]
            world.create_constraint(culverin.CONSTRAINT_POINT, first, handles[child], (anchor,))
        self.dt, self.handles = scene.dt, handles[: len(scene.moving)]
        self.states = [solid.state for solid in scene.moving]

    def step(self):
        world, gain = self.world, 1 / (1 - _DAMPING * self.dt)
        for handle, state in zip(self.handles, self.states, strict=True):
            # Gives in advance what the damping will take. This does not keep a body awake.
            if not state.is_sleeping:
                world.set_linear_velocity(handle, *(gain * x for x in state.velocity))
                world.set_angular_velocity(handle, *(gain * x for x in state.spin))
        world.step(self.dt)
        self.states = [
            State(
                *world.get_body_stats(handle),
                world.get_angular_velocity(handle),
                not world.is_active(handle),
            )
            for handle in self.handles
        ]
        return self.states


def _add(world, solid, options):
    position, quaternion, *_ = solid.state
    motion = culverin.MOTION_DYNAMIC if solid.mass else culverin.MOTION_STATIC
    match solid.shape:
        case "box", half_extents:
            shape, size = culverin.SHAPE_BOX, half_extents
        case "ball", radius:
            shape, size = culverin.SHAPE_SPHERE, (radius,)
        case "capsule", radius, height:
            shape, size = culverin.SHAPE_CAPSULE, (height / 2, radius)
        case "cylinder", radius, height:
            shape, size = culverin.SHAPE_CYLINDER, (height / 2, radius)
        case ("plane",):
            shape, size = culverin.SHAPE_PLANE, (0, 1, 0, 0)
        case "hull", points:
            points = points.astype("f4").ravel()
            return world.create_convex_hull(position, quaternion, points, motion, **options)
        case "mesh", points, triangles:
            buffers = points.astype("f4").ravel(), triangles.astype("u4").ravel()
            return world.create_mesh_body(position, quaternion, *buffers)
        case "height field", heights, width:
            if len(heights) == 2:
                raise Lacking("height fields of one cell")
            corner = position - rotation(quaternion) @ (width / 2, 0, width / 2)
            samples, cell = heights.astype("f4").ravel(), width / (len(heights) - 1)
            return world.create_heightfield(
                tuple(corner), quaternion, (cell, 1, cell), samples, len(heights), **options
            )
        case _:
            raise Lacking("cones")
    return world.create_body(position, quaternion, size, shape, motion, **options)
