"""Loading instanced bodies from USD, beside building them: `python -m benchmarks.usd --help`.

Each body has a place and a turn of its own, a box collider and a mesh. The ways take turns, and
each shows its best processor time. Neither side prepares its world.
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics, Vt

from drawcall_physics import BoxCollider, BoxGeometry, Group, Mesh, RigidBody, load_usd
from drawcall_rapier import RapierWorld


def _build(positions: list[Any], turns: list[Any], world: RapierWorld) -> Group:
    root, geometry = Group(), BoxGeometry()
    for index, (position, turn) in enumerate(zip(positions, turns, strict=True)):
        body = RigidBody(name=f"crate_{index}", position=position, quaternion=turn, world=world)
        root.add(body.add(BoxCollider(), Mesh(geometry, collide=False)))
    return root


def _write(path: Path, positions: list[Any], turns: list[Any], as_points: bool) -> None:
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    stage.CreateClassPrim("/Models")
    crate = UsdGeom.Xform.Define(stage, "/Models/crate").GetPrim()
    box = UsdGeom.Cube.Define(stage, "/Models/crate/box")
    box.CreateSizeAttr(1)
    UsdPhysics.RigidBodyAPI.Apply(crate)
    UsdPhysics.CollisionAPI.Apply(box.GetPrim())
    orientations = [Gf.Quatf(w, x, y, z) for x, y, z, w in turns]
    if as_points:
        points = UsdGeom.PointInstancer.Define(stage, "/crates")
        points.CreatePrototypesRel().AddTarget(crate.GetPath())
        points.CreateProtoIndicesAttr([0] * len(positions))
        points.CreatePositionsAttr(Vt.Vec3fArray.FromNumpy(np.array(positions)))
        points.CreateOrientationsfAttr(orientations)
    else:
        for index, (position, turn) in enumerate(zip(positions, orientations, strict=True)):
            copy = UsdGeom.Xform.Define(stage, f"/row_{index // 100}/crate_{index}")
            copy.AddTranslateOp().Set(Gf.Vec3d(position))
            copy.AddOrientOp().Set(turn)
            copy.GetPrim().GetReferences().AddInternalReference(crate.GetPath())
            copy.GetPrim().SetInstanceable(True)
    stage.GetRootLayer().Export(str(path))


def _seconds(way: Callable[..., Group], count: int) -> float:
    with RapierWorld() as world:
        gc.collect()
        start = time.process_time()
        way(world=world)
        seconds = time.process_time() - start
        if len(world.bodies) != count:
            raise RuntimeError(f"{way} made {len(world.bodies)} bodies")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.usd", description=__doc__)
    parser.add_argument("--bodies", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    positions = random.uniform(-100, 100, (options.bodies, 3)).tolist()
    turns = random.normal(size=(options.bodies, 4))
    turns = (turns / np.linalg.norm(turns, axis=1, keepdims=True)).tolist()
    with tempfile.TemporaryDirectory() as folder:
        ways: dict[str, Any] = {"built in Python": partial(_build, positions, turns)}
        for name in "points.usdc", "instances.usdc", "instances.usda":
            _write(path := Path(folder, name), positions, turns, name.startswith("points"))
            ways[name] = partial(load_usd, path)
        runs = [
            [_seconds(way, options.bodies) for way in ways.values()] for _ in range(options.runs)
        ]
    best = np.min(runs, axis=0)
    for name, seconds in zip(ways, best, strict=True):
        print(f"{name:16} {seconds:6.3f} s {seconds / best[0]:5.2f}")


if __name__ == "__main__":
    main()
