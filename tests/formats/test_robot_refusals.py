"""A broken or hostile robot file is a FormatError that names the element, and leaves nothing.

Set MUTATIONS to the number of mutants of each file for a longer search.
"""

import os
import random
import re
import time
import warnings

import pytest
from formats.robot_files import (
    GYMNASIUM,
    LIMIT,
    arm,
    joint,
    link,
    mjcf,
    shape,
    unwarned,
    urdf,
    written,
)
from formats.test_mjcf import FLOOR, TWO, loose, pendulum
from formats.test_urdf import BOX, TETRAHEDRON, mesh
from support import box

from drawcall_physics import FormatError, PhysicsWarning, load_mjcf, load_urdf

LAUGHS = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;&a;">]>'
PAIR = link("a"), link("b")
CHAIN = [link(f"l{n}", "", "") + joint(f"j{n}", f"l{n}", f"l{n + 1}") for n in range(1500)]


def collision(name):
    return arm(shape("collision", mesh(name)))


def asset(element):
    return mjcf("", f"<asset>{element}</asset>")


URDFS = {
    "is empty": "",
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
    "not whole XML": arm()[:-20],
    "is not <robot>. Read the file with load_mjcf": mjcf(""),
    "line 1 has an XML entity": LAUGHS + '<robot name="&b;"/>',
    "nests elements more than 250 deep": arm("<a>" * 100_000 + "</a>" * 100_000),
    "past the limit of 100,000 elements": arm("<a/>" * 100_001),
    "'l1024' on line 2051 is past the limit of 1,024 links": urdf(*CHAIN, link("l1500")),
    "300 freedoms, and may have": urdf(*CHAIN[:300], link("l300")),
    "'xacro:include' element on line 3 is xacro": urdf('<xacro:include filename="a"/>'),
    "'origin' element on line 7 has xyz='${a} 0 0', which is xacro": arm(
        "", '<origin xyz="${a} 0 0"/>'
    ),
    "'origin' element on line 7 needs 3 finite numbers as its xyz": arm("", '<origin xyz="1 2"/>'),
    "as its rpy, written like -1.5, not '0 nan 0'": arm("", '<origin rpy="0 nan 0"/>'),
    "not '1,5 2'": arm("", '<origin xyz="1,5 2"/>'),
    "'joint' element 'hinge' on line 7 cannot be built": arm("", '<origin xyz="1e30 0 0"/>'),
    "'hinge' on line 7 cannot be built: its axis": arm("", '<axis xyz="0 0 0"/>'),
    "'hinge' on line 7 has the type 'screw'": arm(type="screw"),
    "'hinge' on line 7 has a second <limit>": arm("", LIMIT * 2),
    "'hinge' on line 7 has a <mimic> of 'none'": arm("", '<mimic joint="none"/>'),
    "it would mimic itself": arm("", '<mimic joint="hinge"/>'),
    "bot/hinge: damping": arm("", '<dynamics damping="-1"/>'),
    "'link' element 'base' on line 3 cannot be built: its mass": arm().replace('"2"/', '"-2"/'),
    "'inertia' element on line 4 needs the attribute ixx": arm().replace("ixx", "Ixx"),
    "'geometry' element on line 6 needs one shape": arm(shape("collision", "<cone/>")),
    "'collision' element on line 6, in the 'link' element 'arm'": arm(
        shape("collision", '<sphere radius="-1"/>')
    ),
    "a plane is endless": arm(shape("collision", "<plane/>")),
    "'j' on line 7 needs a <child>": urdf(
        *PAIR, '<joint name="j" type="fixed"><parent link="a"/></joint>'
    ),
    "'j' on line 7 names the link 'c'": urdf(*PAIR, joint("j", "a", "c")),
    "'b' on line 5 is the child of no joint": urdf(*PAIR),
    "'a' on line 5 has the name of": urdf(link("a"), link("a")),
    "'k' on line 8 has the child of": urdf(*PAIR, joint("j", "a", "b"), joint("k", "a", "b")),
    "'j' on line 7 hangs from a ring": urdf(*PAIR, joint("j", "a", "b"), joint("k", "b", "a")),
    "'collision' element on line 6 cannot be used: 'gone.stl' is missing": collision("gone.stl"),
    "cut.obj: line 1": collision("cut.obj"),
    "'pipe.stl' is not a regular file": collision("pipe.stl"),
    "'../../secret.obj' is outside the robot's folders": collision("../../secret.obj"),
    "'link.obj' is outside the robot's folders": collision("link.obj"),
    "'package://bot/../../secret.obj' is outside": collision("package://bot/../../secret.obj"),
    "is an address": collision("https://example.invalid/a.stl"),
}
MJCFS = {
    "is not <mujoco>. Read the file with load_urdf": arm(),
    "line 1 has an XML entity": LAUGHS + '<mujoco model="&b;"/>',
    "nests elements more than 250 deep": mjcf("<body>" * 100_000 + "</body>" * 100_000),
    "Element 'geom', line 6": mjcf('\n\n<geom type="cone"/>'),
    "line 2 of bad.xml": mjcf('<include file="bad.xml"/>'),
    "Element name 'empty'": mjcf('<body name="empty"><joint/></body>'),
    "'include' element on line 4 cannot be read: 'gone.xml'": mjcf('<include file="gone.xml"/>'),
    "'pipe.stl' is not a regular file": mjcf('<include file="pipe.stl"/>'),
    "'../../secret.xml' is outside": mjcf('<include file="../../secret.xml"/>'),
    "takes the model past the limit of 100,000 elements, nested": mjcf('<include file="bot.xml"/>'),
    "Does one include itself?": mjcf('<include file="twice0.xml"/>'),
    "'model' element 'm' on line 6 of bot.xml takes the model": asset(
        '<model name="m" file="bot.xml"/>'
    ),
    "'mesh' element 'pipe' on line 6 cannot be read": asset('<mesh file="pipe.stl"/>'),
    "'link.obj' is outside": asset('<mesh file="link.obj"/>'),
    "'secret.obj' is outside": mjcf(
        "", '<compiler meshdir="../.."/><asset><mesh file="secret.obj"/></asset>'
    ),
    "'geom' element on line 4 names a file": mjcf('<geom file="pipe.stl"/>'),
    "'h' on line 6 takes the model past": asset('<hfield name="h" nrow="40000" ncol="40000"/>'),
    "'m' on line 6 takes the model past": asset(
        '<mesh name="m" builtin="cone" params="9999999 1"/>'
    ),
    "limit of 2,000 copies": mjcf('<replicate count="2000000000"/>'),
    "or 2,000 bodies or joints": mjcf('<replicate count="999">' + "<body/>" * 3 + "</replicate>"),
    "'replicate' element on line 4 takes": mjcf(
        '<replicate count="99">' * 4 + "<body/>" + "</replicate>" * 4
    ),
    "the geom 'far' cannot be built": mjcf('<geom name="far" size="1" pos="1e12 0 0"/>'),
    "the joint 'b hinge' cannot be built": mjcf(pendulum() + pendulum('damping="-1"', name="b")),
    "Element 'connect', line 6": mjcf(
        pendulum(), '<equality><connect body1="rod" anchor=""/></equality>'
    ),
    "the gravity of its <option>": mjcf("", '<option gravity="0 0 1e20"/>'),
}
CASES = [
    pytest.param(load, name, text, message, id=f"{name}: {message}")
    for load, name, texts in ((load_urdf, "bot.urdf", URDFS), (load_mjcf, "bot.xml", MJCFS))
    for message, text in texts.items()
]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "robots" / "bot"
    written(folder, "cut.obj", "v 0 0")
    written(folder, "part.obj", TETRAHEDRON)
    written(folder, "bad.xml", '<mujoco>\n<geom size="x"/></mujoco>')
    written(tmp_path, "secret.xml", "<mujoco><body/></mujoco>")
    (folder / "link.obj").symlink_to(written(tmp_path, "secret.obj", TETRAHEDRON))
    getattr(os, "mkfifo", os.mkdir)(folder / "pipe.stl")  # reading it would wait for ever
    return folder


