"""What all adapters do: find their renderer, follow a scene, and close."""

from dataclasses import replace
from importlib import import_module
from typing import Any, Generic, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.adapters.uploads import Uploads
from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import StateError, UnsupportedError
from drawcall_physics.math import checks
from drawcall_physics.render.colors import color_of
from drawcall_physics.render.drawn import Appearance, ShownMeshes
from drawcall_physics.render.textures import read_texture, usable_texture
from drawcall_physics.scene.geometry import Geometry, primitive_of
from drawcall_physics.scene.mesh import Mesh, TextureLike
from drawcall_physics.scene.node import Node
from drawcall_physics.world.world import PhysicsWorld

T = TypeVar("T")

Looks: TypeAlias = dict[Node, Appearance | None]
"""The meshes that came or look different, and with None those that went."""


class _SolidMeshes(ShownMeshes):
    """Leaves out point clouds, since renderers refuse a mesh without triangles."""

    def review(self, found: dict[Node, bool | None]) -> tuple[Node, ...]:
        return super().review({node: shown and _has_faces(node) for node, shown in found.items()})


class Adapter(Generic[T]):
    """A subclass makes its root, and then calls `_start`."""

    _EXTRA: str
    _HAS_TEXTURES = True

    def __init__(self, scene: Node, world: PhysicsWorld) -> None:
        self._drawn = _SolidMeshes(scene, world)
        world._drawcall.check_usable()
        self._textures = Uploads()
        self._surfaces: dict[Deformable, Appearance] = {}  # as the renderer has them
        self._is_closed = self._was_cut_short = False

    def sync(self) -> None:
        """Update the renderer with the scene's edits and motion. Call it once a frame.

        It does not step the world.
        """
        if self._is_closed:
            raise StateError(f"this {type(self).__name__} is closed. Make a new one.")
        drawn = self._drawn
        # What had moved before an exception or Ctrl-C is not reported a second time.
        is_behind, self._was_cut_short = self._was_cut_short, True
        drawn.update()
        moved = np.arange(len(drawn.nodes)) if is_behind else drawn.moved
        looks = {one: self._drawable(one, drawn.appearances.get(one)) for one in drawn.changed}
        self._write(looks, moved)
        drawn.changed.clear()
        if drawn.deformables or self._surfaces:
            self._write_surfaces(drawn.surfaces())
        self._was_cut_short = False

    def get(self, mesh: Mesh | Deformable) -> T | None:
        """The renderer's object for this node, or None if the last `sync` did not draw it."""
        if not isinstance(mesh, Mesh | Deformable):
            raise checks.wrong_type(mesh, "mesh", "a Mesh or a Deformable")
        return self._find(mesh)

    def close(self) -> None:
        """Remove the adapter's objects from the renderer. A later `sync` raises `StateError`."""
        if not self._is_closed:
            self._is_closed = True
            self._clear()
            self._remove_root()
            self._surfaces = {}
            del self._drawn  # which holds the meshes, and receives their edits

    def _write(self, looks: Looks, moved: NDArray[np.intp]) -> None:
        """Show the new looks, and place the rows of `_drawn`. It may be given the same again."""
        raise NotImplementedError

    def _show_surface(self, node: Node, look: Appearance | None) -> None:
        """Draw a deformable anew, in world space, or with None no longer."""
        raise NotImplementedError

    def _deform(self, node: Node, surface: Geometry) -> None:
        """Give one that is drawn other vertices and normals."""
        raise NotImplementedError

    def _find(self, mesh: Node) -> T | None:
        raise NotImplementedError

    def _clear(self) -> None:
        raise NotImplementedError

    def _remove_root(self) -> None:
        raise NotImplementedError

    def _make_texture(self, picture: Any) -> Any:
        """The renderer's texture, from a Pillow image in sRGBA."""
        raise NotImplementedError

    def _start(self) -> None:
        try:
            self.sync()
        except BaseException:
            self.close()  # the caller gets no adapter to close
            raise

    def _import(self, module: str, package: str) -> Any:
        try:
            return import_module(module)
        except ImportError as error:
            raise UnsupportedError(
                f"{type(self).__name__} needs {package} ({error}). "
                f'Run: pip install "drawcall-physics[{self._EXTRA}]"'
            ) from error

    def _up_axis(self) -> int:
        """0, 1 or 2: the axis that gravity is mainly along, or Y without any."""
        return int(np.abs(self._drawn.up).argmax())

    def _write_surfaces(self, looks: dict[Deformable, Appearance]) -> None:
        for node in [node for node in self._surfaces if node not in looks]:
            self._show_surface(node, None)
            del self._surfaces[node]
        for node, look in looks.items():
            if (former := self._surfaces.get(node)) is None or former != look:
                self._show_surface(node, self._drawable(node, look))
            elif former.geometry is not look.geometry:
                self._deform(node, look.geometry)
            self._surfaces[node] = look

    def _drawable(self, node: Node, look: Appearance | None) -> Appearance | None:
        """Without a texture that cannot be drawn."""
        mesh = cast("Mesh | Deformable", node)
        if look is None or look.texture is None:
            return look
        if usable_texture(mesh) is not None and self._HAS_TEXTURES:
            return look
        return replace(look, color=color_of(mesh, False), texture=None, texture_key=None)

    def _read_texture(self, source: TextureLike | None) -> Any:
        if source is None:
            return None
        self._import("PIL.Image", "Pillow")
        return self._make_texture(read_texture(source))


def is_two_sided(look: Appearance) -> bool:
    """Whether its back may show: only primitives are surely closed, and textures have holes."""
    return primitive_of(look.geometry) is None or look.texture is not None


def _has_faces(node: Node) -> bool:
    if not isinstance(node, Mesh):
        return False
    return primitive_of(node.geometry) is not None or len(node.geometry.indices) > 0
