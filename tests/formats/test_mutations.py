"""Damaged files either load and simulate, or raise FormatError. Nothing else may happen.

Set MUTATIONS to the number of mutants of each file for a longer search.
"""

import copy
import json
import os
import random
import re
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from formats.figures import Figure, snake
from formats.gltf_files import TETRAHEDRON, quietly, sample
from formats.mesh_samples import (
    PLACED,
    POLYGONS,
    TRIANGLES,
    VERTEX_INPUT,
    ascii_ply,
    ascii_stl,
    binary_ply,
    binary_stl,
    dae,
    dae_faces,
    dae_tree,
    obj,
    strips_ply,
)
from formats.omi_files import everything
from formats.packed_files import draco_mesh, meshopt_mesh
from formats.scenes_to_save import gate, jointed, looks, terrain
from formats.test_gltf_costs import COMMAND, capped, run_capped
from samples import outside, tube
from support import DATA

from drawcall_physics import FormatError, Scene, load_geometry, load_gltf, load_ragdoll, save_gltf
from drawcall_rapier import RapierWorld

pytestmark = pytest.mark.slow

MUTATIONS = int(os.environ.get("MUTATIONS", "40"))
BATCH = 400  # mutants of a mesh file, in one process
NUMBERS = (0, 1, 2, 3, -1, 0.5, -0.5, 7, 1e-30, 1e-7, 1e6, 1e9, 2**32, 3.4e38, 1e99, 10**400)
VALUES = (*NUMBERS, float("nan"), float("inf"), None, True, "", "x", "\0", "\ud800", [], {}, [{}])
WORDS = (*(str(number).encode() for number in NUMBERS), b"nan", b"", b"/", b"list", b"double")


