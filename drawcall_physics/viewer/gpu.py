"""Thin wrappers of OpenGL's objects. Import this only after `display.load_opengl()`."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyglet.gl
from numpy.typing import NDArray
from PIL import Image
from pyglet.graphics.shader import Shader

from drawcall_physics.errors import UnsupportedError
from drawcall_physics.render.textures import is_blocky, read_texture
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import TextureLike
from drawcall_physics.viewer.view import SHADOW_SIZE

gl: Any = pyglet.gl  # its annotations ask for ctypes values, where it takes plain numbers


def create(kind: str) -> int:
    """A new object of a kind such as "Buffers" or "Textures"."""
    name = gl.GLuint()
    getattr(gl, f"glGen{kind}")(1, ctypes.byref(name))
    return int(name.value)


def delete(kind: str, *names: int) -> None:
    getattr(gl, f"glDelete{kind}")(len(names), (gl.GLuint * len(names))(*names))


def upload(buffer: int, array: NDArray[Any], usage: int = gl.GL_STREAM_DRAW) -> None:
    array = np.ascontiguousarray(array)
    gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
    gl.glBufferData(gl.GL_ARRAY_BUFFER, array.nbytes, array.ctypes.data, usage)


def feed(buffer: int, location: int, widths: tuple[int, ...], first: int | None = None) -> None:
    """Feed attributes from rows of floats: one per vertex, or from row `first` one per instance."""
    stride = 4 * sum(widths)
    offset = stride * (first or 0)
    gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
    for index, width in enumerate(widths, location):
        gl.glEnableVertexAttribArray(index)
        gl.glVertexAttribPointer(index, width, gl.GL_FLOAT, False, stride, offset)
        gl.glVertexAttribDivisor(index, first is not None)
        offset += 4 * width


def _limit(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, ctypes.byref(value))
    return int(value.value)


class Program:
    """Linked shaders. pyglet's own class takes neither shadow samplers nor matrix attributes."""

    def __init__(self, vertex: str, fragment: str) -> None:
        self._name = gl.glCreateProgram()
        self._shaders = Shader(vertex, "vertex"), Shader(fragment, "fragment")
        for shader in self._shaders:
            gl.glAttachShader(self._name, shader.id)
        gl.glLinkProgram(self._name)
        log = ctypes.create_string_buffer(2048)
        gl.glGetProgramInfoLog(self._name, len(log), None, log)
        linked = gl.GLint()
        gl.glGetProgramiv(self._name, gl.GL_LINK_STATUS, ctypes.byref(linked))
        if not linked.value:
            raise UnsupportedError(f"this OpenGL driver refused a shader: {log.value.decode()}")

    def use(self, uniforms: Mapping[str, Any]) -> None:
        """Make it current, and set those of the uniforms that it has."""
        gl.glUseProgram(self._name)
        for name, value in uniforms.items():
            location = gl.glGetUniformLocation(self._name, name.encode())
            if location < 0:
                continue
            if isinstance(value, int):
                gl.glUniform1i(location, value)
                continue
            array = np.ascontiguousarray(value, np.float32)
            data = array.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
            if array.ndim == 2:
                getattr(gl, f"glUniformMatrix{len(array)}fv")(location, 1, False, data)
            else:
                getattr(gl, f"glUniform{len(array)}fv")(location, 1, data)

    def delete(self) -> None:
        gl.glDeleteProgram(self._name)


class Shape:
    """A geometry's triangles."""

    def __init__(self, geometry: Geometry) -> None:
        self.count = geometry.indices.size
        self.array = create("VertexArrays")
        self._buffers = vertices, indices = create("Buffers"), create("Buffers")
        uvs = geometry.vertices[:, :2] if geometry.uvs is None else geometry.uvs
        upload(vertices, np.hstack((geometry.vertices, geometry.normals, uvs)), gl.GL_STATIC_DRAW)
        upload(indices, geometry.indices, gl.GL_STATIC_DRAW)
        gl.glBindVertexArray(self.array)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, indices)
        feed(vertices, 0, (3, 3, 2))

    def delete(self) -> None:
        delete("VertexArrays", self.array)
        delete("Buffers", *self._buffers)


