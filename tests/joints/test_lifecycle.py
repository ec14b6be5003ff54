"""Joints in the world: listing, pausing, collisions, body edits and disposal."""

import gc
import weakref

import pytest
from joints.rigs import drive, every_kind, gap, hang
from support import (
    BODY_TYPES,
    ZERO,
    G,
    X,
    Y,
    box,
    collect,
    crossings,
    linear,
    near,
    point_mass,
    run,
    settle,
    swap_collider,
    touches,
    zone,
)

from drawcall_physics import (
    BoxCollider,
    DistanceJoint,
    FixedJoint,
    Group,
    Pose,
    PrismaticJoint,
    RevoluteJoint,
    RigidBody,
    StateError,
    ValidationError,
)


def overlapping_pair(**options):
    """Two boxes on a slider, which part if they collide."""
    return PrismaticJoint(box(), box(position=(0.8, 0, 0)), axis="x", **options)


def separation(joint):
    return joint.body1.position.x - joint.body0.position.x


def test_world_lists_live_joints_in_creation_order(space, maybe_prepare):
    first, second, third = (hang(x=2 * i) for i in range(3))
    maybe_prepare()
    second.dispose()
    assert space.joints == (first, third)
    assert first.body1.id < first.id < third.body1.id < third.id
    assert space.get(third.id) is third


def test_joint_takes_its_bodies_world_and_not_the_default(make_world):
    home = make_world()
    body = box()
    default = make_world()
    joint = FixedJoint(None, body)
    run(home, 0.5)
    assert (home.joints, default.joints) == ((joint,), ())
    assert body.position == near(ZERO)


def test_joint_acts_when_it_is_out_of_the_scene_and_nobody_holds_it(gravity):
    joint = hang()
    parent = Group().add(joint)
    gravity.step()
    parent.remove(joint)
    del joint
    gc.collect()
    run(gravity, 1)
    assert gravity.bodies[0].position == near((0, -1, 0))


def test_joint_waits_for_a_half_built_body(gravity):
    body = RigidBody()
    joint = FixedJoint(None, body)
    with pytest.raises(ValidationError):
        gravity.step()
    body.add(BoxCollider())
    run(gravity, 0.5)
    assert gap(joint) < 1e-3


def test_disabled_weld_drops_its_load_and_fetches_it_back(earth):
    crate = box(position=(0, 3, 0))
    weld = FixedJoint(None, crate)
    settle(earth, crate)
    weld.set_enabled(False)
    run(earth, 3)
    assert not weld.enabled
    assert crate.position.y == near(0.5)
    weld.set_enabled(True)
    run(earth, 3)
    assert crate.position == near((0, 3, 0))


@every_kind
@pytest.mark.parametrize("release", ["disable", "dispose", "disable hook", "dispose hook"])
def test_sleeping_load_falls_when_released(gravity, kind, release):
    hook = point_mass(type="static")
    joint = hang(kind, hook)
    load = joint.body1
    settle(gravity, load)
    subject = hook if "hook" in release else joint
    subject.dispose() if "dispose" in release else subject.set_enabled(False)
    run(gravity, 1)
    assert linear(load).y == near(-G)


@pytest.mark.parametrize("paused", ["body0", "body1"])
def test_joint_and_drive_pause_while_a_body_is_disabled(space, maybe_prepare, paused):
    slider = PrismaticJoint(point_mass(), point_mass())
    drive(slider, effort=1)
    maybe_prepare()
    getattr(slider, paused).set_enabled(False)
    run(space, 1)
    assert slider.enabled
    assert [linear(body).y for body in space.bodies] == [0, 0]
    getattr(slider, paused).set_enabled(True)
    run(space, 1)
    assert [linear(body).y for body in space.bodies] == near([-1, 1])


def test_enabling_a_body_does_not_enable_its_disabled_joint(gravity):
    load = hang(enabled=False).body1
    for enabled in (False, True):
        load.set_enabled(enabled)
        run(gravity, 1)
    assert linear(load).y == near(-G)


