"""Files that load_usd refuses: the error names the cause, and the world is as it was."""

import contextlib
import io
import os
import re
import sys
import time
import warnings
import zipfile
from itertools import product

import pytest
from formats.scenes_to_save import MOVING, PIXELS
from formats.usd_files import BODY, MASS, SOLID, cube, edit, joint, mesh, prim, saved, strip, write
from pxr import Usd
from support import box, near, zone
from sweeps import sweep

from drawcall_physics import (
    BoxGeometry,
    FormatError,
    Mesh,
    PhysicsWarning,
    Scene,
    UnsupportedError,
    ValidationError,
    load_usd,
    save_usd,
)

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
KINEMATIC = "bool physics:kinematicEnabled = 1"
ORDER = 'uniform token[] xformOpOrder = ["xformOp:translate"]'
MOVES = "double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 9: (1, 0, 0)}", ORDER


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model" / "scene.usda"


@pytest.fixture
def refused(make_world, file):
    """Checks that a file is refused, and that the world keeps its ids and its gravity."""
    world = make_world()

    def check(match, path=file, **options):
        with pytest.raises(FormatError, match=match) as caught:
            load_usd(path, **options)
        assert path.name in str(caught.value)
        assert (world.bodies, world.joints, world.articulations) == ((), (), ())
        assert world.gravity == near((0, -9.81, 0), 1e-9)
        assert box().id == 1

    return check


def after_sound_ones(file, *prims):
    moon = prim("PhysicsScene moon", "float physics:gravityMagnitude = 1.6")
    return write(file, moon, cube("first"), joint("Fixed", None, "/first", name="weld"), *prims)


BROKEN = {
    "mass of /a": cube("a", "float physics:mass = nan", api=[MASS]),
    "mass of /a must be 0 or more": cube("a", "float physics:mass = -2", api=[MASS]),
    "/a cannot be built.*mass": cube("a", "float physics:mass = 1e30", api=[MASS]),
    "velocity of /a": cube("a", 'string physics:velocity = "fast"'),
    "/a cannot be built.*linear": cube("a", "vector3f physics:velocity = (1e30, 0, 0)"),
    "/a cannot be built.*width": cube("a", size=-1),
    "transform of /a": cube("a", "double3 xformOp:translate = (nan, 0, 0)", ORDER),
    "/a is more than": cube("a", at=(1e12, 0, 0)),
    "axis of /a": prim("Cone a", 'uniform token axis = "W"'),
    "faceVertexIndices of /a": mesh("a", TRIANGLE, [(0, 1, 3)]),
    "points of /a": mesh("a", [*TRIANGLE[:2], (0, float("nan"), 0)], [(0, 1, 2)]),
    "/joint joins /absent": joint("Fixed", "/absent", "/first"),
    "body0 of /joint has 2": prim("PhysicsJoint joint", "rel physics:body0 = [</first>, </moon>]"),
    "/joint cannot be built.*Swap": joint(
        "Prismatic", None, "/first", "float physics:lowerLimit = 1", "float physics:upperLimit = 0"
    ),
    "prototype /absent of /a": prim(
        "PointInstancer a", "rel prototypes = </absent>", "int[] protoIndices = [0]"
    ),
    "arrays of /a": prim(
        "PointInstancer a", "rel prototypes = </first>", "int[] protoIndices = [0]"
    ),
    "128 levels": prim("PointInstancer a", "rel prototypes = </a>", "int[] protoIndices = [0]"),
    "absent.usda": prim("a", meta="references = @absent.usda@"),
    "absent.usdc": prim("a", meta="payload = @./absent.usdc@"),
    "/nowhere": prim("a", meta="references = </nowhere>"),
    "is an address": prim("a", meta="references = @store://shelf/crate.usda@"),
    "could name any file": prim("a", meta='references = @`"${X}.usda"`@'),
    "damaged": 'def Cube "a" {',
}


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("problem", BROKEN)
def test_a_broken_prim_is_named(refused, file, problem, strict):
    after_sound_ones(file, BROKEN[problem])
    refused(problem, strict=strict)


