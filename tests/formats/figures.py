"""Skinned figures made of capsules, written to glTF in the ways that exporters have."""

import math
from typing import NamedTuple

import numpy as np
from formats.gltf_files import Draft
from sweeps import Draw

from drawcall_physics import Pose, Quaternion

MIRROR = np.diag((-1.0, 1, 1, 1))


class Bone(NamedTuple):
    """Its flesh is a capsule whose tips are at `origin` and `tip`. With no radius it has none."""

    name: str
    parent: str | None
    origin: tuple
    tip: tuple = (0, 0, 0)
    radius: float = 0

    @property
    def length(self):
        return math.dist(self.origin, self.tip)

    @property
    def middle(self):
        return np.add(self.origin, self.tip) / 2

    @property
    def volume(self):
        return math.pi * self.radius**2 * (self.length - 2 / 3 * self.radius)


LIMBS = ["hips", "chest", "head"]
LIMBS += [f"{part}.{side}" for side in "LR" for part in ("arm", "forearm", "thigh", "shin")]


def human(draw=None, size=1.0):
    """1.8 m times `size`, in a T pose. Each of the LIMBS has over 1% of its volume."""
    draw = draw or Draw(0)
    girth, reach, stride = draw(1, 0.85, 1.1), draw(1, 0.9, 1.2), draw(0.11, 0.1, 0.16)
    droop = draw(0, 0, 0.7)
    bones = [
        Bone("root", None, (0, 0, 0)),
        Bone("hips", "root", (0, 0.85, 0), (0, 1.2, 0), 0.12 * girth),
        Bone("chest", "hips", (0, 1.15, 0), (0, 1.55, 0), 0.13 * girth),
        Bone("neck", "chest", (0, 1.5, 0)),
        Bone("head", "neck", (0, 1.53, 0), (0, 1.8, 0), 0.09 * girth),
    ]
    for side, x in ("L", 1), ("R", -1):
        way = reach * np.array((x * math.cos(droop), -math.sin(droop), 0))
        arm = [(0.12 * x, 1.45, 0) + way * along for along in (0, 0.3, 0.58, 0.56, 0.6)]
        leg = [(stride * x, y, 0) for y in (0.92, 0.48, 0)]
        bones += [
            Bone(f"arm.{side}", "chest", arm[0], arm[1], 0.05 * girth),
            Bone(f"forearm.{side}", f"arm.{side}", arm[1], arm[2], 0.045 * girth),
            Bone(f"finger.{side}", f"forearm.{side}", arm[3], arm[4], 0.008),
            Bone(f"thigh.{side}", "hips", leg[0], leg[1], 0.075 * girth),
            Bone(f"shin.{side}", f"thigh.{side}", leg[1], leg[2], 0.055 * girth),
        ]
    return [
        Bone(name, parent, np.multiply(origin, size), np.multiply(tip, size), radius * size)
        for name, parent, origin, tip, radius in bones
    ]


def snake(count, radius=0.03):
    """Equal bones of 0.2 m along X."""
    return [
        Bone(f"s{i}", f"s{i - 1}" if i else None, (i / 5, 0, 0), ((i + 1) / 5, 0, 0), radius)
        for i in range(count)
    ]


def lathe(profile, sides):
    """The vertices and triangles of rings (radius, y) about Y."""
    angles = np.arange(sides) * math.tau / sides
    points = [(r * math.cos(a), y, r * math.sin(a)) for r, y in profile for a in angles]
    ring = np.arange(len(points)).reshape(-1, sides)
    a, b = ring[:-1], ring[1:]
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    return np.array(points), np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)


def flesh(bone, sides):
    r, arc = bone.radius, np.linspace(0, math.pi / 2, 5)
    cap = [(r * math.sin(a), r - r * math.cos(a)) for a in arc]
    points, triangles = lathe(cap + [(x, bone.length - y) for x, y in reversed(cap)], sides)
    turn = Quaternion.from_to((0, 1, 0), np.subtract(bone.tip, bone.origin))
    return moved(points, matrix(bone.origin, turn)), triangles


def matrix(position=(0, 0, 0), quaternion=(0, 0, 0, 1), scale=1.0):
    return np.diag((scale, scale, scale, 1)) @ np.array(Pose(position, quaternion).matrix)


def moved(points, by):
    return np.asarray(points) @ by[:3, :3] + by[3, :3]


