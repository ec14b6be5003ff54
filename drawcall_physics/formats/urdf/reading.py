"""load_urdf: a robot's file as an Articulation."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack
from xml.etree.ElementTree import Element

from drawcall_physics.articulations.articulation import Articulation
from drawcall_physics.articulations.checks import MAX_LINKS
from drawcall_physics.formats import upright
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.extras import library
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.loading import all_or_nothing, reading
from drawcall_physics.formats.paths import checked_path
from drawcall_physics.formats.robots.assets import Assets
from drawcall_physics.formats.robots.building import build_tree, keep_xml
from drawcall_physics.formats.robots.documents import read_root
from drawcall_physics.formats.robots.meshes import MeshFiles
from drawcall_physics.formats.robots.plan import TreePlan
from drawcall_physics.formats.urdf import schema
from drawcall_physics.formats.urdf.joints import add_joints, find_root
from drawcall_physics.formats.urdf.links import Links
from drawcall_physics.formats.xml_files import flaw, place
from drawcall_physics.math import checks
from drawcall_physics.runtime.registry import registry_for
from drawcall_physics.scene.node import Group, NodeOptions

if TYPE_CHECKING:
    from drawcall_physics.world.world import PhysicsWorld


def load_urdf(
    path: str | os.PathLike[str],
    *,
    fixed_base: bool = False,
    self_collision: bool = True,
    up: upright.Up | None = None,
    packages: Mapping[str, str | os.PathLike[str]] | None = None,
    strict: bool = True,
    allow_outside_folder: bool = False,
    max_memory: float | None = None,
    world: PhysicsWorld | None = None,
    **node: Unpack[NodeOptions],
) -> Articulation:
    """The robot of a URDF file, checked but not prepared, with the file's names and frames.

    Every link is a body. Visuals are meshes that do not collide, and collision meshes are convex
    hulls. Each joint starts at 0 or its nearer limit, and has a passive drive whose `max_force`
    is the file's effort. One PhysicsWarning names the elements for each thing that is repaired
    or left out.

    fixed_base: whether the root is static. One that is named "world" always is.
    self_collision: as for Articulation.
    up: the axis that the file's Z becomes, "y" or "z". By default it is "z" if gravity is mainly
        along Z. With "y", the links are turned within the returned node: (x, y, z) to (x, z, -y).
    packages: the folder for each name in "package://name/...". Others are sought in and above the
        file's folder, and then in ROS_PACKAGE_PATH.
    strict: whether to refuse a file with something that would change the motion and cannot be
        simulated. If False, that is left out with a warning.
    allow_outside_folder: whether meshes may lie outside their packages and the folder above the
        file's. Nothing is ever fetched from a network.
    max_memory: for all its glTF and COLLADA meshes together, as in load_gltf.
    world: the world to join, if not the default one. The other keywords are those of any node.

    Raises FormatError for a file that is damaged or unsupported, which leaves the world as it
    was, FileNotFoundError for one that is missing, and UnsupportedError without the `urdf` extra.
    """
    file = checked_path(path)
    checks.flag(fixed_base, "fixed_base")
    findings = Findings(file, checks.flag(strict, "strict"))
    allow_outside_folder = checks.flag(allow_outside_folder, "allow_outside_folder")
    assets = Assets(file, allow_outside_folder, _checked_packages(packages))
    files = MeshFiles(assets, findings, Budget(max_memory))
    registry = registry_for(world, Group(name=file.name))
    axes = upright.from_z_up(up, registry.world)
    library("yourdfpy", "urdf", "load_urdf")
    with all_or_nothing(registry):
        robot = Articulation(self_collision=self_collision, world=registry.world, **node)
        with reading(file):
            element = read_root(file, "robot")
            schema.check(element, findings)
            robot.name = node.get("name", element.get("name") or file.stem)
            keep_xml(robot, schema.foreign(element))
            build_tree(robot, _plan(element, fixed_base, files, findings), axes, findings)
        findings.warn()
    return robot


def _plan(robot: Element, fixed_base: bool, files: MeshFiles, findings: Findings) -> TreePlan:
    root, elements = find_root(robot), robot.findall("link")
    if len(elements) > MAX_LINKS:
        raise flaw(elements[MAX_LINKS], f"is past the limit of {MAX_LINKS:,} links")
    tree = TreePlan(place(robot), fixed_base=fixed_base or root.get("name") == "world")
    masses = robot.iterfind("link/inertial[1]/mass[1]")
    if not tree.fixed_base and not any(float(mass.attrib["value"]) for mass in masses):
        findings.note("what has no mass at all cannot float, so its base is fixed", tree.place)
        tree.fixed_base = True
    links = Links(robot, files, findings)
    tree.links = [links.plan(link, tree.fixed_base and link is root) for link in elements]
    add_joints(tree, robot, findings)
    return tree


def _checked_packages(packages: Mapping[str, str | os.PathLike[str]] | None) -> dict[str, Path]:
    if packages is not None and not isinstance(packages, Mapping):
        raise checks.wrong_type(packages, "packages", "a dict from names to folders")
    return {
        checks.instance(name, "each key of packages", str): checked_path(folder, "each package")
        for name, folder in (packages or {}).items()
    }
