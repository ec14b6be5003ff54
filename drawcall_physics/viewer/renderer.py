"""Draws a frame: shadows, solids, the sky, transparent things, and then debug lines."""

from collections.abc import Mapping
from typing import Any

from drawcall_physics.scene.geometry import Geometry, primitive_of
from drawcall_physics.viewer import gpu, shaders
from drawcall_physics.viewer.draw_list import Batch, Frame
from drawcall_physics.viewer.gpu import gl
from drawcall_physics.viewer.staging import Stage
from drawcall_physics.world.debug import DebugLines

_SAMPLERS = {"image": 0, "shadows": 1}
# A software driver keeps every triangle until it is made to finish, at over 100 bytes each.
_CORNERS_PER_CALL = 3_000_000
_HIDDEN_LINE_OPACITY = 0.25
_DEBUG_EXPOSURE = 0.16  # thin lines would be lost in a sunlit picture


class Renderer:
    """Belongs to the OpenGL context that is current when it is made."""

    def __init__(self) -> None:
        self._programs: dict[tuple[str, bool], gpu.Program] = {}
        self._is_parallel = False
        self._shadows = gpu.ShadowMaps()
        self._canvas = gpu.Canvas((1, 1))
        self._shapes: dict[Geometry, gpu.Shape] = {}
        self._textures: dict[object, gpu.Texture] = {}
        self._batches: tuple[Batch, ...] = ()
        self._instances: object = None
        self._buffers = {
            name: gpu.create("Buffers") for name in ("matrices", "instances", "segments", "colors")
        }
        self._sky_array, self._line_array = gpu.create("VertexArrays"), gpu.create("VertexArrays")

    def draw(self, stage: Stage, size: tuple[int, int]) -> gpu.Canvas:
        """The finished picture, which the next call draws over."""
        if size != self._canvas.size:
            self._canvas.delete()
            self._canvas = gpu.Canvas(size)
        self._upload(stage.frame)
        lines, self._is_parallel = stage.lines, stage.is_parallel
        uniforms = (
            stage.uniforms | _SAMPLERS | {"exposure": 1.0 if lines is None else _DEBUG_EXPOSURE}
        )
        gl.glDisable(gl.GL_BLEND)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)

        gl.glEnable(gl.GL_DEPTH_CLAMP)  # what is nearer to the sun than the map still casts
        for layer, projection in enumerate(stage.shadow_projections):
            self._shadows.begin(layer)
            self._draw_batches(stage.opaque, "depth", {"projection": projection})
        if not stage.is_parallel:  # whose picture has no end in depth either
            gl.glDisable(gl.GL_DEPTH_CLAMP)

        self._canvas.begin()
        gl.glEnable(gl.GL_FRAMEBUFFER_SRGB)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glBindTexture(gl.GL_TEXTURE_2D_ARRAY, self._shadows.texture)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        if stage.is_parallel:  # what is clamped is as deep as the sky, which would cover it
            self._draw_sky(uniforms)
        self._draw_batches(stage.opaque, "mesh", uniforms)
        gl.glDepthMask(False)
        if not stage.is_parallel:
            self._draw_sky(uniforms)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._draw_batches(stage.transparent, "mesh", uniforms)
        if lines is not None and len(lines.segments):
            self._draw_lines(lines, uniforms)
        self._canvas.resolve()

        gl.glDepthMask(True)
        for feature in (gl.GL_FRAMEBUFFER_SRGB, gl.GL_BLEND, gl.GL_DEPTH_TEST, gl.GL_DEPTH_CLAMP):
            gl.glDisable(feature)
        return self._canvas

    def forget_scene(self) -> None:
        """Free the geometries and textures of the last frame."""
        self._keep_only(())

    def delete(self) -> None:
        """Free what it shares with other contexts, which outlives its own."""
        self.forget_scene()
        for program in self._programs.values():
            program.delete()
        self._shadows.delete()
        self._canvas.delete()
        gpu.delete("Buffers", *self._buffers.values())

    def _program(self, name: str) -> gpu.Program:
        if (key := (name, self._is_parallel)) not in self._programs:
            self._programs[key] = gpu.Program(*shaders.sources(*key))
        return self._programs[key]

    def _upload(self, frame: Frame) -> None:
        if frame.batches is not self._batches:
            self._keep_only(frame.batches)
        if frame.instances is not self._instances:
            self._instances = frame.instances
            gpu.upload(self._buffers["instances"], frame.instances)
        gpu.upload(self._buffers["matrices"], frame.matrices)

    def _keep_only(self, batches: tuple[Batch, ...]) -> None:
        geometries = {style.geometry for style, _ in batches}
        images = {style.texture_key: style.texture for style, _ in batches}
        for geometry in self._shapes.keys() - geometries:
            self._shapes.pop(geometry).delete()
        for gone in self._textures.keys() - images.keys():
            self._textures.pop(gone).delete()
        for geometry in geometries - self._shapes.keys():
            self._shapes[geometry] = gpu.Shape(geometry)
        for key, image in images.items():
            if image is not None and key not in self._textures:
                self._textures[key] = gpu.Texture(image)
        self._batches = batches

    def _draw_batches(self, batches: list[Batch], kind: str, uniforms: Mapping[str, Any]) -> None:
        plain, textured = self._program(kind), self._program(f"textured {kind}")
        plain.use(uniforms)
        textured.use(uniforms)
        for style, rows in batches:
            # Other meshes may be open, and a texture may have holes, so both sides show.
            symmetric = primitive_of(style.geometry) is not None and style.texture is None
            (gl.glEnable if symmetric else gl.glDisable)(gl.GL_CULL_FACE)
            (plain if style.texture is None else textured).use({"symmetric": symmetric})
            if style.texture is not None:
                gl.glBindTexture(gl.GL_TEXTURE_2D, self._textures[style.texture_key].name)
            shape = self._shapes[style.geometry]
            gl.glBindVertexArray(shape.array)
            step = max(1, _CORNERS_PER_CALL // max(shape.count, 1))
            for first in range(rows.start, rows.stop, step):
                gpu.feed(self._buffers["matrices"], 3, (4, 4, 4, 4), first)
                gpu.feed(self._buffers["instances"], 7, (4, 4, 3), first)
                count = min(step, rows.stop - first)
                gl.glDrawElementsInstanced(
                    gl.GL_TRIANGLES, shape.count, gl.GL_UNSIGNED_INT, 0, count
                )
                if first + step < rows.stop:
                    gl.glFinish()
        gl.glDisable(gl.GL_CULL_FACE)

    def _draw_sky(self, uniforms: Mapping[str, Any]) -> None:
        self._program("sky").use(uniforms)
        gl.glBindVertexArray(self._sky_array)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def _draw_lines(self, lines: DebugLines, uniforms: dict[str, Any]) -> None:
        gl.glBindVertexArray(self._line_array)
        gpu.upload(self._buffers["segments"], lines.segments)
        gpu.upload(self._buffers["colors"], lines.colors)
        gpu.feed(self._buffers["segments"], 0, (3, 3), 0)
        gpu.feed(self._buffers["colors"], 2, (4,), 0)
        for test, opacity in ((gl.GL_GREATER, _HIDDEN_LINE_OPACITY), (gl.GL_LEQUAL, 1.0)):
            gl.glDepthFunc(test)
            self._program("lines").use(uniforms | {"opacity": opacity})
            gl.glDrawArraysInstanced(gl.GL_LINES, 0, 2, len(lines.segments))
