"""The scene graph: nodes, meshes and geometries. It knows no physics."""
