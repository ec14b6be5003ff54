"""glTF 2.0 scenes, with KHR_physics_rigid_bodies and KHR_implicit_shapes."""