UNMAPPED = {
    "time samples on a kinematic body": prim("Xform top", *MOVES, cube("a", KINEMATIC)),
    "velocity on a kinematic body": cube("a", KINEMATIC, "vector3f physics:velocity = (1, 0, 0)"),
    "endless plane on a moving body": cube("a", prim("Plane p", api=[SOLID])),
    "collider on a prim of the type Xform": prim("Xform a", api=[SOLID]),
    "collider without faces": prim("Mesh a", api=[SOLID]),
    "collider of zero scale": prim("Cube a", api=[SOLID], scale=(1, 0, 1)),
    "physxJoint:jointFriction": joint(
        "Revolute", None, "/first", "float physxJoint:jointFriction = 2"
    ),
    "maxJointVelocity": joint(
        "Revolute", None, "/first", "float physxJoint:maxJointVelocity = 2000"
    ),
    "group within an instance": prim("model", prim("PhysicsCollisionGroup g"), word="class")
    + "\n"
    + prim("a", meta="instanceable = true\nreferences = </model>"),
    "mjc:armature": joint("Revolute", None, "/first", "float mjc:armature = 2"),
    "PhysxDeformableBodyAPI": prim("Xform a", api=["PhysxDeformableBodyAPI"]),
    "PhysxPhysicsGearJoint": prim("PhysxPhysicsGearJoint a"),
    "armature on": joint("Revolute", None, "/first", "float physxJoint:armature = 2"),
    "joint state": joint("Revolute", None, "/first", "float state:angular:physics:position = 30"),
}


@pytest.mark.parametrize("what", UNMAPPED)
def test_what_cannot_be_mapped_is_refused_or_left_out_on_request(refused, file, what):
    after_sound_ones(file, UNMAPPED[what])
    refused(f"{what}.*strict=False")
    with pytest.warns(PhysicsWarning) as caught:
        assert load_usd(file, strict=False, apply_gravity=False).find(
            "first"
        ).mass == pytest.approx(1000)
    assert sum(what in str(one.message) for one in caught) == 1


def test_tuning_and_neutral_or_repeated_values_of_vendors_stop_nothing(void, file):
    lines = (
        *("int physxRigidBody:solverPositionIterationCount = 16", "float mjc:gravcomp = 0"),
        *(
            "float physxRigidBody:maxLinearVelocity = inf",
            "float physxCollision:contactOffset = 0.02",
        ),
        *("float physxRigidBody:linearDamping = 0.5", "float newton:linear_damping = 0.5"),
    )
    write(file, cube("a", *lines), prim("Camera eye"), prim("SphereLight lamp"))
    assert load_usd(file).find("a").linear_damping == 0.5


def test_a_warning_that_is_an_error_leaves_nothing(void, file):
    write(file, prim("Sphere egg", api=(BODY, SOLID), scale=(1, 2, 3)))
    with warnings.catch_warnings(action="error"), pytest.raises(PhysicsWarning):
        load_usd(file)
    assert void.bodies == ()


@pytest.mark.parametrize(
    "way",
    [
        "references = @{}@</c>",
        "payload = @{}@</c>",
        "sublayer",
        "nested",
        "sought",
        "arguments",
        "link",
        "clips",
    ],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_layer_outside_the_folder_is_read_only_on_request(refused, file, way, is_absolute):
    other = write(file.parent.parent / "other.usda", cube("c"))
    name = str(other) if is_absolute else "../other.usda"
    if way == "sublayer":
        write(file, header=f"subLayers = [@{name}@]")
    elif way == "nested":
        write(file.with_name("inner.usda"), prim("c", meta=f"references = @{name}@</c>"))
        write(file, prim("c", meta="references = @inner.usda@</c>"))
    elif way == "sought":  # USD finds inner.usda beside the root, and not beside what names it
        write(file.with_name("inner.usda"), prim("c", meta=f"references = @{name}@</c>"))
        write(file.parent / "parts" / "part.usda", prim("c", meta="references = @inner.usda@</c>"))
        write(file, prim("c", meta="references = @./parts/part.usda@</c>"))
    elif way == "arguments":
        write(file, prim("c", meta=f"references = @{name}:SDF_FORMAT_ARGS:a=b@</c>"))
    elif way == "link":
        write(file, prim("c", meta="references = @link.usda@</c>"))
        os.symlink(name, file.with_name(name := "link.usda"))
    elif way == "clips":
        clip = (
            f'asset[] assetPaths = [@{name}@]\nstring primPath = "/c"\ndouble2[] active = [(0, 0)]'
        )
        write(file, cube("c", meta=f"clips = {{\ndictionary default = {{\n{clip}\n}}\n}}"))
    else:
        write(file, prim("c", meta=way.format(name)))
    refused(f"{re.escape(name)}.*outside.*allow_outside_folder")
    assert load_usd(file, allow_outside_folder=True).find("c").type == "dynamic"


def test_a_texture_that_is_missing_or_outside_is_left_out(file):
    file.parent.mkdir()
    save_usd(Mesh(BoxGeometry(), texture=PIXELS, name="a"), file)
    (file.parent / "textures").rename(outside := file.parent.parent / "textures")
    with pytest.warns(PhysicsWarning, match=r"\.png' is missing"):
        assert load_usd(file).find("a").texture is None
    (file.parent / "textures").symlink_to(outside)
    with pytest.warns(PhysicsWarning, match="outside the file's folder"):
        assert load_usd(file).find("a").texture is None
    assert load_usd(file, allow_outside_folder=True).find("a").texture is not None


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"", "is empty"), (b"version https://git-lfs.x", "Git LFS"), (b"hello", "damaged|no USD")],
)
@pytest.mark.parametrize("suffix", [".usd", ".usda", ".usdc", ".usdz"])
@pytest.mark.parametrize("is_referenced", [False, True])
def test_a_file_that_is_no_usd(refused, file, content, problem, suffix, is_referenced):
    write(file, prim("a", meta=f"references = @bad{suffix}@"))
    (bad := file.with_name(f"bad{suffix}")).write_bytes(content)
    refused(f"bad{suffix}.*({problem})", file if is_referenced else bad)


