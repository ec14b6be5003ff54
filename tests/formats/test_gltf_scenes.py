"""The sample scenes behave as mechanics says, also after a save and a load."""

import json
import math

import numpy as np
import pytest
from formats.gltf_files import SCENES, quietly, sample
from samples import outside
from support import G, angular, linear, near, run

from drawcall_physics import Collider, RigidBody, Trigger, load_gltf, save_gltf


def as_authored(path, make_world, folder):
    make_world(fixed_delta=1 / 240)
    return quietly(load_gltf, path)


def saved_again(path, make_world, folder):
    save = folder / "saved.glb"
    quietly(save_gltf, as_authored(path, make_world, folder), save)
    return as_authored(save, make_world, folder)


class Loaded:
    """A scene in its world. `scene["Ball"]` is the node of that name."""

    def __init__(self, root):
        self.root = root
        self.world = next(n.world for n in root.traverse() if isinstance(n, RigidBody | Trigger))

    def __getitem__(self, name):
        return self.root.find(name)

    def run(self, seconds):
        run(self.world, seconds)
        return self

    def track(self, seconds, read):
        """What `read()` gives after each step."""
        steps = round(seconds / self.world.fixed_delta)
        return np.array([(self.world.step(), read())[1] for _ in range(steps)])

    def heights(self, names):
        return {name: self[name].world_position.y for name in names}

    def top(self, x, z):
        return self.world.raycast((x, 10, z), (0, -1, 0)).point.y


@pytest.fixture(params=[as_authored, saved_again], ids=lambda route: route.__name__)
def load(request, make_world, tmp_path):
    """Loads a sample into a new world, by each of the routes."""
    return lambda name: Loaded(request.param(sample(name), make_world, tmp_path))


@outside
@pytest.mark.parametrize("name", SCENES)
def test_every_object_is_there(load, name):
    listed = json.loads(sample("expected.json").read_text())
    (expected,) = (value for key, value in listed.items() if key.endswith(f"/{name}"))
    scene = load(name)
    types = [body.type for body in scene.world.bodies]
    counts = {body: len(body.get_colliders()) for body in scene.world.bodies}
    sensors = sum(isinstance(n, Collider) for n in scene.root.traverse()) - sum(counts.values())
    # A decomposed mesh is saved as its pieces.
    solids = sum(min(n, 1) if body.name == "DynamicTray" else n for body, n in counts.items())

    assert types.count("dynamic") == expected["dynamic_bodies"]
    assert types.count("kinematic_velocity") == expected["kinematic_bodies"]
    assert solids == expected["collider_nodes"] - (name == "shapes.gltf")  # one has zero scale
    assert sensors == expected["triggers"] - expected["compound_triggers"]
    assert len(scene.world.joints) == expected["joints"]


def test_velocities_are_in_node_space_and_nested_bodies_are_independent(load):
    scene = load("motion.gltf").run(1)

    assert linear(scene["Coaster"]) == near((0, 2, 0))
    assert scene["Turntable"].world_position == near((8, 0, 0))
    assert scene["Turntable"].quaternion == near((0, math.sin(0.25), 0, math.cos(0.25)))
    assert scene["Carrier"].world_position == near((16, 0, 1))
    assert scene["Dropped"].world_position == near((16, -2 - G / 2, 0), 0.01)
    assert scene["Lopsided"].world_center_of_mass == near((20.5, 0, 0))
    assert scene["Lopsided"].world_position == near((21, 0, 0))
    assert scene["Bare"].world_position == near((26, -G / 2, 0), 0.01)
    assert scene.run(1)["Riser"].world_position == near((4, G / 2, 0))


def test_zero_mass_and_moments_are_infinite(load):
    scene = load("motion.gltf")
    wheel = scene["Flywheel"]
    wheel.apply_impulse((50, 50, 50))
    wheel.apply_angular_impulse((50, 50, 2))
    scene.run(1)

    assert wheel.world_position == near((12, 0, 0))
    assert angular(wheel) == near((0, 0, 4))


