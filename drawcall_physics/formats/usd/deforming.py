"""The shapes that a deformable has had, as the time samples of one mesh."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawcall_physics.formats.usd.sheet import Prim
from drawcall_physics.formats.usd.writing_looks import surface_arrays
from drawcall_physics.scene.geometry import Geometry


class Shapes:
    """Each attribute is sampled only where it changes, so triangles only at tears."""

    first: Geometry

    def __init__(self) -> None:
        self._samples: dict[tuple[str, str], list[tuple[int, NDArray[Any]]]] = {}

    def add(self, time: int, surface: Geometry) -> None:
        if not self._samples:
            self.first = surface
        arrays = surface_arrays(surface.vertices, surface.indices, surface.uvs)
        for name, (kind, array) in (arrays | {"normals": ("normal3f[]", surface.normals)}).items():
            samples = self._samples.setdefault((name, kind), [])
            if samples and np.array_equal(samples[-1][1], array):
                continue
            if samples and samples[-1][0] < time - 1:  # or it would glide while it stood still
                samples.append((time - 1, samples[-1][1]))
            samples.append((time, array))

    def write(self, prim: Prim) -> None:
        prim.spec.typeName = "Mesh"
        prim.set("subdivisionScheme", "uniform token", "none")
        prim.set("doubleSided", "uniform bool", True)
        for (name, kind), samples in self._samples.items():
            if len(samples) > 1:
                prim.sample(name, kind, samples)
            else:
                prim.set(name, kind, samples[0][1])
            if name == "primvars:st":
                prim.spec.attributes[name].SetInfo("interpolation", "vertex")
