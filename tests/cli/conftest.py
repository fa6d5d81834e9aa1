"""Fixtures that several test files use."""
import os
import signal
import subprocess

import pytest
from builds import build_once
from support import BUILD, TARGETS

os.environ["PATH"] = f"{BUILD / 'tests/bin'}:{os.environ['PATH']}"


@pytest.fixture(scope="session")
def fuzz_target():
    """Builds a source in targets/fuzz with `harrier cc`."""
    return lambda source, *flags, compiler="clang": build_once(
        TARGETS / "fuzz" / source, "-O1", *flags, compiler=compiler, instrumented=True)


@pytest.fixture
def start(tmp_path):
    """Starts a process that is killed when the test ends."""
    processes = []

    def start(name, *command, env=None):
        with open(tmp_path / f"{name}.log", "ab") as log:
            processes.append(subprocess.Popen(
                [str(word) for word in command], env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