def test_shapes_rest_at_their_heights(load):
    scene = load("shapes.gltf").run(3)
    heights = {"Cone": 0.5, "Frustum": 0.3, "Skittle": 0.9, "Ellipsoid": 0.25, "Mirrored": 0.5}
    heights |= {"DefaultSphere": 0.5, "Through": 0.25, "OnShelf": 1.25, "OffShelf": 0.25}

    assert scene.heights(heights) == near(heights)
    assert scene.top(6.5, 5) == near(2.457)


@pytest.mark.parametrize("name", ["trays_mesh.gltf", "trays_node.gltf"])
def test_trays_hold_their_balls(load, name):
    heights = {"StaticTrayBall": 0.45, "HullTrayBall": 1.25, "MirroredTrayBall": 0.65}
    heights |= {"DynamicTrayBall": 0.45, "DynamicTray": 0}

    assert load(name).run(3).heights(heights) == near(heights)


def test_restitution_rules_take_precedence_in_order(load):
    scene = load("materials.gltf")
    names = "MinBeatsMax", "AverageBeatsMax", "MaxBeatsMultiply", "OnlyOneSet"
    scene.run(math.sqrt(2 * 2 / G))
    heights = scene.track(0.7, lambda: list(scene.heights(names).values()))

    assert heights.max(axis=0) - 0.25 == near([0.32, 0.72, 1.28, 1.28], 0.03)


def test_friction_multiplies_and_static_friction_holds(load):
    scene = load("materials.gltf")
    start = scene["Sticker"].world_position
    scene.run(2)

    assert scene["Puck"].world_position.x + 4 == near(2.039, 0.02)
    assert scene["Sticker"].world_position == near(start)


def test_filters_need_one_shared_system(load):
    scene = load("filters.gltf").run(2)
    heights = {"Red": 2.25, "Blue": 0.25, "Pin": 1.75}

    assert scene.heights(heights) == near(heights)
    assert linear(scene["Green"]).y == near(-2 * G)


def test_limits_hold_bodies_where_they_end(load):
    heights = {"Rope": 3.5, "Slider": 4.25, "Soft": 4.402, "Cone": 5.866, "Offset": 4}
    heights |= {"PassesPost": 3.5, "HitsPost": 5.75}

    assert load("joints.gltf").run(5).heights(heights) == near(heights)


def test_five_locks_make_a_pendulum_and_two_axes_a_tube(load):
    scene = load("joints.gltf")
    rows = scene.track(7, lambda: (scene["Pendulum"].position.x, *scene["Tube"].position))
    crossings = np.flatnonzero((rows[:-1, 0] > 0) & (rows[1:, 0] <= 0))
    reach = np.linalg.norm(rows[:, 1:] - (20, 5, 0), axis=1)

    assert np.diff(crossings).mean() * scene.world.fixed_delta == near(2.011)
    assert reach.max() == near(0.5)
    assert rows[:, 1].min() < 19.9


def test_drives_reach_their_targets(load):
    scene = load("drives.gltf").run(0.2)
    assert angular(scene["Motor"]) == near((0, 2 * (1 - math.exp(-1)), 0), 0.01)
    assert linear(scene.run(0.8)["Weak"]) == near((2, 0, 0))

    heights = {"ForceSpring": 0.902, "AccelSpring": 0.975}
    assert scene.run(2).heights(heights) == near(heights, 0.001)
    assert angular(scene["Motor"]) == near((0, 2, 0))
    assert angular(scene["Reversed"]) == near((0, -2, 0))


def test_triggers_report_on_time(load):
    scene = load("triggers.gltf")
    world, heard = scene.world, {}

    def hear(name, body):
        heard.setdefault((name, body.name), []).append(world.time)

    for name in ("Gate", "Finish", "Deaf", "Feeler"):
        for subscribe in (scene[name].on_enter, scene[name].on_exit):
            subscribe(lambda event, name=name: hear(name, event.body))
    scene["Cart"].on_contact_begin(lambda event: hear("Cart", event.other_body))
    scene.run(2.5)

    assert heard == {
        ("Gate", "Ball"): near([0.749, 1.129], 0.01),
        ("Finish", "Ball"): near([1.257, 1.373], 0.01),
        ("Feeler", "Crate"): near([1.0], 0.01),
        ("Cart", "Crate"): near([2.25], 0.01),
    }
    assert linear(scene["Ball"]).y == near(-2.5 * G)


