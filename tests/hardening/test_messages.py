"""A name may come from a stranger's file, so no message passes on its control characters."""

import re

import pytest
from support import box

from drawcall_physics import PhysicsWarning, ValidationError, save_gltf

NAME, SHOWN = (
    "猫\u3000\x1b]0;\x07\x7f\x9b\r\u2028\udc80",
    "猫\u3000" + r"\x1b]0;\x07\x7f\x9b\r\u2028\udc80",
)


def test_errors_and_warnings_escape_a_name_that_the_node_keeps(space, tmp_path):
    body = box(name=NAME, ccd=True)

    with pytest.raises(ValidationError, match=re.escape(SHOWN)):
        body.set_mass(-1)
    with pytest.raises(TypeError, match=re.escape(SHOWN)):
        body.set_mass("heavy")
    with pytest.warns(PhysicsWarning, match=re.escape(SHOWN)):
        save_gltf(body, tmp_path / "box.glb")
    assert SHOWN in repr(body)
    assert SHOWN in repr(space.raycast((0, 5, 0), (0, -1, 0)))
    assert body.path == NAME