@pytest.mark.parametrize("suffix", [".usda", ".usdc", ".usdz"])
@sweep(6)
def test_a_cut_file_is_refused(make_world, tmp_path, suffix, draw):
    make_world()
    path = saved(Scene().add(box(), zone()), tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * draw(0.5, 0.1, 0.9))])
    world = make_world()
    with pytest.raises(FormatError, match=r"cut\.usd"):
        load_usd(path)
    assert world.bodies == ()


@sweep(30)
def test_a_text_with_changed_values_loads_soundly_or_is_refused(make_world, tmp_path, draw):
    make_world()
    scene = Scene().add(*MOVING[draw.rng.choice(list(MOVING))]())
    edit(path := saved(scene, tmp_path / "odd.usda"), strip)
    words = re.split(r"(?<=[ (\[])(-?[\d.]+)(?=[,)\]\n])", path.read_text())
    for index in draw.rng.choice(range(1, len(words), 2), 2):
        words[index] = draw.rng.choice(["0", "-1", "nan", "inf", "-inf", "1e30", "1e-30", "7"])
    path.write_text("".join(words))
    world = make_world()
    with warnings.catch_warnings(action="ignore", category=PhysicsWarning):
        loaded = None
        with contextlib.suppress(FormatError):
            loaded = load_usd(path)
        world.step(2)
    assert bool(world.bodies) == (loaded is not None)


@pytest.mark.parametrize(
    ("depth", "width", "limit"), [(12, 10, "2,000,000 prim specs"), (2, 400, "200,000 prims")]
)
def test_instances_within_instances_are_counted_before_they_are_made(
    refused, file, depth, width, limit
):
    levels = [
        prim(
            f"level{n}",
            *(
                prim(f"c{k}", meta=f"instanceable = true\nreferences = </level{n + 1}>")
                for k in range(width)
            ),
            word="class" if n else "def",
        )
        for n in range(depth)
    ]
    write(file, *levels, prim(f"level{depth}", cube("a"), word="class"))
    refused(limit)


def by_children(arc):
    def level(n):
        return prim(f"p{n}", *(prim(x, meta=f"{arc} = </p{n + 1}>") for x in "ab"))

    return lambda file, depth: write(file, *map(level, range(depth)), prim(f"p{depth}"))


def by_arcs(below):
    """Each prim has two references, so one prim alone takes all the time."""

    def level(n):
        both = f"references = [</a{n + 1}{below}>, </b{n + 1}{below}>]"
        return [prim(f"{x}{n}", prim("c"), meta=both) for x in "ab"]

    def make(file, depth):
        last = (prim(f"{x}{depth}", prim("c")) for x in "ab")
        return write(file, *(one for n in range(depth) for one in level(n)), *last)

    return make


def by_files(file, depth, arguments=""):
    for n in range(depth + 1):
        parts = [
            prim(x, meta=f"references = @./{n + 1}.usda{arguments}@") for x in "ab" if n < depth
        ]
        write(file.with_stem(str(n)) if n else file, prim("p", *parts), header='defaultPrim = "p"')
    return file


def by_a_package(file, depth):
    by_files(file, depth)
    with zipfile.ZipFile(package := file.with_suffix(".usdz"), "w") as archive:
        for path in file, *(file.with_stem(str(n + 1)) for n in range(depth)):
            archive.write(path, path.name)
    return package


def by_sublayers(file, depth):
    for n, x in product(range(depth + 1), "ab"):
        both = f"subLayers = [@./a{n + 1}.usda@, @./b{n + 1}.usda@]" if n < depth else ""
        write(file.with_stem(f"{x}{n}"), prim("p"), header=both)
    return write(file, header="subLayers = [@./a0.usda@]")


