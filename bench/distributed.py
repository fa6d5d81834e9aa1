#!/usr/bin/env python3
"""Sharing through Redis.

  distributed.py                          four workers in network namespaces, through trouble
  distributed.py [OPTION...] -- TARGET    the load that a worker puts on the server (absolute paths)

It makes all its namespaces itself, inside a user namespace, so it needs no privileges.
"""
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HARRIER = os.environ.get("HARRIER", str(ROOT / "build/harrier"))
SERVER = "10.99.0.1"
URL = f"redis://{SERVER}:6379/trial"
LOAD_SECONDS = 30

sys.path.insert(0, str(ROOT / "tests/cli"))
from locks import CRASH, KEY, LOCKS  # type: ignore[import]  # noqa: E402


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def wait_for(what: str, condition: Callable[[], object]) -> None:
    started = time.monotonic()
    while not condition():
        if time.monotonic() > started + 90:
            sys.exit(f"never happened: {what}")
        time.sleep(0.1)
    print(f"{what} (after {time.monotonic() - started:.1f} s)", flush=True)


def redis(*words: str) -> str:
    command = ["redis-cli", "-h", SERVER, *words]
    return subprocess.run(command, capture_output=True, text=True).stdout


def start_redis() -> subprocess.Popen[bytes]:
    server = subprocess.Popen(["redis-server", "--bind", SERVER, "--protected-mode", "no", "--save",
                               ""], stdout=subprocess.DEVNULL)
    wait_for("the server is up, and empty", lambda: "PONG" in redis("ping"))
    return server


class Machine:
    """A network namespace on the bridge, and the worker in it."""

    def __init__(self, number: int) -> None:
        self.name = f"worker{number}"
        holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec sleep 1d"],
                                  stdout=subprocess.PIPE)
        assert holder.stdout and holder.stdout.readline()
        self.inside = ["nsenter", "--net", "--target", str(holder.pid)]
        run("ip", "link", "add", "name", self.name, "master", "hub", "up", "type", "veth", "peer",
            "name", "eth0", "netns", holder.pid)
        run(*self.inside, "ip", "address", "add", f"10.99.0.{10 + number}/24", "dev", "eth0")
        run(*self.inside, "ip", "link", "set", "eth0", "up")
        Path(f"{self.name}.seeds").mkdir()

    def start(self, *seeds: str) -> None:
        for seed in seeds:
            Path(f"{self.name}.seeds/{seed}").write_text(seed)
        with open(f"{self.name}.log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.inside, "nice", HARRIER, "fuzz", "-i", f"{self.name}.seeds", "-o", self.name,
                 "--sync", URL, "--", "./locks"], stdout=log, stderr=log)

    def stop(self, how: int = signal.SIGINT) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def plug(self, state: str) -> None:
        run("ip", "link", "set", self.name, state)

    def findings(self) -> int:
        return len(list(Path(self.name).glob("findings/[!.]*/finding.json")))

    def knows(self, keys: list[str]) -> bool:
        return {key.encode() for key in keys} <= {
            path.read_bytes() for path in Path(self.name).glob("corpus/[!.]*")}

    def said(self, text: str) -> bool:
        return text in Path(f"{self.name}.log").read_text()


def weather_trouble() -> None:
    """Each worker alone is given some inputs, which nobody could find."""
    server = start_redis()
    machines = a, b, c, d = [Machine(number) for number in range(4)]
    a.start(KEY[0], CRASH[0])
    b.start(KEY[1], CRASH[1])
    c.start(KEY[2])
    wait_for("three workers share two findings", lambda: all(m.findings() == 2 for m in (a, b, c)))
    a.stop(signal.SIGKILL)
    b.plug("down")
    d.plug("down")
    d.start(KEY[3], CRASH[2])
    wait_for("one is killed; one is cut off; a late one finds a bug while cut off",
             lambda: b.said("cannot reach") and d.findings() == 1)
    server.kill()
    server.wait()
    a.start(KEY[4], CRASH[3])
    wait_for("the server is killed; the killed worker resumes and finds a bug",
             lambda: a.findings() == 3 and c.said("cannot reach"))
    server = start_redis()
    b.plug("up")
    d.plug("up")
    wait_for("all have every input and finding",
             lambda: all(m.findings() == 4 and m.knows(KEY[:5]) for m in machines))
    for machine in machines:
        machine.stop()
        totals = json.loads(Path(machine.name, "harrier.json").read_text())["totals"]
        print(f"{machine.name}: {totals['edges_covered']} edges, {machine.findings()} findings")
    print("report:", run(HARRIER, "report", URL, "--json"))
    server.kill()
    server.wait()


def server_figures() -> dict[str, float]:
    figures = {name: float(value)
               for name, value in re.findall(r"(\w+):(\d+\.?\d*)\s", redis("info", "everything"))}
    return {"CPU ms": 1000 * (figures["used_cpu_sys"] + figures["used_cpu_user"]),
            "bytes in": figures["total_net_input_bytes"],
            "bytes out": figures["total_net_output_bytes"],
            "commands": figures["total_commands_processed"], "memory": figures["used_memory"]}


def measure(what: str, work: Callable[[], object]) -> None:
    before = server_figures()
    work()
    changes = {name: round(value - before[name], 1) for name, value in server_figures().items()}
    print(what, changes, "entries:", redis("xlen", "harrier:{trial}:inputs").strip(), flush=True)


def measure_load(target: list[str]) -> None:
    """`target` is what follows `harrier fuzz`: any options, then -- and the program."""
    start_redis()

    def fuzz(out: str, *options: object) -> str:
        return run(HARRIER, "fuzz", "-o", out, "--sync", URL, *options)

    measure(f"no worker, {LOAD_SECONDS} s:", lambda: time.sleep(LOAD_SECONDS))
    measure(f"one worker, {LOAD_SECONDS} s:", lambda: fuzz("one", "--time", LOAD_SECONDS, *target))
    measure("a late worker's catching up:", lambda: fuzz("late", "--runs", 1, *target))
    redis("flushall")
    measure(f"one worker that finds nothing, {LOAD_SECONDS} s:",
            lambda: fuzz("idle", "--time", LOAD_SECONDS, "--", "./locks"))


def main() -> None:
    if os.getpid() != 1:
        # As process 1 of a namespace, it takes all that it started with it when it ends.
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc",
                              "--kill-child", sys.executable, __file__, *sys.argv[1:]])
    scratch = tempfile.mkdtemp()
    try:
        os.chdir(scratch)
        run("ip", "link", "set", "lo", "up")
        run("ip", "link", "add", "name", "hub", "up", "type", "bridge")
        run("ip", "address", "add", f"{SERVER}/24", "dev", "hub")
        run(HARRIER, "cc", "-O1", LOCKS, "-o", "locks")
        if sys.argv[1:]:
            measure_load(sys.argv[1:])
        else:
            weather_trouble()
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
