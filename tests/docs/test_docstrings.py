"""Runs the `>>>` examples in the docstrings, each by itself, as a reader would paste it."""

import doctest
import importlib
from pathlib import Path

import pytest

import drawcall_physics
import drawcall_rapier

MAIN_CLASSES = {
    *("Articulation", "Character", "Cloth", "Collider", "DistanceJoint", "FixedJoint"),
    *("ForceField", "GenericJoint", "Node", "PhysicsWorld", "PrismaticJoint", "RevoluteJoint"),
    *("RigidBody", "Rope", "SoftBody", "SphericalJoint", "Trigger", "Vehicle", "Water"),
}


def examples_in(package):
    folder = Path(package.__file__).parent
    for file in sorted(folder.rglob("*.py")):
        if ">>>" in file.read_text(encoding="utf-8"):  # others may need an optional package
            parts = file.relative_to(folder.parent).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            found = doctest.DocTestFinder().find(module, globs={})
            yield from (test for test in found if test.examples)


EXAMPLES = [*examples_in(drawcall_physics), *examples_in(drawcall_rapier)]


def test_each_main_class_has_an_example():
    assert MAIN_CLASSES - {example.name.rpartition(".")[2] for example in EXAMPLES} == set()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example_prints_what_it_shows(example, physics_world):
    # A reader starts with no world. The fixture still puts the earlier default back.
    physics_world.dispose()
    report = []
    result = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)
