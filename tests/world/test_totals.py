"""The energy and the momentum of a world, and the friction of a contact."""

import math

import numpy as np
import pytest
from gauntlet.things import rotation
from support import G, ball, box, collect, linear, near, point_mass, run, settle, state, turn
from sweeps import sweep

from drawcall_physics import (
    FixedJoint,
    PhysicsMaterial,
    PlaneCollider,
    RigidBody,
    StateError,
    ValidationError,
)


@sweep(4)
def test_totals_are_the_sums_over_dynamic_bodies(gravity, draw, maybe_prepare):
    rng, about = draw.rng, (1, 2, 3)
    kinetic, potential, total, angular = 0, 0, 0, 0
    for _ in range(5):
        size, mass, scale = rng.uniform(0.1, 1, 3), rng.uniform(1, 9), rng.uniform(0, 2)
        place, velocity, spin = rng.normal(size=(3, 3)) * 10
        body = box(size, mass=mass, position=place, quaternion=draw.turn(), gravity_scale=scale)
        body.set_velocity(velocity, spin)
        axes = rotation(body.quaternion)
        own = axes @ (mass * (size @ size - size**2) / 12 * (axes.T @ spin))
        kinetic += (mass * velocity @ velocity + own @ spin) / 2
        potential += mass * scale * G * place[1]
        total += mass * velocity
        angular += own + np.cross(place - about, mass * velocity)
    box(type="kinematic_velocity", position=(0, 50, 0), velocity=(1, 0, 0))
    box(enabled=False, position=(0, 60, 0), velocity=(1, 0, 0))
    box(mass=math.inf, position=(0, 70, 0), velocity=(1, 0, 0))
    maybe_prepare()
    assert gravity.get_energy() == pytest.approx((kinetic, potential), rel=1e-5)
    assert gravity.get_momentum(about).linear == near(total, 0.001)
    assert gravity.get_momentum(about=about).angular == near(angular, 0.01)


def test_totals_see_edits_at_once_and_change_nothing(make_world):
    endings = []
    for reads in (False, True):
        world, body = make_world(), point_mass(center_of_mass=(0, 1, 0), velocity=(2, 0, 0))
        world.update(0)
        body.set_mass(3)
        if reads:
            assert world.get_energy() == pytest.approx((6, 3 * G))
            assert world.get_momentum().angular == near((0, 0, -6))
        world.step(5)
        endings.append(state([body]))
    assert endings[0] == endings[1]


def test_empty_world_has_none_and_bad_calls_are_refused(gravity):
    assert gravity.get_energy() == (0, 0)
    with pytest.raises(ValidationError, match="about"):
        gravity.get_momentum((0, math.nan, 0))
    gravity.dispose()
    with pytest.raises(StateError, match="disposed"):
        gravity.get_energy()


def in_pieces():
    FixedJoint(None, point_mass(position=(0, 100, 0), can_sleep=False), measure=True)


both_ways = pytest.mark.parametrize("setup", [lambda: None, in_pieces], ids=["whole", "pieces"])


@both_ways
@pytest.mark.parametrize("ground_first", [True, False])
def test_normal_and_friction_together_bear_a_crate_on_a_slope(gravity, setup, ground_first):
    setup()
    tilt = turn((0, 0, 1), math.radians(20))
    makers = [
        lambda: RigidBody(type="static", quaternion=tilt).add(PlaneCollider()),
        lambda: box(mass=10, quaternion=tilt, position=rotation(tilt)[:, 1] / 2),
    ]
    ground, crate = (
        [make() for make in makers] if ground_first else [m() for m in makers[::-1]][::-1]
    )
    stays = collect(crate.on_contact_stay)
    run(gravity, 0.4)
    awake = crate.get_contacts()[0]
    settle(gravity, crate)
    for contact in (stays[20], awake, crate.get_contacts()[0]):
        force = (contact.normal * contact.impulse + contact.friction_impulse) / gravity.fixed_delta
        assert force == near((0, 98.1, 0), 0.1)
    assert ground.get_contacts()[0].friction_impulse == near(-contact.friction_impulse, 1e-4)


@both_ways
@sweep(10)
def test_friction_of_a_blow_is_the_momentum_that_it_took(earth, draw, setup):
    setup()
    speed, rubber = draw(3, 0.3, 10), PhysicsMaterial(restitution=draw(0, 0.1, 0.8))
    body = ball(
        0.2, mass=2, position=(0, draw(2, 0.5, 4), 0), velocity=(speed, 0, 0), material=rubber
    )
    begins = collect(body.on_contact_begin)
    earth.run_until(lambda: begins, 2)
    taken = near((2 * (linear(body).x - speed), 0, 0), 0.01 * speed)
    assert begins[0].friction_impulse == taken
    assert body.get_contacts()[0].friction_impulse == taken


def test_sliding_crate_under_a_load_feels_its_share_of_both_weights(earth):
    crate = box(mass=3, position=(0, 0.5, 0), velocity=(5, 0, 0))
    box((0.8, 0.1, 0.8), mass=2, position=(0, 1.05, 0), velocity=(5, 0, 0))
    run(earth, 0.5)
    on_floor = crate.get_contacts()[0].friction_impulse / earth.fixed_delta
    assert on_floor == near((-0.5 * 5 * G, 0, 0), 0.3)