def by_a_variant(file, depth):
    by_files(inner := file.with_stem("inner"), depth)
    choices = f'"few" {{\n}}\n"many" (references = @./{inner.name}@) {{\n}}'
    return write(file, prim("p", f'variantSet "n" = {{\n{choices}\n}}', meta='variantSets = "n"'))


MULTIPLYING = {
    **{arc: by_children(arc) for arc in ("references", "payload", "inherits", "specializes")},
    "arcs": by_arcs(""),
    "arcs to children": by_arcs("/c"),
    "files": by_files,
    "files with arguments": lambda file, depth: by_files(file, depth, ":SDF_FORMAT_ARGS:a=b"),
    "package": by_a_package,
    "sublayers": by_sublayers,
    "variant": by_a_variant,
}


@pytest.mark.parametrize("make", MULTIPLYING.values(), ids=MULTIPLYING)
def test_arcs_that_multiply_are_refused_before_they_are_composed(refused, file, make):
    path = make(file, 40)
    start = time.process_time()
    refused("limit of 2,000,000 prim specs", path)
    assert time.process_time() - start < 2
    assert load_usd(make(file, 3)).children


def test_variants_count_as_the_largest_of_them(file):
    """Of 20 ** 6 ways through these, a stage takes one."""

    def level(n):
        choices = "\n".join(f'"v{k}" (references = </p{n + 1}>) {{\n}}' for k in range(20))
        meta = 'variantSets = "n"\nvariants = {\nstring n = "v7"\n}'
        return prim(f"p{n}", f'variantSet "n" = {{\n{choices}\n}}', meta=meta)

    write(file, *map(level, range(6)), prim("p6", prim("Cube leaf")))
    assert load_usd(file).children[0].children[0].name == "leaf"


def test_references_in_a_circle_are_refused(refused, file):
    write(file, prim("a", meta="references = </b>"), prim("b", meta="references = </a>"))
    refused("circle")


@pytest.mark.parametrize("depth", [129, 100_000])
def test_deep_nesting_is_refused(refused, file, depth):
    write(file, 'def Xform "a" {\n' * depth + "}\n" * depth)
    refused("limit of .* levels")


@pytest.mark.parametrize("where", ["root", "referenced", "inner package"])
def test_deep_nesting_in_a_package_is_refused(refused, tmp_path, where):
    def package(members):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return data.getvalue()

    deep = {"deep.usda": "#usda 1.0\n" + 'def "a" {\n' * 100_000 + "}\n" * 100_000}
    if where == "inner package":
        deep = {"inner.usdz": package(deep)}
    root = "#usda 1.0\n" + prim("a", meta=f"references = @./{min(deep)}@</a>")
    members = {"root.usda": root} | deep if where != "root" else deep
    (path := tmp_path / "scene.usdz").write_bytes(package(members))
    refused("limit of .* levels", path)


@pytest.mark.parametrize(
    ("variants", "problem"),
    [
        ({"/b": {"size": "big"}}, "'/b', which is no prim"),
        ({"/a": {"colour": "red"}}, r"no variant set 'colour', only \['size'\]"),
        ({"/a": {"size": "huge"}}, r"no variant 'huge', only \['big'\]"),
    ],
)
def test_a_variant_that_it_lacks(refused, file, variants, problem):
    write(
        file, cube("a", 'variantSet "size" = {\n"big" {\n}\n}', meta='prepend variantSets = "size"')
    )
    refused(problem, variants=variants)


@pytest.mark.parametrize("setting", ['upAxis = "X"', "metersPerUnit = 0", "kilogramsPerUnit = -1"])
def test_units_and_axes_that_make_no_sense(refused, file, setting):
    write(file, cube("a"), header=setting)
    refused(f"its {setting.split()[0]} must be")


def test_unsaved_edits_of_the_program_are_not_thrown_away(refused, file):
    stage = Usd.Stage.Open(str(write(file, cube("a"))))
    stage.DefinePrim("/new")
    refused("unsaved edits")
    assert stage.GetPrimAtPath("/new")


def test_bad_arguments_and_a_missing_library(void, file, monkeypatch):
    with pytest.raises(FileNotFoundError):
        load_usd(file)
    write(file, cube("a"))
    with pytest.raises(ValidationError, match="up"):
        load_usd(file, up="x")
    with pytest.raises(TypeError, match="variants"):
        load_usd(file, variants={"/a": "big"})
    with pytest.raises(FormatError, match=r"ends in \.usda"):
        load_usd(file.with_suffix(".obj"))
    monkeypatch.setitem(sys.modules, "pxr.Usd", None)
    with pytest.raises(UnsupportedError, match=r"drawcall-physics\[usd\]"):
        load_usd(file)
