"""The worlds that tests run in. Each is installed as the default, and disposed afterwards."""

import pytest
from support import G, floor

from drawcall_physics import get_default_world
from drawcall_rapier import setup_world


@pytest.fixture
def make_world():
    """`setup_world`, for tests that need options of their own or several worlds."""
    worlds = []

    def make(**options):
        worlds.append(setup_world(**options))
        return worlds[-1]

    yield make
    for world in worlds:
        world.dispose()


@pytest.fixture
def space(make_world):
    """No gravity, and steps of 0.01 s."""
    return make_world(gravity=(0, 0, 0), fixed_delta=0.01)


@pytest.fixture
def gravity(make_world):
    """Earth's gravity, and steps of 1/60 s."""
    return make_world(gravity=(0, -G, 0), fixed_delta=1 / 60)


@pytest.fixture
def earth(gravity):
    """`gravity` with a floor, `earth.bodies[0]`, whose top is y = 0."""
    floor()
    return gravity


@pytest.fixture(params=["unprepared", "prepared"])
def maybe_prepare(request):
    """Runs a test twice: once this function does nothing, once it prepares the default world."""

    def prepare():
        if request.param == "prepared":
            get_default_world().update(0)

    return prepare