@every_kind
@pytest.mark.parametrize("type", BODY_TYPES)
def test_joint_survives_a_change_of_type(gravity, kind, type):
    joint = hang(kind, measure=True)
    for current in ("dynamic", type, "dynamic"):
        joint.body1.set_type(current)
        run(gravity, 0.3)
    assert joint.body1.position == near((0, -1, 0))
    assert joint.get_reaction().force.y == pytest.approx(10 * G, rel=0.01)


def test_hook_made_dynamic_falls_with_its_load(gravity):
    joint = hang("fixed", point_mass(type="static"))
    settle(gravity, joint.body1)
    joint.body0.set_type("dynamic")
    run(gravity, 1)
    assert [linear(body).y for body in gravity.bodies] == near([-G, -G])


@pytest.mark.parametrize("options", [{"type": "static"}, {"mass": float("inf")}], ids=str)
def test_driven_joint_between_immovable_bodies_moves_nothing(space, options):
    slider = PrismaticJoint(None, box(**options), limits=(1, 2), measure=True)
    drive(slider, stiffness=10, model="acceleration", position=1, effort=1)
    run(space, 0.2)
    assert slider.body1.position == near(ZERO, 0)
    assert slider.get_reaction().force.length < 100


def test_joint_follows_changes_of_mass_and_colliders(gravity):
    joint = hang("revolute", measure=True)
    settle(gravity, joint.body1)
    swap_collider(joint.body1)
    joint.body1.set_mass(20)
    run(gravity, 0.3)
    assert joint.get_reaction().force.y == pytest.approx(20 * G, rel=0.01)


@pytest.mark.parametrize("type", ["static", "kinematic"])
def test_sleeping_load_follows_a_teleported_hook(gravity, type):
    joint = hang("fixed", point_mass(type=type))
    settle(gravity, joint.body1)
    joint.body0.teleport(position=X)
    run(gravity, 1)
    assert joint.body1.position == near((1, -1, 0))


def test_new_joint_wakes_a_sleeping_body(earth):
    crate = box(position=(0, 0.5, 0))
    settle(earth, crate)
    FixedJoint(None, crate, frame0=Pose(Y))
    run(earth, 1)
    assert crate.position == near(Y)


@pytest.mark.parametrize("collide", [False, True])
def test_joined_bodies_collide_only_if_asked(space, collide):
    joint = overlapping_pair(collide_connected=collide)
    log = touches(joint.body0)
    run(space, 1)
    assert (separation(joint) > 0.99, bool(log)) == (collide, collide)


@pytest.mark.parametrize("change", ["allow", "disable", "dispose", "break"])
def test_sleeping_bodies_collide_again_when_the_joint_stops_preventing_it(space, change):
    joint = overlapping_pair(break_force=10)
    first, second = space.bodies
    settle(space, first, second)
    {
        "allow": lambda: joint.set_collide_connected(True),
        "disable": lambda: joint.set_enabled(False),
        "dispose": joint.dispose,
        "break": lambda: second.apply_force((0, 100, 0)),
    }[change]()
    run(space, 1)
    assert (second.position - first.position).length > 0.99


@pytest.mark.parametrize("change", ["forbid", "new joint"])
def test_resting_contact_ends_when_a_joint_prevents_it(gravity, change):
    table, crate = box(type="static"), box(position=Y)
    slider = PrismaticJoint(table, crate, collide_connected=True)
    settle(gravity, crate)
    log = touches(crate)
    slider.set_collide_connected(False) if change == "forbid" else PrismaticJoint(table, crate)
    run(gravity, 1)
    assert log == [("end", table)]
    assert linear(crate).y == near(-G, 0.2)


def test_range_joint_lets_its_bodies_collide_if_asked(space):
    joint = DistanceJoint(box(), box(position=(0.8, 0, 0)), limits=(0.5, 3), collide_connected=True)
    run(space, 1)
    assert separation(joint) > 0.99


