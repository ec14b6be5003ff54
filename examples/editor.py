"""A furniture editor: pick, move, duplicate, delete and undo; play and stop; save and reopen."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from assemblies.room import room
from runner import command_line, launch

from drawcall_physics import FormatError, Node, PhysicsWorld, Quaternion, RigidBody
from drawcall_physics.viewer import Viewer, save_image
from drawcall_rapier import load_world, setup_world

CAMERA = {"eye": (2.6, 2.9, 5.2), "target": (-0.2, 0.6, -0.3)}
NUDGES = {  # m
    "left": (-0.25, 0, 0),
    "right": (0.25, 0, 0),
    "up": (0, 0, -0.25),
    "down": (0, 0, 0.25),
    "pageup": (0, 0.25, 0),
    "pagedown": (0, -0.25, 0),
}


class Editor:
    """Edits the pieces of a scene, which are its children. Each edit notes how it is undone."""

    def __init__(self, world: PhysicsWorld) -> None:
        self.world, self.scene = world, world.find("room")
        self.history: list[Callable[[], None]] = []
        self.stop()

    def stop(self) -> None:
        """Back to editing. A world that was loaded is prepared, and this undoes that too."""
        if not self.world.playing:
            self.world.begin_play()
        self.world.end_play()

    def assign(self, piece: Node, name: str, value) -> None:
        self.history.append(partial(setattr, piece, name, getattr(piece, name)))
        setattr(piece, name, value)

    def move(self, piece: Node, offset) -> None:
        self.assign(piece, "position", piece.position + offset)

    def turn(self, piece: Node) -> None:
        self.assign(piece, "quaternion", Quaternion.from_y_rotation(math.pi / 4) * piece.quaternion)

    def mirror(self, piece: Node) -> None:
        self.assign(piece, "scale", piece.scale * (-1, 1, 1))

    def duplicate(self, piece: Node) -> Node:
        low, high = piece.get_bounds()
        copy = piece.clone()
        copy.position += (high.x - low.x + 0.1, 0, 0)
        self.scene.add(copy)
        self.history.append(copy.dispose)
        return copy

    def delete(self, piece: Node) -> None:
        index = self.scene.children.index(piece)
        self.scene.remove(piece)
        piece.set_enabled(False)

        def bring_back() -> None:
            self.scene.add(piece, index=index)
            piece.set_enabled(True)

        self.history.append(bring_back)

    def undo(self) -> None:
        if self.history:
            self.history.pop()()

    def save(self, path: Path) -> None:
        """Deleted pieces are still the world's, for undo, so the file gets a copy of the scene."""
        with type(self.world)() as scratch:
            self.scene.clone(world=scratch)
            scratch.save(path)

    def clashes(self, piece: Node) -> list[str]:
        """The other pieces that it reaches into."""
        bodies = [node for node in piece.traverse() if isinstance(node, RigidBody)]
        pairs = ((body, hit.body) for body in bodies for hit in self.world.overlap(body))
        deep = (self.piece_of(other) for body, other in pairs if body.distance_to(other) < -0.005)
        return sorted({other.name for other in deep if other is not piece})

    def piece_of(self, node: Node | None) -> Node | None:
        while node is not None and node.parent is not self.scene:
            node = node.parent
        return node


class Window:
    """Binds an editor to a viewer's keys. The viewer is paused while the scene is edited."""

    def __init__(self, editor: Editor, path: Path, camera: dict) -> None:
        self.editor, self.path, self.reopened = editor, path, None
        self.viewer = viewer = Viewer(editor.scene, editor.world, title="editor", **camera)
        for key, offset in NUDGES.items():
            viewer.on_key(key, partial(self.edit, partial(editor.move, offset=offset)), "move")
        viewer.on_key("q", partial(self.edit, editor.turn), "turn")
        viewer.on_key("m", partial(self.edit, editor.mirror), "mirror")
        viewer.on_key("d", partial(self.edit, editor.duplicate), "duplicate")
        viewer.on_key("delete", partial(self.edit, editor.delete), "delete")
        viewer.on_key("z", self.undo, "undo")
        viewer.on_key("space", self.play_or_stop, "play or stop")
        viewer.on_key("s", self.save, "save")
        viewer.on_key("o", self.reopen, "reopen")
        viewer.on_frame(self.before_frame)
        self.stop("Click a piece. Arrows move it, and space plays.")

    def before_frame(self, seconds: float) -> None:
        if not self.editor.world.playing:
            self.editor.world.begin_play()
            self.viewer.status = "Playing. Space stops."

    def stop(self, status: str) -> None:
        self.editor.stop()
        self.viewer.paused, self.viewer.status = True, status

    def play_or_stop(self) -> None:
        if self.editor.world.playing:
            self.stop("Editing")
        else:
            self.viewer.paused = False

    def edit(self, action: Callable[[Node], Node | None]) -> None:
        self.stop("Click a piece first.")
        piece = self.editor.piece_of(self.viewer.selected)
        if piece is None or piece.name == "shell":
            return
        if copy := action(piece):
            self.viewer.selected = next(n for n in copy.traverse() if isinstance(n, RigidBody))
        elif not piece.enabled:
            self.viewer.selected = None
        others = self.editor.clashes(copy or piece) if piece.enabled else []
        self.viewer.status = f"It is inside: {', '.join(others)}" if others else "Editing"

    def undo(self) -> None:
        self.stop("Editing")
        self.editor.undo()

    def save(self) -> None:
        self.stop(f"Saved {self.path}")
        try:
            self.editor.save(self.path)
        except OSError as error:
            self.viewer.status = f"Not saved: {error}"

    def reopen(self) -> None:
        try:
            self.reopened = load_world(self.path)
        except (OSError, FormatError) as error:
            self.viewer.status = f"Not opened: {error}"
        else:
            self.viewer.close()


def open_window(editor: Editor, path: Path) -> None:
    """A viewer shows one world, so a reopened one gets a new window."""
    camera = CAMERA
    while True:
        window = Window(editor, path, camera)
        window.viewer.run()
        if window.reopened is None:
            return
        camera = {"eye": window.viewer.camera.eye, "target": window.viewer.camera.target}
        editor.world.dispose()
        editor = Editor(window.reopened)


def rearrange(editor: Editor) -> None:
    """What a run without a window does in place of a person."""
    find = editor.scene.find
    editor.mirror(editor.duplicate(find("cabinet")))
    editor.move(find("chair"), (-0.3, 0, 0))
    editor.duplicate(find("chair"))
    editor.delete(find("table"))
    editor.undo()


def outcome(editor: Editor) -> str:
    angles = " and ".join(f"{hinge.get_state().position:.2f}" for hinge in editor.world.joints)
    lamp = editor.scene.find("lamp")
    played = f"the doors open by {angles} rad, and the lamp ends at {lamp.position.y:.2f} m"
    return f"the room has {', '.join(piece.name for piece in editor.scene.children)}\n{played}"


if __name__ == "__main__":
    parser = command_line(__doc__, seconds=4)
    parser.add_argument(
        "--file", type=Path, default="room.world", help="what S saves and O reopens"
    )
    options = parser.parse_args()
    world = setup_world()
    room()
    editor = Editor(world)

    def play() -> None:
        rearrange(editor)
        world.begin_play()

    launch(
        options,
        open_window=lambda: open_window(editor, options.file),
        draw_image=lambda path: save_image(
            editor.scene, path, world=world, size=(1600, 900), **CAMERA
        ),
        outcome=lambda: outcome(editor),
        start=play,
    )
