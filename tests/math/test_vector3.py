import copy
import math
import operator
import pickle
import pydoc

import numpy as np
import pyrr
import pytest
from support import builds_pyrr

from drawcall_physics import Matrix44, Quaternion, ValidationError, Vector3

SPELLINGS = [tuple, list, np.array, pyrr.Vector3, Vector3]
VALUES = [Vector3([1, 2, 3]), Quaternion([1, 2, 3, 4]), Matrix44(np.arange(16))]
each_class = pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)


@each_class
def test_values_are_pyrr_objects_of_float64(value):
    assert isinstance(value, getattr(pyrr, type(value).__name__))
    assert value.dtype == np.float64
    assert type(value)(value.astype("f4")).dtype == np.float64
    with pytest.raises(ValidationError, match="astype"):
        type(value)(value, dtype="f4")


@each_class
def test_numpy_and_pytest_compare_values(value):
    plain = np.array(value)
    assert np.allclose(value, plain + 1e-12)
    assert not np.allclose(plain + 1, value)
    assert value == pytest.approx(plain + 1e-12)
    assert value != pytest.approx(plain + 1)
    assert plain + 1e-12 == pytest.approx(value)
    for check in np.testing.assert_allclose, np.testing.assert_array_equal:
        check(value, plain)
        check(plain, value)
        with pytest.raises(AssertionError):
            check(value, plain + 1)


@each_class
def test_what_numpy_derives_is_plain(value):
    derived = [
        *(value[:2], value[:], value[[0, 2]], value[None], value > 0, abs(value), np.sin(value)),
        *(value.astype("f4"), value.reshape(-1, 1), value.ravel(), value.cumsum()),
        *(np.stack([value, value]), np.concatenate([value, value]), np.zeros_like(value)),
    ]
    assert [type(array) for array in derived] == [np.ndarray] * len(derived)
    for number in value.sum(), value.max(), np.mean(value), np.linalg.norm(value):
        assert isinstance(number, float)


@each_class
def test_values_survive_copy_pickle_and_repr(value):
    twins = value.copy(), copy.deepcopy(value), pickle.loads(pickle.dumps(value)), eval(repr(value))
    for twin in twins:
        assert type(twin) is type(value)
        assert twin == value
        assert not np.shares_memory(twin, value)


@each_class
def test_help_works(value):
    assert "float64" in pydoc.render_doc(type(value))


def test_a_vector_of_integers_holds_fractions():
    source = np.array([1, 2, 3])
    vector = Vector3(source)
    vector.x = 0.5
    assert vector == pytest.approx((0.5, 2, 3))
    assert source.tolist() == [1, 2, 3]


def test_ways_to_build_a_vector():
    assert Vector3() == (0, 0, 0)
    assert Vector3(1, 2, 3) == (1, 2, 3)
    assert Vector3(Matrix44.from_translation((1, 2, 3))) == (1, 2, 3)
    assert Vector3.from_vector4((1, 2, 3, 4)) == ((1, 2, 3), 4)


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ((1, 2), ValidationError),
        (1, ValidationError),
        ("123", TypeError),
        ((1, None, 3), TypeError),
    ],
)
def test_a_vector_is_three_numbers(value, error):
    with pytest.raises(error, match="Vector3"):
        Vector3(value)


@pytest.mark.parametrize("spell", SPELLINGS)
@builds_pyrr
def test_equality_with_a_whole_vector_is_one_bool(spell):
    vector = Vector3(1, 2, 3)
    assert (vector == spell([1, 2, 3])) is True
    assert (spell([1, 2, 3]) == vector) is True
    assert (vector == spell([1, 2, 4])) is False
    assert (vector != spell([1, 2, 4])) is True


@pytest.mark.parametrize("other", [None, "abc", (1, 2), (1, (2, 3), 3)])
def test_a_vector_differs_from_other_things(other):
    assert (Vector3(1, 2, 3) == other) is False


@pytest.mark.parametrize("spell", SPELLINGS)
@pytest.mark.parametrize("operate", [operator.add, operator.sub, operator.mul, operator.truediv])
@builds_pyrr
def test_arithmetic_with_any_spelling_gives_a_vector(spell, operate):
    left, right = [1, 2, 3], [8, 4, 2]
    for result in operate(Vector3(left), spell(right)), operate(spell(left), Vector3(right)):
        assert type(result) is Vector3
        assert result.tolist() == list(map(operate, left, right))


@pytest.mark.parametrize("two", [2, 2.0, np.float64(2), np.float32(2), np.int64(2)])
def test_scaling_gives_a_vector(two):
    vector = Vector3(1, 2, 3)
    for result in two * vector, vector * two, -vector * -two, 4 * vector / two:
        assert type(result) is Vector3
        assert result == (2, 4, 6)


def test_a_vector_broadcasts_over_many_points():
    for moved in np.ones((5, 3)) + Vector3(1, 2, 3), Vector3(1, 2, 3) + np.ones((5, 3)):
        assert type(moved) is np.ndarray
        assert moved.tolist() == [[2, 3, 4]] * 5


def test_a_plain_vector_is_edited_in_place():
    vector = alias = Vector3(1, 2, 3)
    vector += (1, 1, 1)
    vector /= 2
    vector[1:] = 4, 5
    np.negative(vector, out=vector)
    assert alias is vector
    assert alias == (-1, -4, -5)


def test_products_lengths_and_directions():
    x, y = Vector3(1, 0, 0), (0, 1, 0)
    assert x ^ y == x.cross(y) == Vector3().normal(x, y) == (0, 0, 1)
    assert Vector3(1, 2, 3) | (4, 5, 6) == 32
    assert x.interpolate(y, 0.25) == (0.75, 0.25, 0)
    vector = Vector3(3, 0, 4)
    assert (vector.length, vector.squared_length) == (5, 25)
    assert vector.normalized == pytest.approx((0.6, 0, 0.8))
    vector.length = 10
    assert vector == pytest.approx((6, 0, 8))
    with pytest.raises(ValidationError, match="no direction"):
        Vector3().normalize()


def test_a_transform_goes_on_the_left():
    with pytest.raises(TypeError, match=r"quaternion \* vector"):
        Vector3() * Quaternion()


@builds_pyrr
def test_pyrr_code_takes_our_values():
    vector, turn = Vector3(1, 0, 0), Quaternion.from_y_rotation(math.pi / 2)
    assert pyrr.vector.length(vector) == 1
    assert pyrr.quaternion.apply_to_vector(turn, vector) == pytest.approx((0, 0, -1))
    assert pyrr.matrix44.apply_to_vector(turn.matrix44, vector) == pytest.approx((0, 0, -1))
    assert pyrr.Quaternion.from_y_rotation(math.pi / 2) * vector == pytest.approx((0, 0, -1))
    assert pyrr.Matrix44.from_translation([0.0, 2, 0]) * vector == (1, 2, 0)


@pytest.mark.parametrize("value", [Vector3([1, 2, 3]), Quaternion(), Matrix44.identity()])
def test_approx_takes_a_value_as_it_does_before_pytest_9_2(value):
    assert [value[index].item() for index in np.ndindex(value.shape)] == value.ravel().tolist()
    assert value == pytest.approx(value.copy())
