"""The `drawcall` command: view or simulate a file."""

import argparse
import json
import math
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from drawcall_physics import PhysicsError, PhysicsWarning, PhysicsWorld, RigidBody, viewer
from drawcall_rapier.staging import stage
from drawcall_rapier.world import RapierWorld

_STANDARD_OUTPUT = Path("-")
_LONGEST_RUN = 1e9  # s
_BAR_DELAY = 0.5  # s; a run that is over by then shows no bar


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
    return 0


def _view(options: argparse.Namespace, world: PhysicsWorld) -> None:
    viewer.Viewer(stage(options.file, world), world, title=options.file.name).run()


def _simulate(options: argparse.Namespace, world: PhysicsWorld) -> None:
    scene = stage(options.file, world)
    world.update(0)
    steps = round(options.seconds / world.fixed_delta)
    for _ in tqdm(range(steps), unit="step", delay=_BAR_DELAY, leave=False, disable=None):
        world.step()

    if options.json == _STANDARD_OUTPUT:
        print(_report(options.file, world))
    else:
        if options.json:
            options.json.write_text(_report(options.file, world) + "\n", encoding="utf-8")
        moving = [body for body in world.bodies if body.type != "static"]
        resting = sum(body.is_sleeping for body in moving)
        print(f"Simulated {world.time:g} s. Moving bodies: {len(moving)}, asleep: {resting}.")
    if options.image:
        viewer.save_image(scene, options.image, world=world)


def _report(file: Path, world: PhysicsWorld) -> str:
    bodies = [_body_report(body) for body in world.bodies]
    report = {"file": str(file), "time": world.time, "steps": world.step_count, "bodies": bodies}
    return json.dumps(report, indent=2)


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
    """One line on standard error, clear of any progress bar."""
    tqdm.write(f"drawcall: {level}: {' '.join(str(message).splitlines())}", file=sys.stderr)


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
        command.set_defaults(run=run)
        command.add_argument(
            "file", type=Path, metavar="FILE", help="a .gltf, .glb, .obj, .stl or .ply file"
        )
    simulate = commands.choices["simulate"]
    simulate.add_argument(
        "--seconds", type=_seconds, required=True, metavar="S", help="the time to simulate"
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
    return parser


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= _LONGEST_RUN:
        raise argparse.ArgumentTypeError(f"give a number from 0 to {_LONGEST_RUN:g}, not {text!r}")
    return seconds


def _output(text: str) -> Path:
    """A path that is checked now, so that a slip does not cost a whole run."""
    path = Path(text)
    if os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"{path} is a folder; name a file")
    if not os.path.isdir(path.parent):
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def _png(text: str) -> Path:
    path = _output(text)
    if path.suffix.lower() != ".png":
        raise argparse.ArgumentTypeError(f"give a name that ends in .png, not {text!r}")
    return path
