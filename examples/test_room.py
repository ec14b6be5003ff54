"""Scene tests for the editor's room, to copy as a start for your own: `pytest test_room.py`.

The `physics_world` fixture comes with the package. When a test fails, pytest's report describes
the world: where each body is, how it moves, and what it touches.
"""

import itertools

import pytest
from assemblies.room import room

from drawcall_physics import Quaternion
from drawcall_rapier import load_world


@pytest.fixture
def scene(physics_world):
    return room()


def test_nothing_starts_inside_anything_else(scene, physics_world):
    for one, other in itertools.combinations(physics_world.bodies, 2):
        assert one.distance_to(other) > -0.001, f"{one.path} is inside {other.path}"


def test_the_furniture_stands_where_it_was_put(scene, physics_world):
    pieces = [scene.find("table"), scene.find("chair")]
    places = [piece.position for piece in pieces]

    physics_world.run_until_rest(timeout=10)

    for piece, place in zip(pieces, places, strict=True):
        assert piece.position == pytest.approx(place, abs=0.005)
        assert piece.quaternion.angle_to(Quaternion()) < 0.01


def test_the_lamp_lands_on_the_table(scene, physics_world):
    lamp, table = scene.find("lamp"), scene.find("table")

    physics_world.run_until_rest(timeout=10)

    assert [contact.other_body for contact in lamp.get_contacts()] == [table]
    assert lamp.get_bounds().min.y == pytest.approx(table.get_bounds().max.y, abs=0.005)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)], ids=["hinged left", "hinged right"])
def test_the_door_opens_into_the_room(scene, physics_world, scale):
    scene.find("cabinet").scale = scale
    hinge, door = scene.find("cabinet/hinge"), scene.find("cabinet/door")

    physics_world.run_until(lambda: hinge.get_state().position > 1.3, timeout=5)

    assert door.world_position.z > scene.find("case").get_bounds().max.z + 0.3


@pytest.mark.parametrize("angle", [0.5, 1, 1.9])
def test_the_door_has_room_at_every_angle(scene, physics_world, angle):
    scene.find("hinge").set_state(position=angle)

    assert physics_world.overlap(scene.find("door"), exclude_bodies=[scene.find("case")]) == []


def test_a_saved_room_plays_on_as_the_original_does(scene, physics_world, tmp_path):
    physics_world.step(10)
    physics_world.save(tmp_path / "room.world")

    with load_world(tmp_path / "room.world") as loaded:
        loaded.step(100)
        physics_world.step(100)

        assert loaded.checksum() == physics_world.checksum()
