"""Joints between bodies, and the drives that move them."""
