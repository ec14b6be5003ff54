"""Each renderer behind one interface: attach an adapter, and read back what the renderer holds.

Readings are in our world space, by the axes that the guide states.
"""

import functools
import warnings
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drawcall_physics import Deformable, adapters

WIDTH, HEIGHT, PIXELS = 360, 160, 40  # a picture looks along −Z at the origin, 40 pixels a metre
SUN = np.array((0.6, 0, 0.8))  # towards it


class Reading(NamedTuple):
    vertices: np.ndarray
    normals: np.ndarray | None
    triangles: np.ndarray  # counter-clockwise seen from the side that the renderer takes as front
    color: np.ndarray  # sRGBA
    texels: np.ndarray | None  # RGBA, top row first
    uvs: np.ndarray | None  # from the top left


def placed(vertices, normals, matrix):
    """By a matrix for row vectors."""
    matrix = np.asarray(matrix, float)
    if normals is not None:
        normals = normals @ np.linalg.pinv(matrix[:3, :3]).T
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    return vertices @ matrix[:3, :3] + matrix[3, :3], normals


def composed(position, xyzw, scale):
    matrix = np.identity(4)
    matrix[:3, :3], matrix[3, :3] = (
        np.diag(scale) @ Rotation.from_quat(xyzw).as_matrix().T,
        position,
    )
    return matrix


class Rig:
    has_textures = True
    color_error = 1e-6

    def attach(self, scene, world):
        self.is_z_up = abs(world.gravity[2]) > abs(world.gravity[1])
        self.adapter = self.kind(scene, world, self.parent)
        return self.adapter

    def stop(self):
        pass


class Pygfx(Rig):
    kind = adapters.PygfxAdapter

    def __init__(self, folder):
        import pygfx

        self.gfx, self.parent = pygfx, pygfx.Scene()

    def read(self, mesh):
        target = self.adapter.get(mesh)
        assert target.parent.parent is self.parent
        geometry, texture, matrix = target.geometry, target.material.map, target.world.matrix.T
        order = -1 if np.linalg.det(matrix) < 0 else 1  # as its shader does
        return Reading(
            *placed(geometry.positions.data, geometry.normals.data, matrix),
            geometry.indices.data[:, ::order],
            np.array(target.material.color.rgba),
            *((None, None) if texture is None else (texture.texture.data, geometry.texcoords.data)),
        )

    def count(self):
        return len(list(self.parent.iter(lambda item: isinstance(item, self.gfx.Mesh))))

    def is_empty(self):
        return not self.parent.children

    def upload(self, mesh):
        return self.adapter.get(mesh).geometry

    def texture(self, mesh):
        return self.adapter.get(mesh).material.map

    def stamp(self, mesh):
        """Changes when the mesh's pose is written."""
        return self.adapter.get(mesh).local.last_modified

    def picture(self, sun=False):
        import wgpu
        from rendercanvas.offscreen import RenderCanvas

        if not any(
            one.info["backend_type"] != "OpenGL" for one in wgpu.gpu.enumerate_adapters_sync()
        ):
            pytest.skip("pygfx needs Vulkan, as from mesa-vulkan-drivers")
        gfx, canvas = self.gfx, RenderCanvas(size=(WIDTH, HEIGHT), pixel_ratio=1)
        camera = gfx.OrthographicCamera(WIDTH / PIXELS, HEIGHT / PIXELS, depth_range=(1, 20))
        camera.local.z = 10
        light = (gfx.DirectionalLight if sun else gfx.AmbientLight)("#fff", np.pi)
        light.local.position = SUN
        stage = gfx.Scene().add(gfx.Background.from_color("#000"), light, self.parent)
        renderer = gfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none")
        canvas.request_draw(lambda: renderer.render(stage, camera))
        return np.array(canvas.draw())[..., :3]


