"""The named benchmarks. To add one, pair a scene with a measurement here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from benchmarks import (
    apps,
    cars,
    crowds,
    drawing,
    effort,
    features,
    lifecycle,
    measurements,
    parts,
    robots,
    scenes,
    walkers,
)


class Benchmark(NamedTuple):
    """A scene, and what to measure in it."""

    summary: str
    make_scene: Callable[[], scenes.Scene]
    measure: Callable[[measurements.Trial], measurements.Figures]
    timed: bool = True  # if not, it runs once, for as long as it takes


SUITE = {
    "small": Benchmark(
        "20 bodies fall into a bin", lambda: scenes.pile(2, 5, 2, steps=600), measurements.pile
    ),
    "pile1k": Benchmark("1,000 bodies fall into a bin", scenes.pile1k, measurements.pile),
    "pile1k_heard": Benchmark(
        "1,000 bodies fall, each with a contact listener", scenes.pile1k, measurements.heard_pile
    ),
    "pile5k": Benchmark(
        "5,000 bodies fall into a bin",
        lambda: scenes.pile(25, 10, 20, steps=120),
        measurements.pile,
    ),
    "hulls1k": Benchmark("1,000 hulls and cylinders fall into a bin", scenes.empty, apps.hulls),
    "pyramid": Benchmark("465 boxes stand 30 high", lambda: scenes.pyramid(30), measurements.stack),
    "chains": Benchmark(
        "1,000 jointed links swing", lambda: scenes.chains(100), measurements.chains
    ),
    "chains250": Benchmark(
        "250 jointed links swing", lambda: scenes.chains(25), measurements.chains
    ),
    "asleep100": Benchmark("100 boxes sleep", lambda: scenes.asleep(10, 10), measurements.sleep),
    "asleep10k": Benchmark(
        "10,000 boxes sleep", lambda: scenes.asleep(100, 100), measurements.sleep
    ),
    "asleep10k_views": Benchmark(
        "10,000 boxes sleep, and are read through views",
        lambda: scenes.asleep(100, 100),
        measurements.sleep_viewed,
    ),
    "bin": Benchmark(
        "60 machine parts fall into a thin-walled bin", parts.bin_of_parts, parts.pour
    ),
    "rays": Benchmark("10,000 rays into 1,000 bodies", scenes.settled_pile, measurements.rays),
    "forces1k": Benchmark(
        "1,000 bodies are pushed one by one", lambda: scenes.floating(10), measurements.forces
    ),
    "spawn": Benchmark(
        "5,000 boxes are built", lambda: scenes.resting(100, 50), measurements.spawn
    ),
    "spawn_varied": Benchmark(
        "5,000 boxes of as many sizes are built",
        lambda: scenes.varied(scenes.resting(100, 50)),
        measurements.spawn,
    ),
    **{
        f"crowd{count}k": Benchmark(
            f"{count},000 boxes land on a floor and leave it",
            scenes.empty,
            crowds.visit(1000 * count),
        )
        for count in (1, 10)
    },
    "place500": Benchmark(
        "500 boxes are added, with a ray after each",
        lambda: scenes.resting(25, 20),
        measurements.place,
    ),
    "place5k": Benchmark(
        "5,000 boxes are added, with a ray after each",
        lambda: scenes.resting(100, 50),
        measurements.place,
    ),
    "snapshot": Benchmark(
        "1,000 piled bodies are saved and restored", scenes.settled_pile, measurements.rewind
    ),
    "worlds": Benchmark(
        "two single-threaded worlds of 500 bodies are stepped",
        scenes.pile500,
        lambda trial: measurements.two_worlds(replace(trial, threads=1)),
    ),
    "worlds_threaded": Benchmark(
        "two worlds of 500 bodies are stepped, each free to use every core",
        scenes.pile500,
        measurements.two_worlds,
    ),
    "walkers": Benchmark("100 characters walk over kerbs", walkers.street, walkers.walk),
    "cars": Benchmark("100 cars accelerate through a bend", cars.airfield, cars.drive),
    "panda": Benchmark("a Panda arm holds a pose", scenes.empty, robots.holding(robots.PANDA)),
    "solo12": Benchmark("a Solo12 stands", scenes.empty, robots.holding(robots.SOLO12)),
    "robot_worlds": Benchmark(
        "64 worlds with a Solo12 each make four steps", scenes.empty, robots.many_worlds
    ),
    "drawing": Benchmark("10,000 moving meshes are drawn", drawing.heap, drawing.prepare),
    "render_list": Benchmark("10,000 moving meshes are listed", drawing.heap, drawing.update_list),
    **{
        f"sync_{renderer}": Benchmark(
            f"sleeping and moving meshes are handed to {renderer}",
            scenes.empty,
            drawing.syncing(renderer),
        )
        for renderer in drawing.RENDERERS
    },
    "nested": Benchmark("1,000 tables of five meshes fall", scenes.empty, apps.nested),
    "churn": Benchmark("100 of 2,000 bodies are replaced each frame", scenes.empty, apps.churn),
    "movers": Benchmark(
        "200 paddles and 200 triggers among 2,000 balls", scenes.empty, apps.movers
    ),
    "level": Benchmark("1,000 balls roll on 130,000 triangles", scenes.empty, apps.level),
    **{
        f"field{count}k": Benchmark(
            f"{count},000 boxes lie awake", scenes.empty, apps.field(1000 * count)
        )
        for count in (1, 10, 100)
    },
    **{
        f"handling{count}k": Benchmark(
            f"{count},000 bodies with joints and triggers are made, moved, copied and disposed",
            scenes.empty,
            lifecycle.handling(1000 * count),
        )
        for count in (1, 10)
    },
    **{
        f"saves{count}k": Benchmark(
            f"{count},000 crates are built, saved, loaded and put back after a play",
            scenes.empty,
            lifecycle.saves(1000 * count),
        )
        for count in (10, 100)
    },
    **{
        name: Benchmark(summary, scenes.empty, effort.compared(rig))
        for name, summary, rig in (
            ("small_stack", "six cubes of 8 mm stand", effort.small_stack),
            ("heavy_stack", "a tonne rests on a kilogram", effort.heavy_stack),
            ("heavy_chain", "24 links swing with a 1,200:1 end", effort.heavy_chain),
            ("stack_in_crowd", "the tonne among 1,500 boxes", effort.crowded(effort.heavy_stack)),
            ("chain_in_crowd", "the chain among 1,500 boxes", effort.crowded(effort.heavy_chain)),
        )
    },
    "water1k": Benchmark(
        "1,000 crates float, lie on a floor, or touch nothing",
        scenes.empty,
        features.compared(
            step_ms=features.afloat, aground_ms=features.aground, adrift_ms=features.adrift
        ),
    ),
    "wind1k": Benchmark(
        "1,000 crates lie or glide in a field of pull and wind, or in none",
        scenes.empty,
        features.compared(
            step_ms=features.in_a_field,
            plain_ms=features.aground,
            gliding_ms=features.gliding_in_a_field,
            plain_gliding_ms=features.gliding,
        ),
    ),
    "breakable": Benchmark(
        "500 crates are stacked beside a breakable joint that swings, or alone",
        scenes.empty,
        features.compared(step_ms=features.beside_a_breakable_joint, plain_ms=features.stacked),
    ),
    "breakable_loop": Benchmark(
        "500 crates are stacked beside a swinging loop of joints, one breakable or none",
        scenes.empty,
        features.compared(
            step_ms=features.beside_a_breakable_loop, plain_ms=features.beside_a_loop
        ),
    ),
    "soak": Benchmark(
        "bodies come and go for a simulated hour", scenes.empty, lifecycle.soak, timed=False
    ),
    "import": Benchmark(
        "the engine is imported, and takes a step", scenes.lone_box, measurements.importing
    ),
}
