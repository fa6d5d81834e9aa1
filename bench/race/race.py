"""Races Harrier against libFuzzer and AFL++, each on one core, from no seeds and no sanitizers.

Prints a Markdown table of the branches covered: the median over the seeds, and the range.
"""
from __future__ import annotations

import argparse
import json
import os
import queue
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from parsers import HARRIER, SUBJECTS, build

NAMES = {"harrier": "Harrier", "libfuzzer": "libFuzzer", "afl": "AFL++"}


@dataclass(frozen=True)
class Heat:
    subject: str
    fuzzer: str
    seconds: int
    seed: int
    harrier_flags: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    branches: int
    of: int
    runs_per_second: int


def on_core(core: int, *command: object, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["taskset", "-c", str(core), *map(str, command)], capture_output=True,
                          text=True, errors="replace", env={**os.environ, **environment})


def run_harrier(heat: Heat, core: int, out: Path) -> tuple[Path, int]:
    done = on_core(core, HARRIER, "fuzz", *heat.harrier_flags, "-o", out, "--time", heat.seconds,
                   "--seed", heat.seed, "--json", "--", build(heat.subject, "harrier"))
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return out / "corpus", int(json.loads(done.stdout)["runs"])


def run_libfuzzer(heat: Heat, core: int, out: Path) -> tuple[Path, int]:
    """It stops at a crash, so it is started again for as long as there is time."""
    corpus, runs, end = out / "corpus", 0, time.monotonic() + heat.seconds
    corpus.mkdir()
    while (left := round(end - time.monotonic())) > 0:
        done = on_core(core, build(heat.subject, "libfuzzer"), f"-max_total_time={left}",
                       f"-seed={heat.seed + runs}", "-timeout=1", "-print_final_stats=1",
                       f"-artifact_prefix={out}/", corpus)
        runs += sum(map(int, re.findall(r"executed_units: (\d+)", done.stderr)))
    return corpus, runs


def run_afl(heat: Heat, core: int, out: Path) -> tuple[Path, int]:
    (out / "seeds").mkdir()
    (out / "seeds/one").write_text("\n")  # It cannot start from nothing.
    on_core(core, "afl-fuzz", "-i", out / "seeds", "-o", out, "-s", heat.seed, "-V", heat.seconds,
            "-c", build(heat.subject, "cmplog"), "--", build(heat.subject, "afl"), AFL_NO_UI="1",
            AFL_NO_AFFINITY="1", AFL_SKIP_CPUFREQ="1", AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES="1")
    totals = (out / "default/fuzzer_stats").read_text()
    return out / "default/queue", int(re.findall(r"execs_done *: (\d+)", totals)[0])


def count_branches(name: str, corpus: Path, scratch: Path) -> tuple[int, int]:
    program, profile = build(name, "branches"), scratch / "profile"
    files = "".join(f"{path}\n" for path in corpus.iterdir() if path.is_file())
    subprocess.run([program], input=files, text=True, check=True, capture_output=True,
                   env={"LLVM_PROFILE_FILE": f"{profile}.raw"})
    subprocess.run(["llvm-profdata", "merge", f"{profile}.raw", "-o", str(profile)], check=True)
    exported = subprocess.check_output(["llvm-cov", "export", "-summary-only", str(program),
                                        f"-instr-profile={profile}"])
    # Generated parsers are listed under the name of their grammar's file, or their own.
    stems = {Path(path).stem for path in SUBJECTS[name].counted.split()}
    counts = [file["summary"]["branches"] for file in json.loads(exported)["data"][0]["files"]
              if Path(file["filename"]).stem in stems and Path(file["filename"]).suffix != ".h"]
    return sum(each["covered"] for each in counts), sum(each["count"] for each in counts)


def run_heat(heat: Heat, cores: queue.Queue[int]) -> Result:
    runner = {"harrier": run_harrier, "libfuzzer": run_libfuzzer, "afl": run_afl}[heat.fuzzer]
    core = cores.get()
    with tempfile.TemporaryDirectory() as scratch:
        started = time.monotonic()
        corpus, runs = runner(heat, core, Path(scratch))
        speed = round(runs / (time.monotonic() - started))
        result = Result(*count_branches(heat.subject, corpus, Path(scratch)), speed)
    cores.put(core)
    return result


def cell(results: list[Result]) -> str:
    branches = [result.branches for result in results]
    speed = f"{statistics.median(result.runs_per_second for result in results):,.0f}/s"
    spread = f" ({min(branches):,}-{max(branches):,})" if len(branches) > 1 else ""
    return f"{statistics.median(branches):,.0f}{spread}, {speed}" if results[0].of else speed


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("subjects", nargs="*", default=list(SUBJECTS), help=", ".join(SUBJECTS))
    cli.add_argument("--entrants", default="harrier:15,libfuzzer:60,afl:60",
                     help="each fuzzer and its seconds (default: %(default)s)")
    cli.add_argument("--seeds", type=int, default=5)
    cli.add_argument("--harrier-flag", action="append", default=[], help="such as -g=lua.json")
    arguments = cli.parse_args()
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
    with ThreadPoolExecutor(cores.qsize()) as pool:
        rows = {name: [[pool.submit(run_heat, Heat(name, fuzzer, seconds, seed,
                                                   tuple(arguments.harrier_flag)), cores)
                        for seed in range(1, arguments.seeds + 1)]
                       for fuzzer, seconds in entrants]
                for name in arguments.subjects}
        for name, row in rows.items():
            results = [[heat.result() for heat in heats] for heats in row]
            print(f"| {name} | {SUBJECTS[name].kind} | {results[0][0].of:,} |",
                  *(f"{cell(each)} |" for each in results), flush=True)


if __name__ == "__main__":
    main()
