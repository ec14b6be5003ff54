"""Deformables among the other nodes: queries, events, fields, joints, characters and robots."""

import math

import numpy as np
import pytest
from fabrics import KINDS, deformable, framed, hang, momentum_of
from robots import carriage
from support import G, ball, box, floor, linear, near, run, settle, turn, zone
from sweeps import sweep

from drawcall_physics import (
    Attachment,
    BoxCollider,
    BoxGeometry,
    Character,
    CollisionGroups,
    FixedJoint,
    ForceField,
    PhysicsMaterial,
    RigidBody,
    Rope,
    SoftBody,
    SphereGeometry,
    Vehicle,
    Water,
)

X, Y, Z = np.eye(3)
each_kind = pytest.mark.parametrize("kind", KINDS)
TOPS = {"rope": 0.01, "cloth": 0, "cube": 0.25, "ball": 0.25}


@each_kind
@pytest.mark.parametrize("steps", [None, 0, 3])
def test_queries_find_it(void, kind, steps):
    material = PhysicsMaterial(friction=0.3)
    node = deformable(kind, material=material, collision_groups=CollisionGroups(2))
    if steps is not None:
        void.update(steps / 60)
    ray, top = ((0.001, 2, 0), (0, -1, 0)), TOPS[kind]
    (hit,) = void.raycast_all(*ray)
    assert (hit.kind, hit.body, hit.collider, hit.material) == ("body", node, node, material)
    assert hit.point == near((0.001, top, 0), 1e-3)
    assert hit.normal == near((0, 1, 0), 0.1)
    assert void.raycast(*ray, against="meshes").body is node
    assert void.raycast_many(*ray).body_ids.tolist() == [node.id]
    assert void.shape_cast(SphereGeometry(0.1), *ray).distance == near(1.9 - top, 1e-3)
    assert void.closest_point(ray[0]).distance == near(2 - top, 1e-3)
    assert [one.body for one in void.overlap(BoxGeometry(), (0, 0, 0))] == [node]
    assert void.raycast(*ray, exclude_bodies=[node]) is None
    assert void.raycast(*ray, collision_groups=CollisionGroups(filter=1)) is None
    assert len(void.debug_lines().segments) >= 12
    node.set_enabled(False)
    assert void.raycast(*ray) is None
    node.set_enabled(True)
    node.dispose()
    assert void.raycast(*ray) is None


@each_kind
def test_triggers_and_contacts_name_it(world, kind):
    ground, gate, log = floor(), zone(1, position=(0, 1.5, 0)), []
    node = deformable(kind, position=(0, 2.6, 0), linear_damping=2)
    gate.on_enter(lambda event: log.append(("enter", event.body, gate.overlaps(node))))
    gate.on_exit(lambda event: log.append(("exit", event.body, gate.overlaps(node))))
    node.on_contact_begin(lambda event: log.append(("begin", event.body, event.other_body)))
    ground.on_contact_end(lambda event: log.append(("end", event.body, event.other_body)))
    world.run_until(lambda: len(log) == 3, 5)
    assert log == [("enter", node, True), ("exit", node, False), ("begin", node, ground)]
    run(world, 1.5)
    (contact,) = ground.get_contacts()
    assert contact.normal == near((0, -1, 0), 0.02)
    assert contact.impulse == pytest.approx(node.mass * G / 60, rel=0.1)
    assert contact.points[0].other_collider is node
    log.clear()
    node.dispose()
    assert log == [("end", ground, node)]


def test_two_deformables_hear_of_each_other(world):
    net, _ = framed(1.5, 8)
    cube, events = deformable("cube", 0.6, mass=0.3, position=(0.03, 0.3, 0.02)), []
    world.on_contact_begin(events.append)
    run(world, 0.3)
    assert (events[0].body, events[0].other_body) == (net, cube)
    assert events[0].normal == near((0, -1, 0), 0.3)
    assert events[0].impulse > 0


@pytest.mark.parametrize("way", ["groups", "ignore", "ignored", "attached"])
@pytest.mark.parametrize("kind", ["cloth", "cube"])
def test_what_is_filtered_out_wakes_it_and_lets_it_through(world, kind, way):
    ground = floor()
    node = deformable(kind, position=(0, TOPS[kind] + 0.01, 0), linear_damping=2)
    settle(world, node)
    match way:
        case "groups":
            node.set_collision_groups(CollisionGroups(filter=0))
        case "ignore":
            node.ignore_collisions(ground)
        case "ignored":
            ground.ignore_collisions(node)
        case "attached":
            Attachment(ground, node, 0)
    run(world, 1)
    assert node.world_center_of_mass.y < -0.2