def test_disposing_a_joint_keeps_what_else_stops_the_pair_colliding(space):
    ignoring = overlapping_pair()
    ignoring.body0.ignore_collisions(ignoring.body1)
    first, second = space.bodies
    space.step()
    ignoring.dispose()
    run(space, 0.2)
    kept, dropped = (PrismaticJoint(first, second, axis="x") for _ in range(2))
    first.ignore_collisions(second, False)
    space.step()
    dropped.dispose()
    run(space, 0.2)
    assert separation(kept) == near(0.8)


@pytest.mark.parametrize("collide", [False, True])
def test_trigger_on_a_jointed_body_sees_its_neighbour_and_never_its_own_body(space, collide):
    region = zone(4)
    joint = RevoluteJoint(box().add(region), box(position=(1.5, 0, 0)), collide_connected=collide)
    log = crossings(region)
    run(space, 0.1)
    assert log == [("enter", joint.body1)]


def test_the_world_end_of_a_joint_is_no_body(space):
    region = zone()
    joint = FixedJoint(None, box(position=(5, 0, 0)), position=ZERO)
    space.step()
    assert space.bodies == (joint.body1,)
    assert (region.get_overlapping_bodies(), space.overlap_point(ZERO)) == ([], [])
    assert space.stats.awake_bodies == 1


@pytest.mark.parametrize("through", ["joint", "body0", "body1", "world"])
def test_disposed_joint_refuses_work_and_keeps_what_identifies_it(space, maybe_prepare, through):
    joint = RevoluteJoint(point_mass(), point_mass(), name="elbow", break_force=1)
    joint.user_data, identity = "mine", joint.id
    breaks, unsubscribe = collect(joint.on_break), joint.on_break(print)
    maybe_prepare()
    {"joint": joint, "body0": joint.body0, "body1": joint.body1, "world": space}[through].dispose()
    joint.dispose()
    unsubscribe()
    assert (joint.disposed, breaks) == (True, [])
    assert (joint.id, joint.name, joint.user_data) == (identity, "elbow", "mine")
    for call in (
        lambda: joint.set_enabled(True),
        lambda: joint.set_collide_connected(True),
        lambda: joint.set_limits((0, 1)),
        lambda: joint.set_frames(Pose(), Pose()),
        lambda: joint.set_break_thresholds(force=2),
        lambda: joint.set_drive(None),
        joint.repair,
        joint.get_state,
        joint.get_reaction,
        joint.clone,
    ):
        with pytest.raises(StateError, match=r"elbow.*disposed"):
            call()


def test_disposed_body_takes_only_its_own_joints(gravity, maybe_prepare):
    top, middle, bottom = (box(position=(0, -2 * i, 0)) for i in range(3))
    joints = [FixedJoint(None, top), FixedJoint(top, middle), FixedJoint(middle, bottom)]
    parent = Group().add(*joints)
    maybe_prepare()
    middle.dispose()
    newcomer = box(position=(5, 0, 0))
    run(gravity, 1)
    assert gravity.joints == parent.children == (joints[0],)
    assert [linear(body).y for body in (top, bottom, newcomer)] == near([0, -G, -G])


@pytest.mark.parametrize("through", ["joint", "body"])
def test_disposed_joint_and_its_drive_are_freed(space, maybe_prepare, through):
    survivor = point_mass()
    joint = RevoluteJoint(survivor, point_mass(), break_force=100)
    joint.on_break(print)
    references = [weakref.ref(joint), weakref.ref(drive(joint, effort=1))]
    maybe_prepare()
    (joint if through == "joint" else joint.body1).dispose()
    del joint
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_contact_listener_may_weld_what_it_touched(space):
    target, dart = box(), box(position=(-2, 0, 0), velocity=(4, 0, 0))
    dart.on_contact_begin(lambda event: FixedJoint(event.other_body, dart))
    run(space, 1)
    dart.apply_impulse((-4, 0, 0))
    run(space, 0.2)
    assert len(space.joints) == 1
    assert (*linear(dart), *linear(target)) == near([0] * 6, 0.01)
