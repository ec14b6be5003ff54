"""The joints of a URDF, and the tree that they make."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.robots.plan import JointKind, JointPlan, LinkPlan, TreePlan
from drawcall_physics.formats.urdf import schema
from drawcall_physics.formats.urdf.links import pose_of
from drawcall_physics.formats.xml_files import flaw, place
from drawcall_physics.math import checks, turns
from drawcall_physics.math.checks import show
from drawcall_physics.math.limits import LARGEST, MAX_COORDINATE, MAX_SPEED
from drawcall_physics.math.pose import Pose
from drawcall_physics.math.transform import rotate

_KINDS: dict[str, JointKind] = {
    "fixed": "fixed",
    "revolute": "revolute",
    "continuous": "revolute",
    "prismatic": "prismatic",
    "spherical": "spherical",
    "planar": "revolute",  # these two come after sliders
    "floating": "spherical",
}


def named(robot: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.findall(tag):
        if (first := found.setdefault(element.attrib["name"], element)) is not element:
            raise flaw(element, f"has the name of {place(first)}. Rename one")
    return found


def find_root(robot: Element) -> Element:
    """The <link> that hangs by no joint. Raises a ValueError unless all make one tree."""
    links, hangers, below = named(robot, "link"), dict[str, Element](), dict[str, list[str]]()
    for joint in named(robot, "joint").values():
        parent, child = (joint.findall(end)[0].attrib["link"] for end in ("parent", "child"))
        for name in parent, child:
            if name not in links:
                raise flaw(joint, f"names the link {show(name)}, which the file does not have")
        if (first := hangers.setdefault(child, joint)) is not joint:
            raise flaw(joint, f"has the child of {place(first)}, and a link has only one parent")
        below.setdefault(parent, []).append(child)
    if not links:
        raise flaw(robot, "has no <link>")
    reached = [name for name in links if name not in hangers]
    if len(reached) > 1:
        problem = f"is the child of no joint, and neither is {show(reached[0])}. Join the two"
        raise flaw(links[reached[1]], problem)
    for name in reached:
        reached += below.get(name, ())
    if ring := hangers.keys() - reached:
        raise flaw(next(hangers[name] for name in hangers if name in ring), "hangs from a ring")
    return links[reached[0]]


def add_joints(tree: TreePlan, robot: Element, findings: Findings) -> None:
    links = {link.name: link for link in tree.links}
    plans, records = dict[str, JointPlan](), dict[str, Any]()
    for name, element in named(robot, "joint").items():
        records[name] = joint = schema.record(element)
        with blamed(place(element)):
            plan = _plan(element, joint, links, findings)
        plans[name] = _after_sliders(tree, plan, joint.type)
        tree.joints.append(plans[name])
    for name, plan in plans.items():
        if (mimic := records[name].mimic) is not None and plan.has_coordinate:
            if (leader := plans.get(mimic.joint)) is not None and leader.has_coordinate:
                plan.mimic = leader, mimic.multiplier, mimic.offset
            else:
                what = f"a <mimic> of {show(mimic.joint)}, not a hinge or a slider of the file"
                findings.cannot_map(what, plan.place)


def _plan(
    element: Element, joint: Any, links: Mapping[str, LinkPlan], findings: Findings
) -> JointPlan:
    if joint.type not in _KINDS:
        raise flaw(element, f"has the type {show(joint.type)}. Use one of: {', '.join(_KINDS)}")
    ends = links[joint.parent], links[joint.child]
    plan = JointPlan(joint.name, place(element), _KINDS[joint.type], *ends, pose_of(joint.origin))
    plan.xml = schema.foreign(element)
    given = {key: getattr(joint.dynamics, key, None) for key in ("damping", "friction")}
    plan.dynamics = {key: float(text) for key, text in given.items() if text is not None}
    if plan.kind == "spherical" and any(plan.dynamics.values()):
        findings.cannot_map(f"damping or friction on a {joint.type} joint", plan.place)
    if not plan.has_coordinate:
        return plan
    plan.axis = checks.direction(joint.axis, "its axis")
    if joint.type in ("revolute", "prismatic"):
        plan.limits = _limits(joint.limit, plan, findings)
    if (effort := getattr(joint.limit, "effort", None)) and 0 < effort <= LARGEST:
        plan.max_force = effort
    if (speed := getattr(joint.limit, "velocity", None)) and 0 < speed <= MAX_SPEED:
        plan.dynamics["velocity_limit"] = speed
    if min(effort or 0, speed or 0) < 0:
        findings.note("a negative effort or velocity is taken for no limit", plan.place)
    return plan


def _limits(limit: Any, plan: JointPlan, findings: Findings) -> tuple[float, float] | None:
    lower, upper = (0, 0) if limit is None else (limit.lower or 0.0, limit.upper or 0.0)
    # SolidWorks writes four zeros where nothing was entered, and PyBullet reads 0 to -1 as free.
    is_blank = limit is None or (limit.lower is None and limit.upper is None)
    if is_blank or lower > upper or not (lower or upper or limit.effort or limit.velocity):
        findings.note("joints whose range is missing, blank or reversed get no limits", plan.place)
        return None
    lower = lower if lower >= -MAX_COORDINATE else -math.inf
    upper = upper if upper <= MAX_COORDINATE else math.inf
    if (lower, upper) == (-math.inf, math.inf):
        return None
    if plan.kind == "revolute":  # whose ends must be finite
        return max(lower, -MAX_COORDINATE), min(upper, MAX_COORDINATE)
    return lower, upper


def _after_sliders(tree: TreePlan, plan: JointPlan, type: str) -> JointPlan:
    """A planar or a floating joint turns at the end of sliders, with massless links between."""
    names = {"planar": "xy", "floating": "xyz"}.get(type, "")
    turn = turns.between(turns.Z, plan.axis if type == "planar" else turns.Z)
    for letter, axis in zip(names, (turns.X, turns.Y, turns.Z), strict=False):
        name = f"{plan.name}_{letter}"
        tree.links.append(link := LinkPlan(name, plan.place))
        slider = replace(plan, name=name, kind="prismatic", child=link, axis=rotate(turn, axis))
        tree.joints.append(slider)
        plan = replace(plan, parent=link, frame0=Pose())
    return plan
