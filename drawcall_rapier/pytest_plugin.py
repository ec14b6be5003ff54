"""The `physics_world` fixture. pytest finds it once the package is installed.

Every project's tests load this file, so it imports the library only when the fixture is used.
"""

from collections.abc import Generator, Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from drawcall_rapier.world import RapierWorld

_WORLD = pytest.StashKey["RapierWorld"]()
_WAITING = "drawcall_physics.world.world", "drawcall_physics.world.waiting"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "physics(**options): the setup_world() options of the physics_world fixture"
    )


@pytest.fixture
def physics_world(request: pytest.FixtureRequest) -> Iterator["RapierWorld"]:
    """A fresh default world, set up by `@pytest.mark.physics(**options)`.

    Marks on the module, the classes, the test and its parameters add up, and the nearest wins.
    """
    from drawcall_physics.runtime.default import get_default_world, set_default_world
    from drawcall_rapier.world import setup_world

    options = {}
    for mark in reversed([mark for mark in _marks(request.node) if mark.name == "physics"]):
        if mark.args:
            raise TypeError("pytest.mark.physics takes keywords, such as gravity=(0, 0, 0).")
        options.update(mark.kwargs)
    earlier = get_default_world()
    with setup_world(**options) as world:
        request.node.stash[_WORLD] = world
        yield world
        del request.node.stash[_WORLD]
    set_default_world(None if earlier is None or earlier.disposed else earlier)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """Adds what the world was like to the report of a failure."""
    if call.excinfo is not None and not item.config.getoption("fulltrace", False):
        _hide_waiting(call.excinfo)
    outcome = yield
    if _WORLD in item.stash and outcome.excinfo is None and (result := outcome.get_result()).failed:
        from drawcall_physics.world.report import report

        result.sections.append(("Physics world", report(item.stash[_WORLD])))


def _hide_waiting(failure: pytest.ExceptionInfo[BaseException]) -> None:
    """End the traceback of a timeout at the line that called run_until or run_until_rest."""
    if not failure.errisinstance(TimeoutError):
        return
    caller = failure.tb
    link: TracebackType | None = caller
    while link is not None:
        if link.tb_frame.f_globals.get("__name__") not in _WAITING:
            caller = link
        link = link.tb_next
    caller.tb_next = None
    # pytest may have listed the frames already.
    failure.traceback = type(failure.traceback)(failure.tb)


def _marks(test: pytest.Item) -> Iterator[Any]:
    """Its marks, nearest first. Some come again later.

    pytest's own order has a base class before its subclass, and a test before its parameters.
    """
    if hasattr(test, "callspec"):
        yield from test.callspec.marks
    for node in reversed(test.listchain()):
        if isinstance(node, pytest.Class):
            for cls in node.obj.__mro__:
                marks = vars(cls).get("pytestmark", [])
                yield from marks if isinstance(marks, list) else [marks]
        yield from node.own_markers
