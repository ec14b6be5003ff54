"""The `physics_world` fixture. pytest finds it once the package is installed."""

from collections.abc import Iterator

import pytest

from drawcall_physics.runtime.default import get_default_world, set_default_world
from drawcall_rapier.world import RapierWorld, setup_world


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "physics(**options): the setup_world() options of the physics_world fixture"
    )


@pytest.fixture
def physics_world(request: pytest.FixtureRequest) -> Iterator[RapierWorld]:
    """A fresh default world, set up by `@pytest.mark.physics(**options)`.

    Marks on the module, the class and the test add up, and the nearest wins.
    """
    options = {}
    for mark in reversed(list(request.node.iter_markers("physics"))):
        if mark.args:
            raise TypeError("pytest.mark.physics takes keywords, such as gravity=(0, 0, 0).")
        options.update(mark.kwargs)
    earlier = get_default_world()
    with setup_world(**options) as world:
        yield world
    set_default_world(None if earlier is None or earlier.disposed else earlier)
