"""Draws a scene with another library. None of them is imported until its adapter is made."""

from drawcall_physics.adapters.panda import PandaAdapter
from drawcall_physics.adapters.pygfx import PygfxAdapter
from drawcall_physics.adapters.rerun import RerunAdapter
from drawcall_physics.adapters.ursina import UrsinaAdapter
from drawcall_physics.adapters.viser import ViserAdapter

__all__ = ["PandaAdapter", "PygfxAdapter", "RerunAdapter", "UrsinaAdapter", "ViserAdapter"]
