"""Races Harrier against libFuzzer and AFL++, each on one core, from no seeds and no sanitizers.

Prints a Markdown table of the branches covered: the median over the seeds, and the range. Draws
them over time too.
"""
from __future__ import annotations

import argparse
import os
import queue
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from heats import Heat, Result, run_heat
from parsers import SUBJECTS, WORK, build
from plot import plot

NAMES = {"harrier": "Harrier", "libfuzzer": "libFuzzer", "afl": "AFL++"}
FULL = {"entrants": "harrier:15,libfuzzer:60,afl:60", "seeds": 5}
QUICK = {"entrants": "harrier:3,libfuzzer:12", "seeds": 1}
SECONDS_FOR_SPEED = 3


def run_on_free_core(heat: Heat, cores: queue.Queue[int], resume: bool) -> Result:
    core = cores.get()
    try:
        return run_heat(heat, core, resume)
    finally:
        cores.put(core)


def cell(results: list[Result]) -> str:
    branches = [result.branches for result in results]
    if not results[0].of:
        runs = statistics.median(result.runs for result in results)
        return f"{runs / results[0].curve[-1][0]:,.0f} runs/s"
    spread = f" ({min(branches):,}-{max(branches):,})" if len(branches) > 1 else ""
    return f"{statistics.median(branches):,.0f}{spread}"


def read_arguments() -> argparse.Namespace:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("subjects", nargs="*", default=list(SUBJECTS), help=", ".join(SUBJECTS))
    cli.add_argument("--quick", action="store_true", help="one seed and short heats")
    cli.add_argument("--entrants", help=f"each fuzzer and its seconds: {FULL['entrants']}")
    cli.add_argument("--seeds", type=int)
    cli.add_argument("--resume", action="store_true",
                     help="keep the results of heats whose programs have not changed")
    cli.add_argument("--plot", type=Path, default=WORK / "race.svg", help="default: %(default)s")
    cli.add_argument("--harrier-flag", action="append", default=[], help="such as -g=lua.json")
    cli.set_defaults(**(QUICK if cli.parse_args().quick else FULL))
    return cli.parse_args()


def heats_of(name: str, fuzzer: str, seconds: int, arguments: argparse.Namespace) -> list[Heat]:
    flags = tuple(arguments.harrier_flag) if fuzzer == "harrier" else ()
    if not SUBJECTS[name].counted:
        seconds = min(seconds, SECONDS_FOR_SPEED)
    return [Heat(name, fuzzer, seconds, seed, flags) for seed in range(1, arguments.seeds + 1)]


def main() -> None:
    arguments = read_arguments()
    entrants = [(word.split(":")[0], int(word.split(":")[1]))
                for word in arguments.entrants.split(",")]
    variants = {"branches", *(fuzzer for fuzzer, _ in entrants)}
    for name in arguments.subjects:
        for variant in variants | ({"cmplog"} if "afl" in variants else set()):
            build(name, variant)

    cores: queue.Queue[int] = queue.Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    print("| Subject | Kind | Branches |",
          *(f"{NAMES[fuzzer]}, {seconds} s |" for fuzzer, seconds in entrants))
    print("|---" * (3 + len(entrants)) + "|")
    curves = {}
    with ThreadPoolExecutor(cores.qsize()) as pool:
        rows = {name: [[pool.submit(run_on_free_core, heat, cores, arguments.resume)
                        for heat in heats_of(name, fuzzer, seconds, arguments)]
                       for fuzzer, seconds in entrants]
                for name in arguments.subjects}
        for name, row in rows.items():
            results = [[heat.result() for heat in heats] for heats in row]
            print(f"| {name} | {SUBJECTS[name].kind} | {results[0][0].of:,} |",
                  *(f"{cell(each)} |" for each in results), flush=True)
            if results[0][0].of:  # Of a fuzzer's entries, the last is drawn.
                curves[name] = {NAMES[fuzzer]: each for (fuzzer, _), each in zip(entrants, results)}
    if curves:
        arguments.plot.write_text(plot(curves))


if __name__ == "__main__":
    main()
