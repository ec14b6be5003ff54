"""The `physics_world` fixture, as a project that has only installed the package sees it."""

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture
def run_tests(pytester):
    def run(source):
        pytester.makepyfile(source)
        return pytester.runpytest_subprocess("--strict-markers", timeout=120)

    return run


def test_each_test_gets_a_fresh_default_world_that_is_then_disposed(run_tests):
    result = run_tests(
        """
        import pytest
        from drawcall_physics import RigidBody, get_default_world

        bodies = []

        @pytest.mark.parametrize("repeat", range(2))
        def test_fresh(physics_world, repeat):
            assert get_default_world() is physics_world
            assert (physics_world.bodies, physics_world.time) == ((), 0)
            bodies.append(RigidBody(mass=1, inertia=1))
            physics_world.step(60)
            assert bodies[-1].position.y == pytest.approx(-4.9, abs=0.1)

        def test_afterwards():
            assert [body.disposed for body in bodies] == [True, True]
            assert get_default_world() is None
        """
    )
    result.assert_outcomes(passed=3)


def test_nearest_marker_sets_the_world_up(run_tests):
    result = run_tests(
        """
        import pytest

        pytestmark = pytest.mark.physics(fixed_delta=0.5)

        def test_module_marker(physics_world):
            assert physics_world.fixed_delta == 0.5

        @pytest.mark.physics(gravity=(0, 0, -2), fixed_delta=0.25)
        def test_own_marker(physics_world):
            assert tuple(physics_world.gravity) == (0, 0, -2)
            assert physics_world.fixed_delta == 0.25
        """
    )
    result.assert_outcomes(passed=2)


def test_earlier_default_comes_back_whatever_the_test_did(run_tests):
    result = run_tests(
        """
        import pytest
        from drawcall_physics import get_default_world
        from drawcall_rapier import setup_world

        earlier = setup_world()

        @pytest.fixture(autouse=True)
        def check_default():
            yield
            assert get_default_world() is earlier
            assert not earlier.disposed

        def test_fails(physics_world):
            raise KeyError

        def test_disposes(physics_world):
            physics_world.dispose()

        def test_installs_another(physics_world):
            setup_world()
        """
    )
    result.assert_outcomes(passed=2, failed=1)


def test_misspelt_option_is_an_error(run_tests):
    result = run_tests(
        """
        import pytest

        @pytest.mark.physics(gravty=(0, 0, 0))
        def test_typo(physics_world):
            pass
        """
    )
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*TypeError*gravty*"])


def test_subclass_beats_its_base_and_a_parameter_beats_its_test(run_tests):
    result = run_tests(
        """
        import pytest

        physics = pytest.mark.physics

        @physics(fixed_delta=0.5, max_substeps=7)
        class Base:
            def test_class(self, physics_world):
                assert (physics_world.fixed_delta, physics_world.max_substeps) == (0.25, 7)

        @physics(fixed_delta=0.25)
        class TestDecorated(Base):
            pass

        class TestAssigned(Base):
            pytestmark = physics(fixed_delta=0.25)

        @physics(fixed_delta=0.5)
        @pytest.mark.parametrize("delta", [0.5, pytest.param(0.1, marks=physics(fixed_delta=0.1))])
        def test_parameter(physics_world, delta):
            assert physics_world.fixed_delta == delta

        @physics(fixed_delta=0.5)
        @physics(fixed_delta=0.2)
        def test_stacked(physics_world):
            assert physics_world.fixed_delta == 0.2
        """
    )
    result.assert_outcomes(passed=5)


