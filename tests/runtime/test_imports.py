"""A program imports only the features that it uses."""

import subprocess
import sys

import pytest
from support import box

import drawcall_physics
from drawcall_physics import RevoluteJoint, SoftLimits

START = """
import sys
from drawcall_physics import BoxCollider, RigidBody, SnapshotError
from drawcall_rapier import setup_world
world = setup_world()
RigidBody().add(BoxCollider())
world.step()
"""


def run_after_start(code, **options):
    command = [sys.executable, "-c", START + code]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout.decode()


def test_falling_box_needs_no_other_kind():
    modules = run_after_start("world.raycast((0, 5, 0), (0, -1, 0)).trigger; print(*sys.modules)")
    for unused in ("joints", "triggers", "characters", "vehicles.vehicle", "formats", "snapshot"):
        assert f".{unused}" not in modules


@pytest.mark.parametrize("name", drawcall_physics.__all__)
def test_every_public_name_is_listed_and_there(name):
    assert name in dir(drawcall_physics)
    assert getattr(getattr(drawcall_physics, name), "__name__", name) == name


def test_snapshot_with_a_kind_that_is_not_imported_yet_is_refused_by_its_name(gravity):
    RevoluteJoint(None, box(), limits=SoftLimits(-1, 1, stiffness=10, damping=1))
    code = "try: world.restore(sys.stdin.buffer.read())\nexcept SnapshotError as e: print(e)"
    assert "revolute joint" in run_after_start(code, input=gravity.snapshot())
