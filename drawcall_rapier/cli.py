"""The `drawcall` command: view or simulate a file."""

import argparse
import json
import math
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.metadata import version
from itertools import chain, combinations
from pathlib import Path
from typing import Any, NoReturn

from drawcall_physics import (
    Articulation,
    Deformable,
    PhysicsError,
    PhysicsWarning,
    PhysicsWorld,
    RigidBody,
    Scene,
    record_usd,
    viewer,
)
from drawcall_physics.errors import printable
from drawcall_physics.files import write_whole
from drawcall_physics.formats.companions import companions
from drawcall_physics.formats.usd.calls import SUFFIXES
from drawcall_rapier import bars
from drawcall_rapier.holding import Poser
from drawcall_rapier.staging import MJCF, stage
from drawcall_rapier.world import RapierWorld

_STANDARD_OUTPUT = Path("-")
_HISTORY = 10  # s
_LARGEST = 1e9  # of seconds or megabytes


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings(), RapierWorld() as world:
            warnings.simplefilter("default", PhysicsWarning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            options.run(options, world)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except PhysicsError as error:
        _say("error", error)
        return 1
    except MemoryError:
        _say("error", f"{options.file} needs more memory than there is. Simplify the model.")
        return 1
    return 0


def _view(options: argparse.Namespace, world: PhysicsWorld) -> None:
    scene = _loaded(options, world)
    app = viewer.Viewer(scene, world, title=printable(options.file.name), history=_HISTORY)
    Poser(app, world)
    app.run()


def _simulate(options: argparse.Namespace, world: PhysicsWorld) -> None:
    if clash := _clash(options):
        options.parser.error(clash)
    scene = _loaded(options, world)
    steps = round(options.seconds / world.fixed_delta)
    with record_usd(scene, options.record, world=world) if options.record else nullcontext():
        for _ in bars.steps(steps):
            world.step()

    if options.json == _STANDARD_OUTPUT:
        print(_report(options.file, world))
    else:
        if options.json:
            write_whole(options.json, f"{_report(options.file, world)}\n".encode())
        moving: list[Any] = [
            *(body for body in world.bodies if body.type != "static"),
            *world.deformables,
        ]
        resting = sum(body.is_sleeping for body in moving)
        print(f"Simulated {world.time:g} s. Moving bodies: {len(moving)}, asleep: {resting}.")
    if options.image:
        viewer.save_image(scene, options.image, world=world)


def _loaded(options: argparse.Namespace, world: PhysicsWorld) -> Scene:
    if options.floating and options.file.suffix.lower() not in (".urdf", *MJCF):
        options.parser.error("--floating is for robots, in .urdf and .xml files")
    with bars.loading(options.file):
        scene = stage(
            options.file, world, options.max_memory, not options.lenient, options.floating
        )
        world.update(0)
    return scene


def _clash(options: argparse.Namespace) -> str | None:
    """Why an output would destroy the model or another output, if it would."""
    model, report = options.file, None if options.json == _STANDARD_OUTPUT else options.json
    outputs = {"--json": report, "--image": options.image, "--record": options.record}
    for (one, path), (other, rival) in combinations(outputs.items(), 2):
        if path and rival and os.path.realpath(path) == os.path.realpath(rival):
            return f"{one} and {other} both name {rival}; give each a file of its own"
    taken = {option: path for option, path in outputs.items() if path and os.path.isfile(path)}
    if taken and os.path.isfile(model):
        for source in chain([model], companions(model)):
            for option, path in taken.items():
                if path.samefile(source):
                    what = "the model" if source is model else "a file that the model uses"
                    return f"{option} {path} would replace {what}; name another file"
    return None


def _report(file: Path, world: PhysicsWorld) -> str:
    bodies = [_body_report(body) for body in world.bodies]
    report = {"file": str(file), "time": world.time, "steps": world.step_count, "bodies": bodies}
    if world.deformables:
        report["deformables"] = list(map(_deformable_report, world.deformables))
    if world.articulations:
        report["articulations"] = list(map(_robot_report, world.articulations))
    return json.dumps(report, indent=2)


def _deformable_report(node: Deformable) -> dict[str, Any]:
    return {
        "name": node.name,
        "path": node.path,
        "positions": node.get_positions().tolist(),
        "sleeping": node.is_sleeping,
    }


def _robot_report(robot: Articulation) -> dict[str, Any]:
    return {
        "name": robot.name,
        "path": robot.path,
        "joint_names": robot.joint_names,
        "positions": robot.get_positions().tolist(),
        "velocities": robot.get_velocities().tolist(),
    }


def _body_report(body: RigidBody) -> dict[str, Any]:
    pose, velocity = body.world_pose, body.get_velocity()
    return {
        "name": body.name,
        "path": body.path,
        "type": body.type,
        "position": pose.position.tolist(),
        "quaternion": pose.quaternion.tolist(),
        "linear_velocity": velocity.linear.tolist(),
        "angular_velocity": velocity.angular.tolist(),
        "sleeping": body.is_sleeping,
    }


def _say(level: str, message: object) -> None:
    bars.write(f"drawcall: {level}: {printable(str(message))}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say("error", f"{message}. See `{self.prog} --help`.")
        self.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="drawcall",
        description="View or simulate a scene. A model with no physics is dropped on a floor.",
    )
    parser.add_argument(
        "--version", action="version", version=f"drawcall {version('drawcall-physics')}"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, run, summary in (
        ("view", _view, "Open a file in a window, and play with it."),
        ("simulate", _simulate, "Simulate a file without a window."),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run, parser=command)
        command.add_argument(
            "file",
            type=Path,
            metavar="FILE",
            help="a .gltf, .glb, .usd, .usda, .usdc, .usdz, .obj, .stl, .ply or .dae file, "
            "or a robot as .urdf or .xml (MJCF)",
        )
        command.add_argument(
            "--floating", action="store_true", help="let a robot's base move freely"
        )
        command.add_argument(
            "--lenient",
            action="store_true",
            help="leave out what cannot be simulated, with a warning, instead of refusing the file",
        )
        command.add_argument(
            "--max-memory",
            type=lambda text: 1e6 * _amount(text),
            metavar="MB",
            help="what loading glTF, COLLADA, USDZ or a URDF's meshes may take (default: 550, more "
            "if it is large)",
        )
    simulate = commands.choices["simulate"]
    simulate.add_argument(
        "--seconds", type=_amount, required=True, metavar="S", help="the time to simulate"
    )
    simulate.add_argument(
        "--json",
        type=_output,
        metavar="OUT",
        help="write the bodies' last poses and velocities here; - is standard output",
    )
    simulate.add_argument(
        "--image", type=_png, metavar="OUT", help="write a PNG of the last moment here"
    )
    simulate.add_argument(
        "--record", type=_usd, metavar="OUT", help="write the run here, as a USD animation"
    )
    return parser


def _amount(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount <= _LARGEST:
        raise argparse.ArgumentTypeError(f"give a number from 0 to {_LARGEST:g}, not {text!r}")
    return amount


def _output(text: str) -> Path:
    """A path that is checked now, so that a slip does not cost a whole run."""
    path = Path(text)
    if os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"{path} is a folder; name a file")
    if not os.path.isdir(path.parent):
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def _usd(text: str) -> Path:
    path = _output(text)
    if path.suffix.lower() not in SUFFIXES:
        endings = ", ".join(SUFFIXES)
        raise argparse.ArgumentTypeError(f"give a name that ends in one of {endings}, not {text!r}")
    return path


def _png(text: str) -> Path:
    path = _output(text)
    if path.suffix.lower() != ".png":
        raise argparse.ArgumentTypeError(f"give a name that ends in .png, not {text!r}")
    return path
