import math
import pickle

import numpy as np
import pyrr
import pytest
from support import builds_pyrr

from drawcall_physics import Matrix44, Pose, Quaternion, ValidationError, split_transform

POSE = Pose((1, 2, 3), Quaternion.from_y_rotation(math.pi / 2))
OTHER = Pose((-4, 0, 2), Quaternion.from_axis_rotation((1, 2, 3), 2))
SHEAR = Matrix44.from_scale((1, 2, 1)) * Matrix44.from_z_rotation(0.5)


def test_a_pose_turns_and_then_moves():
    for moved in POSE.apply((1, 0, 0)), POSE * (1, 0, 0), POSE.matrix * (1, 0, 0):
        assert moved == pytest.approx((1, 2, 2))
    assert Pose().matrix == np.identity(4)


def test_a_product_applies_its_right_factor_first():
    point = (5, 6, 7)
    assert (POSE * OTHER).apply(point) == pytest.approx(POSE.apply(OTHER.apply(point)))
    assert (POSE * OTHER).matrix == pytest.approx(POSE.matrix * OTHER.matrix)


def test_the_inverse_undoes_a_pose():
    assert OTHER.inverse().apply(OTHER.apply((5, 6, 7))) == pytest.approx((5, 6, 7))


def test_repeated_products_stay_rigid():
    pose = Pose(quaternion=OTHER.quaternion)
    for _ in range(100):
        pose *= pose
    assert pose.quaternion.length == pytest.approx(1, abs=1e-14)


def test_a_pose_is_an_immutable_value():
    twin = Pose(POSE.position, -POSE.quaternion)
    assert {POSE, twin, pickle.loads(pickle.dumps(POSE)), eval(repr(POSE))} == {POSE}
    assert POSE != OTHER
    with pytest.raises(AttributeError, match="immutable"):
        twin.position = (0, 0, 0)
    for part in twin.position, twin.quaternion, twin.matrix:
        with pytest.raises(ValidationError, match="read-only"):
            part[0] = 1


def test_a_pose_checks_and_normalises_its_parts():
    assert Pose(quaternion=(0, 0, 0, 5)) == Pose()
    with pytest.raises(ValidationError, match="position"):
        Pose((0, math.inf, 0))
    with pytest.raises(ValidationError, match="quaternion"):
        Pose(quaternion=(0, 0, 0, 0))


@pytest.mark.parametrize("spell", [Matrix44, np.float32, list, lambda m: pyrr.Matrix44(m)])
@builds_pyrr
def test_a_rigid_matrix_serves_as_a_pose(spell):
    matrix = spell(OTHER.matrix.tolist())
    assert Pose.from_matrix(matrix).matrix == pytest.approx(OTHER.matrix, abs=1e-6)
    assert (POSE * matrix).matrix == pytest.approx((POSE * OTHER).matrix, abs=1e-6)


def test_a_matrix_may_stand_left_of_a_pose():
    assert (POSE.matrix * OTHER).matrix == pytest.approx((POSE * OTHER).matrix)


@pytest.mark.parametrize(
    ("matrix", "advice"),
    [
        (Matrix44.from_scale((1.001, 1.001, 1.001)), "split_transform"),
        (Matrix44.from_scale((1, -1, 1)), "mirrors"),
        (SHEAR, "shear"),
        (POSE.matrix.T, "Transpose"),
        (Matrix44.perspective_projection(60, 1, 1, 10), "projection"),
        (np.full((4, 4), math.nan), "finite"),
        ((1, 2, 3), r"Pose\(position"),
        (((1, 2, 3), (0, 0, 0, 1)), r"Pose\(position"),
    ],
)
def test_any_other_matrix_is_refused(matrix, advice):
    with pytest.raises(ValidationError, match=advice):
        Pose.from_matrix(matrix)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 3, 4), (-2, 3, 4), (1e-6, 1, 1e6)])
def test_split_transform_gives_pose_and_scale(scale):
    parts = split_transform(OTHER.matrix * Matrix44.from_scale(scale))
    assert parts.scale == pytest.approx(scale)
    assert parts.pose.matrix == pytest.approx(OTHER.matrix)


@pytest.mark.parametrize(
    ("matrix", "advice"),
    [(SHEAR, "shear"), (Matrix44.from_scale((1, 0, 1)), "zero"), (POSE.matrix.T, "Transpose")],
)
def test_split_transform_refuses_what_it_cannot_express(matrix, advice):
    with pytest.raises(ValidationError, match=advice):
        split_transform(matrix)
