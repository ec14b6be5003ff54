"""Whether a world's whole scene comes back from a glTF or a USD file, and plays the same."""

import pickle
import warnings

import numpy as np
from hardening.observation import BrokenRuleError, check_allowed, plain, reads_of

import drawcall_physics as dp
from drawcall_rapier import RapierWorld

# What a file does not hold, or has in other words.
_OTHERWISE = {"id", "path", "world", "parent", "texture", "render_matrix"}
_OTHERWISE |= {"get_efforts"}  # the rounding of a pose, times a gain of up to 1e15
# What a character or a wheel finds out anew in its first step.
_FOUND = ("is_grounded", "is_crushed", "ground_", "wall_", "ceiling_", "contact_point", "surface")


def check_file(original, path, save, load):
    """Returns whether the scene could be saved.

    It is compared with a clone in a new world, which also starts unprepared and with new ids.
    """
    with pickle.loads(pickle.dumps(original)) as world, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            world.playing and world.end_play()
            _mend(world)
            world.step(2)  # a file has no commands that are yet to act
            scene = dp.Scene().add(*_roots(world))
            save(scene, path)
        except Exception as error:
            check_allowed(error)
            return False
        with _world_like(world) as first, _world_like(world) as second:
            copy, loaded = _clone(scene, first), load(path, world=second)
            pairs = list(zip(copy.traverse(), loaded.traverse(), strict=True))[1:]
            try:
                first.update(0)  # which puts wheels where their springs have them
            except dp.ValidationError:  # such as a robot of absurd proportions, in its new pose
                return False
            second.update(0)
            extent = _extent(first)
            _compare(pairs, 1e-4 + 1e-6 * extent, f"{path.name} differs from its scene", reads_of)
            if extent > 1e4:  # then float32 is too coarse, and the last digits decide the run
                return True
            _play(first)
            _play(second)
            try:
                _compare_places(pairs, f"{path.name} plays otherwise")
            except BrokenRuleError:
                if not _is_chaotic(world, scene, copy):
                    raise
    return True


def _play(world):
    for body in world.bodies:
        if isinstance(body, dp.Character):  # a file does not say what it touched
            for step in (1, 0, 0), (-1, 0, 0):
                body.teleport(position=body.world_position + step)
    world.step(6)


def _compare_places(pairs, rule):
    _compare(pairs, 0.01, rule, lambda _: ["world_position"])


def _clone(scene, world):
    copy = scene.clone(world=world)
    for body, twin in zip(scene.traverse(), copy.traverse(), strict=True):
        if getattr(body, "type", "") == "dynamic" and body.is_sleeping:
            twin.sleep()
    return copy


def _is_chaotic(world, scene, played):
    """Whether a file's rounding is enough to change the run, as where joints fight the scenery."""
    with _world_like(world) as third:
        copy = _clone(scene, third)
        nudge = dp.Quaternion.from_axis_rotation((1, 2, 3), 1e-7)
        for root in copy.children:
            root.quaternion = nudge * root.quaternion
        third.update(0)
        _play(third)
        try:
            _compare_places(list(zip(played.traverse(), copy.traverse(), strict=True))[1:], "")
        except BrokenRuleError:
            return True
    return False


def _mend(world):
    """Dispose what cannot be prepared, or most scenes would never reach a file."""
    while True:
        try:
            return world.update(0)
        except dp.ValidationError as error:
            node = error.node
            while node is not None and getattr(node, "world", None) is not world:
                node = node.parent
            if node is None or node.disposed:
                raise
            node.dispose()


def _extent(world):
    points = [body.world_position for body in world.bodies]
    points += [
        collider.world_position for body in world.bodies for collider in body.get_colliders()
    ]
    points += [point for node in world.deformables for point in node.get_positions()]
    points += [frame.position for joint in world.joints for frame in joint.get_frames()]
    return np.abs(points).max(initial=0)


def _roots(world):
    roots, soft = {}, world.deformables + world.attachments
    for node in world.bodies + world.joints + world.triggers + world.articulations + soft:
        while node.parent is not None:
            node = node.parent
        roots[node] = None
    return roots


def _world_like(world):
    options = world._options
    names = "gravity", "fixed_delta", "solver_iterations"
    new = RapierWorld(**{x: getattr(options, x) for x in names}, sleep=options.sleep or False)
    new.set_surfaces(world.surfaces)
    return new


def _compare(pairs, tolerance, rule, reads):
    for pair in pairs:
        if len({type(node) for node in pair}) > 1:
            raise BrokenRuleError(f"{rule}: {pair[0].path} became a {type(pair[1]).__name__}")
        for name in set(reads(type(pair[0]))) - _OTHERWISE:
            if name.startswith(_FOUND):
                continue
            ours, theirs = (_read(node, name) for node in pair)
            if not _alike(ours, theirs, tolerance):
                raise BrokenRuleError(f"{rule}: {name} of {pair[0].path}: {ours} became {theirs}")


def _read(node, name):
    try:
        value = getattr(node, name)
        return plain(value() if callable(value) else value, name)
    except Exception as error:
        check_allowed(error)
        return type(error).__name__


def _alike(ours, theirs, tolerance):
    if isinstance(ours, tuple):  # a node's class and id
        return ours[0] == theirs[0]
    if isinstance(ours, list):
        fits = isinstance(theirs, list) and len(ours) == len(theirs)
        return fits and all(_alike(*pair, tolerance) for pair in zip(ours, theirs, strict=True))
    if isinstance(ours, float):
        return bool(np.isclose(ours, theirs, rtol=tolerance, atol=tolerance))
    return ours == theirs
