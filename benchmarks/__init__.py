"""Benchmarks of this library beside other rigid-body engines: `python -m benchmarks --help`.

scenes.py        what is simulated, as engine-neutral data
engines/         one adapter per engine
measurements.py  what is timed, and the figures that show the work was really done
walkers.py       characters, beside Rapier's stock controller
cars.py          vehicles, beside Rapier's stock controller
drawing.py       the viewer's share of a frame
apps.py          scenes shaped like real apps, and one scene at three sizes
lifecycle.py     making, copying and disposing nodes; leaks
files.py         reading mesh files, beside trimesh; a command of its own
usd.py           loading instanced bodies from USD, beside building them; a command of its own
suite.py         the named benchmarks, each a scene and a measurement
targets.py       the ratios that we aim for, to other engines and between our own runs
worker.py        one benchmark on one engine, in a process of its own
runner.py        starts the workers and merges their repeats
report.py        Markdown tables
chart.py         the picture in docs/performance.md
"""
