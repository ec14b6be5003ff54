"""The rules that every loader follows: whose gravity counts, and what `strict` refuses."""

import pickle
import warnings

import pytest
from formats.gltf_files import BALL
from support import ball

from drawcall_physics import FormatError, PhysicsWarning, load_gltf
from drawcall_rapier import RapierWorld, load_world, setup_world
from drawcall_rapier.cli import main

EARTH, MOON = [0, -9.81, 0], [0, -1.62, 0]


def planet(draft, gravity=1.62, **fields):
    draft.json["extensions"]["OMI_physics_gravity"] = {"gravity": gravity, **fields}
    draft.json["nodes"] = []
    draft.node("ball", motion={}, collider=BALL)
    return draft.write()


def test_an_empty_world_takes_the_gravity_of_a_file(draft):
    with setup_world() as world:
        body = load_gltf(planet(draft, 5, direction=[0.6, 0, -0.8])).find("ball")
        world.step(60)

        assert body.get_velocity().linear.tolist() == pytest.approx([3, 0, -4], rel=1e-4)


def test_the_next_level_brings_its_own_gravity(draft):
    with setup_world() as world:
        load_gltf(planet(draft)).dispose()
        load_gltf(planet(draft, 3.7))

        assert world.gravity.tolist() == [0, -3.7, 0]


def restored(world, _):
    other = RapierWorld(gravity=(1, 2, 3))
    other.restore(world.snapshot())
    return other


def saved(world, folder):
    world.save(folder / "empty.world")
    return load_world(folder / "empty.world")


COPIES = {
    "itself": lambda world, _: world,
    "restored": restored,
    "saved": saved,
    "pickled": lambda world, _: pickle.loads(pickle.dumps(world)),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("how", ["never", "argument", "setter"])
def test_a_gravity_that_was_given_stays_even_if_it_is_the_default(draft, recwarn, copy, how):
    with setup_world(**{"gravity": (0, -9.81, 0)} if how == "argument" else {}) as first:
        if how == "setter":
            first.set_gravity(first.gravity)
        with copy(first, draft.folder) as world:
            load_gltf(planet(draft), world=world)

            assert world.gravity.tolist() == (MOON if how == "never" else EARTH)
    assert len(recwarn) == (how != "never")


def test_a_world_with_objects_keeps_its_gravity_and_warns_of_over_one_percent(draft):
    with setup_world() as world:
        ball()
        load_gltf(planet(draft, 9.72))
        with pytest.warns(PhysicsWarning, match=r"\(0, -9.7, 0\).*\(0, -9.81, 0\).*apply_gravity"):
            load_gltf(planet(draft, 9.7))

        assert world.gravity.tolist() == EARTH


def test_apply_gravity_decides_otherwise(draft):
    with setup_world() as world:
        load_gltf(planet(draft), apply_gravity=False)
        assert world.gravity.tolist() == EARTH
        load_gltf(planet(draft), apply_gravity=True)
        assert world.gravity.tolist() == MOON
        with pytest.raises(TypeError, match="apply_gravity"):
            load_gltf(planet(draft), apply_gravity="yes")


@pytest.mark.parametrize("apply", [None, True])
def test_a_load_that_fails_leaves_the_gravity(draft, apply):
    planet(draft)
    with setup_world() as world, warnings.catch_warnings():
        warnings.simplefilter("error")
        draft.add("animations", {})
        with pytest.raises(PhysicsWarning):
            load_gltf(draft.write(), apply_gravity=apply)
        draft.node("heavy", motion={"mass": -1}, collider=BALL)
        with pytest.raises(FormatError):
            load_gltf(draft.write(), apply_gravity=apply)

        assert (world.gravity.tolist(), world.bodies) == (EARTH, ())


def with_a_torus(draft):
    draft.node("ball", motion={}, collider=BALL)
    draft.node("ring", collider=draft.shape("torus"))
    return draft.write()


def test_what_cannot_be_simulated_is_refused_or_left_out(draft, gravity):
    with pytest.raises(FormatError, match=r"nodes\[1\] \(ring\).*torus.*strict=False"):
        load_gltf(with_a_torus(draft))
    assert gravity.bodies == ()

    with pytest.warns(PhysicsWarning, match=r"torus.*left out.*ring"):
        level = load_gltf(draft.write(), strict=False)
    assert level.find("ball").get_colliders()
    assert not level.find("ring").get_colliders()


def test_the_command_is_lenient_when_asked(draft, capsys):
    command = ["simulate", str(with_a_torus(draft)), "--seconds", "0.1"]

    assert main(command) == 1
    assert "--lenient" in capsys.readouterr().err
    assert main([*command, "--lenient"]) == 0
    assert "warning" in capsys.readouterr().err
