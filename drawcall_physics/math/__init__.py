"""Vectors, rotations and transforms, and the checks that arguments pass."""
