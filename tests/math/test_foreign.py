"""Other libraries' vectors and quaternions."""

import math

import pyglet.math
import pytest
from panda3d import core as panda
from pyglm import glm
from support import X, box, linear, near

from drawcall_physics import BoxCollider, Matrix44, Node, Pose, Quaternion, Vector3


class Bare:
    """No more than sized and indexable."""

    def __init__(self, *numbers):
        self._numbers = numbers

    def __len__(self):
        return len(self._numbers)

    def __getitem__(self, index):
        return self._numbers[index]


def panda_turn():
    turn = panda.Quat()
    turn.set_from_axis_angle(90, panda.Vec3(0, 1, 0))
    return turn


@pytest.mark.parametrize("Vec", [panda.Vec3, panda.LPoint3d, glm.vec3, pyglet.math.Vec3, Bare])
def test_vector_is_taken_wherever_ours_is(void, Vec):
    theirs, ours = Vec(1.0, 2.0, 3.0), Vector3(2, 2, 2)
    assert Vector3(theirs) == theirs
    results = ours + theirs, ours - theirs, ours * theirs, ours / Vec(1.0, 2.0, 4.0), ours ^ theirs
    assert results == ((3, 4, 5), (1, 0, -1), (2, 4, 6), (2, 1, 0.5), (2, -4, 2))
    assert {type(result) for result in results} == {Vector3}
    assert Quaternion() * theirs == Matrix44.identity() * theirs == Pose() * theirs == (1, 2, 3)

    body = box(position=theirs, scale=theirs, velocity=theirs).add(BoxCollider(theirs))
    void.update(0)
    body.apply_impulse(theirs)
    assert (body.position, body.scale, linear(body)) == ((1, 2, 3), (1, 2, 3), (2, 4, 6))
    assert void.raycast(Vec(-9.0, 2.0, 3.0), Vec(1.0, 0.0, 0.0)).distance == near(9.5)
    assert void.raycast_many([Vec(-9.0, 2.0, 3.0)], Vec(1.0, 0.0, 0.0)).distances == near([9.5])


@pytest.mark.parametrize(
    "theirs",
    [
        panda_turn(),
        glm.angleAxis(math.pi / 2, glm.vec3(0, 1, 0)),
        pyglet.math.Quaternion(w=0.5**0.5, y=0.5**0.5),
    ],
    ids=["Panda3D", "pyglm", "pyglet"],
)
def test_quaternion_is_read_by_its_names(void, theirs):
    body = box()
    void.update(0)
    void.batch([body]).teleport([X], [theirs])
    turns = [Quaternion(theirs), Node(quaternion=theirs).quaternion, body.quaternion]
    turns += Quaternion() * theirs, Quaternion().slerp(theirs, 1), Pose(X, theirs).quaternion
    for turn in (*turns, Matrix44.from_quaternion(theirs)):
        assert turn * X == near((0, 0, -1), 1e-6)


@pytest.mark.parametrize("value", [{0: 1, 1: 2, 2: 3}, {1, 2, 3}, "123", b"123", Bare("a", 1, 2)])
def test_other_things_of_three_are_no_vectors(value):
    with pytest.raises(TypeError, match="position"):
        Node(position=value)
