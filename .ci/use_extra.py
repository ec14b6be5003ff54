"""A small real use of each extra, with a checked result: python use_extra.py NAME

try_install.py runs it in an environment that has only that extra, beside the files that it copies.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

import drawcall_physics as physics
from drawcall_physics import BoxGeometry, Mesh, RigidBody, Scene, adapters
from drawcall_rapier import setup_world

_URDF = """<robot name="lever">
  <link name="base"/>
  <link name="arm">
    <inertial><mass value="1"/><inertia ixx="0.1" iyy="0.1" izz="0.1"/></inertial>
    <collision><geometry><box size="1 0.1 0.1"/></geometry></collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="20" velocity="3"/>
  </joint>
</robot>"""
_MJCF = """<mujoco>
  <worldbody>
    <body><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1" mass="2"/></body>
  </worldbody>
  <actuator><motor joint="rail" gear="10" ctrlrange="-1 1"/></actuator>
</mujoco>"""


def falling_crate() -> tuple[Scene, physics.PhysicsWorld, Mesh]:
    """A red crate, which comes to rest at y = 0.5, above a floor with a texture from a file."""
    world = setup_world()
    crate = Mesh(BoxGeometry(), name="crate", color="#ff0000")
    floor = Mesh(BoxGeometry(8, 1, 8), name="floor", texture="texture.png", position=(0, -0.5, 0))
    bodies = RigidBody(type="static").add(floor), RigidBody(position=(0, 3, 0)).add(crate)
    return Scene().add(*bodies), world, crate


def near(value: Any, expected: Any) -> None:
    np.testing.assert_allclose(value, expected, atol=0.02)


def is_red(pixel: Any) -> bool:
    return bool(pixel[0] > 100 and max(pixel[1:3]) < 60)


def landed(kind: type, parent: Any) -> Any:
    """What an adapter has for the crate after its fall."""
    scene, world, crate = falling_crate()
    adapter = kind(scene, world, parent)
    adapter.sync()
    world.step(120)
    adapter.sync()
    return adapter.get(crate)


def round_trip(save: Any, load: Any, name: str) -> None:
    save(falling_crate()[0], name)
    world = setup_world()
    scene = load(name)
    world.step(120)
    near(scene.find("crate").world_position, (0, 0.5, 0))
    assert scene.find("floor").texture is not None


def use_viewer() -> None:
    from PIL import Image

    from drawcall_physics.viewer import save_image

    scene, world, _ = falling_crate()
    world.step(120)
    save_image(scene, "crate.png", size=(64, 64), eye=(2, 3, 4), target=(0, 0.5, 0))
    assert is_red(Image.open("crate.png").getpixel((32, 32)))


def use_video() -> None:
    import imageio_ffmpeg

    from drawcall_physics.viewer import Viewer

    scene, world, _ = falling_crate()
    viewer = Viewer(scene, world, size=(64, 64), eye=(2, 3, 4), target=(0, 0.5, 0))
    viewer.record("crate.mp4", seconds=2, fps=5)
    _, *frames = imageio_ffmpeg.read_frames("crate.mp4")
    middles = [np.frombuffer(frame, np.uint8).reshape(64, 64, 3)[32, 32] for frame in frames]
    assert (len(frames), is_red(middles[0]), is_red(middles[-1])) == (10, False, True)


def use_formats() -> None:
    import DracoPy
    import meshopt

    round_trip(physics.save_gltf, physics.load_gltf, "crate.glb")

    points = np.array([(0, 0, 0), (2, 0, 0), (0, 3, 0)], np.float32)
    accessor = {"componentType": 5126, "type": "VEC3", "count": 3}

    def check(extension: str, data: bytes, primitive: dict, view: dict, **position: int) -> None:
        uri = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
        document = {
            "asset": {"version": "2.0"},
            "extensionsUsed": [extension],
            "extensionsRequired": [extension],
            "buffers": [{"uri": uri, "byteLength": len(data)}, {"byteLength": points.nbytes}],
            "bufferViews": [view],
            "accessors": [accessor | position],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **primitive}]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
        Path("packed.gltf").write_text(json.dumps(document))
        near(physics.load_geometry("packed.gltf").vertices.max(axis=0), (2, 3, 0))

    name, data = "KHR_draco_mesh_compression", DracoPy.encode(points, np.array([(0, 1, 2)]))
    packing = {"bufferView": 0, "attributes": {"POSITION": 0}}
    check(name, data, {"extensions": {name: packing}}, {"buffer": 0, "byteLength": len(data)})

    name, data = "EXT_meshopt_compression", meshopt.encode_gltf_buffer(points, "ATTRIBUTES", 0)
    packing = {"buffer": 0, "byteLength": len(data), "byteStride": 12, "count": 3}
    extensions = {name: packing | {"mode": "ATTRIBUTES"}}
    view = {"buffer": 1, "byteLength": points.nbytes, "extensions": extensions}
    check(name, data, {}, view, bufferView=0)


def use_usd() -> None:
    round_trip(physics.save_usd, physics.load_usd, "crate.usdz")


def use_urdf() -> None:
    Path("lever.urdf").write_text(_URDF)
    world = setup_world()
    lever = physics.load_urdf("lever.urdf", fixed_base=True)
    lever.set_gains(stiffness=500, damping=20)
    lever.set_targets(positions=[-0.5])
    world.step(60)
    near(lever.get_positions(), [-0.5])


def use_mjcf() -> None:
    Path("cart.xml").write_text(_MJCF)
    world = setup_world()
    physics.load_mjcf("cart.xml")
    [cart] = world.articulations
    cart.set_targets(efforts=0.5 * cart.effort_limits)
    world.step(60)
    near(cart.get_velocities(), [2.5])  # 5 N on 2 kg for 1 s


def use_panda3d() -> None:
    from panda3d.core import NodePath

    top = NodePath("top")
    near(landed(adapters.PandaAdapter, top).get_pos(top), (0, 0, 0.5))


def use_pygfx() -> None:
    import pygfx

    near(landed(adapters.PygfxAdapter, pygfx.Scene()).world.position, (0, 0.5, 0))


def use_ursina() -> None:
    import ursina
    from panda3d.core import load_prc_file_data

    load_prc_file_data("", "audio-library-name null")
    ursina.Ursina(window_type="none")
    near(landed(adapters.UrsinaAdapter, ursina.Entity()).world_position, (0, 0.5, 0))


def use_viser() -> None:
    import viser

    server = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
    batch, row = landed(adapters.ViserAdapter, server)
    near(batch.batched_positions[row], (0, 0.5, 0))
    server.stop()


def use_rerun() -> None:
    import rerun

    recording = rerun.RecordingStream("crate")
    recording.save("crate.rrd")
    path, row = landed(adapters.RerunAdapter, recording)
    recording.disconnect()
    column, heights = "InstancePoses3D:translations", []
    for chunk in rerun.chunk.RrdReader("crate.rrd").stream():
        table = chunk.to_record_batch()
        if chunk.entity_path == path and column in table.schema.names:
            heights += [positions[row][1] for positions in table[column].to_pylist() if positions]
    near((max(heights), min(heights)), (3, 0.5))


def use_gym() -> None:
    from drawcall_rapier.gym import RobotVectorEnv

    def build(world: physics.PhysicsWorld) -> physics.Articulation:
        cart = RigidBody(mass=2).add(Mesh(BoxGeometry()))
        robot = physics.Articulation().add(cart, physics.PrismaticJoint(None, cart, axis="x"))
        robot.set_gains(max_force=4)
        return robot

    envs = RobotVectorEnv(
        2, build, reward=lambda batch, actions: batch.get_velocities()[:, 0], frame_skip=60
    )
    envs.reset(seed=0)
    _, rewards, *_ = envs.step([[1], [-0.5]])
    near(rewards, (2, -1))
    envs.close()


def use_ray() -> None:
    """The example keeps Ray on loopback."""
    command = [sys.executable, "episodes.py", "--episodes=4", "--workers=2"]
    on_threads, on_ray = (subprocess.check_output(command + more) for more in ([], ["--ray"]))
    assert on_threads.startswith(b"scores:")
    assert on_threads in on_ray


if __name__ == "__main__":
    globals()[f"use_{sys.argv[1]}"]()
