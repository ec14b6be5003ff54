"""The rollback and episodes examples, run as a user runs them."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import episodes
import pytest
import rollback

pytestmark = pytest.mark.slow

EXAMPLES = Path(rollback.__file__).parent


def run(name, *arguments, status=0):
    command = [sys.executable, EXAMPLES / name, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stderr
    return result


def scores(result):
    return [int(score) for score in re.search(r"scores: (.*)", result.stdout)[1].split()]


@pytest.fixture(scope="module")
def on_threads():
    return run("episodes.py", "--episodes=24")


def test_peers_roll_back_and_end_like_a_game_with_no_delay():
    endings = set()
    for arguments in ([], ["--delay=30"], ["--seed=1"]):
        output = run("rollback.py", *arguments).stdout
        local, first, second = re.findall(r"checksum (\w+)", output)
        assert local == first == second
        assert [int(count) > 10 for count in re.findall(r"(\d+) rollbacks", output)] == [True] * 2
        endings.add(local)
    assert len(endings) == 2  # the inputs count, and their delay does not


def test_peers_that_ignore_late_inputs_drift_apart(monkeypatch):
    monkeypatch.setattr(rollback.Peer, "receive", lambda peer, frame, stick: None)
    assert not rollback.play_match(seed=0, max_delay=8)


def test_episodes_differ_and_show_their_progress(on_threads):
    assert len(scores(on_threads)) == 24
    assert len(set(scores(on_threads))) > 3
    assert all(0 <= score <= 20 for score in scores(on_threads))
    assert "24/24" in on_threads.stderr


@pytest.mark.parametrize(
    "option",
    [
        "--workers=1",
        "--workers=5",
        "--processes",
        pytest.param("--ray", marks=pytest.mark.optional),
    ],
)
def test_every_executor_gives_the_same_scores(on_threads, option):
    if option == "--ray" and not find_spec("ray"):
        pytest.skip("Ray is not installed")
    assert scores(run("episodes.py", "--episodes=24", option)) == scores(on_threads)


@pytest.mark.optional
@pytest.mark.skipif(find_spec("ray") is not None, reason="Ray is installed")
def test_missing_ray_is_explained_in_one_line():
    [message] = run("episodes.py", "--ray", status=1).stderr.splitlines()
    assert "pip install" in message


@pytest.mark.parametrize(
    ("name", "option"),
    [("episodes.py", "--episodes"), ("episodes.py", "--workers"), ("rollback.py", "--delay")],
)
def test_negative_count_is_refused(name, option):
    assert f"{option} must be" in run(name, f"{option}=-1", status=2).stderr


def test_ray_is_given_one_remote_function_for_all_episodes(monkeypatch):
    decorated = []

    def remote(function):
        decorated.append(function)
        return SimpleNamespace(
            remote=lambda *values: SimpleNamespace(future=lambda: pool.submit(function, *values))
        )

    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(remote=remote))
    with ThreadPoolExecutor(1) as pool:
        assert list(episodes.RayExecutor().map(pow, (2, 3, 4), (2, 2, 2))) == [4, 9, 16]
    assert len(decorated) == 1
