"""Measures of a geometry's triangles."""

import numpy as np


def triangles(geometry):
    """Corner positions, of shape (M, 3, 3)."""
    return geometry.vertices.astype(float)[geometry.indices]


def area_vectors(geometry):
    """Each triangle's normal, times its area."""
    a, b, c = triangles(geometry).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def area(geometry):
    return np.linalg.norm(area_vectors(geometry), axis=1).sum()


def volume(geometry):
    """The enclosed volume, negative if the triangles face inward."""
    return np.linalg.det(triangles(geometry)).sum() / 6