@pytest.mark.parametrize("kind", ["rope", "cloth", "cube"])
@pytest.mark.parametrize("cause", ["dispose", "teleport", "disable", "gravity", "blow", "field"])
def test_it_sleeps_and_wakes(world, kind, cause):
    ground = floor()
    node = deformable(kind, position=(0, TOPS[kind] + 0.02, 0), linear_damping=2, mass=1)
    settle(world, node)
    before, was = node.world_center_of_mass, node.get_positions()
    run(world, 0.5)
    assert (node.get_positions() == was).all()
    assert world.stats.awake_bodies == 0
    {
        "dispose": ground.dispose,
        "teleport": lambda: ground.teleport(position=(0, -1, 0)),
        "disable": lambda: ground.set_enabled(False),
        "gravity": lambda: world.set_gravity((0, G, 0)),
        "blow": lambda: box((0.3, 1, 2), mass=50, position=(-1, 0.5, 0), velocity=(6, 0, 0)),
        "field": lambda: ForceField(gravity=(0, 2 * G, 0)).add(BoxCollider((4, 4, 4))),
    }[cause]()
    run(world, 0.5)
    assert (node.world_center_of_mass - before).length > 0.01


@pytest.mark.parametrize("holder", ["static", "kinematic", "kinematic_velocity", "character"])
def test_it_follows_what_it_is_tied_to(world, holder):
    floor(position=(0, -2, 0))
    body = Character(position=(0, -2, 0)) if holder == "character" else RigidBody(type=holder)
    rope = Rope([(0, 0, 0), (0, -1, 0)], segments=8, linear_damping=3)
    Attachment(body, rope, 0)
    settle(world, rope)
    start = body.position
    for _ in range(30):
        match holder:
            case "character":
                body.move((1, 0, 0))
            case "kinematic_velocity":
                body.set_velocity(linear=(1, 0, 0))
            case _:
                body.position += (1 / 60, 0, 0)
        world.step()
    assert (body.position - start).x > 0.3
    assert rope.get_positions()[0] == near(body.position - start, 0.02)


@pytest.mark.parametrize("how", ["dispose", "disable", "body off", "retype"])
def test_an_attachment_lets_go(world, how):
    rope, pin, weight = hang(1, linear_damping=2)
    lower = world.attachments[0]
    run(world, 3)
    {
        "dispose": lower.dispose,
        "disable": lambda: lower.set_enabled(False),
        "body off": lambda: weight.set_enabled(False),
        "retype": lambda: (weight.set_type("static"), world.step(), weight.dispose()),
    }[how]()
    run(world, 3)
    assert pin.get_reaction().force.y == pytest.approx(rope.mass * G, rel=0.03)
    assert lower.disposed == (how in ("dispose", "retype"))
    assert (weight.position.y < -3) == (how in ("dispose", "disable"))


def test_a_measured_joint_feels_the_rope_that_hangs_from_it(make_world):
    world = make_world(sleep=False)
    hook = box((0.2, 0.2, 0.2), position=(0, 0.1, 0))
    weld = FixedJoint(None, hook, break_force=200)
    rope, pin, weight = hang(5, linear_damping=2)
    pin.dispose()
    Attachment(hook, rope, 0)
    run(world, 4)
    assert weld.get_reaction().force.y == pytest.approx(6.2 * G, rel=0.03)
    weight.set_constant_force((0, -200, 0))
    run(world, 0.5)
    assert weld.broken
    assert hook.position.y < -1


@sweep(3)
def test_a_robot_feels_the_load_on_its_rope(world, draw):
    load, own = draw(3, 0.3, 10), draw(2, 0.1, 5)
    robot = carriage(own, axis="y", position=(0, 0.1, 0))
    robot.set_gains(stiffness=1000, damping=200)
    rope, pin, weight = hang(load, 1, linear_damping=2)
    pin.dispose()
    Attachment(robot.links["carriage"], rope, 0)
    robot.set_targets(0.3)
    run(world, 2)
    sag = (own + load + 0.2) * G / 1000
    assert 0.3 - robot.get_positions()[0] == pytest.approx(sag, rel=0.03)
    assert weight.position.y == near(0.3 - sag - 1.1, 0.01)


