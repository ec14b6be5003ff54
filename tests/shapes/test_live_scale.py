"""Scale that is assigned after preparation."""

import numpy as np
import pytest
from joints.rigs import gap
from support import (
    BODY_TYPES,
    SCENE_LED,
    SOLVER_LED,
    X,
    ball,
    box,
    crossings,
    linear,
    near,
    run,
    settle,
    touches,
    zone,
)
from sweeps import sweep

from drawcall_physics import (
    BoxCollider,
    BoxGeometry,
    Character,
    Group,
    Mesh,
    PhysicsError,
    RigidBody,
    SnapshotError,
    SphericalJoint,
    StateError,
    Vehicle,
)


@sweep(10)
@pytest.mark.parametrize("mass", [None, 5])
def test_crate_that_grows_or_shrinks_rests_on_its_new_side(earth, draw, mass):
    side, factor = draw(1, 0.1, 3), draw(2, 0.3, 3)
    crate = box((side,) * 3, mass=mass, position=(0, side / 2, 0))
    felt, heard = touches(crate), crossings(zone(30))
    settle(earth, crate)
    felt.take(), heard.take()
    before = crate.id, crate.position

    crate.scale = factor

    assert (crate.id, crate.position) == before
    assert crate.mass == pytest.approx(mass or 1000 * (side * factor) ** 3)
    earth.run_until_rest(10)
    assert crate.position.y == near(side * factor / 2)
    assert heard == []
    assert felt == [] or factor < 1  # one that shrinks does leave the floor


@pytest.mark.parametrize("type", BODY_TYPES)
@pytest.mark.parametrize("automatic", [False, True], ids=["collider", "mesh"])
@pytest.mark.parametrize("scaled", ["ancestor", "body", "group", "part"])
def test_any_scale_shows_at_once_everywhere(space, type, automatic, scaled):
    part = Mesh(BoxGeometry()) if automatic else BoxCollider()
    nodes = {"ancestor": Group(), "body": RigidBody(type=type), "group": Group(), "part": part}
    nodes["ancestor"].add(nodes["body"].add(nodes["group"].add(part)))
    space.step()
    space.render_matrices(drawn := (part,))
    if scaled == "ancestor" and type in SOLVER_LED:
        with pytest.raises(StateError, match="solver"):
            nodes[scaled].scale = 3
        factor = 1
    else:
        nodes[scaled].scale = factor = -3
    for _ in range(2):
        assert space.raycast((-9, 0, 0), X).distance == near(9 - abs(factor) / 2)
        assert nodes["body"].get_volume() == near(abs(factor) ** 3)
        for matrix in part.matrix_world, space.render_matrices(drawn)[0]:
            assert matrix == near(np.diag((factor, factor, factor, 1)))
        space.step()
        space.reset()


def test_velocity_stays_and_riders_move_out(space):
    body, held, sensor = (
        box(velocity=X),
        box(type="kinematic", position=(0, 2, 0)),
        zone(1, position=(0, -2, 0)),
    )
    body.add(held, sensor)
    target = box(type="static", position=(1, -4.5, 0))
    space.step(50)
    body.scale = 2
    space.step(50)
    assert (linear(body), held.world_position) == (near(X), near((1, 4, 0)))
    assert (held.get_volume(), sensor.get_overlapping_bodies()) == (near(8), [target])


@pytest.mark.parametrize("type", SCENE_LED)
def test_sleeper_falls_when_its_shelf_shrinks(earth, type):
    shelves = Group().add(box((4, 2, 4), type=type))
    crate = box(position=(0, 1.5, 0))
    settle(earth, crate)
    shelves.scale = 0.5
    run(earth, 2)
    assert crate.position.y == near(1)


def test_joint_anchors_scale(gravity):
    load = ball(position=(0, -1, 0))
    joint = SphericalJoint(None, load, position=(0, 0, 0))
    gravity.step()
    load.scale = 2
    run(gravity, 2)
    assert (load.position, gap(joint)) == (near((0, -2, 0), 0.02), near(0))


@pytest.mark.parametrize(
    ("build", "scale"),
    [
        (ball, (1, 2, 1)),
        (box, 0),
        (box, 1e8),
        (Vehicle, 2),
        (Character, 2),
        (lambda: box(mass=None), 1e-6),
    ],
)
def test_what_preparation_would_refuse_raises_at_once(space, build, scale):
    body = build()
    saved = space.snapshot()
    with pytest.raises(PhysicsError):
        body.scale = scale
    assert (body.scale, space.snapshot()) == ((1, 1, 1), saved)


def test_to_a_snapshot_it_is_like_a_resize(space):
    body = box()
    saved = space.snapshot()
    body.scale = 2
    space.step()
    with pytest.raises(SnapshotError, match="colliders"):
        space.restore(saved)
    body.scale = 1
    space.restore(saved)
    assert (space.step_count, body.get_volume()) == (0, 1)
