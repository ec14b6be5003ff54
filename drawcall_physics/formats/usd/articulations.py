"""Finds the trees that a stage's articulation roots mean, and makes all its joints."""

from collections.abc import Iterator
from typing import Any

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.usd.building import Built, SceneBuilder
from drawcall_physics.formats.usd.joints import Link, find_links, make_joint
from drawcall_physics.joints.kinds import FixedJoint
from drawcall_physics.scene.node import Group, Node


class Trees:
    """Makes the joints, and the articulations. `links_of` has the bodies of each root prim."""

    def __init__(self, scene: SceneBuilder) -> None:
        self._scene, self._links = scene, find_links(scene)
        self._homes: dict[Node | Link, Articulation] = {}
        self._robots: dict[Articulation, str] = {}
        self._order = {link: order for order, link in enumerate(self._links)}
        self._at: dict[Any, list[Link]] = {}
        self.links_of: dict[Built, list[RigidBody]] = {}
        for link in self._links:
            for body in link.bodies:
                self._at.setdefault(body, []).append(link)
        for root, seeds in self._seeds().items():
            for seed in seeds:
                if seed not in self._homes:
                    with blamed(root.path):
                        self._grow(root, seed)
        if self._robots:
            for node in (*self._robots, *(built.node for built in scene.owners)):
                home = self._homes.get(node)
                if _robot_above(node.parent) is not home:
                    scene.rehome(node, home or scene.root)
        for link in self._links:
            home, parent = self._homes.get(link), link.built.parent.node
            parent = parent if _robot_above(parent) is home else home or scene.root
            with blamed(link.built.path):
                make_joint(scene, link, parent, home is not None)
        for robot, path in self._robots.items():
            with blamed(path):
                robot._drawcall.check_ready()

    def _seeds(self) -> dict[Built, list[RigidBody]]:
        """The dynamic bodies that the trees of each root prim grow from."""
        seeds: dict[Built, list[Any]] = {}
        if not any(built.item.self_collision is not None for built in self._scene.built.values()):
            return seeds
        joints = {link.built: link for link in self._links}
        above: dict[Built, Built | None] = {}
        for built in self._scene.built.values():
            is_root = built.item.self_collision is not None
            root = above[built] = built if is_root else above.get(built.parent)
            if root is None:
                continue
            found = seeds.setdefault(root, [])
            if built.item.body and built.item.body.is_kinematic and is_root:
                found += [body for link in self._at.get(built.node, ()) for body in link.bodies]
            elif built.item.body and is_root:
                found.append(built.node)
            elif built in joints and (is_root or not root.item.body):
                found += joints[built].bodies if is_root or joints[built].suits_a_tree() else ()
            elif built.item.body and not root.item.body:
                found += [built.node] if any(self._holders(built.node)) else []
        return {root: list(filter(_is_dynamic, found)) for root, found in seeds.items()}

    def _holders(self, body: RigidBody) -> Iterator[Link]:
        return (link for link in self._at.get(body, ()) if link.suits_a_tree())

    def _grow(self, root: Built, seed: RigidBody) -> None:
        bodies, links = [seed], dict[Link, None]()
        known = {seed}
        for body in bodies:
            for link in self._holders(body):
                links[link] = None
                for other in filter(_is_dynamic, link.bodies):
                    bodies += [] if other is None or other in known else [other]
                    known.update(bodies[-1:])
        ordered = sorted(links, key=self._order.__getitem__)
        bases = [link for link in ordered if not all(map(_is_dynamic, link.bodies))]
        bases.sort(key=lambda link: (link.built is not root, link.make.func is not FixedJoint))
        tree = _spanning([link for link in ordered if all(map(_is_dynamic, link.bodies))])
        if bases:
            top = _hang_from_world(bases[0])
        else:
            children = {link.bodies[1] for link in tree}
            top = seed if root.item.body else next(x for x in bodies if x not in children)
        self._orient(top, set(tree))
        robot = self._robot(root)
        self._homes |= dict.fromkeys((*bodies, *tree, *bases[:1]), robot)
        self.links_of.setdefault(root, []).extend(bodies)

    def _orient(self, top: RigidBody, left: set[Link]) -> None:
        """Make each joint's body0 the parent."""
        bodies: list[Any] = [top]
        for body in bodies:
            for link in (link for link in self._at.get(body, ()) if link in left):
                left.remove(link)
                if link.bodies[0] is not body:
                    link.reverse()
                bodies.append(link.bodies[1])

    def _robot(self, root: Built) -> Articulation:
        """It takes the place of a root that is a plain group."""
        scene, group = self._scene, root.node
        robot = Articulation(self_collision=bool(root.item.self_collision), world=scene.world)
        self._robots[robot] = root.path
        if type(group) is not Group or group.parent is None or root.item.joint:
            robot.name = f"{root.item.name} articulation"
            scene.root.add(robot)
            return robot
        robot.name, robot.visible, parent = group.name, group.visible, group.parent
        robot._drawcall.local, root.node = group._drawcall.local, robot
        parent.add(robot, index=parent.children.index(group))
        robot.add(*group.children)
        parent.remove(group)
        return robot


def _is_dynamic(body: RigidBody | None) -> bool:
    return body is not None and body.type == "dynamic"


def _robot_above(node: Node | None) -> Node | None:
    places = node._drawcall.lineage() if node else ()
    return next((place.node for place in places if place.IS_ARTICULATION), None)


def _spanning(links: list[Link]) -> list[Link]:
    """All but those that close a loop, in the file's order."""
    leaders: dict[Any, Any] = {}

    def leader(body: Any) -> Any:
        while (above := leaders.get(body, body)) is not body:
            leaders[body] = body = leaders.get(above, above)
        return body

    kept = []
    for link in links:
        first, second = map(leader, link.bodies)
        if first is not second:
            leaders[second] = first
            kept.append(link)
    return kept


def _hang_from_world(base: Link) -> RigidBody:
    """Returns the link that it holds. Scenery stays outside the tree, since others may share it."""
    if _is_dynamic(base.bodies[0]):
        base.reverse()
    scenery, top = base.bodies
    assert top is not None
    if scenery is not None and not base.plan.options["collide_connected"]:
        top.ignore_collisions(scenery)
    base.bodies[0] = None
    return top