def test_a_robot_presses_a_soft_block_and_feels_it(world):
    floor(material=PhysicsMaterial(friction=0, friction_combine="min"))
    block = SoftBody(BoxGeometry(0.2, 0.2, 0.2), mass=0.5, poisson_ratio=0, position=(0, 0.102, 0))
    robot = carriage(1, axis="y", size=(0.4, 0.1, 0.4), position=(0, 0.26, 0))
    robot.set_gains(damping=200)
    robot.set_targets(efforts=-200)
    run(world, 1.5)
    assert robot.get_contact_forces()[0] == pytest.approx((0, 200 + G, 0), abs=10)
    assert 0.2 - np.ptp(block.get_positions()[:, 1]) == pytest.approx(210 / 2e4, rel=0.15)
    robot.dispose()
    run(world, 0.5)
    assert np.ptp(block.get_positions()[:, 1]) == near(0.2, 0.002)


@sweep(3)
@pytest.mark.parametrize("is_asleep", [False, True])
def test_a_character_pushes_a_curtain_aside(world, draw, is_asleep):
    floor()
    curtain = deformable("cloth", 1.6, position=(0, 1.2, 0), quaternion=turn(X, math.pi / 2))
    Attachment(None, curtain, curtain.get_positions()[:, 1] > 1.99)
    walker = Character(position=(draw(0, -0.3, 0.3), 0, -draw(1, 0.6, 2)), radius=0.3, height=1.8)
    if is_asleep:
        settle(world, curtain)
    walker.move((0, 0, draw(5, 1, 7)))
    while walker.position.z < 1:
        world.step()
        from_axis = curtain.get_positions() - np.array(walker.position)
        from_axis[:, 1] -= from_axis[:, 1].clip(0.3, 1.5)
        assert np.linalg.norm(from_axis, axis=1).min() > 0.3 - 0.01
    assert curtain.get_positions()[:, 2].max() > 1


@sweep(3)
@pytest.mark.parametrize("holder", ["static", "kinematic", "dynamic", "character"])
def test_a_teleport_takes_a_flag_along(void, draw, holder):
    body = Character() if holder == "character" else box((0.1, 0.1, 0.1), type=holder)
    flag = deformable("cloth", position=(1, 1, 0))
    Attachment(body, flag, slice(9))
    void.step(3)
    before = flag.get_positions()
    place, heading = (draw(30, -50, 50), 0, draw(0, -50, 50)), turn(Y, draw(3, 1, 3))
    body.teleport(position=place, quaternion=heading)
    void.step(3)
    assert flag.get_positions() == near(np.array([body.local_to_world(p) for p in before]))


@pytest.mark.parametrize("how", ["placed too", "while off"])
def test_a_flag_is_turned_once_with_its_pole(void, how):
    pole, flag = RigidBody(type="kinematic"), deformable("cloth", position=(1, 1, 0))
    Attachment(pole, flag, slice(9))
    void.step(3)
    before, crate = flag.get_positions(), box(position=(9, 0, 0), velocity=X)
    pole.teleport(position=(0, 0, 5), quaternion=turn(Y, 2))
    expected = np.array([pole.local_to_world(point) for point in before])
    if how == "placed too":
        flag.set_positions(expected)
    else:
        flag.set_enabled(False)
        void.step(3)
        flag.set_enabled(True)
    void.step(3)
    assert crate.position.x > 9  # so the engine ran meanwhile
    assert flag.get_positions() == near(expected)


def test_righting_a_crate_leaves_its_rope_on_the_floor(world):
    floor()
    crate = box(position=(0, 0.5, 0), quaternion=turn(Z, math.pi / 2))
    rope = Rope([(0.5, 0.01, 0), (3.5, 0.01, 0)])
    Attachment(crate, rope, 0)
    run(world, 1)
    crate.teleport(quaternion=(0, 0, 0, 1))
    run(world, 1)
    assert rope.get_positions()[:, 1].min() > -0.01


def test_a_long_frame_takes_nothing_through_a_wall_or_by_a_slack_rope(world):
    floor(position=(0, -1, 0))
    box((0.2, 2, 2), type="static", position=(1, 1.01, 0))
    platform = box((6, 0.2, 2), type="kinematic", position=(0, -0.1, 0))
    jelly, crate = deformable("cube", position=(0, 0.26, 0)), box(position=(6, -0.5, 3))
    rope = Rope([(0, -0.1, 1), (0, -0.9, 5), (6, -0.9, 5), (6, -0.9, 3.5)])
    Attachment(platform, rope, 0), Attachment(crate, rope, -1)
    run(world, 1)
    for delta in 1 / 60, 2:
        platform.position += (delta, 0, 0)
        world.update(delta)
    assert jelly.world_center_of_mass.x < 0.9
    assert crate.position.x == near(6, 0.05)


