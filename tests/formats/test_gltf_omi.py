"""The physics that Godot writes."""

import math

import numpy as np
import pytest
from formats.gltf_files import BALL, PHYSICS, quietly, sample
from formats.omi_files import BODY, GRAVITY, JOINT, body, listed, node, old_shape, shape
from samples import outside
from scipy.spatial.transform import Rotation
from support import X, Y, Z, angular, ball, linear, near, run, turn

from drawcall_physics import (
    CapsuleCollider,
    ForceField,
    FormatError,
    PhysicsWarning,
    SoftLimits,
    SphereCollider,
    load_gltf,
)
from drawcall_rapier.cli import main

SIZES = [
    ("box", {}, (1, 1, 1)),
    ("box", {"size": [1, 2, 3]}, (1, 2, 3)),
    ("sphere", {}, (1, 1, 1)),
    ("capsule", {}, (1, 2, 1)),
    ("capsule", {"radiusBottom": 0.2, "radiusTop": 0.2, "height": 3}, (0.4, 3.4, 0.4)),
    ("capsule", {"radius": 0.2, "height": 3}, (0.4, 3, 0.4)),
    ("capsule", {"radius": 0.2, "height": 0.4}, (0.4, 0.4, 0.4)),
    ("cylinder", {}, (1, 2, 1)),
    ("cylinder", {"radius": 2, "height": 1}, (4, 1, 4)),
    ("cylinder", {"radiusBottom": 2, "radiusTop": 0, "height": 1}, (4, 1, 4)),
]


@pytest.mark.parametrize("spelling", ["new", "older", "shape on the node"])
@pytest.mark.parametrize(("kind", "sizes", "extents"), SIZES)
def test_shapes_have_their_sizes(draft, void, spelling, kind, sizes, extents):
    if spelling == "new":
        node(draft, "it", collider=shape(draft, kind, **sizes))
    elif spelling == "older":
        node(draft, "it", old_shape(draft, kind, **sizes))
    else:
        node(draft, "it", {"OMI_physics_shape": shape(draft, kind, **sizes)})

    it = load_gltf(draft.write()).find("it")

    assert np.ptp(it.get_bounds(), axis=0) == near(extents, 1e-6)
    if kind == "capsule":
        wanted = SphereCollider if extents[0] == extents[1] else CapsuleCollider
        assert type(it.get_colliders()[0]) is wanted


@pytest.mark.parametrize("kind", ["convex", "hull", "trimesh"])
def test_meshes(draft, void, kind):
    node(draft, "it", collider=shape(draft, kind, mesh=draft.mesh()))

    (collider,) = load_gltf(draft.write()).find("it").get_colliders()

    assert collider.approximation == ("trimesh" if kind == "trimesh" else "convex_hull")


@pytest.mark.parametrize("wrapped", [True, False])
@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        *((name, "dynamic") for name in ("dynamic", "rigid", "vehicle")),
        *((name, "kinematic_velocity") for name in ("kinematic", "character")),
        ("static", "static"),
    ],
)
def test_a_body_is_one_with_all_its_shapes(draft, void, wrapped, kind, wanted):
    shapes = [node(draft, name, collider=shape(draft, "box")) for name in "ab"]
    group = node(draft, "group", collider={"shape": -1}, children=shapes[1:])
    motion = {"motion": {"type": kind}} if wrapped else {"type": kind}
    node(draft, "it", {BODY: motion}, children=[shapes[0], group])

    level = load_gltf(draft.write())

    assert (void.bodies, void.bodies[0].type) == ((level.find("it"),), wanted)
    assert [each.name for each in void.bodies[0].get_colliders()] == ["a", "b"]


def test_a_static_body_rides_on_a_moving_one_above_it(draft, void):
    deck = body(draft, "deck", "static", translation=[0, 5, 0])
    body(draft, "ship", motion={"linearVelocity": [2, 0, 0]}, children=[deck])
    level = load_gltf(draft.write())

    run(void, 1)

    assert level.find("deck").world_position.tolist() == near([2, 5, 0], 0.04)
    assert level.find("ship").mass == 1


