"""The largest and smallest values that the library accepts. docs/limits.md explains them."""

LARGEST = 1e15  # any number without a tighter limit: forces, impulses, masses, gains
MAX_COORDINATE = 1e9  # m
MAX_SPEED = 1e6  # m/s and rad/s; also gravity, in m/s²
MIN_SIZE = 1e-6  # m
MAX_SIZE = 1e7  # m
MAX_SCALE = 1e9
MIN_MASS = 1e-12  # kg
MIN_INERTIA = 1e-18  # kg·m²
MAX_COEFFICIENT = 1e6  # friction, damping and gravity scale
MAX_ROWS = 50_000_000  # of one array: vertices, triangles, heights, rays
MAX_PARTICLES = 100_000  # of one rope, cloth or soft body
MAX_OBJECTS = 2_000_000  # bodies, joints and triggers of one world
