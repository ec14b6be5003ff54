"""A room with furniture. Each piece is one child of the scene, and stands on its own origin."""

from itertools import product

from scenery import BLUE, ORANGE, RED, SAND, SLATE, WHITE, WOOD, YELLOW

from drawcall_physics import (
    BoxGeometry,
    ConeGeometry,
    CylinderGeometry,
    Group,
    JointDrive,
    Mesh,
    RevoluteJoint,
    RigidBody,
    Scene,
    SphereGeometry,
)


def board(size, position, color) -> Mesh:
    return Mesh(BoxGeometry(*size), color=color, position=position)


def table(position) -> RigidBody:
    """Its top is at 0.75 m."""
    corners = product((-0.62, 0.62), (-0.34, 0.34))
    legs = [board((0.06, 0.7, 0.06), (x, 0.35, z), WOOD) for x, z in corners]
    top = board((1.4, 0.05, 0.8), (0, 0.725, 0), WOOD)
    return RigidBody(name="table", mass=25, position=position).add(top, *legs)


def chair(position) -> RigidBody:
    corners = product((-0.18, 0.18), repeat=2)
    legs = [board((0.04, 0.42, 0.04), (x, 0.21, z), SLATE) for x, z in corners]
    seat = board((0.42, 0.04, 0.42), (0, 0.44, 0), ORANGE)
    back = board((0.42, 0.42, 0.04), (0, 0.67, -0.19), ORANGE)
    return RigidBody(name="chair", mass=5, position=position).add(seat, back, *legs)


def lamp(position) -> RigidBody:
    return RigidBody(name="lamp", mass=1.5, center_of_mass=(0, 0.08, 0), position=position).add(
        Mesh(CylinderGeometry(0.1, 0.03), color=SLATE, position=(0, 0.015, 0)),
        Mesh(CylinderGeometry(0.012, 0.26), color=SLATE, position=(0, 0.16, 0)),
        Mesh(ConeGeometry(0.15, 0.2), color=YELLOW, position=(0, 0.36, 0)),
    )


def cabinet(position) -> Group:
    """Its door is hinged on the left, and a spring opens it by 1.4 rad."""
    case = RigidBody(name="case", type="static").add(
        board((0.8, 1.6, 0.03), (0, 0.8, -0.235), BLUE),
        *(board((0.03, 1.6, 0.5), (x, 0.8, 0), BLUE) for x in (-0.385, 0.385)),
        *(board((0.74, 0.03, 0.47), (0, y, 0.015), WHITE) for y in (0.06, 0.6, 1.1, 1.585)),
    )
    door = RigidBody(name="door", mass=6, position=(0, 0.82, 0.27)).add(
        board((0.8, 1.56, 0.03), (0, 0, 0), YELLOW),
        Mesh(SphereGeometry(0.03), color=SLATE, position=(0.32, 0, 0.04)),
    )
    hinge = RevoluteJoint(case, door, name="hinge", position=(-0.4, 0.8, 0.27), axis=(0, -1, 0))
    hinge.set_limits((0, 1.9))
    hinge.set_drive(JointDrive(stiffness=12, damping=8, max_force=5).set_target(position=1.4))
    return Group(name="cabinet", position=position).add(case, door, hinge)


def room() -> Scene:
    """The floor is at y = 0. The lamp and the ball start in the air."""
    shell = RigidBody(name="shell", type="static").add(
        board((6, 0.2, 5), (0, -0.1, 0), SAND),
        board((6, 2.2, 0.1), (0, 1.1, -2.45), WHITE),
        board((0.1, 2.2, 4.9), (-2.95, 1.1, 0.05), WHITE),
    )
    ball = RigidBody(name="ball", mass=0.5, position=(1.9, 1.2, 1))
    return Scene(name="room").add(
        shell,
        table((0, 0, 0.4)),
        chair((0, 0, -0.4)),
        lamp((-0.4, 1, 0.4)),
        cabinet((-1.6, 0, -2.1)),
        ball.add(Mesh(SphereGeometry(0.2), color=RED)),
    )