@pytest.mark.parametrize(
    ("motion", "inertia"),
    [
        ({}, np.eye(3) / 6),
        ({"inertiaDiagonal": [0, 0, 0]}, np.eye(3) / 6),
        ({"inertiaDiagonal": [0, 0.2, 0]}, np.diag((1 / 6, 0.2, 1 / 6))),
        (
            {"inertiaDiagonal": [2, 3, 4], "inertiaOrientation": turn(Z, math.pi / 2)},
            np.diag((3, 2, 4)),
        ),
        ({"inertiaTensor": [0] * 9}, np.eye(3) / 6),
        ({"inertiaTensor": [3, 1, 0, 1, 3, 0, 0, 0, 5]}, [(3, 1, 0), (1, 3, 0), (0, 0, 5)]),
    ],
)
def test_a_body_weighs_one_kilogram_and_a_zero_moment_is_computed(draft, void, motion, inertia):
    body(draft, "it", collider=shape(draft, "box"), motion=motion)

    found = load_gltf(draft.write()).find("it").get_mass_properties()

    assert found.mass == 1
    axes = Rotation.from_quat(found.principal_axes.tolist()).as_matrix()
    assert axes * found.inertia.tolist() @ axes.T == near(np.array(inertia), 1e-5)


def test_the_centre_of_mass_is_the_origin_wherever_the_shapes_are(draft, void):
    child = node(draft, "far", collider=shape(draft, "box"), translation=[2, 0, 0])
    node(draft, "it", motion={}, children=[child])

    found = load_gltf(draft.write()).find("it").get_mass_properties()

    assert found.center_of_mass.tolist() == [0, 0, 0]


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -2, 2), (-1, -1, 1)])
def test_velocities_are_in_the_axes_of_the_scene(draft, void, scale):
    motion = {"linearVelocity": [1, 2, 3], "angularVelocity": [4, 5, 6]}
    child = body(draft, "it", motion=motion, rotation=turn(X, 1), scale=scale)
    draft.node("above", rotation=turn(Y, 2), children=[child])

    it = load_gltf(draft.write()).find("it")

    assert [*linear(it), *angular(it)] == near([1, 2, 3, 4, 5, 6], 1e-5)


def test_materials_and_filters(draft, gravity):
    rubber = listed(draft, BODY, "physicsMaterials", {"restitution": 0.7, "dynamicFriction": 0.2})
    shy = {"collisionSystems": ["shy"], "notCollideWithSystems": ["shy"]}
    rules = {
        "physicsMaterial": rubber,
        "collisionFilter": listed(draft, BODY, "collisionFilters", shy),
    }
    none = dict.fromkeys(rules, -1)
    body(draft, "floor", "static", shape(draft, "box", size=[9, 1, 9]) | rules)
    body(draft, "ghost", collider=shape(draft, "sphere") | rules, translation=[2, 1, 0])
    body(draft, "ball", collider=shape(draft, "sphere") | none, translation=[0, 1, 0])
    level = load_gltf(draft.write())

    run(gravity, 1)

    material = level.find("floor shape").material
    assert (material.restitution, material.friction) == (0.7, 0.2)
    assert (level.find("ghost").position.y < -3, level.find("ball").position.y) == (True, near(1))


def area_of(draft, spelling, **keys):
    """A trigger of two cubes at x = ±2, one of them below a plain node."""
    is_old = spelling in ("trigger body", "isTrigger")
    cubes = [
        node(
            draft,
            "cube",
            old_shape(draft, "box", isTrigger=spelling == "isTrigger"),
            translation=[x, 0, 0],
        )
        if is_old
        else node(draft, "cube", trigger=shape(draft, "box"), translation=[x, 0, 0])
        for x in (-2, 2)
    ]
    own = (
        {"type": "trigger"}
        if is_old
        else {"trigger": {"nodes": cubes} if spelling == "nodes" else {}}
    )
    children = [cubes[0], draft.node("between", children=cubes[1:])]
    node(draft, "area", {BODY: own, **keys}, children=children)


@pytest.mark.parametrize("spelling", ["nodes", "bare", "trigger body", "isTrigger"])
def test_a_trigger_takes_the_shapes_below_it(draft, void, spelling):
    area_of(draft, spelling)
    area = load_gltf(draft.write()).find("area")
    balls = [ball(0.1, position=(x, 0, 0)) for x in (-2, 0, 2)]

    void.step()

    assert (void.triggers, void.bodies) == ((area,), tuple(balls))
    assert area.get_overlapping_bodies() == balls[::2]


def test_a_lone_shape_that_is_a_trigger(draft, void):
    node(draft, "gate", old_shape(draft, "box", isTrigger=True))

    assert (load_gltf(draft.write()).find("gate"),) == void.triggers
    assert void.bodies == ()


