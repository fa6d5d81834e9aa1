#!/usr/bin/env python3
"""Measures `harrier model`. All times are CPU seconds, unless called wall time.

  verdicts FOLDER   solves each model under FOLDER/jkind, and compares with its verdicts.tsv
  speed FOLDER      solves and samples the models under FOLDER/fuzzm
  vault             races `model fuzz` against libFuzzer to the bug of examples/model
"""
import argparse
import collections
import csv
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HARRIER = ROOT / "build/harrier"
EXAMPLES = ROOT / "examples/model"


@dataclass
class Run:
    output: bytes
    errors: str
    seconds: float
    wall_seconds: float
    megabytes: float


def run(*command: object, into: Path | None = None) -> Run:
    """Output comes through a pipe, so that the disk's time is not the command's."""
    started = time.monotonic()
    with open(into, "wb") if into else io.BytesIO() as output, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=errors)
        assert child.stdout
        while block := child.stdout.read(1 << 16):
            output.write(block)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        errors.seek(0)
        return Run(output.getvalue() if isinstance(output, io.BytesIO) else b"",
                   errors.read().decode(errors="replace"), usage.ru_utime + usage.ru_stime,
                   time.monotonic() - started, usage.ru_maxrss / 1024)


def solve(model: Path, *flags: object) -> tuple[dict[str, list[str]], Run]:
    done = run(HARRIER, "model", "solve", model, "-j1", *flags)
    rows = [line.split("\t") for line in done.output.decode().splitlines()]
    return {row[0]: row[1:] for row in rows}, done


def agrees(row: dict[str, str], verdict: str, steps: str) -> bool:
    if row["verdict"] == "valid":
        return verdict != "reached"
    return verdict == "reached" and (row["minimal"] != "yes" or steps == row["steps"])


def verdicts(options: argparse.Namespace) -> bool:
    folder = options.folder / "jkind"
    with open(folder / "verdicts.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    totals: collections.Counter[str] = collections.Counter()
    for model in sorted(folder.rglob("*.lus")):
        name = str(model.relative_to(folder))
        found, done = solve(model, "--constraints", "--time", 10)
        counts = collections.Counter(verdict for verdict, _ in found.values())
        print(f"{name:42} {done.seconds:5.2f} s ({done.wall_seconds:5.2f} wall)  {dict(counts)}",
              flush=True)
        for row in rows:
            if row["file"] != name:
                continue
            verdict, steps = found.pop(row["property"])
            totals[f"{row['verdict']}: {verdict}" if agrees(row, verdict, steps) else "WRONG"] += 1
        totals.update(f"no row: {verdict}" for verdict, _ in found.values())
    print(dict(totals))
    return not totals["WRONG"]


def speed(options: argparse.Namespace) -> bool:
    counts = {"fsm": 300000, "tftp": 5000, "dot-arrow": 50000}
    results = []
    # Outputs are read only at the end: a child's peak memory includes what this process then held.
    with tempfile.TemporaryDirectory() as scratch:
        for model in sorted((options.folder / "fuzzm").glob("*.lus")):
            found, solved = solve(model)
            traces = Path(scratch, model.stem)
            made = run(HARRIER, "model", "gen", model, "-j1", "--seed", 1,
                       "-n", counts.get(model.stem, 100000), into=traces)
            results.append((model.name, found, solved, made, traces))
        for name, found, solved, made, traces in results:
            lines = [line.partition(b'"steps"')[2] for line in traces.read_bytes().splitlines()]
            steps = sum(line.count(b"{") for line in lines)
            reached = sum(verdict == "reached" for verdict, _ in found.values())
            print(f"{name:17} {reached} of {len(found)} goals in {solved.seconds:.2f} s; "
                  f"{len(lines):,} traces, {steps / made.seconds:,.0f} steps/s, "
                  f"{len(set(lines)) / len(lines):.1%} distinct, {made.megabytes:.0f} MB")
    return True


def race_harrier(out: Path, seed: int, *target: object) -> bool:
    """The bug's trace is learned from one run, and a second is timed up to it."""
    command = [HARRIER, "model", "fuzz", EXAMPLES / "vault.lus", "--seed", seed,
               "--layout", EXAMPLES / "vault.layout"]
    first = run(*command, "-o", out / "first", "-n", 1000, *target)
    found = re.search(r"at trace (\d+)", first.errors)
    if found:
        done = run(*command, "-o", out / "second", "-n", found[1], *target)
        print(f"trace {found[1]}, {done.seconds:.2f} s ({done.wall_seconds:.2f} wall) "
              "with minimising", flush=True)
    else:
        print("not in 1,000 traces", flush=True)
    return bool(found)


def race_libfuzzer(program: Path, seed: int, seconds: int) -> None:
    done = run(program, f"-seed={seed}", f"-max_total_time={seconds}",
               f"-artifact_prefix={program.parent}/")
    runs, edges = re.findall(r"#(\d+)\s+\w+\s+cov: (\d+)", done.errors)[-1]
    found = "found" if "heap-buffer-overflow" in done.errors else "not found"
    print(f"libFuzzer, seed {seed}: {found} in {done.seconds:.1f} s; at least {int(runs):,} runs, "
          f"{edges} edges", flush=True)


def vault(options: argparse.Namespace) -> bool:
    ok = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        server, harness, peer = folder / "server", folder / "harness", folder / "peer"
        flags = ["-g", "-O1", "-fno-inline", "-fsanitize=address", EXAMPLES / "vault.c"]
        run(HARRIER, "cc", *flags, EXAMPLES / "vault_server.c", "-o", server)
        run(HARRIER, "cc", *flags, EXAMPLES / "vault_harness.c", "-o", harness)
        run("clang", *flags, "-fsanitize=fuzzer", EXAMPLES / "vault_harness.c", "-o", peer)
        for seed in range(1, options.seeds + 1):
            print(f"harness, seed {seed}: ", end="")
            ok &= race_harrier(folder / f"harness-{seed}", seed, "--", harness)
            print(f"UDP, seed {seed}: ", end="")
            ok &= race_harrier(folder / f"udp-{seed}", seed, "--udp", options.port,
                               "--", server, options.port)
        for seed in range(1, options.peer_seeds + 1):
            race_libfuzzer(peer, seed, 60)
    return ok


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for measure in verdicts, speed:
        command = commands.add_parser(measure.__name__)
        command.add_argument("folder", type=Path)
        command.set_defaults(measure=measure)
    command = commands.add_parser("vault")
    command.add_argument("--seeds", type=int, default=5)
    command.add_argument("--peer-seeds", type=int, default=1)
    command.add_argument("--port", type=int, default=4100)
    command.set_defaults(measure=vault)
    options = parser.parse_args()
    return 0 if options.measure(options) else 1


if __name__ == "__main__":
    sys.exit(main())
