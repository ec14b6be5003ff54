"""An X server, and programs that run on it."""

import os
import shutil
import subprocess
import sys

import pytest
from viewer.windows import APP, PATIENCE, Window


@pytest.fixture(scope="module")
def display(opengl):
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        pytest.skip(f"needs {' and '.join(missing)}: apt-get install xvfb xdotool")
    command = "Xvfb -displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as server:
        try:
            number = server.stdout.readline().strip()  # a free one, written once it is ready
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@pytest.fixture
def start(display, tmp_path):
    processes = []

    def start(script, title):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command, env = [sys.executable, "-W", "error", script], os.environ | {"DISPLAY": display}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes))
        return Window(processes[-1], display, title)

    yield start
    for process in processes:
        with process:
            process.kill()
    # A test that failed must not leave anything held down for the next.
    release = "xdotool mouseup 1 keyup shift keyup w keyup Up"
    subprocess.run(release.split(), env=os.environ | {"DISPLAY": display}, timeout=PATIENCE)


@pytest.fixture
def window(start):
    window = start(APP, "under test")
    window.wait_for(lambda: window.state().steps)
    return window
