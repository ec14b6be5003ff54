"""The materials that are bound to a prim: its look, and what it is made of."""

from typing import Any, NamedTuple

import numpy as np
from pxr import Ar, Sdf, UsdShade

from drawcall_physics.formats.budget import Budget
from drawcall_physics.formats.findings import Findings, Flaw
from drawcall_physics.formats.loading import blamed
from drawcall_physics.formats.pictures import UNREADABLE, decoded, srgb
from drawcall_physics.formats.usd.layers import Files
from drawcall_physics.formats.usd.values import Units, Values
from drawcall_physics.scene.mesh import Color, TextureLike
from drawcall_physics.shapes.material import DEFAULT_MATERIAL, CombineRule, PhysicsMaterial

# PhysX's average gives way to every other rule.
_RULES: dict[str, CombineRule] = {
    "average": "weak_average",
    "min": "min",
    "max": "max",
    "multiply": "multiply",
}


class Look(NamedTuple):
    color: Color | None = None
    texture: TextureLike | None = None
    uvs_name: str = "st"


class Materials:
    """Reads each material, and each picture, once."""

    def __init__(self, files: Files, units: Units, time: Any, findings: Findings) -> None:
        self._files, self._units, self._time, self._findings = files, units, time, findings
        self._matter: dict[Any, PhysicsMaterial | None] = {}
        self._looks: dict[Any, Look] = {}
        self._textures: dict[str, TextureLike | None] = {}

    def matter(self, prim: Any) -> PhysicsMaterial | None:
        if not (material := _bound(prim, "physics")):
            return None
        if (path := material.GetPath()) not in self._matter:
            values = Values(material.GetPrim(), str(path), self._time)
            is_physical = "PhysicsMaterialAPI" in values.schemas
            with blamed(values.path):
                self._matter[path] = _physics_material(values, self._units) if is_physical else None
        return self._matter[path]

    def look(self, prim: Any) -> Look:
        if not (material := _bound(prim, "preview")):
            return Look()
        if (path := material.GetPath()) not in self._looks:
            self._looks[path] = self._look(material)
        return self._looks[path]

    def _look(self, material: Any) -> Look:
        shader = material.ComputeSurfaceSource()[0]
        if not shader or shader.GetShaderId() != "UsdPreviewSurface":
            return Look()
        color, source = self._input(shader, "diffuseColor")
        opacity = self._input(shader, "opacity")[0]
        if source is None or source.GetShaderId() != "UsdUVTexture":
            return Look(color_of(color, opacity))
        reader = self._input(source, "st")[1]
        if reader is not None and reader.GetShaderId() == "UsdTransform2d":
            self._findings.note("transforms of textures are left out", str(material.GetPath()))
            reader = self._input(reader, "in")[1]
        name = reader and self._input(reader, "varname")[0]
        tint = color_of(self._input(source, "scale")[0] or (1, 1, 1), opacity)
        texture = self._texture(self._input(source, "file")[0])
        return Look(None if tint == (1, 1, 1, 1) else tint, texture, str(name or "st"))

    def _input(self, shader: Any, name: str) -> tuple[Any, Any]:
        """Its value, or else the shader that makes it."""
        socket = shader.GetInput(name)
        for attribute in socket.GetValueProducingAttributes() if socket else ():
            if UsdShade.Output.IsOutput(attribute):
                return None, UsdShade.Shader(attribute.GetPrim())
            return attribute.Get(self._time), None
        return None, None

    def _texture(self, asset: Any) -> TextureLike | None:
        if not isinstance(asset, Sdf.AssetPath) or not asset.path:
            return None
        if (found := asset.resolvedPath or asset.path) not in self._textures:
            self._textures[found] = None
            try:
                if not (path := self._files.locate(asset.path, asset.resolvedPath)):
                    raise Flaw(f"{asset.path!r} is missing")
                is_packed = Ar.IsPackageRelativePath(found)
                self._textures[found] = (
                    _unpacked(found, self._files.budget) if is_packed else str(path)
                )
            except Flaw as flaw:
                self._findings.note(UNREADABLE, str(flaw))
        return self._textures[found]


def color_of(light: Any, opacity: Any) -> Color | None:
    """sRGBA from a linear colour, or from the mean of several. None unless it is one."""
    colors, alphas = np.asarray(light), np.asarray(1 if opacity is None else opacity)
    if colors.dtype.kind not in "iuf" or colors.shape[-1:] not in ((3,), (4,)) or not colors.size:
        return None
    alpha = alphas.mean() if alphas.dtype.kind in "iuf" and alphas.size else 1
    channels = np.append(colors.reshape(-1, colors.shape[-1]).mean(axis=0)[:3], alpha)
    if not np.isfinite(channels).all():
        return None
    r, g, b, a = channels.clip(0, 1).tolist()
    return srgb(r), srgb(g), srgb(b), a


def _bound(prim: Any, purpose: str) -> Any:
    return UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(purpose)[0]


def _physics_material(values: Values, units: Units) -> PhysicsMaterial:
    sliding, static = (values.number(f"physics:{x}Friction", 0) for x in ("dynamic", "static"))
    rubbing, bouncing = (
        values.token(f"physxMaterial:{name}CombineMode", _RULES, "average")
        for name in ("friction", "restitution")
    )
    return PhysicsMaterial(
        friction=sliding,
        static_friction=None if static == sliding else static,
        restitution=values.number("physics:restitution", 0),
        density=values.amount("physics:density") * units.density or DEFAULT_MATERIAL.density,
        friction_combine=None if rubbing == "average" else _RULES[rubbing],
        restitution_combine=_RULES[bouncing],
    )


def _unpacked(found: str, budget: Budget) -> TextureLike:
    """The pixels of a picture in a package."""
    name = repr(Ar.SplitPackageRelativePathInner(found)[1])
    try:
        with Ar.GetResolver().OpenAsset(Ar.ResolvedPath(found)) as asset:
            data = asset.Read(asset.GetSize(), 0)
        pixels = decoded(data, None, budget, "it")
    except Exception as error:  # a Flaw, or the library's own for a damaged package
        raise Flaw(f"{name} ({error})") from error
    pixels.flags.writeable = False
    return pixels
