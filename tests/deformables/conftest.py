import pytest


@pytest.fixture
def world(make_world):
    return make_world()
