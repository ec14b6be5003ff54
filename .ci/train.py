"""Runs every feature, for `maturin build --pgo` to learn which code is hot.

What is left out here gets slower in a wheel, so a new feature needs a benchmark or an example.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))  # last, so that the library is the installed, instrumented one

from benchmarks.engines import OURS  # noqa: E402
from benchmarks.measurements import Trial  # noqa: E402
from benchmarks.suite import SUITE  # noqa: E402

# These repeat others at a larger size.
LEFT_OUT = {
    "pile5k",
    "field10k",
    "field100k",
    "handling10k",
    "crowd10k",
    "soak",
    "place5k",
    "saves100k",
}
LEFT_OUT |= {"worlds", "worlds_threaded", "drawing", "stack_in_crowd", "chain_in_crowd"}
# These need renderers, and add no native code to what `render_list` runs.
LEFT_OUT |= {name for name in SUITE if name.startswith("sync_")}
# These need extras and robot files. The arm and the quadruped among the examples run the same code.
LEFT_OUT |= {"panda", "solo12", "robot_worlds"}
NOT_SCENES = {"pole", "runner", "scenery", "pyglet_app", "episodes", "energy", "test_room"}
NOT_SCENES |= {example.stem for example in (ROOT / "examples").glob("with_*.py")}

for name, benchmark in SUITE.items():
    if name not in LEFT_OUT:
        # Threads fight over the counters, so only one scene has them.
        benchmark.measure(
            Trial(OURS, benchmark.make_scene(), threads=2 if name == "pyramid" else 1)
        )

# A batch of rays is brief beside the steps, and would be taken for cold code.
for _ in range(8):
    SUITE["rays"].measure(Trial(OURS, SUITE["rays"].make_scene(), threads=1))

for example in sorted((ROOT / "examples").glob("*.py")):
    if example.stem not in NOT_SCENES:
        options = ["--headless"] if "command_line(" in example.read_text("utf-8") else []
        subprocess.run([sys.executable, example, *options], check=True, stdout=subprocess.DEVNULL)
