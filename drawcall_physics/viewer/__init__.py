"""Draws scenes, in a window or into a file. Importing it needs neither a screen nor pyglet."""

from drawcall_physics.viewer.camera import Camera
from drawcall_physics.viewer.display import can_open_window
from drawcall_physics.viewer.image import save_image
from drawcall_physics.viewer.viewer import Viewer

__all__ = ["Camera", "Viewer", "can_open_window", "save_image"]
