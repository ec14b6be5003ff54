"""The physics in a plain pyglet app, with its own window, shader and loop. Space throws the ball.

A renderer needs two calls a frame: `world.update(seconds)` and `world.render_matrices(meshes)`.
"""

from pathlib import Path

import pyglet
from runner import command_line, launch
from scenery import BRIGHT, SLATE, WHITE, block, crate

from drawcall_physics import Mesh, RigidBody, Scene, SphereGeometry, UnsupportedError
from drawcall_physics.viewer import can_open_window
from drawcall_rapier import setup_world

VERTEX_SHADER = """#version 330 core
in vec3 position, normal;
uniform mat4 camera, model;
out vec3 facing;
void main() {
    facing = mat3(model) * normal;
    gl_Position = camera * model * vec4(position, 1);
}"""
FRAGMENT_SHADER = """#version 330 core
in vec3 facing;
uniform vec3 color;
out vec4 pixel;
void main() {
    pixel = vec4(color * (0.72 + 0.38 * dot(normalize(facing), vec3(0.2, 0.75, -0.6))), 1);
}"""

options = command_line(__doc__, seconds=4).parse_args()
world = setup_world()

bricks = [
    crate(0.5, (0.52 * (column - 4 + row % 2 / 2), 0.25 + row / 2, 0), BRIGHT[row % 5], mass=1)
    for row in range(8)
    for column in range(9 - row % 2)
]
ball = RigidBody(mass=40, position=(0, 0.6, 5)).add(Mesh(SphereGeometry(0.6), color=WHITE))
scene = Scene().add(block((12, 0.3, 14), (0, 0, 0), SLATE), ball, *bricks)
# Given the same tuple each frame, `render_matrices` does no Python work per mesh.
meshes = tuple(node for node in scene.traverse() if isinstance(node, Mesh))


def throw() -> None:
    ball.teleport(position=(0, 0.6, 5))
    ball.set_velocity(linear=(0, 5, -10), angular=(0, 0, 0))


def make_window(width: int, height: int, **settings):
    """A window that draws the scene."""
    # Importing these connects to the display, which a headless run may not have.
    from pyglet import gl
    from pyglet.graphics.shader import Shader, ShaderProgram
    from pyglet.math import Mat4, Vec3

    config = gl.Config(red_size=8, green_size=8, blue_size=8, depth_size=24, double_buffer=True)
    window = pyglet.window.Window(width, height, "pyglet_app", config=config, **settings)
    program = ShaderProgram(Shader(VERTEX_SHADER, "vertex"), Shader(FRAGMENT_SHADER, "fragment"))
    shapes = [
        program.vertex_list_indexed(
            len(geometry.vertices),
            gl.GL_TRIANGLES,
            geometry.indices.ravel().tolist(),
            position=("f", geometry.vertices.ravel()),
            normal=("f", geometry.normals.ravel()),
        )
        for geometry in (mesh.geometry for mesh in meshes)
    ]
    view = Mat4.look_at(Vec3(5.5, 3.8, -6.5), Vec3(0, 1.9, -0.5), Vec3(0, 1, 0))

    def on_draw() -> None:
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glClearColor(0.11, 0.12, 0.16, 1)
        window.clear()
        program.use()
        program["camera"] = Mat4.perspective_projection(window.aspect_ratio, 0.1, 100, 40) @ view
        # The matrices have OpenGL's layout, and are interpolated between the last two steps.
        for mesh, shape, matrix in zip(meshes, shapes, world.render_matrices(meshes), strict=True):
            program["model"], program["color"] = matrix.ravel(), mesh.color[:3]
            shape.draw(gl.GL_TRIANGLES)

    window.on_draw = on_draw
    return window


def open_window() -> None:
    window = make_window(1280, 720, resizable=True)

    @window.event
    def on_key_press(symbol: int, modifiers: int) -> None:
        if symbol == pyglet.window.key.SPACE:
            throw()

    pyglet.clock.schedule_interval(world.update, 1 / 60)  # pyglet passes the seconds gone by
    pyglet.app.run()


def draw_image(path: Path) -> None:
    pyglet.options.headless = not can_open_window()
    try:
        window = make_window(1600, 900, visible=False)
    except Exception as error:  # pyglet has no common base for its many kinds
        raise UnsupportedError(
            f"OpenGL 3.3 is needed, through a display or EGL: {error}"
        ) from error
    window.on_draw()
    with path.open("wb") as file:
        pyglet.image.get_buffer_manager().get_color_buffer().save(path.name, file)
    window.close()


def outcome() -> str:
    moved = sum(abs(brick.position.z) > 0.5 for brick in bricks)
    return f"the ball knocked {moved} of {len(bricks)} bricks out of the wall"


throw()
launch(options, open_window=open_window, draw_image=draw_image, outcome=outcome)