class Texture:
    """An sRGB image with mipmaps. One that cannot be read is white, with a warning."""

    def __init__(self, source: TextureLike) -> None:
        self._source = source  # an array is known by its identity, so it must stay alive
        image = read_texture(source)
        image.thumbnail((_limit(gl.GL_MAX_TEXTURE_SIZE),) * 2)
        self.name, target = create("Textures"), gl.GL_TEXTURE_2D
        gl.glBindTexture(target, self.name)
        layout = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE
        gl.glTexImage2D(target, 0, gl.GL_SRGB8_ALPHA8, *image.size, 0, *layout, image.tobytes())
        gl.glGenerateMipmap(target)
        gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_LINEAR)
        if is_blocky(image):
            gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
        elif gl.gl_info.have_extension("GL_EXT_texture_filter_anisotropic"):
            gl.glTexParameterf(target, gl.GL_TEXTURE_MAX_ANISOTROPY, 8)

    def delete(self) -> None:
        delete("Textures", self.name)


class ShadowMaps:
    """Two layers of depth as the sun sees it, which a shader compares with."""

    def __init__(self) -> None:
        self.texture, target = create("Textures"), gl.GL_TEXTURE_2D_ARRAY
        self._framebuffer = create("Framebuffers")
        gl.glBindTexture(target, self.texture)
        size, layout = (SHADOW_SIZE, SHADOW_SIZE, 2), (gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT)
        gl.glTexImage3D(target, 0, gl.GL_DEPTH_COMPONENT16, *size, 0, *layout, None)
        gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
        for wrap in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(target, wrap, gl.GL_CLAMP_TO_EDGE)
        gl.glTexParameteri(target, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)

    def begin(self, layer: int) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glFramebufferTextureLayer(
            gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, self.texture, 0, layer
        )
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)
        gl.glViewport(0, 0, SHADOW_SIZE, SHADOW_SIZE)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)

    def delete(self) -> None:
        delete("Framebuffers", self._framebuffer)
        delete("Textures", self.texture)


class Canvas:
    """A multisampled picture, and the plain one that it resolves into."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._storage: list[int] = []
        samples = min(4, _limit(gl.GL_MAX_SAMPLES))
        color = {gl.GL_COLOR_ATTACHMENT0: gl.GL_SRGB8_ALPHA8}
        depth = {gl.GL_DEPTH_ATTACHMENT: gl.GL_DEPTH_COMPONENT24}
        self._sampled = self._framebuffer(samples, color | depth)
        self._plain = self._framebuffer(0, color)

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._sampled)
        gl.glViewport(0, 0, *self.size)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)

    def resolve(self) -> None:
        self._copy(self._sampled, self._plain)

    def show(self) -> None:
        """Copy the resolved picture into the window."""
        self._copy(self._plain, 0)

    def image(self) -> Image.Image:
        pixels = ctypes.create_string_buffer(4 * self.size[0] * self.size[1])
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._plain)
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
        return Image.frombytes("RGB", self.size, pixels.raw, "raw", "RGBX", 0, -1)

    def delete(self) -> None:
        delete("Framebuffers", self._sampled, self._plain)
        delete("Renderbuffers", *self._storage)

    def _framebuffer(self, samples: int, formats: Mapping[int, int]) -> int:
        framebuffer, target = create("Framebuffers"), gl.GL_RENDERBUFFER
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        for attachment, format in formats.items():
            self._storage.append(storage := create("Renderbuffers"))
            gl.glBindRenderbuffer(target, storage)
            gl.glRenderbufferStorageMultisample(target, samples, format, *self.size)
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, target, storage)
        return framebuffer

    def _copy(self, source: int, destination: int) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, source)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, destination)
        area = 0, 0, *self.size
        gl.glBlitFramebuffer(*area, *area, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
