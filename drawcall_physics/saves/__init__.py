"""Saved worlds, which need no building code. docs/saved-world-format.md describes them."""
