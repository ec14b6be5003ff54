"""USD, through Pixar's library. Only `calls` may be imported without it."""
