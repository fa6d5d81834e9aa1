"""Fixtures that several test files use."""
import os
import signal
import subprocess

import pytest
from support import TARGETS, harrier


@pytest.fixture(scope="module")
def fuzz_target(tmp_path_factory):
    """Builds a source in targets/fuzz with `harrier cc`, once for each set of flags."""
    built = {}

    def build_once(source, *flags, compiler="clang"):
        key = (source, flags, compiler)
        if key not in built:
            built[key] = tmp_path_factory.mktemp("build") / "target"
            harrier("cc", "-O1", *flags, TARGETS / "fuzz" / source, "-o", built[key],
                    env={**os.environ, "HARRIER_CC": compiler})
        return built[key]

    return build_once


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