@outside
def test_balls_come_down_in_the_pit(load):
    scene = load("ball_pit.glb").run(4)
    places = [body.world_position for body in scene.world.bodies if body.type == "dynamic"]
    inside = [place.y for place in places if max(abs(place.x), abs(place.z)) < 4]

    assert inside
    assert inside == near([0.55] * len(inside))


@outside
def test_a_compound_trigger_is_one_volume_without_its_unlisted_child(load):
    scene = load("compound_trigger.gltf").run(0.1)

    def triggers_at(*point):
        return [hit.trigger.name for hit in scene.world.overlap_point(point, include_triggers=True)]

    assert triggers_at(2, 0, 0) == triggers_at(0, 3, 0) == ["CompoundTriggerL"]
    assert triggers_at(2, 2, 0) == []
    assert triggers_at(0, 0, 4) == ["SeparateTrigger"]


@outside
def test_a_triangle_mesh_stops_a_ray(load):
    assert load("concave_trimesh.gltf").top(0, 0) == near(0.5)


@outside
def test_a_hull_comes_from_a_node_outside_the_scene(load):
    scene = load("convex_hull.gltf")
    (body,) = scene.world.bodies
    body.set_type("dynamic")

    assert body.mass == pytest.approx(4 * 1000, rel=1e-4)
    assert scene["Geometry"] is None


@outside
def test_a_thrown_sphere_keeps_its_spin(load):
    body = load("dynamic_with_velocity.gltf").run(1)["DynamicWithVelocity"]

    assert body.world_position == near((1, 2 - G / 2, 3), 0.01)
    assert angular(body) == near((4, 5, 6))


@outside
def test_the_rope_swings_within_its_length(load):
    scene = load("hanging_rope.gltf")
    places = scene.track(5, lambda: scene["RopeSegmentBottom"].world_position)

    assert np.linalg.norm(places - (0, 1.25, 0), axis=1).max() < 1.12 + 0.005
    assert places[:, 0].max() > 0.5


@outside
def test_shapes_belong_to_the_nearest_owner_at_any_depth(load):
    scene = load("indirect_children.gltf").run(1)

    for x, name in ((0, "KinematicDirect"), (-2, "KinematicIndirect"), (2, "KinematicSameNode")):
        assert [hit.body for hit in scene.world.overlap_point((x, 0.4, 0))] == [scene[name]]
        (hit,) = scene.world.overlap_point((x, 0.4, -2), include_triggers=True)
        assert hit.kind == "trigger"


@outside
def test_pendulums_collide_and_stay_on_their_arcs(load):
    scene = load("pendulum_balls.glb")
    places = scene.track(5, lambda: [scene[f"Ball{n}"].world_position for n in (2, 1, 3)])
    pivots = [(x, 0.9, 0) for x in (-0.45, 0, 0.45)]

    assert np.linalg.norm(places - pivots, axis=2) == near(1.15)
    assert places[..., 2] == near(0)
    assert np.ptp(places[:, 1, 0]) > 0.1  # the middle one starts at rest


@outside
def test_joined_capsules_land_together(load):
    scene = load("simple_joint.glb")
    frames = scene["PinJoint"], scene["BodyBJointAttachment"]

    def gap():
        return (frames[0].world_position - frames[1].world_position).length

    assert scene.track(math.sqrt(2 * (0.6 - 0.175) / G), gap) == near(0)
    assert scene["BodyB"].world_position.y == near(0.125 + 0.05)
    # The other capsule's centre is past the floor's edge, so they do not stay there.
    assert scene.track(0.02, lambda: scene["BodyB"].world_position.y).min() > 0.175 - 0.005
    assert scene.track(2, gap) == near(0)


@outside
def test_the_ball_slides_through_its_rail_to_the_limit(load):
    scene = load("slider_ball.gltf")
    ball = scene["Ball"]

    assert scene.run(1).world.time == near(1)
    assert ball.world_position == near((0.25, 0, 0))
    assert scene.run(0.75)["Ball"].world_position == near((1, 0, 0))
    assert scene.run(1)["Ball"].world_position == near((1, 0, 0))
    assert ball.quaternion == near((0, 0, 0, 1))