class Panda(Rig):
    kind = adapters.PandaAdapter
    color_error = 1 / 1024  # Panda3D rounds colours to that

    def __init__(self, folder):
        from panda3d import core

        self.core = core
        self.parent = self.top = core.NodePath("top")

    @property
    def axes(self):
        """Where our axes point in the renderer."""
        return np.identity(3) if self.is_z_up else np.array(((1, 0, 0), (0, 0, 1), (0, -1, 0)))

    def model(self, mesh):
        return self.adapter.get(mesh)

    def color(self, mesh):
        return self.model(mesh).get_color()

    def read(self, mesh):
        core, model = self.core, self.model(mesh)
        assert self.parent.is_ancestor_of(model)
        geom, *backs = model.node().get_geoms()
        assert len(backs) == isinstance(mesh, Deformable)
        matrix = np.array(model.get_mat(self.parent))
        matrix[:, :3] = matrix[:, :3] @ self.axes.T
        triangles = np.reshape(geom.get_primitive(0).get_vertex_list(), (-1, 3))
        culling = model.get_net_state().get_attrib(core.CullFaceAttrib)
        is_reversed = (
            culling is not None and culling.get_effective_mode() == culling.M_cull_counter_clockwise
        )
        texels = uvs = None
        if (texture := model.get_texture()) is not None:
            shape = texture.get_y_size(), texture.get_x_size(), 4
            texels = np.frombuffer(texture.get_ram_image_as("RGBA"), np.uint8).reshape(shape)[::-1]
            uvs = self.column(geom, "texcoord")[:, :2] * (1, -1) + (0, 1)
        return Reading(
            *placed(self.column(geom, "vertex"), self.column(geom, "normal"), matrix),
            triangles[:, ::-1] if is_reversed else triangles,
            np.array(self.color(mesh)),
            texels,
            uvs,
        )

    def column(self, geom, name):
        data = geom.get_vertex_data()
        start = data.get_format().get_column(name).get_start() // 4
        rows = np.frombuffer(data.get_array(0).get_handle().get_data(), np.float32)
        return rows.reshape(data.get_num_rows(), -1)[:, start : start + 3]

    def count(self):
        return len(self.parent.find_all_matches("**/+GeomNode"))

    def is_empty(self):
        return not self.parent.get_children()

    def upload(self, mesh):
        return self.model(mesh).node().get_geom(0)

    def texture(self, mesh):
        return self.model(mesh).get_texture()

    def stamp(self, mesh):
        """Panda3D has no clock for this, but a write would undo a mark."""
        target = self.adapter.get(mesh)
        if not target.has_tag("marked"):
            target.set_tag("marked", "")
            target.set_x(target.get_x() + 1e3)
        return target.get_x()

    def picture(self, sun=False):
        core, engine = self.core, self.core.GraphicsEngine.get_global_ptr()
        pipe, size = headless_pipe(), core.WindowProperties(size=(WIDTH, HEIGHT))
        kinds = core.FrameBufferProperties(core.FrameBufferProperties.get_default())
        kinds.srgb_color = core.ConfigVariableBool("framebuffer-srgb").value
        output = engine.make_output(pipe, "picture", 0, kinds, size, pipe.BF_refuse_window)
        lens = core.OrthographicLens()
        lens.set_film_size(WIDTH / PIXELS, HEIGHT / PIXELS)
        self.top.set_attrib(core.RescaleNormalAttrib.make_default())  # as ShowBase does
        camera = self.aimed(core.Camera("camera", lens), (0, 0, 10))
        output.make_display_region().set_camera(camera)
        pixels = self.render(output, sun)
        engine.remove_window(output)
        camera.remove_node()
        return pixels

    def aimed(self, node, position):
        path = self.top.attach_new_node(node)
        path.set_pos(*(position @ self.axes))
        path.look_at(self.core.Point3(0), self.core.Vec3(*self.axes[1]))
        return path

    def render(self, output, sun):
        kind = self.core.DirectionalLight if sun else self.core.AmbientLight
        self.top.set_light(light := self.aimed(kind("light"), SUN))
        output.set_clear_color_active(True)
        output.set_clear_color((0, 0, 0, 1))
        output.get_engine().render_frame()
        self.top.clear_light()
        light.remove_node()
        data = np.array(output.get_screenshot().get_ram_image_as("RGB"))
        return data.reshape(HEIGHT, WIDTH, 3)[::-1]


def headless_pipe():
    from panda3d.core import GraphicsPipeSelection

    pipe = GraphicsPipeSelection.get_global_ptr().make_module_pipe("p3headlessgl")
    if pipe is None or not pipe.is_valid():
        pytest.skip("Panda3D needs EGL to draw without a screen")
    return pipe


@functools.cache
def ursina_app():
    import ursina
    from panda3d.core import load_prc_file_data

    headless_pipe()
    load_prc_file_data("", "load-display p3headlessgl\naudio-library-name null")
    return ursina.Ursina(window_type="offscreen", size=(WIDTH, HEIGHT), editor_ui_enabled=False)


class Ursina(Panda):
    kind = adapters.UrsinaAdapter

    def __init__(self, folder):
        import ursina

        super().__init__(folder)
        ursina_app()
        self.parent, self.top = ursina.Entity(), ursina.application.base.render

    @property
    def axes(self):
        return np.identity(3)[[0, 2, 1]] if self.is_z_up else np.diag((1, 1, -1))

    def model(self, mesh):
        return self.adapter.get(mesh).model

    def color(self, mesh):
        return self.model(mesh).get_color_scale()

    def is_empty(self):
        return not self.parent.children and not self.parent.get_children()

    def picture(self, sun=False):
        from ursina import camera

        camera.orthographic, camera.fov = True, HEIGHT / PIXELS
        camera.position = tuple((0, 0, 10) @ self.axes)
        camera.rotation = 90 if self.is_z_up else 0, 0, 0
        return self.render(ursina_app().win, sun)

    def stop(self):
        import ursina

        ursina.destroy(self.parent)


