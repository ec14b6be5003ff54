"""RenderList: a scene as arrays, for any renderer."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.attributes import Guarded
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.render.drawn import Appearance, ShownMeshes
from drawcall_physics.render.splitting import Split, split
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld


class RenderList(Guarded):
    """The visible meshes and deformables at and below `scene`, and where to draw them.

    It is current when it is made, and after each `update()`. Row i of every array belongs to
    `meshes[i]`. The arrays are read-only: read them anew after an update, and copy what you keep.
    """

    def __init__(self, scene: Node, world: PhysicsWorld) -> None:
        self._drawn = ShownMeshes(scene, world)
        self._looks: dict[Deformable, Appearance] = {}
        self._revision = -1
        self._is_revised = True
        self._split: Split | None = None
        self.update()

    def update(self) -> None:
        """Apply the scene's edits and motion. It does not step the world.

        Nodes that have not changed cost no time.
        """
        drawn = self._drawn
        drawn.update()
        drawn.changed.clear()
        if drawn.deformables or self._looks:
            looks = drawn.surfaces()
            drawn.revision += list(looks.items()) != list(self._looks.items())
            self._looks = looks
        self._is_revised, self._revision = self._revision != drawn.revision, drawn.revision
        if self._is_revised or len(drawn.moved):
            self._split = None

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """The meshes that are visible and have no hidden ancestor."""
        return cast("tuple[Mesh, ...]", self._drawn.nodes)

    @property
    def deformables(self) -> tuple[Deformable, ...]:
        """The ropes, cloths and soft bodies that are visible and have no hidden ancestor."""
        return tuple(self._looks)

    @property
    def surfaces(self) -> tuple[Geometry, ...]:
        """The interpolated shape of each of `deformables`, in world space (m).

        Each stays the same object until its deformable moves.
        """
        return tuple(look.geometry for look in self._looks.values())

    @property
    def revision(self) -> int:
        """A counter that rises when a node appears, disappears, tears, or changes its look.

        A look is its geometry, colour and texture.
        """
        return self._revision

    @property
    def moved(self) -> NDArray[np.bool_]:
        """Whether the last update changed each mesh's matrix, (N,). All if `revision` has risen."""
        moved = np.full(len(self._drawn.nodes), self._is_revised)
        moved[self._drawn.moved] = True
        return _read_only(moved)

    @property
    def matrices(self) -> NDArray[np.float32]:
        """The meshes' `render_matrix`es, (N, 4, 4), with the translation (m) in the last row."""
        return _read_only(self._drawn.matrices)

    @property
    def positions(self) -> NDArray[np.float32]:
        """The translations of `matrices`, (N, 3), in world space (m)."""
        return _read_only(self._parts().positions)

    @property
    def quaternions(self) -> NDArray[np.float32]:
        """The rotations of `matrices`, (N, 4), as xyzw."""
        return _read_only(self._parts().quaternions)

    @property
    def scales(self) -> NDArray[np.float32]:
        """The scales of `matrices`, (N, 3), with a mirror as a negative x. Shear is left out."""
        return _read_only(self._parts().scales)

    def _parts(self) -> Split:
        if self._split is None:
            self._split = split(self._drawn.matrices)
        return self._split


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