@sweep(3)
def test_a_rope_follows_its_teleported_load(world, draw):
    rope, _, load = hang(10, linear_damping=2)
    settle(world, rope)
    angle = draw(1, 0.3, 1.5)
    way = np.array((math.sin(angle), -math.cos(angle), 0))
    load.teleport(position=2.1 * way, quaternion=turn(Z, angle))
    world.step()
    assert rope.get_positions() == near(np.outer(np.linspace(0, 2, 21), way), 0.01)
    assert linear(load).length < 2 * G / 60


def test_a_long_frame_throws_nothing_that_a_crane_or_a_lift_has(world):
    crane, lift = (
        RigidBody(type="kinematic"),
        box((2, 0.2, 2), type="kinematic", position=(5, 0, 0)),
    )
    rope = Rope([(0, 0, 0), (0, -2, 0)], mass=0.5, linear_damping=2)
    load = ball(0.1, mass=5, position=(0, -2.1, 0), linear_damping=2)
    Attachment(crane, rope, 0), Attachment(load, rope, -1)
    sheet, height = deformable("cloth", position=(5, 0.11, 0)), 0
    for frame in range(200):
        delta = 1 if frame == 180 else 1 / 60
        height += delta * min(frame / 60, 1)
        crane.position, lift.position = (0, height, 0), (5, height, 0)
        world.update(delta)
        if frame >= 180:
            assert linear(load) == near((0, 1, 0), 0.05)
            assert load.position.y == near(height - 2.1, 0.03)
            assert sheet.world_center_of_mass.y == near(height + 0.1, 0.03)


def test_a_car_tows_another(world):
    floor()
    front, back = Vehicle(), Vehicle(position=(0, 0, -9))
    back.set_gear("neutral")
    rope = Rope([(0, 0.5, -2), (0, 0.5, -7)], radius=0.02, segments=10)
    Attachment(front, rope, 0)
    Attachment(back, rope, -1)
    front.set_input(throttle=0.4)
    run(world, 3)
    assert back.position.z > -8
    assert front.position.z - back.position.z == near(9, 0.1)


def test_a_belt_carries_cloth(world):
    floor(material=PhysicsMaterial(surface_velocity=(1, 0, 0)))
    cloth = deformable("cloth", position=(0, 0.01, 0))
    run(world, 1)
    assert momentum_of(cloth) / cloth.mass == near((1, 0, 0), 0.02)


def test_a_fields_wind_and_gravity_reach_it(void):
    cloth, frame = framed(squares=8, linear_damping=2, mass=1)
    ForceField(wind=(0, -5, 0), gravity=(0, -3, 0)).add(BoxCollider((4, 4, 4)))
    run(void, 2)
    assert frame.get_reaction().force.y == pytest.approx(0.6125 * 25 + cloth.mass * 3, rel=0.05)


@sweep(3)
def test_a_soft_raft_floats_at_its_draught(world, draw):
    density = draw(500, 300, 700)
    Water(drag=3).add(BoxCollider((20, 10, 20), position=(0, -5, 0)))
    raft = SoftBody(
        BoxGeometry(1, 0.4, 1), material=PhysicsMaterial(density=density), cell_size=0.2
    )
    run(world, 4)
    assert raft.world_center_of_mass.y == near(0.4 * (0.5 - density / 1000), 0.03)


@pytest.mark.parametrize("kind", ["rope", "cloth"])
def test_light_fabric_comes_to_lie_on_water(world, kind):
    Water().add(BoxCollider((20, 10, 20), position=(0, -5, 0)))
    node = deformable(kind, mass=0.1, position=(0, 0.3, 0))
    run(world, 3)
    assert node.get_positions()[:, 1] == near(0, 0.02)


def test_cloth_shields_nothing_from_a_blast(void):
    deformable("cloth", 4, position=(0, 1, 0))
    crate = ball(position=(0, 2, 0))
    assert [hit.body for hit in void.explode((0, 0, 0), radius=5, impulse=10)] == [crate]


@sweep(4)
def test_a_light_or_heavy_raft_of_one_layer_of_cells_floats_at_its_draught(world, draw):
    share, height = draw(0.05, 0.05, 0.9), draw(0.3, 0.2, 0.5)
    Water(drag=4)
    raft = SoftBody(BoxGeometry(2, height, 2), mass=share * 4000 * height, youngs_modulus=1e6)
    run(world, 5)
    assert -raft.get_positions()[:, 1].min() == near(share * height, 0.01)
