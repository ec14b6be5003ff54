"""Rigid bodies and what they are made of."""
