"""The examples, run as a user runs them."""

import math
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from samples import outside, outside_file

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]


EXAMPLES = [
    "drop",
    "bin",
    "door",
    "machine",
    "river",
    "factory",
    "ragdoll",
    "skinned",
    "bridge",
    "fabric",
    "jointed_car",
    "vehicle",
    "character",
    "planet",
    "arm",
    "quadruped",
    "pole",
    "pyglet_app",
    "editor",
]


def run_python(*arguments, cwd=None):
    """Runs without a display, so that no window can open."""
    return subprocess.run(
        [sys.executable, "-W", "error", *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        cwd=cwd,
        env={name: value for name, value in os.environ.items() if name != "DISPLAY"},
    )


def run_example(name, *arguments):
    return run_python(ROOT / "examples" / name, "--headless", *arguments)


def outcome(name, *arguments):
    result = run_example(name, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def numbers(pattern, text):
    """The numbers that stand where the pattern has a #."""
    found = re.search(pattern.replace("#", r"(-?[\d.]+)"), text)
    assert found, text
    return [float(number) for number in found.groups()]


@pytest.mark.parametrize("names", [(), ("step.stl", "tube.obj")], ids=["alone", "models"])
def test_drop_brings_every_body_to_rest_in_the_bowl(models, names):
    result = run_example("drop.py", *(models / name for name in names))

    assert (result.returncode, result.stderr) == (0, "")
    count = 300 + len(names)
    assert f"{count} of {count} bodies came to rest" in result.stdout
    assert re.search(r"\d ms per step", result.stdout)
    heights = dict(re.findall(r"(\S+) rests at a height of (\S+) m", result.stdout))
    assert tuple(heights) == names
    # Models start at 18 m or more. The bowl's bottom is at 0 and its corners are at 6 m.
    assert all(0 < float(height) < 6 for height in heights.values())


def test_the_flag_flies_the_cable_bears_the_net_tears_and_the_ball_gives():
    text = outcome("fabric.py")

    assert 1.2 < numbers("reaches # m downwind", text)[0] < 1.6  # it is 1.5 m long
    assert numbers("cable carries # N", text) == pytest.approx([42 * 9.81], rel=0.1)
    tear, height = numbers("tore at # s, and the boulder is at a height of # m", text)
    assert 0 < tear - math.sqrt(2 * 2.2 / 9.81) < 0.15  # just after a free fall on to the net
    assert height == pytest.approx(0.3, abs=0.02)
    assert 50 < numbers("squashed to #%", text)[0] < 90


def test_the_boats_drift_with_the_river_and_displace_their_weight():
    text = outcome("river.py")

    speed, displaced = numbers("drifts at # m/s, and displaces # kg", text)
    assert (speed, displaced) == pytest.approx((1.2, 700 + 60), rel=0.02)
    assert "3 crates are aboard, and 3 stones lie on the bed" in text


@pytest.mark.parametrize("seed", range(3 * int(os.environ.get("DRAWCALL_SWEEP", "1"))))
def test_the_arm_empties_the_bin(seed):
    assert "6 of 6 parts are on the tray" in outcome("arm.py", f"--seed={seed}")


def test_the_quadruped_stands_level_on_the_tilted_deck():
    text = outcome("quadruped.py")

    carried, weight = numbers("4 feet carry # N of a weight of # N", text)
    assert carried == pytest.approx(weight, rel=0.01)
    assert numbers("tilts by # degrees, and the torso by #", text) == pytest.approx(
        (12, 0), abs=0.2
    )
    assert numbers("feels # m/s", text) == pytest.approx([9.81], rel=0.01)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DRAWCALL_SWEEP", "1"))))
def test_the_cart_learns_to_balance_the_pole(seed):
    text = outcome("pole.py", f"--seed={seed}")

    assert "before learning, the pole fell\nafter it, the pole stood for 30 s" in text


def test_the_fan_sorts_the_parcels_and_the_blast_throws_them():
    text = outcome("factory.py")

    full, empty = numbers("holds # full parcels and # empty", text)
    assert (full >= 8, empty) == (True, 0)
    assert numbers("threw # parcels", text)[0] >= full


@pytest.mark.parametrize("source", ["built in", "own file", pytest.param("CAD", marks=outside)])
def test_parts_settle_in_the_bin(models, source):
    path = outside_file("models/featuretype.STL") if source == "CAD" else models / "step.stl"
    arguments = () if source == "built in" else (path, "--scale=0.0254")
    text = outcome("bin.py", *arguments)

    assert "60 of 60 parts stayed in the bin\n60 sleep" in text
    # Contacts give under the pile's weight, but no part is through a limb of another.
    assert 0 < numbers("deepest overlap is # mm", text)[0] < 12
    assert numbers("# ms per step", text)[0] > 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("missing.obj", None),
        ("empty.stl", ""),
        ("prose.ply", "This is not a mesh.\n"),
        ("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n"),
    ],
)
@pytest.mark.parametrize("example", ["drop.py", "bin.py"])
def test_a_bad_file_is_named_in_one_line(tmp_path, example, name, content):
    if content is not None:
        (tmp_path / name).write_text(content)

    result = run_example(example, tmp_path / name)

    assert (result.returncode, result.stdout) == (1, "")
    [message] = result.stderr.splitlines()
    assert name in message


