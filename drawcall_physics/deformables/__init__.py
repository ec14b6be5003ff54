"""Ropes, cloth and soft bodies, and their attachments."""