def joined(draft, *limits):
    post = body(draft, "post", "static")
    joint = {"joint": listed(draft, JOINT, "physicsJoints", {"limits": limits})}
    pin = node(draft, "pin", {JOINT: joint | {"connectedNode": post}})
    body(draft, "bob", children=[pin], motion={"angularVelocity": [1, 1, 1]})
    return load_gltf(draft.write())


@pytest.mark.parametrize("stiffness", [None, 0.3, 1])
def test_a_limit_may_have_both_kinds_of_axes_and_is_hard_up_to_one(draft, gravity, stiffness):
    axes = {"linearAxes": [0, 1, 2], "angularAxes": [0, 1, 2]}
    bob = joined(draft, axes | {"min": 0, "max": 0, "stiffness": stiffness}).find("bob")

    run(gravity, 1)

    assert [*bob.position, *angular(bob)] == near([0] * 6, 1e-3)


def test_a_greater_stiffness_is_a_spring(draft, gravity):
    limit = {"linearAxes": [0, 1, 2], "min": 0, "max": 0, "stiffness": 100, "damping": 20}
    level = joined(draft, limit)

    run(gravity, 2)

    assert level.find("pin").limits == SoftLimits(0, 0, 100, 20)
    assert level.find("bob").position.y == near(-9.81 / 100)


@pytest.mark.parametrize(("first", "second", "stop"), [(1, 3, 2), (3, 1, 0.5), (1, -1, 2)])
def test_the_older_joint_measures_b_from_a_along_its_own_axes(draft, void, first, second, stop):
    body(draft, "slider", motion={"linearVelocity": [1, 2, 0]})
    body(draft, "rail", "static", translation=[9, 9, 9])
    fixed = {"linearAxes": [0, 1, 2], "angularAxes": [0, 1, 2], "stiffness": 1}
    free = {"linearAxes": [0], "lowerLimit": -2, "upperLimit": 0.5}
    constraints = [listed(draft, JOINT, "constraints", each) for each in (fixed, free)]
    joint = {"nodeA": first, "nodeB": second, "constraints": constraints}
    node(draft, "joint", {JOINT: joint}, rotation=turn(Z, math.pi / 2))
    slider = load_gltf(draft.write()).find("slider")

    run(void, 2)

    assert slider.position.tolist() == near([0, stop, 0], 0.01)


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ({"type": "directional"}, (0, -9.81 - 4, 0)),
        ({"type": "directional", "directional": {"direction": [0, 0, 1]}}, (0, -9.81, 4)),
        ({"type": "point", "stop": True}, (-4, 0, 0)),
        ({"type": "point", "point": {"unitDistance": 1}, "stop": True}, (-1, 0, 0)),
    ],
)
def test_a_trigger_with_gravity_is_a_force_field(draft, gravity, field, wanted):
    area_of(draft, "bare", **{GRAVITY: field | {"gravity": 4}})
    assert type(load_gltf(draft.write()).find("area")) is ForceField
    inside, beyond = ball(0.1, position=(2, 0, 0)), ball(0.1, position=(5, 0, 0))

    gravity.step()

    assert inside.get_gravity().tolist() == near(wanted, 0.02)
    assert beyond.get_gravity().tolist() == near((0, -9.81, 0))


def test_a_gravity_trigger_without_a_shape_acts_nowhere(draft, gravity):
    node(draft, "area", {GRAVITY: {"type": "point", "gravity": 4, "stop": True}}, trigger={})
    load_gltf(draft.write())
    stone = ball(position=(2, 0, 0))

    run(gravity, 1)

    assert linear(stone).tolist() == near((0, -9.81, 0))


@pytest.mark.parametrize("gap", [0.5, 3])
def test_gravity_triggers_that_would_hide_each_other_get_a_warning(draft, void, recwarn, gap):
    field = {GRAVITY: {"type": "directional", "gravity": 4, "stop": True}}
    for x in 0, gap:
        node(draft, "area", field, trigger=shape(draft, "box"), translation=[x, 0, 0])

    load_gltf(draft.write())

    assert ["they add up" in str(each.message) for each in recwarn] == [True] * (gap < 1)


