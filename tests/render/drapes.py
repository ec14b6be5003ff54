"""Deformables for the tests of what draws and writes them."""

import numpy as np

from drawcall_physics import Cloth, PlaneGeometry, Quaternion

UPRIGHT = Quaternion.from_x_rotation(np.pi / 2)  # a sheet's front then faces +Z
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)


def banner(width=2, height=2, **options):
    """A cloth in XY, with its texture's top row at the top."""
    return Cloth(PlaneGeometry(width, height, (6, 6)), **{"quaternion": UPRIGHT} | options)


def rip(cloth, after_step=lambda: None):
    """Pull its left and right edges apart until it has more vertices."""
    count = len(cloth.get_vertices())
    x = (cloth.get_positions() - np.array(cloth.world_center_of_mass))[:, :1]
    pull = np.where(abs(x) > 0.95 * x.max(), np.sign(x), 0) * (3 * cloth.tear_force, 0, 0)
    for _ in range(60):
        cloth.apply_forces(pull)
        cloth.world.step()
        after_step()
        if len(cloth.get_vertices()) > count:
            return
    raise AssertionError("it did not tear")
