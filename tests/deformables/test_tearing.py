"""Ropes and cloth part above their tear_force, and only then."""

import numpy as np
import pytest
from fabrics import count_pieces, framed, hang
from support import G, ball, near, run
from sweeps import sweep

from drawcall_physics import Attachment, Cloth, PlaneGeometry, Rope


def load_slowly(world, weight, force):
    """Until the rope's lower end bears `force`, from rest and over two seconds."""
    run(world, 3)
    for share in np.sin(np.linspace(0, np.pi / 2, 121)) ** 2:
        weight.set_constant_force((0, -share * (force - weight.mass * G), 0))
        world.step()
    run(world, 0.5)


@pytest.mark.parametrize("stiffness", [np.inf, 40])
@sweep(3)
def test_a_rope_holds_just_below_its_strength_and_snaps_in_two_above(make_world, draw, stiffness):
    strength, segments = draw(50, 20, 2000), draw.count(20, 4, 40)
    options = {"segments": segments, "stiffness": stiffness * strength, "mass": strength / 1000}
    for share, pieces in (0.96, 1), (1.08, 2):
        world, tears = make_world(), []
        rope, _, weight = hang(strength / 40, tear_force=strength, **options)
        rope.on_tear(tears.append)
        load_slowly(world, weight, share * strength)
        assert count_pieces(rope) == pieces == len(tears) + 1
        assert len(rope.get_positions()) == segments + pieces
        assert rope.get_masses().sum() == pytest.approx(strength / 1000, rel=1e-5)
        assert rope.get_positions()[0] == near((0, 0, 0))
    assert weight.position.y < -3
    assert rope.get_positions()[segments] == near(weight.local_to_world((0, 0.1, 0)), 0.01)
    assert tears[0].body is rope
    assert tears[0].points.shape == (1, 3)


@sweep(4)
def test_a_heavy_ball_goes_through_a_net_and_a_light_one_does_not(make_world, draw):
    squares, place = draw.count(12, 8, 16), (draw(0.02, -0.2, 0.2), 0.6, draw(0.03, -0.2, 0.2))
    for mass, goes_through in (0.1, False), (40, True):
        world, tears = make_world(), []
        net, _ = framed(1.5, squares, tear_force=60)
        net.on_tear(lambda event, steps=tears, world=world: steps.append(world.step_count))
        indices, count = net.indices, len(net.get_positions())
        weight = ball(0.2, mass=mass, position=place)
        run(world, 1.5)
        assert (
            (weight.position.y < -2) == bool(tears) == (net.indices is not indices) == goes_through
        )
    assert len(set(tears)) == len(tears)
    assert net.indices.shape == indices.shape
    assert len(net.uvs) == len(net.get_normals()) == len(net.get_positions()) > count
    assert (net.uvs[net.indices] == net.geometry.uvs[indices]).all()
    assert net.get_masses().sum() == pytest.approx(0.2 * 1.5**2, rel=1e-5)


@sweep(3)
def test_a_strip_is_pulled_in_two(world, draw):
    across = draw.count(4, 1, 6)
    strip = Cloth(PlaneGeometry(0.4, 1.0, (across, 10)), tear_force=20, linear_damping=1)
    strip.quaternion = 0.5**0.5, 0, 0, 0.5**0.5
    heights = strip.get_positions()[:, 1]
    top, weight = Attachment(None, strip, heights > 0.49), ball(0.1, mass=50, position=(0, -0.7, 0))
    Attachment(weight, strip, heights < -0.49)
    run(world, 2)
    assert count_pieces(strip) >= 2
    assert weight.position.y < -10
    assert top.get_reaction().force.length < 2 * strip.mass * G


def test_reset_mends_a_tear(world):
    rope, _, _ = hang(10, tear_force=50)
    rest, indices = rope.get_positions(), rope.indices
    run(world, 0.5)
    assert count_pieces(rope) == 2
    copy = Attachment(None, rope, -1)
    world.step()
    world.reset()
    assert (rope.get_positions() == rest).all()
    assert (rope.indices == indices).all()
    assert 0 < copy.particles[0] < 20
    run(world, 0.1)


def test_a_rope_of_one_segment_cannot_tear(world):
    with pytest.raises(ValueError, match="two or more"):
        Rope([(0, 0, 0), (1, 0, 0)], segments=1, tear_force=1)
