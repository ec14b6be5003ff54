"""Trees of links whose joints never stretch: robots."""
