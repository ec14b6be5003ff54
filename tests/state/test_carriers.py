"""A restore puts each body and trigger back on the body that it hung below."""

import pytest
from support import X, box, near, point_mass, run, zone

from drawcall_physics import Group, Scene


def holding():
    hand, grip, crate = point_mass(velocity=X), Group(position=(0, 1, 0)), box(type="kinematic")
    return Scene().add(hand.add(grip.add(crate))), crate


@pytest.mark.parametrize("to", ["scene", "nothing", "another hand", "a newer hand"])
def test_dropped_crate_rides_again(space, to):
    (scene, crate), other = holding(), point_mass(position=(0, 9, 0))
    grip = crate.parent
    run(space, 1)
    saved = space.snapshot()
    run(space, 1)
    ending = space.checksum()
    if to == "nothing":
        grip.remove(crate)
    else:
        {"scene": scene, "another hand": other}.get(to, point_mass()).attach(crate)
    crate.set_type("dynamic")
    run(space, 0.5)
    space.restore(saved)
    assert (crate.parent, crate.position) == (grip, near((0, 0, 0), 1e-6))
    run(space, 1)
    assert (space.checksum(), crate.world_position) == (ending, near((2, 1, 0), 1e-4))


@pytest.mark.parametrize("type", ["dynamic", "kinematic", "static"])
def test_crate_that_was_picked_up_since_is_put_down(space, type):
    hand, shelf, crate = point_mass(velocity=X), Group(), box(type=type, position=(0, 3, 0))
    Scene().add(hand, shelf.add(crate))
    saved = space.snapshot()
    crate.set_type("kinematic")
    hand.attach(crate)
    run(space, 1)
    space.restore(saved)
    run(space, 1)
    assert (crate.parent, crate.type, crate.world_position) == (shelf, type, near((0, 3, 0), 1e-6))


def test_another_world_takes_the_crate_in_hand(make_world):
    first = make_world(gravity=(0, 0, 0))
    holding()
    second = make_world(gravity=(0, 0, 0))
    hand, crate = point_mass(), box(type="kinematic")
    second.restore(first.snapshot())
    run(second, 1)
    assert (crate.parent, crate.world_position) == (hand, near((1, 1, 0), 1e-4))


def test_two_that_swapped_places_swap_back(space):
    upper, lower = box(type="kinematic"), box(type="kinematic", position=(2, 0, 0))
    upper.add(lower)
    saved = space.snapshot()
    upper.remove(lower)
    lower.attach(upper)
    space.step()
    space.restore(saved)
    upper.position = (0, 1, 0)
    space.step()
    assert (upper.parent, lower.parent, lower.world_position) == (None, upper, near((2, 1, 0)))


@pytest.mark.parametrize("moved", ["itself", "its group", "to another body"])
def test_trigger_goes_back_to_its_place_on_its_body(space, moved):
    mast, sensor = Group(), zone(1, position=(0, 2, 0))
    ship, buoy = point_mass(velocity=X).add(mast.add(sensor)), box(position=(2, 2, 0))
    run(space, 1)
    saved = space.snapshot()
    if moved == "to another body":
        buoy.add(sensor)
    else:
        (sensor if moved == "itself" else mast).position = (0, 9, 0)
    space.step()
    space.restore(saved)
    assert sensor.world_position == near(ship.position + (0, 2, 0), 1e-6)
    run(space, 1)
    assert sensor.get_overlapping_bodies() == [buoy]
