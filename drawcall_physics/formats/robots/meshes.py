"""The mesh files and the textures of one robot."""

from pathlib import Path

from drawcall_physics.errors import FormatError
from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.mesh_files import read_parts
from drawcall_physics.formats.pictures import UNREADABLE
from drawcall_physics.formats.robots import shapes
from drawcall_physics.formats.robots.assets import Assets
from drawcall_physics.formats.surfaces import Look, Split
from drawcall_physics.scene.geometry import Geometry, MeshGeometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.shapes.colliders import Collider, MeshCollider

_PICTURES = ".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".tif", ".tiff"


def picture(assets: Assets, findings: Findings, name: str, *folders: Path) -> str | None:
    """The path of a texture, or None with a note."""
    try:
        if (file := assets.locate(name, *folders)).suffix.lower() not in _PICTURES:
            raise Flaw(f"{file.name!r} is not one of {', '.join(_PICTURES)}")
    except Flaw as flaw:
        findings.note(UNREADABLE, str(flaw))
        return None
    return str(file)


class MeshFiles:
    """Reads each file once, however many links use it. A flaw is a Flaw that names the file."""

    def __init__(self, assets: Assets, findings: Findings, budget: Budget) -> None:
        self._assets, self._findings, self._budget = assets, findings, budget
        self._parts: dict[tuple[Path, Split], list[tuple[MeshGeometry, Look]] | Flaw] = {}
        self._hulls: dict[Geometry, Geometry] = {}

    def meshes(self, name: str) -> list[Mesh]:
        """New nodes that do not collide, one for each of the file's materials."""
        file = self._assets.locate(name)
        return [
            Mesh(geometry, color=color, texture=self.texture(image, file.parent), collide=False)
            for geometry, (color, image) in self._read(file, "looks")
        ]

    def pieces(self, name: str) -> list[MeshGeometry]:
        """One for each object of an OBJ file, or else one for the whole."""
        return [geometry for geometry, _ in self._read(self._assets.locate(name), "objects")]

    def hull(self, piece: Geometry, name: str) -> Collider:
        if piece not in self._hulls:
            self._hulls[piece] = shapes.solid(piece, self._findings, repr(name))
        return MeshCollider(self._hulls[piece], "convex_hull")

    def texture(self, name: str | None, *folders: Path) -> str | None:
        return picture(self._assets, self._findings, name, *folders) if name else None

    def _read(self, file: Path, split: Split) -> list[tuple[MeshGeometry, Look]]:
        key = file.resolve(), split if file.suffix.lower() in (".obj", ".dae") else None
        if key not in self._parts:
            try:
                # Exporters leave loose edges in visuals, which have no surface to be missed.
                is_visual = key[1] == "looks"
                findings = Findings(file, True) if is_visual else self._findings.about(file)
                anywhere = self._assets.allow_outside_folder
                self._parts[key] = read_parts(
                    file, findings, self._budget, anywhere, key[1], self._library
                )
            except (FormatError, OSError) as error:
                self._parts[key] = Flaw(str(error).rstrip("."))
        if isinstance(parts := self._parts[key], Flaw):
            raise parts
        self._budget.spend("nodes", len(parts), repr(file.name))
        return parts

    def _library(self, name: str, folder: Path) -> bytes:
        """An OBJ's materials. Files often name a library that they do not need."""
        try:
            file = self._assets.locate(name, folder)
            return file.read_bytes() if file.suffix.lower() == ".mtl" else b""
        except (Flaw, OSError):
            return b""
