"""Where a step's time goes."""

from time import perf_counter

from support import box, floor

from drawcall_physics import Character, RevoluteJoint


def busy_phases(world):
    return {name for name, seconds in world.stats.phase_times.items() if seconds > 0}


def test_phases_are_parts_of_the_step_and_name_what_is_in_use(gravity):
    floor()
    crate = box(position=(0, 3, 0))
    gravity.step()
    assert (
        {"engine"}
        <= busy_phases(gravity)
        <= {"controls", "lookahead", "engine", "motion", "events"}
    )

    RevoluteJoint(None, crate, position=(1, 3, 0))
    Character(position=(5, 0, 0))
    gravity.step()
    start = perf_counter()
    gravity.step()
    assert sum(gravity.stats.phase_times.values()) <= perf_counter() - start
    assert {"engine", "characters"} <= busy_phases(gravity)


def test_world_at_rest_has_no_times(gravity):
    floor()
    crate = box(position=(0, 0.5, 0))
    assert not busy_phases(gravity)
    gravity.run_until(lambda: crate.is_sleeping, 3)
    gravity.step(3)
    assert not busy_phases(gravity)
    assert len(gravity.stats.phase_times) == 7
