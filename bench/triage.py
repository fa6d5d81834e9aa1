#!/usr/bin/env python3
"""Measures `harrier triage` on one core.

speed: runs a CPU second beside a bare posix_spawn loop, on a small dynamic target and under ASan.
scale: time and memory for 10,000 and 100,000 files, of which one in a thousand crashes.
"""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TINY = ROOT / "tests/targets/triage/tiny.c"
ROUNDS = 3


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    """The cost of the command and all its descendants."""
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode > 1:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024)


def make_inputs(folder: Path, count: int, crashes: int) -> Path:
    folder.mkdir()
    for index in range(count):
        crashing = crashes and index % (count // crashes) == 0
        (folder / f"{index:06}").write_text(f"{'!' if crashing else ''}input {index}")
    return folder


def compile_program(output: Path, compiler: str, *arguments: str | Path) -> Path:
    subprocess.run([*compiler.split(), "-O1", "-g", "-w", *arguments, "-o", output], check=True)
    return output


def triage(harrier: Path, inputs: Path, target: Path) -> tuple[Cost, Path]:
    out = Path(tempfile.mkdtemp(dir=inputs.parent))
    return measure(harrier, "triage", "-j1", "-i", inputs, "-o", out, "--", target, "@@"), out


def speed(harrier: Path, work: Path) -> None:
    loop = compile_program(work / "loop", "gcc", "-D_GNU_SOURCE", ROOT / "bench/spawn_loop.c")
    for name, count, compiler in [("dynamic", 3000, "gcc"),
                                  ("clang ASan", 1000, "clang -fsanitize=address"),
                                  ("gcc ASan", 1000, "gcc -fsanitize=address")]:
        target = compile_program(work / f"{name} target", compiler, TINY)
        inputs = make_inputs(work / name, count, 0)
        rounds = [(measure(loop, target, inputs).cpu, triage(harrier, inputs, target)[0].cpu)
                  for _ in range(ROUNDS)]
        theirs, ours = (count / statistics.median(times) for times in zip(*rounds))
        print(f"{name:11} spawn loop {theirs:6,.0f}   triage {ours:6,.0f}   {ours / theirs:.1f}x")


def scale(harrier: Path, work: Path) -> None:
    target = compile_program(work / "tiny", "gcc", TINY)
    for count in 10_000, 100_000:
        cost, out = triage(harrier, make_inputs(work / str(count), count, count // 1000), target)
        print(f"{count:7,} files: {len(os.listdir(out / 'crashes'))} crashes kept, "
              f"{cost.cpu:.1f} CPU s, {cost.wall:.1f} s, {cost.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "scale"])
    parser.add_argument("--harrier", type=Path, default=ROOT / "build/harrier")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as work:
        (speed if arguments.what == "speed" else scale)(arguments.harrier.resolve(), Path(work))


if __name__ == "__main__":
    main()
