"""Ragdolls: a skinned figure as capsules on ball joints."""