@pytest.mark.parametrize(("load", "name", "text", "message"), CASES)
def test_a_flaw_is_named_at_once_and_leaves_nothing(load, name, text, message, folder, gravity):
    for level in range(40 if "twice0" in text else 0):
        inner = f'<include file="twice{level + 1}.xml"/>' * 2 * (level < 39)
        written(folder, f"twice{level}.xml", f"<mujoco>{inner}</mujoco>")
    path, first = written(folder, name, text), box()
    before, start = gravity.snapshot(), time.process_time()

    with pytest.raises(FormatError, match=re.escape(message)):
        load(path)

    assert time.process_time() - start < 10
    assert (gravity.bodies, gravity.joints, gravity.articulations) == ((first,), (), ())
    assert gravity.snapshot() == before
    assert box().id == first.id + 1


@pytest.mark.parametrize("load", [load_urdf, load_mjcf])
def test_a_path_that_is_no_file(load, folder, gravity):
    with pytest.raises(FileNotFoundError):
        load(folder / "gone.xml")
    with pytest.raises((FormatError, OSError), match=r"pipe\.stl"):
        load(folder / "pipe.stl")
    with pytest.raises(TypeError, match="path"):
        load(3)


def test_files_outside_are_read_if_the_caller_allows_it(folder, gravity):
    robot = load_urdf(written(folder, "a.urdf", collision("link.obj")), allow_outside_folder=True)
    path = written(folder, "a.xml", mjcf('<include file="../../secret.xml"/>'))

    assert len(robot.links["arm"].get_colliders()) == 1
    assert len(load_mjcf(path, allow_outside_folder=True).children) == 2


