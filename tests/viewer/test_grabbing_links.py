"""The mouse's spring, on the links of robots."""

import numpy as np
import pytest
from formats.robot_files import LIMIT, joint, link, panda, unwarned, urdf, written

from drawcall_physics import load_urdf
from drawcall_physics.viewer.grab import Grab
from drawcall_physics.viewer.view import Ray, View

BACK = np.array((0, 0, 1.0))


def pulled(body, way):
    """How far it is from the pointer, and how fast, once that has been held `way` off for 3 s."""
    start = np.array(body.world_pose.position)
    view = View(start + 5 * BACK, start, np.array((0, 1.0, 0)), 1, None)
    grab = Grab(body, start)
    for _ in range(180):
        grab.pull(view, Ray(start + way + 5 * BACK, -BACK))
        body.world.step()
    end = body.world_pose.position
    return (end - start - way).length, body.velocity_at(end).length


@pytest.mark.parametrize("name", ["panda_link7", "panda_leftfinger", "panda_hand_tcp"])
def test_a_limp_panda_hangs_from_a_heavy_a_light_or_a_massless_link(gravity, name):
    arm = panda()
    arm.set_state(positions=(0, -0.4, 0, -2.2, 0, 1.8, 0.785, 0.02))
    for name_of_joint in arm.joint_names:
        arm.joints[name_of_joint].set_dynamics(damping=1)
    gravity.update(0)

    distance, speed = pulled(arm.links[name], (0.1, 0.2, 0))

    assert distance < 9.81 / 15**2  # the spring's sag under the whole weight
    assert speed < 0.05


def test_a_robot_without_any_mass_follows_too(void, tmp_path):
    text = urdf(link("base"), link("tip", "", ""), joint("rail", "base", "tip", LIMIT, "prismatic"))
    robot = unwarned(load_urdf, written(tmp_path, "a.urdf", text), fixed_base=True)
    void.update(0)

    assert pulled(robot.links["tip"], (0.5, 0, 0))[0] < 0.01
