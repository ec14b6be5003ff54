import math

import numpy as np
import pyrr
import pytest
from support import builds_pyrr

from drawcall_physics import Matrix44, Quaternion, ValidationError, Vector3

QUARTER = math.pi / 2
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
POINT = Vector3(1, 2, 3)
TURN = Quaternion.from_axis_rotation((1, -2, 2), 0.9)
both_classes = pytest.mark.parametrize("kind", [Quaternion, Matrix44])


def near(expected):
    return pytest.approx(np.array(expected), abs=1e-12)


def rodrigues(axis, angle, point):
    axis, point = np.array(axis) / np.linalg.norm(axis), np.array(point)
    along = axis * (axis @ point)
    return along + (point - along) * math.cos(angle) + np.cross(axis, point) * math.sin(angle)


@both_classes
@pytest.mark.parametrize(
    ("name", "axis", "start", "end"), [("x", X, Y, Z), ("y", Y, Z, X), ("z", Z, X, Y)]
)
def test_every_constructor_is_right_handed(kind, name, axis, start, end):
    for turn in (
        getattr(kind, f"from_{name}_rotation")(QUARTER),
        kind.from_axis_rotation(axis, QUARTER),
        kind.from_eulers(Vector3(axis) * QUARTER),
    ):
        assert type(turn) is kind
        assert type(turn * start) is Vector3
        assert turn * start == near(end)


@pytest.mark.parametrize("angle", [0, 0.9, -2.5, math.pi, 5])
def test_every_conversion_keeps_the_rotation(angle):
    axis = Vector3(1, -2, 2)
    turn = Quaternion.from_axis_rotation(axis, angle)
    matrix = Matrix44.from_quaternion(turn)
    for form in (
        *(turn, turn * 3, -turn, Quaternion.from_axis(axis / 3 * angle)),
        *(matrix, turn.matrix44, Matrix44(turn), Matrix44(matrix.matrix33), turn.matrix33),
        *(matrix.quaternion, Quaternion(matrix), Quaternion.from_matrix(turn.matrix33)),
        *(matrix.decompose()[1], (matrix * Matrix44.from_scale((2, 3, 4))).quaternion),
        Quaternion.from_axis_rotation(turn.axis, turn.angle),
    ):
        assert form * POINT == near(rodrigues(axis, angle, POINT))


def test_every_inverse_turns_back():
    matrix = TURN.matrix44
    for back in ~TURN, TURN.inverse, ~matrix, Matrix44.from_inverse_of_quaternion(TURN):
        assert back * (TURN * POINT) == near(POINT)
    assert (TURN * 2) * (TURN * 2).inverse == near((0, 0, 0, 1))
    assert (Quaternion.from_inverse_of_eulers(POINT) * Quaternion.from_eulers(POINT)).is_identity


@both_classes
def test_eulers_turn_about_x_then_the_new_y_then_the_new_z(kind):
    expected = rodrigues(X, 1, rodrigues(Y, 2, rodrigues(Z, 3, POINT)))
    assert kind.from_eulers((1, 2, 3)) * POINT == near(expected)


@both_classes
@pytest.mark.parametrize("other_kind", [Quaternion, Matrix44])
def test_a_product_applies_its_right_factor_first(kind, other_kind):
    product = kind.from_x_rotation(1) * other_kind.from_y_rotation(2)
    assert type(product) is kind
    assert product * POINT == near(rodrigues(X, 1, rodrigues(Y, 2, POINT)))


@both_classes
@builds_pyrr
def test_products_with_pyrr_objects_and_arrays_agree(kind):
    first, second = kind.from_x_rotation(1), kind.from_y_rotation(2)
    for spell in getattr(pyrr, kind.__name__), list, np.array:
        for product in first * spell(second.tolist()), spell(first.tolist()) * second:
            assert type(product) is kind
            assert product == first * second


def test_a_quaternion_equals_its_negative():
    assert -TURN == TURN
    assert (-TURN != TURN) is False
    assert ~TURN != TURN
    assert (-Quaternion()).is_identity


@pytest.mark.parametrize("angle", [0, 1e-9, 0.1, 3])
@pytest.mark.parametrize("sign", [1, -1])
def test_interpolation_takes_the_short_way(angle, sign):
    start, end = Quaternion.from_y_rotation(1), Quaternion.from_y_rotation(1 + angle) * sign
    assert start.slerp(end, 0.25) == near(Quaternion.from_y_rotation(1 + angle / 4))
    assert start.lerp(end, 0.5) == near(Quaternion.from_y_rotation(1 + angle / 2))


def test_a_power_multiplies_the_angle():
    assert TURN.power(2) == near(TURN * TURN)
    assert Quaternion().power(0.5) == Quaternion()
    assert Quaternion(0, 0.5, 0, 0).exp() == near(Quaternion.from_y_rotation(1))


def test_translation_is_in_the_last_row():
    matrix = Matrix44.from_translation((5, 6, 7)) * Matrix44.from_y_rotation(QUARTER)
    assert matrix[3].tolist() == [5, 6, 7, 1]
    assert matrix * X == near((5, 6, 6))


def test_pyrr_objects_are_made_without_a_warning():
    direction = np.array([1.0, 0, 0, 0]).view(pyrr.Vector4)
    turn = Quaternion.from_y_rotation(QUARTER)
    for product in turn * direction, Matrix44.from_translation((5, 6, 7)) * turn * direction:
        assert type(product) is pyrr.Vector4
        assert product.tolist() == near((0, 0, -1, 0))
    assert type(turn.matrix33) is pyrr.Matrix33


def test_decompose_gives_scale_rotation_and_translation():
    matrix = Matrix44.from_translation(POINT) * TURN * Matrix44.from_scale((-2, 3, 4))
    scale, turn, translation = matrix.decompose()
    assert (scale, turn, translation) == (near((-2, 3, 4)), near(TURN), near(POINT))
    assert (type(scale), type(turn), type(translation)) == (Vector3, Quaternion, Vector3)


def test_a_camera_sees_its_target_in_the_middle():
    view = Matrix44.look_at((4, 0, 0), (0, 0, 0), Y)
    assert view * (0, 1, 0) == near((0, 1, -4))
    assert Matrix44.perspective_projection(90, 1, 4, 10) * view * (0, 2, 0) == near((0, 0.5, -1))


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: Quaternion.from_axis_rotation((0, 0, 0), 1), "axis"),
        (lambda: Quaternion.from_x_rotation(math.nan), "angle"),
        (lambda: Quaternion(0, 0, 0, 0) * X, "zero"),
        (lambda: Quaternion((1, 2, 3)), "4 numbers"),
        (lambda: Matrix44.from_translation(POINT).T * X, "Transpose"),
        (lambda: Matrix44.from_translation(POINT).T.decompose(), "Transpose"),
        (lambda: Matrix44.identity() * (1, 2, 3, 1), "Vector4"),
        (lambda: Matrix44.from_scale((1, 0, 1)).inverse, "no inverse"),
        (lambda: Matrix44.look_at(Y, (0, 0, 0), Y), "another up"),
    ],
)
def test_what_has_no_answer_is_refused(call, advice):
    with pytest.raises(ValidationError, match=advice):
        call()
