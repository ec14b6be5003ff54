"""The world: its objects, its clock and its steps."""