def test_door_opens_while_the_visitor_is_in_the_trigger_and_then_shuts():
    text = outcome("door.py")

    # At 1.5 m/s from 5 m away, a capsule of radius 0.3 m crosses a trigger that reaches 2.5 m.
    entered, angle = numbers("entered the trigger at # s, with the door at # degrees", text)
    assert (entered, angle) == (pytest.approx(2.2 / 1.5, abs=0.1), 0)
    left, angle = numbers("left the trigger at # s, with the door at # degrees", text)
    assert (left, angle) == (pytest.approx(7.8 / 1.5, abs=0.1), 86)  # the motor aims for 1.5 rad
    assert "the door ends at 0 degrees" in text


def test_machine_lifts_its_weight_by_the_stroke_of_its_crank():
    text = outcome("machine.py")

    pinion, wheel = numbers("pinion made # turns and the wheel #", text)
    assert (pinion, 3 * wheel) == pytest.approx([8 * 4.5 / math.tau] * 2, rel=0.01)
    assert numbers("rose by # m", text) == [pytest.approx(2 * 0.5, abs=0.01)]
    assert numbers("pulled with # N", text) == [pytest.approx(40 * 9.81, rel=0.02)]


def test_energy_plot_agrees_with_theory(tmp_path):
    result = run_python(ROOT / "examples" / "energy.py", cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    shares = re.findall(r"ends with (\S+)% .* says (\S+)%", result.stdout)
    assert [float(theory) for _, theory in shares] == [100, 100, round(100 * math.exp(-2), 1)]
    assert all(float(ours) == pytest.approx(float(theory), rel=0.03) for ours, theory in shares)
    assert (tmp_path / "energy.png").stat().st_size > 12_000


def test_ragdolls_fall_down_the_stairs_and_come_to_rest():
    text = outcome("ragdoll.py")

    assert "5 of 5 ragdolls came to rest" in text
    # Heads start 4.48 m above the floor, and end within the lowest steps.
    assert 3.5 < numbers("fell at least # m", text)[0] < 4.48


def test_skinned_figures_fall_over_the_bench_and_sleep():
    text = outcome("skinned.py")

    assert "3 of 3 figures came to rest" in text
    assert numbers("open by # mm", text)[0] < 20
    low, high = numbers("between heights of # and # m", text)
    # A capsule is not the skin's exact shape. They stood 1.82 m tall, and the bench is 0.5 m high.
    assert (low, high < 1.2) == (pytest.approx(0, abs=0.06), True)


def test_bridge_holds_until_the_boulder_is_on_it():
    text = outcome("bridge.py")

    seconds, force = numbers("broke at # s under # N", text)
    assert seconds > 2.5 / 1.5  # the boulder has 2.5 m of bank to cross
    assert force > 16_000
    assert numbers("height of # m", text)[0] < -3  # the river bed is at -4 m


def test_jointed_car_crosses_the_logs_and_stops_in_the_goal():
    text = outcome("jointed_car.py")

    assert numbers("reached the goal at # s", text)[0] > 25 / 5
    assert numbers("ends # m on, at # m/s", text) == [pytest.approx(30, abs=3), 0]


def test_vehicle_meets_every_obstacle_in_order_and_finishes_dry_and_upright():
    text = outcome("vehicle.py")

    assert "tipping over" not in text  # which it notes from a lean of 35°
    assert re.findall(r"s: (.*) at \d+ km/h", text) == [
        "on the kerb",
        "on the ramp",
        "in the air",
        "on the ice",
        "on the ferry",
        "over the finish line",
    ]
    assert numbers("ends # m along", text) == [pytest.approx(165, abs=2)]


def test_character_collects_every_coin():
    assert "7 of 7 coins" in outcome("character.py")


def test_hero_walks_round_the_planet_and_the_moon_keeps_its_orbit():
    text = outcome("planet.py")

    laps, airborne = numbers("walked # laps, with # steps in the air", text)
    assert (laps, airborne) == (pytest.approx(4 * 12 / (math.tau * 6), rel=0.03), 0)
    assert numbers("moon is # m", text) == [10.5]


def test_ball_knocks_a_hole_in_the_wall_of_the_pyglet_app():
    # The ball is over two bricks across.
    assert numbers("knocked # of 68 bricks", outcome("pyglet_app.py"))[0] >= 4


def test_editor_rearranges_its_room_and_plays_it():
    text = outcome("editor.py")

    assert "the room has shell, table, chair, lamp, cabinet, ball, cabinet, chair" in text
    assert numbers("open by # and # rad, and the lamp ends at # m", text) == [1.4, 1.4, 0.75]


def test_scene_tests_pass_where_they_are_copied_to(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "mine")

    result = run_python("-m", "pytest", "test_room.py", cwd=tmp_path / "mine")

    assert (result.returncode, "9 passed" in result.stdout) == (0, True), result.stdout


def test_seconds_cuts_a_run_short():
    assert "knocked 0 of 68 bricks" in outcome("pyglet_app.py", "--seconds", "0.2")


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon"])
def test_bad_seconds_are_refused(seconds):
    result = run_example("door.py", "--seconds", seconds)

    assert (result.returncode, result.stdout) == (2, "")
    assert seconds in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["door.py", "jointed_car.py", "pyglet_app.py"])