UNMAPPED = {
    "gravity of the type 'disc'": lambda d: node(
        d, "odd", {GRAVITY: {"type": "disc", "gravity": 1}}, trigger=shape(d, "box")
    ),
    "gravity without a trigger": lambda d: node(d, "odd", {GRAVITY: {"type": "point"}}),
    "OMI_vehicle_wheel": lambda d: node(d, "odd", {"OMI_vehicle_wheel": {}}),
    "body of the type 'soft'": lambda d: node(d, "odd", motion={"type": "soft"}),
    "shape of the type 'ray'": lambda d: node(d, "odd", collider=shape(d, "ray")),
    "velocity on a static": lambda d: body(d, "odd", "static", motion={"linearVelocity": X}),
}


@pytest.mark.parametrize("what", UNMAPPED)
def test_what_cannot_be_mapped_is_named(draft, void, what):
    body(draft, "ball")
    UNMAPPED[what](draft)

    with pytest.raises(FormatError, match=rf"\(odd\) has .*{what}"):
        load_gltf(draft.write())
    assert (void.bodies, void.triggers) == ((), ())
    with pytest.warns(PhysicsWarning, match=rf"{what}.*left out.*odd"):
        assert load_gltf(draft.write(), strict=False).find("ball").mass == 1
    void.step()


def test_a_flaw_names_its_place_in_the_files_own_tables(draft, void):
    body(draft, "ball", collider=shape(draft, "sphere", radius=-1))

    with pytest.raises(FormatError, match=r"OMI_physics_shape\.shapes\[0\].*radius"):
        load_gltf(draft.write())


def test_a_node_with_both_kinds_of_physics_has_that_of_khronos(draft, void):
    both = {PHYSICS: {"motion": {"mass": 7}, "collider": BALL}}
    node(draft, "both", both, motion={"mass": 3}, collider=shape(draft, "box"))
    body(draft, "other", motion={"mass": 2})

    load_gltf(draft.write())

    assert [(each.mass, len(each.get_colliders())) for each in void.bodies] == [(7, 1), (2, 1)]


def named(objects):
    return [each.name for each in objects]


@outside
def test_the_hanging_rope(gravity):
    end = load_gltf(sample("omi_hanging_rope.gltf")).find("RopeSegmentBottom")

    assert [each.mass for each in gravity.bodies if each.type == "dynamic"] == [1, 1, 1]
    assert len(gravity.joints) == 3
    for _ in range(300):
        gravity.step()
        assert (end.world_position - (0, 1.25, 0)).length < 1.13


@outside
def test_the_slider_of_2023(gravity):
    slider = load_gltf(sample("omi_2023_slider_ball.gltf")).find("Ball")

    assert gravity.run_until(lambda: linear(slider).x < 0.5, 3) == near(1.75, 0.04)
    run(gravity, 1)
    assert slider.world_position.tolist() == near([1, 0, 0], 0.01)


@outside
@pytest.mark.parametrize(
    ("name", "bodies", "triggers"),
    [
        (
            "indirect_children",
            {f"Kinematic{way}": "kinematic_velocity" for way in ("Direct", "Indirect", "SameNode")},
            ["TriggerDirect", "TriggerIndirect", "TriggerSameNode"],
        ),
        ("compound_trigger", {}, ["CompoundTriggerL", "SeparateTrigger"]),
        ("triggers", {"Floor": "static", "Cube": "dynamic"}, ["Triggers", "Standalone"]),
    ],
)
def test_the_samples_of_triggers(gravity, name, bodies, triggers):
    quietly(load_gltf, sample(f"omi_{name}.gltf"))

    assert {each.name: each.type for each in gravity.bodies} == bodies
    assert all(len(each.get_colliders()) == 1 for each in gravity.bodies)
    assert all(each.mass == 1 for each in gravity.bodies if each.type == "dynamic")
    assert named(gravity.triggers) == triggers
    assert all(each.get_bounds() for each in gravity.triggers)


@outside
@pytest.mark.parametrize(
    "name",
    [
        *(f"omi_{name}.gltf" for name in ("hanging_rope", "2023_slider_ball", "triggers")),
        *("omi_indirect_children.gltf", "omi_compound_trigger.gltf", "skinned_draco.gltf"),
        *("van_draco.gltf", "van_meshopt.glb", "van_meshopt_khr.glb"),
    ],
)
def test_the_command_simulates_each_sample(capsys, name):
    assert main(["simulate", str(sample(name)), "--seconds", "0.5"]) == 0
    assert capsys.readouterr().out.startswith("Simulated 0.5 s")