def slots(value):
    """Each container in the JSON, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def with_other_values(data, chance):
    document = json.loads(data)
    places = list(slots(document))
    for _ in range(chance.randint(1, 3)):
        (holder, key), (donor, donated) = chance.choices(places, k=2)
        way = chance.random()
        if way < 0.15 and isinstance(holder, dict) and isinstance(donor, dict):
            holder[donated] = copy.deepcopy(donor[donated])
        elif way < 0.3:
            holder[key] = copy.deepcopy(donor[donated])
        else:
            # Another number passes the first checks, and so gets further.
            numeric = way < 0.8 and isinstance(holder[key], int | float)
            holder[key] = copy.deepcopy(chance.choice(NUMBERS if numeric else VALUES))
    return json.dumps(document).encode()


def with_other_bytes(data, chance):
    mutant = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        start, way = chance.randrange(len(mutant)), chance.random()
        if way < 0.7:
            mutant[start] = chance.choice((0, 0x7F, 0xFF, chance.randrange(256)))
        else:
            mutant[start : start + chance.randint(0, 8)] = chance.randbytes(chance.randint(0, 8))
    return bytes(mutant)


def with_other_words(data, chance):
    words = re.split(rb'([ \n/"<>])', data)
    for _ in range(chance.randint(1, 3)):
        words[chance.randrange(len(words))] = chance.choice(chance.choice((WORDS, words)))
    return b"".join(words)


def simulate(path, load=load_gltf):
    with RapierWorld() as world:
        try:
            load(path, world=world)
        except FormatError:
            assert (world.bodies, world.joints, world.triggers) == ((), (), ())
            raise
        world.step(2)


def survive(read, path, data, mutate, count, first_seed=0):
    refused = 0
    for seed in range(first_seed, first_seed + count):
        path.write_bytes(mutate(data, random.Random(seed)))
        try:
            quietly(read, path)
        except FormatError:
            refused += 1
        except BaseException as error:
            error.add_note(f"The mutant with seed {seed} is {path}.")
            raise
    assert 0 < refused < count, "the mutants should get past the first check, and reach others"


@pytest.mark.parametrize("path", sorted((DATA / "made").iterdir()), ids=lambda path: path.name)
def test_physics_scenes(tmp_path, path):
    survive(simulate, tmp_path / path.name, path.read_bytes(), with_other_values, MUTATIONS)


@pytest.mark.parametrize("read", [simulate, load_geometry])
@pytest.mark.parametrize(
    ("name", "mutate"), [("scene.gltf", with_other_values), ("scene.glb", with_other_bytes)]
)
def test_saved_scenes_with_meshes_and_textures(gravity, tmp_path, read, name, mutate):
    path = tmp_path / name
    save_gltf(Scene().add(*looks(), *gate(), *terrain(), *jointed("servo", "dynamic")), path)

    survive(read, path, path.read_bytes(), mutate, 2 * MUTATIONS)


@pytest.mark.parametrize(
    ("name", "mutate"), [("figure.gltf", with_other_values), ("figure.glb", with_other_bytes)]
)
def test_skins(tmp_path, name, mutate):
    path = Figure(tmp_path, snake(3), sides=3, split="primitives").write(name)
    data = path.read_bytes()

    survive(partial(simulate, load=load_ragdoll), path, data, mutate, 4 * MUTATIONS)
    survive(load_geometry, path, data, mutate, 4 * MUTATIONS)


def test_levels(draft):
    for ending in "col", "convcol", "colonly", "rigid", "noimp", "plain":
        child = draft.node("part-convcol", mesh=draft.mesh(), translation=[1, 0, 0], extras={})
        draft.node(f"a-{ending}", mesh=0, children=[child], scale=[1, 2, 1], rotation=[0, 1, 0, 0])
    path, load = draft.write(), partial(load_gltf, colliders="all")

    survive(partial(simulate, load=load), path, path.read_bytes(), with_other_values, 4 * MUTATIONS)


def test_godots_physics(draft):
    path = everything(draft)

    survive(simulate, path, path.read_bytes(), with_other_values, 5 * MUTATIONS)


def test_flat_shapes_and_instances(draft):
    columns = {
        "TRANSLATION": TETRAHEDRON,
        "ROTATION": np.eye(4, dtype="i1"),
        "SCALE": TETRAHEDRON + 1,
    }
    attributes = {key: draft.accessor(rows) for key, rows in columns.items()}
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    draft.node("a-convcol", mesh=draft.mesh(), extensions=extensions, scale=[2, 0, 2])
    draft.node("b", trigger=draft.shape("plane", sizeX=2, doubleSided=True), scale=[1, 2, 3])
    draft.node("c", collider=draft.shape("plane", sizeX=2, sizeZ=1), motion={}, scale=[1, 0, 1])
    path, load = draft.write(), partial(load_gltf, colliders="all")

    survive(partial(simulate, load=load), path, path.read_bytes(), with_other_values, 5 * MUTATIONS)


@pytest.mark.parametrize(
    "pack", [draco_mesh, partial(draco_mesh, preserve_order=True), meshopt_mesh]
)
@pytest.mark.parametrize("part", ["json", "data"])
def test_compressed_meshes(draft, pack, part):
    pipe = tube(5)
    draft.node("pipe", mesh=pack(draft, np.array(pipe.vertices), np.array(pipe.indices)))
    path, whole = draft.write(), draft.binary

    def with_other_data(_, chance):
        draft.binary = with_other_bytes(whole, chance).ljust(len(whole))
        return draft.write().read_bytes()

    mutate = with_other_values if part == "json" else with_other_data
    survive(load_geometry, path, path.read_bytes(), mutate, 5 * MUTATIONS)


@outside
def test_sparse_accessors(tmp_path):
    data = sample("SimpleSparseAccessor.gltf").read_bytes()

    survive(load_geometry, tmp_path / "sparse.gltf", data, with_other_values, 5 * MUTATIONS)


MESH_FILES = {
    "polygons.obj": (obj() + "vt 0 1\nvn 0 1 0\nf 1/1/1 2/1/1 -1/-1/-1\n").encode(),
    "ascii.stl": ascii_stl().encode(),
    "binary.stl": binary_stl(),
    "ascii.ply": ascii_ply().encode(),
    "polygons.ply": binary_ply(),
    "triangles.ply": binary_ply(polygons=[(0, 1, 2), (0, 2, 3)]),
    "strips.ply": strips_ply([1, 0, 4, 3, 2, -1, 4, 2, 1], POLYGONS[:1], binary=True),
    "many.obj": obj(np.sin(np.arange(90).reshape(-1, 3) ** 2).round(4), [range(30)]).encode(),
    "nodes.dae": dae_tree(2)
    .replace(PLACED, f"<rotate>0 1 0 30</rotate><scale>1 -2 1</scale>{PLACED}")
    .encode(),
    "strips.dae": dae(
        faces=dae_faces(
            "tristrips",
            [[1, 1, 0, 0, 4, 1, 3, 2], [4, 0, 2, 0, 1, 3]],
            VERTEX_INPUT + '<input semantic="NORMAL" source="#points" offset="1"/>',
        )
    ).encode(),
}


def with_any_damage(data, chance):
    return chance.choice((with_other_bytes, with_other_words))(data, chance)


def survive_mesh_file(path, first_seed):
    path = Path(path)
    survive(load_geometry, path, MESH_FILES[path.name], with_any_damage, BATCH, int(first_seed))


@capped
@pytest.mark.parametrize("name", MESH_FILES)
@pytest.mark.parametrize("first_seed", range(0, 10 * MUTATIONS, BATCH))
def test_mesh_files(tmp_path, name, first_seed):
    """A whole batch stays within 1 GB and 20 s."""
    script = f"sys.path[:] = {sys.path}; import warnings; warnings.simplefilter('error')\n"
    script += (
        "from formats.test_mutations import survive_mesh_file; survive_mesh_file(*sys.argv[1:])"
    )

    result = run_capped(script, tmp_path / name, str(first_seed))

    assert result.returncode == 0, result.stderr


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
SWELLING = {
    "entities.dae": dae()
    .replace("<COLLADA", f'<!DOCTYPE COLLADA [<!ENTITY e0 "ha">{LAUGHS}]><COLLADA')
    .replace("Z_UP", "&e12;"),
    "nodes.dae": dae_tree(9, branches=10),
    "copies.dae": dae_tree(4, branches=10, polygons=TRIANGLES * 500),
    "records.ply": binary_ply().replace(b"face 5", b"face 4000000000"),
    "lists.ply": strips_ply([0, 1, 2]).replace("3 0 1 2", "2000000000 0 1 2"),
}


@capped
@pytest.mark.parametrize("name", SWELLING)
def test_a_small_file_that_would_swell_is_refused(tmp_path, name):
    content = SWELLING[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    result = run_capped(COMMAND, "simulate", tmp_path / name, "--seconds=0")

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("drawcall: error: Cannot read")
