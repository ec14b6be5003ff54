"""Snapshots: saving a moment of a world, and going back to it."""
