"""Checks a URDF's elements, and has yourdfpy read them one at a time.

Given a whole file, it would fix broken XML and fill in what is missing without a word, and its
errors name no element.
"""

import io
import math
import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from drawcall_physics.formats.extras import library
from drawcall_physics.formats.findings import Findings
from drawcall_physics.formats.robots.documents import as_text
from drawcall_physics.formats.xml_files import attributes_of, flaw, place
from drawcall_physics.math.checks import show

_CONTACT = "lateral_friction rolling_friction spinning_friction restitution"
# What is read below each element. A + marks what may come twice, and a ! what must come.
_CHILDREN = {
    "robot": "link+ joint+ material+",
    "link": "inertial visual+ collision+ contact",
    "inertial": "origin mass! inertia",
    "visual": "origin geometry! material+",
    "collision": "origin geometry!",
    "geometry": "box sphere cylinder capsule mesh plane",
    "material": "color texture",
    "contact": _CONTACT,
    "joint": "origin parent! child! axis limit dynamics mimic",
}
# Its attributes, each with its count of numbers if it is no text.
_ATTRIBUTES = {
    "robot": "name version",
    "link": "name! type",
    "joint": "name! type! dont_collapse",
    **dict.fromkeys(("visual", "geometry", "material"), "name"),
    "collision": "name concave",
    "origin": "xyz3 rpy3",
    **dict.fromkeys(("mass", *_CONTACT.split()), "value1!"),
    "inertia": "ixx1! ixy1 ixz1 iyy1! iyz1 izz1!",
    "box": "size3!",
    "sphere": "radius1!",
    **dict.fromkeys(("cylinder", "capsule"), "radius1! length1!"),
    "mesh": "filename! scale3",
    "plane": "normal3",
    "color": "rgba4",
    "texture": "filename",
    **dict.fromkeys(("parent", "child"), "link!"),
    "axis": "xyz3",
    "limit": "lower1 upper1 effort1 velocity1",
    "dynamics": "damping1 friction1 D K mu_coulomb mu_viscous",  # the last four are Franka's
    "mimic": "joint! multiplier1 offset1",
}
# These address other programs, and are kept as text.
_FOREIGN = {
    "robot": {"gazebo", "transmission", "ros2_control", "sensor", "mujoco"},
    "joint": {"safety_controller", "calibration"},
    "link": {"collision_checking", "self_filter"},
    "collision": {"material"},
}
_RULE = re.compile(r"(\w+?)(\d?)([!+]?)(?: |$)")
_XACRO = re.compile(r"\$\{|\$\((?:find|arg|env|optenv|eval)\b")
_EXPAND = "is xacro. Expand the file first, as by `xacro robot.urdf.xacro > robot.urdf`"


def check(element: Element, findings: Findings) -> None:
    """Raise a ValueError unless it and all below it can be read. Note what will not be."""
    _check_attributes(element, findings)
    rules = {tag: mark for tag, _, mark in _RULE.findall(_CHILDREN.get(element.tag, ""))}
    seen = set()
    for child in element:
        if child.tag.startswith("xacro:"):
            raise flaw(child, _EXPAND)
        if child.tag in seen and rules[child.tag] != "+":
            findings.cannot_map(f"a second <{child.tag}>", place(element))
        elif child.tag in rules:
            seen.add(child.tag)
            check(child, findings)
        elif child.tag not in _FOREIGN.get(element.tag, ()):
            findings.note("unknown elements are left out", place(child))
    for tag, mark in rules.items():
        if mark == "!" and tag not in seen:
            raise flaw(element, f"needs a <{tag}>")
    if element.tag == "geometry" and len(seen) != 1:
        raise flaw(element, f"needs one shape: {', '.join(rules)}")


def _check_attributes(element: Element, findings: Findings) -> None:
    given = attributes_of(element)
    for key, count, mark in _RULE.findall(_ATTRIBUTES.get(element.tag, "")):
        if (text := given.pop(key, None)) is None:
            if mark:
                raise flaw(element, f"needs the attribute {key}")
        elif _XACRO.search(text):
            raise flaw(element, f"has {key}={show(text)}, which {_EXPAND}")
        elif count:
            element.set(key, " ".join(map(repr, _numbers(element, key, int(count)))))
    for key in given:
        if ":" not in key and key != "xmlns":
            where = f"{show(key)} of {place(element)}"
            findings.note("unknown attributes are left out", where)


def _numbers(element: Element, key: str, count: int) -> list[float]:
    text = element.attrib[key]
    try:  # a comma may part numbers, but never without a space: that may be a decimal one
        numbers = [float(word.removesuffix(",")) for word in text.split(maxsplit=count)]
    except ValueError:
        numbers = []
    if key == "scale" and len(numbers) == 1:
        numbers *= 3
    if key == "rgba" and len(numbers) == 3:
        numbers.append(1)
    is_number = (lambda x: not math.isnan(x)) if element.tag == "limit" else math.isfinite
    if len(numbers) != count or not all(map(is_number, numbers)):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        raise flaw(element, f"needs {wanted} as its {key}, written like -1.5, not {show(text)}")
    return numbers


def foreign(element: Element) -> list[str]:
    """The XML that it has for other programs."""
    return [as_text(child) for child in element if child.tag in _FOREIGN[element.tag]]


def record(element: Element) -> Any:
    """yourdfpy's record of a checked <link> or <joint>. Its capsules and planes are stand-ins."""
    robot = Element("robot", name="")
    _copy(element, robot)
    read = library("yourdfpy", "urdf", "load_urdf").URDF.load(
        io.BytesIO(tostring(robot)), build_scene_graph=False, load_meshes=False
    )
    return (read.robot.links or read.robot.joints)[0]


def _copy(element: Element, parent: Element) -> None:
    """Only what is read, since yourdfpy trips over the rest."""
    keys = [key for key, _, _ in _RULE.findall(_ATTRIBUTES.get(element.tag, ""))]
    given = {key: element.attrib[key] for key in keys if key in element.attrib}
    tag = {"capsule": "cylinder", "plane": "sphere"}.get(element.tag, element.tag)
    copy = SubElement(parent, tag, {"radius": "0"} if element.tag == "plane" else given)
    for name, _, mark in _RULE.findall(_CHILDREN.get(element.tag, "")):
        for child in element.findall(name)[: None if mark == "+" else 1]:
            _copy(child, copy)
