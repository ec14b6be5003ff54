import pytest
from adapters.rigs import RIGS


@pytest.fixture
def rig(request, tmp_path):
    """For tests that are marked with `only`."""
    rig = RIGS[request.param](tmp_path)
    yield rig
    if hasattr(rig, "adapter"):
        rig.adapter.close()
    rig.stop()
