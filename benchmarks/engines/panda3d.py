"""Panda3D's Bullet nodes in a scene graph, on one thread. A step includes moving the nodes."""

import numpy as np
from panda3d import bullet, core

from benchmarks.engines.base import Array, Engine, as_tuples, ray_end
from benchmarks.scenes import DT, FRICTION, Scene, Vector

# Every body gets a new transform every step, so caching them only costs time.
core.load_prc_file_data("", "transform-cache 0\ngarbage-collect-states 0")


class Adapter(Engine):
    def __init__(self, scene: Scene, threads: int) -> None:
        world = self.world = bullet.BulletWorld()
        world.set_gravity(*scene.gravity)
        world.force_update_all_aabbs = False  # skips static and sleeping bodies
        self.root = core.NodePath("root")
        shapes, paths = {}, []
        for body in scene.bodies:
            kind = body.shape, body.half_extents
            if kind not in shapes:
                if body.shape == "box":
                    shapes[kind] = bullet.BulletBoxShape(body.half_extents)
                else:
                    shapes[kind] = bullet.BulletSphereShape(body.radius)
            node = bullet.BulletRigidBodyNode("body")
            node.add_shape(shapes[kind])
            node.set_mass(body.mass)
            node.set_friction(FRICTION**0.5)  # Bullet multiplies the two sides
            if not (body.static or scene.sleep):
                node.set_deactivation_enabled(False)
            path = self.root.attach_new_node(node)
            path.set_pos(body.position)
            paths.append(path)
            world.attach(node)
        for parent, child, anchor in scene.joints:
            joint = bullet.BulletSphericalConstraint(
                paths[parent].node(),
                paths[child].node(),
                scene.to_local(parent, anchor),
                scene.to_local(child, anchor),
            )
            world.attach(joint)
        self.paths = paths[: scene.dynamic_count]
        self.nodes = [path.node() for path in self.paths]

    def step(self) -> None:
        self.world.do_physics(DT, 0)  # exactly one step, with no interpolation

    def poses(self) -> tuple[Array, Array]:
        positions, quaternions = core.PTA_LVecBase3f(), core.PTA_LVecBase4f()
        for path in self.paths:
            positions.push_back(path.get_pos())
            quaternions.push_back(path.get_quat())
        return (
            np.frombuffer(positions, "f4").reshape(-1, 3),
            np.frombuffer(quaternions, "f4").reshape(-1, 4)[:, [1, 2, 3, 0]],
        )

    def position(self, index: int) -> object:
        return self.paths[index].get_pos()

    def apply_force(self, index: int, force: Vector) -> None:
        self.nodes[index].apply_central_force(force)

    def raycast(self, origin: Vector, direction: Vector, reach: float) -> object:
        return self.world.ray_test_closest(origin, ray_end(origin, direction, reach))

    def raycast_many(self, origins: Array, directions: Array, reach: float) -> Array:
        ends = origins + directions * reach
        hits = map(self.world.ray_test_closest, as_tuples(origins), as_tuples(ends))
        return np.array([hit.hit_fraction * reach if hit.has_hit() else np.inf for hit in hits])
