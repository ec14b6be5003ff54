"""Colliders and materials, and the parts and mass that they make."""
