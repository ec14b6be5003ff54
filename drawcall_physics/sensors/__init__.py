"""Sensors: nodes below a body that measure when they are read."""
