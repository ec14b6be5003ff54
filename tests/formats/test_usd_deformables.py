"""Ropes, cloth and soft bodies in saved and recorded USD."""

import numpy as np
import pytest
from formats.scenes_to_save import TILT
from formats.usd_files import findings, saved
from pxr import Usd, UsdGeom
from support import near

from drawcall_physics import (
    Attachment,
    BoxGeometry,
    Cloth,
    Group,
    PlaneGeometry,
    Rope,
    Scene,
    SoftBody,
    record_usd,
)

each_kind = pytest.mark.parametrize(
    "make",
    [
        lambda: Rope([(0, 0, 0), (1, 0, 0)], segments=6, name="soft"),
        lambda: Cloth(PlaneGeometry(1, 1, (4, 4)), name="soft", color="#f80"),
        lambda: SoftBody(BoxGeometry(), name="soft"),
    ],
    ids=["rope", "cloth", "soft body"],
)


def hung(soft):
    holder = Group(name="g", position=(3, 4, 5), quaternion=TILT, scale=2).add(soft)
    return Scene().add(holder, Attachment(None, soft, 0))


def drawn(stage, time):
    """The corners of its triangles, in world space."""
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/World/g/soft/shape"))
    matrix = np.array(mesh.ComputeLocalToWorldTransform(time))
    points = np.array(mesh.GetPointsAttr().Get(time)) @ matrix[:3, :3] + matrix[3, :3]
    return points[np.array(mesh.GetFaceVertexIndicesAttr().Get(time))]


def corners(soft):
    return soft.get_vertices()[soft.indices.ravel()]


@each_kind
def test_a_recording_has_its_points_at_each_sample(gravity, tmp_path, make):
    scene = hung(soft := make())
    with record_usd(scene, path := tmp_path / "run.usdc", every=2):
        truth = [corners(soft)]
        for _ in range(10):
            gravity.step(2)
            truth.append(corners(soft))
    stage = Usd.Stage.Open(str(path))
    assert np.abs(truth[-1] - truth[0]).max() > 0.1
    assert np.array([drawn(stage, time) for time in range(11)]) == near(np.array(truth), 1e-4)
    assert findings(path) == []


@each_kind
def test_a_save_with_its_mesh_is_valid(gravity, tmp_path, make):
    assert findings(saved(hung(make()), tmp_path / "soft.usda")) == []
