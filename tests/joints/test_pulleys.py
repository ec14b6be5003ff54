"""A rope over two pulleys."""

import math

import numpy as np
import pytest
from mechanics.rigs import energy, record
from support import G, ball, box, collect, floor, linear, near, run, settle
from sweeps import sweep

from drawcall_physics import Group, PhysicsWarning, Pose, PulleyJoint, ValidationError, save_gltf


def atwood(left, right, **options):
    """Two weights, 20 m below their pulleys."""
    weights = [
        box((0.2,) * 3, mass=mass, position=(x, 0, 0)) for x, mass in ((-1, left), (1, right))
    ]
    return *weights, PulleyJoint(*weights, pulley0=(-1, 20, 0), pulley1=(1, 20, 0), **options)


@sweep(8)
@pytest.mark.parametrize("measure", [False, True])
def test_weights_accelerate_by_their_difference(gravity, draw, measure):
    left, right, ratio = draw(3, 0.1, 100), draw(2, 0.1, 100), draw(1, 0.5, 4)
    first, second, rope = atwood(left, right, ratio=ratio, measure=measure)
    run(gravity, 1)
    tension = G * (1 + ratio) / (1 / left + ratio**2 / right)
    gains = (tension / left - G, ratio * tension / right - G)
    assert (linear(first).y, linear(second).y) == pytest.approx(gains, rel=0.005, abs=0.002)
    assert first.position.y + ratio * second.position.y == near(0, 0.001)
    if measure:
        assert rope.get_reaction().force == near((0, ratio * tension, 0), 0.005 * ratio * tension)
        assert rope.get_reaction().torque == near((0, 0, 0))


def test_tackle_balances_twice_the_weight_and_sleeps(gravity):
    first, second, _ = atwood(1, 2, ratio=2)
    settle(gravity, first, second)
    assert (first.position.y, second.position.y) == near((0, 0), 0.002)


def test_rope_goes_slack_and_catches_again(gravity):
    first, second, rope = atwood(1, 1)
    first.set_velocity((0, 4, 0))
    run(gravity, 0.2)
    assert linear(second).y == near(-0.2 * G, 1e-4)
    assert rope.get_state().slack == near(0.8 - G * 0.04, 0.01)
    lengths = record(gravity, 1, lambda: sum(rope.get_state()[:2]))
    assert lengths.max() < 40.002
    assert (linear(first).y, linear(second).y) == near((2, -2), 0.01)
    assert rope.get_state().slack == near(0, 0.002)


@sweep(5)
def test_heavier_weight_lands_and_holds_the_other_up(gravity, draw):
    floor(position=(0, -1.1, 0))
    light = draw(2, 0.05, 2.8)
    first, second, rope = atwood(3, light, measure=True)
    settle(gravity, first, second)
    assert (first.position.y, second.position.y) == near((-1, 1), 0.002)
    assert rope.get_reaction().force.y == pytest.approx(light * G, rel=0.02)


@sweep(5)
def test_swinging_weights_gain_no_energy(gravity, draw):
    first = ball(0.1, mass=draw(3, 1.2, 3), position=(-3, -5, 0))
    second = ball(0.1, position=(draw(3, 2.5, 3), -1, 0))
    PulleyJoint(first, second, pulley0=(-3, 0, 0), pulley1=(1, 0, 0), collide_connected=False)
    start = energy(gravity)
    values = record(gravity, 2, lambda: tuple(gravity.get_energy()))
    assert values.sum(axis=1).max() < start + 0.02 * values[:, 0].max()


def test_rope_pulls_at_its_frames(gravity):
    first, second, rope = atwood(1, 1, frame0=Pose(), frame1=Pose((0.1, 0, 0)))
    second.set_angular_damping(3), second.set_linear_damping(3), first.set_linear_damping(3)
    run(gravity, 8)
    assert second.local_to_world((0.1, 0, 0)) - second.position == near((0, 0.1, 0))
    assert rope.get_state().slack == near(0, 0.001)


def test_rope_breaks_and_is_repaired(gravity):
    first, second, rope = atwood(3, 2, break_force=30)
    breaks = collect(rope.on_break)
    run(gravity, 0.5)
    second.set_mass(10)
    run(gravity, 0.1)
    assert breaks[0].force.y == pytest.approx(2 * G * 30 / 13, rel=0.01)
    before = linear(first).y
    gravity.step(6)
    assert linear(first).y - before == near(-G / 10, 1e-4)
    gravity.reset()
    assert not rope.broken


def test_rope_from_the_world_is_a_plain_one(gravity):
    weight = ball(position=(0, -2, 0))
    rope = PulleyJoint(None, weight, position=(5, 0, 0), pulley0=(4, 0, 0), pulley1=(0, 0, 0))
    run(gravity, 1)
    assert rope.get_state() == near((1, 2, 0), 0.001)


def test_set_pulleys_makes_the_rope_taut_anew(gravity, maybe_prepare):
    *_, rope = atwood(1, 2)
    maybe_prepare()
    rope.set_pulleys(pulley1=(1, 5, 0), ratio=2)
    assert (rope.pulley0, rope.pulley1, rope.ratio) == (near((-1, 20, 0)), near((1, 5, 0)), 2)
    run(gravity, 1)
    assert rope.get_state() == near((20, 5, 0), 0.002)


