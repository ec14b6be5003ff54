"""What any renderer needs: the visible meshes, their matrices and their looks."""
