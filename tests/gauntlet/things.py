"""Random shapes and floors, each with its geometry worked out apart from the library."""

import math
from dataclasses import dataclass

import numpy as np

from drawcall_physics import (
    BoxCollider,
    CapsuleCollider,
    Collider,
    ConeCollider,
    CylinderCollider,
    HeightFieldCollider,
    MeshCollider,
    MeshGeometry,
    PlaneCollider,
    Quaternion,
    RigidBody,
    SphereCollider,
)

KINDS = "box", "ball", "capsule", "cylinder", "cone", "hull"
UNTURNED = (0, 0, 0, 1)


@dataclass
class Thing:
    """A shape: the hull of `corners`, grown by `skin`."""

    label: str
    collider: Collider
    corners: np.ndarray
    width: float  # the least
    skin: float = 0
    is_round: bool = False

    @property
    def slack(self):
        return min(max(self.width / 10, 0.005), 0.05)

    @property
    def radius(self):
        return np.linalg.norm(self.corners, axis=1).max() + self.skin

    def reach(self, quaternion, direction=(0, -1, 0)):
        """How far it extends from its origin along `direction`, when so turned."""
        return (self.corners @ (rotation(quaternion).T @ direction)).max() + self.skin


def rotation(quaternion):
    x, y, z, w = np.asarray(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def pick(rng, options):
    return options[rng.integers(len(options))]


def direction(rng):
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)


def any_turn(rng, unturned=0.3):
    numbers = rng.normal(size=4)
    return UNTURNED if rng.random() < unturned else tuple(numbers / np.linalg.norm(numbers))


def any_heading(rng):
    """An angle about Y. Along an axis or a diagonal, seams are met squarely."""
    return rng.integers(8) * math.pi / 4 if rng.random() < 0.4 else rng.uniform(0, math.tau)


def about_y(angle):
    return Quaternion.from_y_rotation(angle)


def ring(radius, y, sides=128):
    angles = np.arange(sides) * math.tau / sides
    return np.column_stack([radius * np.cos(angles), np.full(sides, y), radius * np.sin(angles)])


def box(x, y, z):
    corners = np.array(np.meshgrid((-x, x), (-y, y), (-z, z))).reshape(3, -1).T / 2
    return Thing(f"box {x:.3g}×{y:.3g}×{z:.3g}", BoxCollider((x, y, z)), corners, min(x, y, z))


def ball(r):
    return Thing(f"ball r {r:.3g}", SphereCollider(r), np.zeros((1, 3)), 2 * r, r, True)


def capsule(r, h):
    ends = np.array([(0, -h / 2, 0), (0, h / 2, 0)])
    return Thing(f"capsule r {r:.3g} h {h:.3g}", CapsuleCollider(r, h), ends, 2 * r, r, True)


def cylinder(r, h):
    rims, label = np.vstack([ring(r, -h / 2), ring(r, h / 2)]), f"cylinder r {r:.3g} h {h:.3g}"
    return Thing(label, CylinderCollider(r, h), rims, min(2 * r, h), is_round=True)


def cone(r, h):
    corners, label = np.vstack([ring(r, -h / 2), (0, h / 2, 0)]), f"cone r {r:.3g} h {h:.3g}"
    width = min(h, 2 * r * h / math.hypot(r, h))
    return Thing(label, ConeCollider(r, h), corners, width, is_round=True)


def hull(label, corners):
    collider = MeshCollider(MeshGeometry(corners, [(0, 1, 2)]), "convex_hull")
    directions = np.random.default_rng(0).normal(size=(3, 500))
    directions = np.hstack([np.eye(3), directions / np.linalg.norm(directions, axis=0)])
    return Thing(label, collider, corners, np.ptp(corners @ directions, axis=0).min())


def prism(sides, r, h):
    corners = np.vstack([ring(r, -h / 2, sides), ring(r, h / 2, sides)])
    return hull(f"prism of {sides} r {r:.3g} h {h:.3g}", corners)


def any_thing(rng, kinds=KINDS, low=0.02, high=5):
    """Its dimensions are all from `low` to `high`, and within a factor of four of each other."""
    size = log_uniform(rng, low, high)
    a, b = (min(max(size * log_uniform(rng, 0.5, 2), low), high) for _ in range(2))
    match pick(rng, kinds):
        case "box":
            return box(size, size, size) if rng.random() < 0.4 else box(size, a, b)
        case "ball":
            return ball(size / 2)
        case "capsule":
            return capsule(size / 2, a)
        case "cylinder":
            return cylinder(size / 2, a)
        case "cone":
            return cone(size / 2, a)
    if rng.random() < 0.4:
        return prism(rng.integers(3, 13), size / 2, a)
    points = np.array([direction(rng) for _ in range(rng.integers(8, 30))]) * (size, a, b) / 2
    return hull(f"hull of {len(points)} about {size:.3g}", points - points.mean(axis=0))


def any_plate(rng):
    side = log_uniform(rng, 0.3, 3)
    thickness = max(0.02, side / rng.uniform(10, 70))
    if rng.random() < 0.3:
        return cylinder(side / 2, thickness)
    return box(side, thickness, side * rng.uniform(0.3, 1))


def grid(heights, width):
    """A square mesh of these heights, cut into triangles as a height field is."""
    rows = len(heights)
    x, z = np.meshgrid(*[np.linspace(-width / 2, width / 2, rows)] * 2)
    first = (np.arange(rows - 1)[:, None] * rows + np.arange(rows - 1)).reshape(-1, 1, 1)
    halves = first + np.array([(0, rows, 1), (1, rows, rows + 1)])
    return MeshGeometry(np.dstack([x, heights, z]).reshape(-1, 3), halves.reshape(-1, 3))


def ground_of(kind, heights, width):
    if kind == "height field":
        return HeightFieldCollider(heights, (width, width))
    return MeshCollider(grid(heights, width), "trimesh")


def any_floor(rng, least_width, kinds=("box", "plane", "mesh", "height field"), **options):
    """A static body whose top is its y = 0, and what it is."""
    kind, width = pick(rng, kinds), log_uniform(rng, least_width, max(least_width, 1000))
    if kind == "plane":
        collider = PlaneCollider()
    elif kind == "box":
        collider = BoxCollider((width, 1, width), position=(0, -0.5, 0))
    else:
        width, cells = least_width, pick(rng, (1, 4, 20, 40))
        collider = ground_of(kind, np.zeros((cells + 1, cells + 1)), width)
        kind = f"{kind} of {cells}²"
    RigidBody(type="static", **options).add(collider)
    return f"{kind}, {width:.3g} m"