def test_clone_takes_its_pulleys_along(gravity):
    first, second, rope = atwood(3, 2)
    twin = Group().add(first, second, rope).clone()
    twin.position = (10, 0, 0)
    assert twin.children[2].pulley0 == near((9, 20, 0))
    run(gravity, 1)
    assert twin.children[0].world_position - first.position == near((10, 0, 0), 1e-4)


def test_restore_brings_back_the_pulleys(gravity):
    *_, rope = atwood(3, 2)
    gravity.step(10)
    saved = gravity.snapshot()
    gravity.step(10)
    ending = gravity.checksum()
    rope.set_pulleys(ratio=3)
    gravity.restore(saved)
    gravity.step(10)
    assert (rope.ratio, gravity.checksum()) == (1, ending)


def test_debug_lines_show_the_rope(gravity, maybe_prepare):
    atwood(1, 1)
    maybe_prepare()
    segments, colors = gravity.debug_lines()
    rope = segments[np.isclose(colors, (1, 0.3, 1, 1)).all(axis=1)]
    corners = [(-1, 0, 0), (-1, 20, 0), (1, 20, 0), (1, 0, 0)]
    assert rope == near(np.stack([corners[:-1], corners[1:]], axis=1))


def test_weight_that_reaches_its_pulley_stays_finite(gravity):
    first, second = ball(0.1, mass=5, position=(-1, -1, 0)), ball(0.1, position=(1, -1, 0))
    PulleyJoint(first, second, pulley0=(-1, 0, 0), pulley1=(1, 0, 0))
    start = energy(gravity)
    values = record(gravity, 5, lambda: (energy(gravity), first.position.y))
    assert values[:, 0].max() < start + 1
    assert values[:, 1].min() > -2.05


def test_gltf_says_that_it_leaves_the_rope_out(gravity, tmp_path):
    with pytest.warns(PhysicsWarning, match="no pulleys"):
        save_gltf(Group().add(*atwood(1, 1)), tmp_path / "a.glb")


@pytest.mark.parametrize(
    ("name", "value"),
    [("ratio", 0), ("ratio", -1), ("ratio", math.nan), ("pulley0", (0, math.inf, 0))],
)
def test_bad_values_are_refused_by_name(gravity, name, value):
    first, second, rope = atwood(1, 1)
    with pytest.raises(ValidationError, match=name):
        rope.set_pulleys(**{name: value})
    with pytest.raises(ValidationError, match=name):
        PulleyJoint(first, second, **{"pulley0": (0, 1, 0), "pulley1": (1, 1, 0), name: value})
    assert (gravity.joints, rope.ratio) == ((rope,), 1)


def hoist():
    return Group().add(*atwood(3, 2))


def play(world):
    world.begin_play()
    world.step(10)
    world.end_play()


@sweep(3)
@pytest.mark.parametrize("scale", [1, 2, (-1, 1, 1), (1, 1, -1)])
@pytest.mark.parametrize(
    "past", ["new", "played", "cloned", "cloned, played", "stepped, cloned", "late rope"]
)
def test_pulleys_follow_their_assembly(gravity, draw, scale, past):
    first, second, rope = (top := hoist()).children
    if past in ("stepped, cloned", "late rope"):
        gravity.update(0)
    if past == "late rope":
        rope.dispose()
        top.add(PulleyJoint(first, second, pulley0=(-1, 20, 0), pulley1=(1, 20, 0)))
    if "cloned" in past:
        top = top.clone()
    if past == "cloned, played":
        top.position = (0, 0, 9)
    if "played" in past or past == "late rope":
        play(gravity)
    top.position, top.quaternion, top.scale = (draw(10, 10, 99), 0, 0), draw.heading(), scale
    first, _, rope = top.children
    start = first.world_position
    assert rope.pulley0 == near(top.local_to_world((-1, 20, 0)), 1e-4)
    assert rope.pulley1 == near(top.local_to_world((1, 20, 0)), 1e-4)
    run(gravity, 1)
    assert first.world_position - start == near((0, -G / 10, 0), 0.02)


@pytest.mark.parametrize("way", [-3, 3])
def test_rope_of_a_clone_is_taut_where_its_weights_are_put(gravity, maybe_prepare, way):
    original = hoist()
    maybe_prepare()
    first, _, rope = (twin := original.clone()).children
    twin.position, first.position = (10, 0, 0), (-1, way, 0)
    assert rope.get_state() == near((20 - way, 20, 0))
    run(gravity, 1)
    assert first.position.y == near(way - G / 10, 0.02)


def test_attach_leaves_the_pulleys_where_they_are(gravity):
    parts, shelf = atwood(3, 2), Group(position=(10, 0, 0))
    for part in parts:
        shelf.attach(part)
    assert parts[2].pulley0 == near((-1, 20, 0))
    shelf.position = (11, 0, 0)
    assert parts[2].pulley0 == near((0, 20, 0))


@pytest.mark.parametrize("then", ["play", "clone"])
def test_slack_rope_keeps_its_length(gravity, then):
    first, _, rope = (top := hoist()).children
    gravity.update(0)
    first.teleport(position=(-1, 2, 0))
    if then == "play":
        play(gravity), play(gravity)
    else:
        rope = top.clone().children[2]
    assert rope.get_state() == near((18, 20, 2))
    gravity.update(0)
    assert rope.get_state() == near((18, 20, 2))