class Figure:
    """A file in the making. It draws the bones where they say, however it is told to store them.

    armature: the matrix of a node above the skeleton.
    rolled: whether each bone has axes of its own. mirrored: whether those on the right are flipped.
    bent: whether the mesh is stored in another pose than the nodes have.
    binds: whether it has inverseBindMatrices. Without, vertices are stored in their bones' frames.
    split: None, or "primitives", "shared" (primitives of one array) or "meshes", one for each bone.
    weights: their dtype. sets: how many JOINTS_n there are; the heaviest bone is in the last.
    shuffled: whether the skin lists its bones in any order.
    """

    def __init__(
        self, folder, bones, *, armature=None, rolled=False, mirrored=False, bent=False, binds=True,
        split=None, weights="f4", sets=1, shuffled=False, sides=24, seed=0,
    ):  # fmt: skip
        self.draft, self.rng = Draft(folder), np.random.default_rng(seed)
        self.bones = [bones[i] for i in self.rng.permutation(len(bones))] if shuffled else bones
        self.names = [bone.name for bone in self.bones]
        self._dtype, self._sets, self._blends = weights, sets, binds and not bent
        armature = np.identity(4) if armature is None else armature
        units = np.diag((*[np.linalg.norm(armature[0, :3])] * 3, 1))
        worlds = {None: armature}
        for bone in bones:
            flip = MIRROR if mirrored and bone.origin[0] < 0 else np.identity(4)
            worlds[bone.name] = flip @ units @ matrix(bone.origin, self._turn(rolled))
        self._write_nodes(worlds)

        # From the stored vertices to the rest pose.
        self.rest = np.array([matrix(quaternion=self._turn(bent)) @ armature for _ in bones])
        bone_worlds = np.array([worlds[name] for name in self.names])
        self.skin = {"joints": list(range(len(bones)))}
        if binds:
            inverses = (self.rest @ np.linalg.inv(bone_worlds)).reshape(-1, 16)
            self.skin["inverseBindMatrices"] = self.draft.accessor(
                inverses.astype("f4"), type="MAT4"
            )
        else:
            self.rest = bone_worlds
        self.draft.add("skins", self.skin)
        self.stored = {}  # each bone's vertices and triangles
        for index, bone in enumerate(self.bones):
            if bone.radius:
                points, triangles = flesh(bone, sides)
                self.stored[index] = moved(points, np.linalg.inv(self.rest[index])), triangles
        self._write_meshes(split)

    def write(self, name="figure.glb"):
        return self.draft.write(name)

    def node(self, name):
        return self.draft.json["nodes"][self.names.index(name)]

    def add_mesh(self, *primitives):
        mesh = self.draft.add("meshes", {"primitives": list(primitives)})
        # A skinned node's own transform must have no effect.
        self.draft.node("skin", mesh=mesh, skin=0, translation=[3, 2, 1], scale=[5, 5, 5])

    def primitive(self, points, triangles, joints, weights):
        """`joints` and `weights` have four columns for each set."""
        add, attributes = self.draft.accessor, {}
        attributes["POSITION"] = add(np.asarray(points, "f4"))
        joints, weights = np.asarray(joints, "u1" if len(self.bones) < 256 else "u2"), weights
        whole = self._dtype != "f4"
        weights = np.round(weights * np.iinfo(self._dtype).max) if whole else np.asarray(weights)
        for n in range(joints.shape[1] // 4):
            columns = slice(4 * n, 4 * n + 4)
            attributes[f"JOINTS_{n}"] = add(joints[:, columns])
            attributes[f"WEIGHTS_{n}"] = add(
                weights[:, columns].astype(self._dtype), normalized=whole
            )
        return {"attributes": attributes, "indices": add(np.asarray(triangles, "u4").ravel())}

    def _turn(self, is_random):
        return Quaternion(self.rng.normal(size=4)).normalized if is_random else Quaternion()

    def _write_nodes(self, worlds):
        children = {name: [] for name in worlds}
        for index, bone in enumerate(self.bones):
            children[bone.parent].append(index)
        for bone in self.bones:
            local = worlds[bone.name] @ np.linalg.inv(worlds[bone.parent])
            self.draft.node(bone.name, matrix=local.ravel().tolist(), children=children[bone.name])
        self.draft.node("Armature", matrix=worlds[None].ravel().tolist(), children=children[None])

    def _write_meshes(self, split):
        parts = [
            (points, triangles, *self._pulls(index, len(points)))
            for index, (points, triangles) in self.stored.items()
        ]
        if split == "meshes":
            for part in parts:
                self.add_mesh(self.primitive(*part))
        elif split == "primitives":
            self.add_mesh(*(self.primitive(*part) for part in parts))
        else:
            points, triangles, joints, weights = zip(*parts, strict=True)
            starts = np.cumsum([0, *map(len, points)])
            triangles = [one + start for one, start in zip(triangles, starts, strict=False)]
            whole = self.primitive(*map(np.vstack, (points, triangles, joints, weights)))
            lists = triangles if split == "shared" else ()
            shares = [{"indices": self.draft.accessor(x.astype("u4").ravel())} for x in lists]
            self.add_mesh(*[whole | share for share in shares] or [whole])

    def _pulls(self, index, count):
        """Other bones pull a little, where that does not move the vertex from its place."""
        width = 4 * self._sets
        joints = self.rng.integers(len(self.bones), size=(count, width))
        weights = np.full((count, width), 0.4 / (width - 1) if self._blends else 0.0)
        joints[:, -2], weights[:, -2] = index, 0.6 if self._blends else 1
        return joints, weights


def exported(folder, bones, draw):
    """The figure as some exporter writes it: plainly for the sample, else with random habits."""
    if draw.is_sample:
        return Figure(folder, bones)
    rng = draw.rng
    flags = {key: rng.random() < 0.6 for key in ("rolled", "mirrored", "bent", "binds", "shuffled")}
    return Figure(
        folder,
        bones,
        armature=matrix(rng.normal(size=3), draw.turn(), rng.choice([0.01, 0.0254, 1, 100])),
        split=rng.choice([None, "primitives", "shared", "meshes"]),
        weights=rng.choice(["f4", "u1", "u2"]),
        sets=rng.integers(1, 3),
        seed=rng.integers(2**32),
        **flags,
    )


def gaps(ragdoll):
    """How far each joint is open (m)."""
    return [
        (joint.body0.local_to_world(joint.get_frames()[0].position) - body.world_position).length
        for joint in ragdoll.joints.values()
        for body in [joint.body1]
    ]
