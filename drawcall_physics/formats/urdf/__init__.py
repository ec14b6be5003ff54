"""URDF, whose elements yourdfpy reads."""