def test_image_is_written(opengl, tmp_path, name):
    path = tmp_path / "end.png"

    assert f"wrote {path}" in outcome(name, "--seconds", "0.1", "--image", path)

    data = path.read_bytes()
    assert struct.unpack(">II", data[16:24]) == (1600, 900)
    assert len(data) > 12_000  # one flat colour compresses to less


def test_image_that_cannot_be_written_fails_the_run(tmp_path):
    result = run_example("door.py", "--seconds", "0.1", "--image", tmp_path / "missing" / "end.png")

    assert result.returncode == 1
    assert "end.png was not written" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the screen cannot be taken away")
def test_with_no_screen_the_demo_prints_its_outcome_and_draws(opengl, tmp_path):
    result = run_python(ROOT / "examples" / "vehicle.py", cwd=tmp_path)

    assert (result.returncode, result.stderr) == (0, "")
    assert "over the finish line" in result.stdout
    assert (tmp_path / "vehicle.png").stat().st_size > 12_000


def test_gallery_has_a_picture_of_every_example_in_under_a_megabyte():
    pictures = set(re.findall(r"docs/images/\w+\.jpg", (ROOT / "README.md").read_text("utf-8")))
    pictures.add("docs/images/vehicle.jpg")  # which is in the guide, as the README has the clip

    assert pictures == {f"docs/images/{name}.jpg" for name in EXAMPLES}
    assert sum((ROOT / picture).stat().st_size for picture in pictures) < 1_000_000
    assert (ROOT / "docs/images/vehicle.gif").stat().st_size < 2_000_000  # which heads the README
