"""load_mjcf: a MuJoCo model as articulations and bodies."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats import upright
from drawcall_physics.formats.extras import library
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.gravity import GravityRule
from drawcall_physics.formats.loading import all_or_nothing, blamed, reading
from drawcall_physics.formats.mjcf import constraints
from drawcall_physics.formats.mjcf.actuators import add_drives
from drawcall_physics.formats.mjcf.contacts import Contacts
from drawcall_physics.formats.mjcf.geoms import Geoms
from drawcall_physics.formats.mjcf.model import Model
from drawcall_physics.formats.mjcf.source import Source
from drawcall_physics.formats.mjcf.trees import Trees
from drawcall_physics.formats.paths import checked_path
from drawcall_physics.formats.robots.assets import Assets
from drawcall_physics.formats.robots.building import build_tree, furnished, keep_xml
from drawcall_physics.formats.robots.plan import LinkPlan
from drawcall_physics.formats.systems import CollisionSystems
from drawcall_physics.math import checks
from drawcall_physics.math.limits import MAX_SPEED
from drawcall_physics.math.pose import Pose
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Group

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


def load_mjcf(
    path: str | os.PathLike[str],
    *,
    up: upright.Up | None = None,
    apply_gravity: bool | None = None,
    strict: bool = True,
    allow_outside_folder: bool = False,
    world: PhysicsWorld | None = None,
) -> Group:
    """The model of an MJCF file, as a Group that is checked but not prepared.

    It has a static body named "world" with the world's geoms, and an Articulation for each tree
    that has joints, named after its top body. Positions equal MuJoCo's qpos without those of free
    and ball joints, and actuators become drives. The world keeps its step. One PhysicsWarning
    names the elements for each thing that is approximated or left out.

    up, strict, world: as for load_urdf.
    apply_gravity: whether the world takes the file's gravity. By default only an empty world
        whose gravity was never given does, and any other warns of a difference.
    allow_outside_folder: whether included files and assets may lie outside the folder above the
        file's. Nothing is ever fetched from a network.

    Raises FormatError for a file that is damaged or unsupported, which leaves the world as it
    was, FileNotFoundError for one that is missing, and UnsupportedError without the `mjcf` extra.
    """
    file = checked_path(path)
    findings = Findings(file, checks.flag(strict, "strict"))
    assets = Assets(file, checks.flag(allow_outside_folder, "allow_outside_folder"))
    root = Group(name=file.name)
    registry = registry_for(world, root)
    world, axes = registry.world, upright.from_z_up(up, registry.world)
    gravity_rule, systems = GravityRule(world, apply_gravity), CollisionSystems(world)
    mujoco = library("mujoco", "mjcf", "load_mjcf")
    with all_or_nothing(registry):
        with reading(file):
            source = Source(file, assets, findings)
            model = Model(mujoco, source.compiled(mujoco))
            keep_xml(root, source.xml)
            given = model.opt.gravity * model.has("gravity")
            gravity = checks.vector(given, "the gravity of its <option>", None, MAX_SPEED)
            constraints.check_forces(model, findings)
            contacts = Contacts(model, systems, findings)
            trees = Trees(model, Geoms(model, contacts, source.pictures, findings), findings)
            add_drives(model, trees.joints, findings)
            constraints.add_mimics(model, trees, findings)
            bodies = _build(root, model, trees, axes, world, findings)
            contacts.spare(bodies)
            root.add(*constraints.loop_joints(model, bodies))
        findings.warn()
        gravity_rule.settle(upright.from_z(gravity, axes), file)
        systems.commit()
    return root


def _build(
    root: Group, model: Model, trees: Trees, axes: Pose, world: PhysicsWorld, findings: Findings
) -> dict[int, RigidBody]:
    """Each body by its id. Those of a tree without joints are no links."""
    built, bodies = dict[LinkPlan, RigidBody](), dict[int, RigidBody]()
    for index, link in enumerate(trees.links):
        if index in trees.trees:
            root.add(robot := Articulation(name=link.name, world=world))
            built |= build_tree(robot, trees.trees[index], axes, findings)
        elif link not in built:
            is_mocap = model.body_mocapid[model.body_rootid[index]] >= 0
            body = RigidBody(type="kinematic" if is_mocap else "static", world=world)
            above = model.body_parentid[index]
            (bodies[above] if above else root).add(body)
            pose = trees.poses[above].inverse() if above else axes
            with blamed(link.place):
                built[link] = furnished(body, link, pose * trees.poses[index], findings)
        bodies[index] = built[link]
    return bodies
