"""MuJoCo with its conjugate-gradient solver, which suits large scenes."""

import mujoco

from benchmarks.engines.mujoco import Adapter as NewtonAdapter


class Adapter(NewtonAdapter):
    solver = mujoco.mjtSolver.mjSOL_CG