def test_a_warning_that_is_an_error_leaves_nothing_either(folder, make_world):
    world = make_world()
    text = mjcf(loose("egg", "0 0 0", "") + '<geom type="ellipsoid" size="1 2 3"/>')
    before = world.snapshot()
    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning):
        load_mjcf(written(folder, "a.xml", text.replace("<w", '<option gravity="0 0 -1"/><w')))

    assert world.snapshot() == before


def test_control_characters_in_a_name_do_not_reach_a_terminal(folder, gravity):
    with pytest.raises(FormatError) as caught:
        load_urdf(written(folder, "a.urdf", urdf(link("a"), link("b&#x9b;2J&#10;"))))

    assert str(caught.value).isprintable()
    assert r"b\x9b2J\n" in str(caught.value)


LOOK = '<origin xyz="0 1 0" rpy="0 0 1"/><material name="m"><color rgba="1 0 0 1"/></material>'
SEEDS = {
    "bot.urdf": urdf(
        link(
            "base",
            shape("visual", BOX, LOOK) + shape("collision", mesh("part.obj", 'scale="1 2 1"')),
        ),
        link("arm", shape("collision", '<capsule radius="0.1" length="1"/>')),
        link("hand", '<contact><lateral_friction value="1"/></contact>'),
        link("tip", shape("visual", mesh("part.obj")), ""),
        joint("hinge", "base", "arm", f'{LIMIT}<origin xyz="0 0 3"/><dynamics damping="1"/>'),
        joint("slide", "arm", "hand", f'{LIMIT}<mimic joint="hinge" offset="0.1"/>', "prismatic"),
        joint("plane", "hand", "tip", '<axis xyz="0 1 0"/>', "planar"),
    ),
    "bot.xml": mjcf(
        FLOOR.format('friction="1"') + TWO + loose("ball", "0 1 1", 'type="mesh" mesh="part"'),
        """<asset><mesh file="part.obj" scale="1 1 1"/></asset><option gravity="0 0 -9"/>
        <actuator><position joint="rod hinge" kp="9" gear="2" ctrlrange="-1 1"/></actuator>
        <equality><joint joint1="tip hinge" joint2="rod hinge" polycoef="0 2 0 0 0"/>
        <connect body1="ball" body2="tip" anchor="0 0 1"/></equality>
        <contact><exclude body1="ball" body2="rod"/></contact>""",
    ),
    "hopper.xml": (GYMNASIUM / "hopper.xml").read_text(),
}
NUMBERS = "0", "-1", "1e-30", "1e-7", "1e8", "1e14", "1e39", "1e308", "nan", "inf", "", "x", "1 1"


def mutant(text, rng):
    """With a number, a value, an attribute or a tag that is changed, repeated or lost."""
    pattern = rng.choice([r"-?\d[\d.]*"] * 3 + [r'(?<==")[^"]*', r' \w+="[^"]*"', r"<[^<>]*/>"])
    spot, other = rng.choices(list(re.finditer(pattern, text)), k=2)
    new = rng.choice(NUMBERS if "\\d" in pattern else ("", other[0], spot[0] + other[0]))
    return text[: spot.start()] + new + text[spot.end() :]


@pytest.mark.parametrize("name", SEEDS)
def test_mutants_run_or_raise_format_error(name, folder, make_world):
    load, outcomes = load_urdf if name.endswith("urdf") else load_mjcf, set()
    for seed in range(int(os.environ.get("MUTATIONS", "120"))):
        rng, text, world = random.Random(seed), SEEDS[name], make_world()
        for _ in range(rng.randint(1, 3)):
            text = mutant(text, rng)
        try:
            unwarned(load, written(folder, name, text), strict=seed % 2 == 0)
        except FormatError:
            outcomes.add("refused")
            assert world.bodies == world.joints == world.articulations == (), seed
        else:
            outcomes.add("ran")
            unwarned(world.step, 2)  # a runaway is disabled, with a warning
        world.dispose()

    assert outcomes == {"refused", "ran"}
