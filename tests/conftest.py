"""What tests run in: worlds, each the default until it is disposed afterwards, and OpenGL.

With DRAWCALL_REQUIRE_ALL=1, as in CI, a test that would be skipped fails, unless it is `optional`.
"""

import os
import signal

import pytest
import samples
from support import G, floor
from sweeps import Draw

from drawcall_physics import Scene, UnsupportedError, get_default_world
from drawcall_physics.viewer import save_image
from drawcall_rapier import setup_world


def pytest_configure(config):
    config.addinivalue_line("markers", "optional: may be skipped even with DRAWCALL_REQUIRE_ALL=1")
    config.addinivalue_line("markers", "outside: reads sample files from beside the project")
    config.addinivalue_line("markers", "slow: left out of `make check`")


def pytest_runtest_setup(item):
    samples.may_read_outside = item.get_closest_marker("outside") is not None
    if samples.may_read_outside and not samples.OUTSIDE.is_dir():
        item.add_marker("optional")
        pytest.skip("the sample files under other licences are not beside the project")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector)


def _refuse_skip(report, node):
    required = os.environ.get("DRAWCALL_REQUIRE_ALL") == "1"
    if required and report.skipped and not node.get_closest_marker("optional"):
        report.outcome = "failed"
        report.longrepr = f"DRAWCALL_REQUIRE_ALL=1 allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def opengl(tmp_path_factory):
    """Skips the test where nothing can be drawn."""
    try:
        save_image(Scene(), tmp_path_factory.mktemp("opengl") / "empty.png", size=(1, 1))
    except UnsupportedError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of our own mesh files."""
    return samples.write_models(tmp_path_factory.mktemp("models"))


@pytest.fixture
def draw(request):
    """For tests that are marked with `sweep`."""
    return Draw(request.param)


@pytest.fixture
def void(make_world):
    """No gravity, and steps of 1/60 s."""
    return make_world(gravity=(0, 0, 0))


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


@pytest.fixture(autouse=True)
def default_handler():
    """A job in the background starts with Ctrl-C ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)