class Viser(Rig):
    kind = adapters.ViserAdapter
    has_textures = False
    color_error = 12.92 * 0.5 / 255  # half a step of linear light, where sRGB is steepest

    def __init__(self, folder):
        import viser

        self.parent = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
        self.before = set(self.handles())

    def handles(self):
        return self.parent.scene._handle_from_node_name  # viser has no public list

    def read(self, mesh):
        handle, row = self.adapter.get(mesh)
        assert self.handles()[handle.name] is handle
        if not hasattr(handle, "batched_positions"):
            assert handle.side == "double"
            color = np.array((*np.divide(handle.color, 255), handle.opacity or 1))
            return Reading(handle.vertices.copy(), None, handle.faces, color, None, None)
        xyzw = handle.batched_wxyzs[row, [1, 2, 3, 0]]
        matrix = composed(handle.batched_positions[row], xyzw, handle.batched_scales[row])
        light = handle.batched_colors[row] / 255
        rgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        alpha = 1 if handle.batched_opacities is None else handle.batched_opacities[row]
        vertices, _ = placed(handle.vertices, None, matrix)
        return Reading(vertices, None, handle.faces, np.array((*rgb, alpha)), None, None)

    def count(self):
        meshes = (one for one in self.handles().values() if hasattr(one, "faces"))
        return sum(len(getattr(one, "batched_positions", [0])) for one in meshes)

    def is_empty(self):
        return set(self.handles()) == self.before

    def upload(self, mesh):
        return self.adapter.get(mesh)[0].name  # which is never used twice

    def stamp(self, mesh):
        """A write would undo the mark."""
        handle, _ = self.adapter.get(mesh)
        if not hasattr(handle, "marked"):
            handle.marked, handle.batched_positions = True, handle.batched_positions + 1e3
        return handle.batched_positions.tolist()

    def stop(self):
        self.parent.stop()


class Rerun(Rig):
    kind = adapters.RerunAdapter
    color_error = 0.501 / 255

    def __init__(self, folder):
        import rerun

        self.rr, self.file, self.size = rerun, folder / "test.rrd", 0
        self.parent = rerun.RecordingStream("test")
        self.parent.save(self.file)

    def logs(self):
        """Each call that reached the file: time (ns), id, path and components, in that order."""
        self.parent.flush()
        if self.size != self.file.stat().st_size:
            self.size, self.rows = self.file.stat().st_size, []
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "RRD file has no footer")  # it is still open
                chunks = list(self.rr.chunk.RrdReader(self.file).stream())
            for chunk in chunks:
                table = chunk.to_record_batch()
                if "time" not in table.schema.names:
                    continue
                names = [name for name in table.schema.names if ":" in name]
                times, ids = table["time"].cast("int64"), table["rerun.controls.RowId"]
                for i in range(len(table)):
                    values = {
                        name: table[name][i].values for name in names if table[name][i].is_valid
                    }
                    self.rows.append((times[i].as_py(), ids[i].as_py(), chunk.entity_path, values))
            self.rows.sort(key=lambda row: row[:2])
        return self.rows

    def entities(self, time=np.inf):
        """What a viewer has at that time (s)."""
        state = {}
        for logged, _, path, values in self.logs():
            if logged > time * 1e9 + 1:
                break
            if "Clear:is_recursive" in values:
                state.pop(path, None)
            else:
                state.setdefault(path, {}).update(values)
        return state

    def read(self, mesh, time=np.inf):
        path, row = self.adapter.get(mesh)
        values = self.entities(time)[path]

        def array(name):
            return np.array(values[name].flatten()).reshape(len(values[name]), -1)

        parts = "translations", "quaternions", "scales"
        matrix = np.identity(4)
        if "InstancePoses3D:scales" in values:
            matrix = composed(*(array(f"InstancePoses3D:{part}")[row] for part in parts))
        texels = uvs = None
        if len(values.get("Mesh3D:albedo_texture_format", ())):
            [form] = values["Mesh3D:albedo_texture_format"].to_pylist()
            texels = array("Mesh3D:albedo_texture_buffer").reshape(form["height"], form["width"], 4)
            uvs = array("Mesh3D:vertex_texcoords")
        return Reading(
            *placed(array("Mesh3D:vertex_positions"), array("Mesh3D:vertex_normals"), matrix),
            array("Mesh3D:triangle_indices"),
            np.array(list(values["Mesh3D:albedo_factor"][0].as_py().to_bytes(4))) / 255,
            texels,
            uvs,
        )

    def count(self):
        meshes = (one for one in self.entities().values() if "Mesh3D:vertex_positions" in one)
        return sum(len(one.get("InstancePoses3D:scales", [0])) for one in meshes)

    def is_empty(self):
        return not self.entities()

    def ids(self, mesh, component):
        path, _ = self.adapter.get(mesh)
        return [id for _, id, where, values in self.logs() if where == path and component in values]

    def upload(self, mesh):
        return self.ids(mesh, "Mesh3D:vertex_positions")

    def stamp(self, mesh):
        return self.ids(mesh, "InstancePoses3D:translations")

    def stop(self):
        self.parent.disconnect()


RIGS = {"pygfx": Pygfx, "panda3d": Panda, "ursina": Ursina, "viser": Viser, "rerun": Rerun}


def only(*names):
    """Gives the test a `rig` of each of these renderers, or of all."""
    return pytest.mark.parametrize("rig", names or RIGS, indirect=True)
