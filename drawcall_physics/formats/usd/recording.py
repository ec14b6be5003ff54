"""Follows what is drawn through a run, and writes it as an animation."""

from array import array
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from drawcall_physics.deformables.deformable import Deformable
from drawcall_physics.errors import warn
from drawcall_physics.formats.node_list.writing import is_plain_container
from drawcall_physics.formats.usd.deforming import Shapes
from drawcall_physics.formats.usd.sheet import Prim, Sheet, check_depth, label_of
from drawcall_physics.formats.usd.writing_looks import Drawn, LookWriter
from drawcall_physics.math import transform as tf
from drawcall_physics.math.transform import IDENTITY, ZERO, Transform
from drawcall_physics.render.colors import color_of
from drawcall_physics.render.surfaces import local_surface
from drawcall_physics.scene.geometry import Geometry
from drawcall_physics.scene.mesh import Mesh
from drawcall_physics.scene.node import Node

_ROW = 14  # numbers: a time code and a transform


class _Track:
    """A node's past. Its prim stays below the parent that it had when it was first seen."""

    def __init__(self, node: Node, parent: "_Track | None") -> None:
        self.node, self.parent, self.label = node, parent, label_of(node)
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[_Track] = []
        self.local = IDENTITY
        self.looks: dict[Any, Drawn] = {}
        self.shapes = Shapes()  # of a deformable
        self.shown: list[tuple[int, Any]] = []  # from that time on, the key of a look or None
        self.is_drawn = False  # whether it or anything below it ever is
        self._rows = array("d")

    def move(self, time: int, local: Transform) -> None:
        if self._rows and local == self.local:
            return
        if self._rows and self._rows[-_ROW] < time - 1:  # or it would glide while it stood still
            self._rows.extend((time - 1, *self._rows[1 - _ROW :]))
        self.local = position, turn, scale, shear = local
        self._rows.extend((time, *position, *turn, *scale, *(shear or ZERO)))

    def show(self, time: int, key: Any) -> None:
        if key != (self.shown[-1][1] if self.shown else None):
            self.shown.append((time, key))

    def world(self) -> Transform:
        """As the file has it now."""
        return tf.compose(self.parent.world(), self.local) if self.parent else IDENTITY

    def motion(self) -> tuple[list[int], list[Any]]:
        rows = [self._rows[at : at + _ROW] for at in range(0, len(self._rows), _ROW)]
        parts = ((row[1:4], row[4:8], row[8:11], row[11:]) for row in rows)
        places = [
            (*map(tuple, part[:3]), tuple(part[3]) if any(part[3]) else None) for part in parts
        ]
        return [int(row[0]) for row in rows], places


class Recorder:
    """Call `sample` for each time code from 0, and then `write`."""

    def __init__(self, root: Node) -> None:
        self._root, self._top = root, _Track(root, None)
        self._is_scene = is_plain_container(root)
        self._name = root.name * self._is_scene
        self._tracks: dict[Node, _Track] = {}
        self._shown: set[_Track] = set()
        self._time = -1

    def sample(self) -> None:
        self._time += 1
        shown, strays = set(), list[_Track]()
        for track, is_home, is_visible in self._walk():
            node = track.node
            if is_home:
                track.move(self._time, node._drawcall.local_transform())
            else:
                strays.append(track)
            if is_visible and isinstance(node, Mesh) and len(node.geometry.indices):
                self._note_look(track, node, node.geometry)
                shown.add(track)
            elif is_visible and isinstance(node, Deformable):
                track.shapes.add(self._time, local_surface(node))
                self._note_look(track, node, track.shapes.first)
                shown.add(track)
        for track in sorted(strays, key=lambda track: track.depth):
            above = track.parent.world() if track.parent else IDENTITY
            is_placeable = all(above[2])
            world = track.node._drawcall.world_transform()
            track.move(self._time, tf.relative(above, world) if is_placeable else track.local)
        for track in self._shown - shown:
            track.show(self._time, None)
        self._shown = shown

    def _walk(self) -> Iterator[tuple[_Track, bool, bool]]:
        """Each node's track, whether its local transform is its prim's, and whether it shows."""
        root = self._root
        tops = root.children if self._is_scene else (root,)
        stack = [(node, self._top, root.visible) for node in reversed(tops)]
        while stack:
            node, parent, is_visible = stack.pop()
            if (track := self._tracks.get(node)) is None:
                check_depth(parent.depth + 1, node)
                track = self._tracks[node] = _Track(node, parent)
                parent.children.append(track)
            is_visible = is_visible and node.visible
            yield track, track.parent is parent and parent is not self._top, is_visible
            stack += [(child, track, is_visible) for child in reversed(node.children)]

    def _note_look(self, track: _Track, node: Mesh | Deformable, geometry: Geometry) -> None:
        color = color_of(node, node.texture is not None)
        key = geometry, color, id(node.texture)
        if key not in track.looks:
            track.looks[key] = Drawn(geometry, color, node.texture)
            above: _Track | None = track
            while above is not None and not above.is_drawn:
                above.is_drawn, above = True, above.parent
        track.show(self._time, key)

    def write(self, file: Path, is_z_up: bool, rate: float) -> None:
        """`rate` is in time codes per second."""
        sheet = Sheet(file, self._name, is_z_up)
        layer, looks = sheet.layer, LookWriter(sheet)
        layer.timeCodesPerSecond = layer.framesPerSecond = rate
        layer.startTimeCode, layer.endTimeCode = 0, self._time
        if not self._top.is_drawn:
            warn(f"nothing here was drawn, so {file.name} is empty. Add a Mesh.", self._root)
        prims = [(self._top, sheet.top)]
        for track, prim in prims:
            names = prim.names_for([child.label for child in track.children])
            for child, name in zip(track.children, names, strict=True):
                if child.is_drawn:
                    prims.append((child, prim.child(name, "Xform", child.label[0])))
        for track, prim in prims[1:]:
            _write_track(track, prim, looks)
        sheet.write()


def _write_track(track: _Track, prim: Prim, looks: LookWriter) -> None:
    node, (times, places) = track.node, track.motion()
    is_soft = isinstance(node, Deformable)
    is_shape = len(track.looks) == 1 and not (prim.spec.nameChildren or is_soft)
    if not is_shape:
        prim.place(*places, times=times)
    for key, drawn in track.looks.items():
        shape = prim if is_shape else prim.extra("shape", "Xform")
        if is_soft:
            track.shapes.write(shape)
            picture = looks.picture(node, drawn.texture, drawn.geometry.uvs is not None)
            looks.paint(shape, drawn.color, picture)
        elif is_shape:
            looks.draw(shape, node, drawn, *places, times=times)
        else:
            looks.draw(shape, node, drawn, IDENTITY)
        _write_visibility(shape, [(time, one == key) for time, one in track.shown])


def _write_visibility(prim: Prim, states: list[tuple[int, bool]]) -> None:
    states = [(0, False)] * (states[0][0] > 0) + states
    changes = [next(run) for _, run in groupby(states, key=lambda state: state[1])]
    if len(changes) > 1:
        tokens = ((time, "inherited" if shows else "invisible") for time, shows in changes)
        prim.sample("visibility", "token", tokens)