def test_nothing_heavy_is_imported_until_the_fixture_is_used(run_tests):
    result = run_tests(
        """
        import sys

        HEAVY = {"numpy", "pyrr", "drawcall_physics", "drawcall_rapier._native"}

        def test_before():
            assert "drawcall_rapier.pytest_plugin" in sys.modules
            assert not HEAVY & sys.modules.keys()

        def test_after(physics_world):
            import drawcall_rapier

            assert HEAVY <= sys.modules.keys()
            assert type(physics_world) is drawcall_rapier.RapierWorld
            assert "setup_world" in dir(drawcall_rapier)
            assert not hasattr(drawcall_rapier, "setup")
        """
    )
    result.assert_outcomes(passed=2)


def test_failure_is_reported_with_the_world(run_tests):
    result = run_tests(
        """
        from drawcall_physics import *

        def slab(name, size, **options):
            return RigidBody(name=name, **options).add(BoxCollider(size))

        def test_door_opens(physics_world):
            door = slab("door", (1, 2, 0.05), mass=10, position=(0.5, 1, 0))
            hinge = RevoluteJoint(None, door, name="hinge", position=(0, 1, 0), limits=(0, 2))
            hinge.set_drive(JointDrive(50, 20).set_target(1.5))
            slab("wardrobe", (1, 2, 1), type="static", position=(1, 1, -0.8))
            slab("ball\\x1b[2J", (1, 1, 1), position=(9, 0, 0))
            Trigger(name="mat").add(BoxCollider())
            physics_world.run_until(lambda: hinge.get_state().position > 1, timeout=2)

        def test_crowd(physics_world):
            for x in range(1000):
                slab("", (1, 1, 1), type="static", position=(2 * x, 0, 0))
            RigidBody(name="unfinished").apply_impulse((1, 0, 0))
            physics_world.step()

        def test_disposed(physics_world):
            physics_world.dispose()
            assert False

        def test_passes(physics_world):
            pass

        def test_without_a_world():
            assert False
        """
    )
    result.assert_outcomes(passed=1, failed=4)
    result.stdout.fnmatch_lines(
        [
            "*Physics world*",
            "time 2 s, after 120 steps",
            "bodies:",
            r"  ball\x1b?2J: dynamic; at (9, -19.*, 0), unturned; 19.6 m/s*; touches nothing",
            "  door: dynamic*turned 0.2* rad about (0, 1, 0)*touches wardrobe",
            "  wardrobe: static; at (1, 1, -0.8)*touches door",
            "joints:",
            "  hinge: joins the world and door; position 0.2*limits (0, 2); driven to*",
            "  mat: holds door, wardrobe",
            "*Physics world*",
            "  unfinished: cannot be read (*no mass*",
            "  and 976 more",
            "The world is disposed.",
        ]
    )
    assert result.stdout.str().count("Physics world") == 3


def test_a_timeout_shows_the_test_and_why_the_character_is_stuck(run_tests):
    result = run_tests(
        """
        from drawcall_physics import *

        def test_stuck(physics_world):
            RigidBody(name="yard", type="static").add(PlaneCollider())
            gate = RigidBody(name="gate", mass=40, position=(1, 1.1, 0))
            gate.add(BoxCollider((0.1, 2, 2)))
            hinge = RevoluteJoint(None, gate, name="hinge", position=(1, 1, 1))
            hinge.set_drive(JointDrive(20000, 4000, 3000).set_target(0))
            Character(name="hero").move((3, 0, 0))
            physics_world.run_until(lambda: False, timeout=1)

        def test_restless(physics_world):
            Character(name="faller")
            RigidBody(position=(9, 0, 0)).add(BoxCollider())
            physics_world.run_until_rest(1)
        """
    )
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        [
            ">*physics_world.run_until(lambda*",
            "E*TimeoutError: the condition*",
            "  hero: character; *; told to walk at (3, 0, 0) m/s; on yard, against gate; touches*",
            "  hinge: *driven to position 0 with stiffness 20000, *damping 4000, max_force 3000",
            "E*TimeoutError: after 1 simulated s*",
            "  faller: character; *; not grounded; touches nothing",
        ]
    )
    result.stdout.no_fnmatch_line("*drawcall_physics/world/*")
