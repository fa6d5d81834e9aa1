#!/usr/bin/env python3
"""Mines parsers, and measures each grammar on inputs that the miner has not seen.

Valid inputs come from a grammar of the same language in tests/targets. Rows are NAME-HOW, where HOW
is python, traced (no samples) or blackbox (30 samples, exit status only). Those of real parsers
need a program: cjson-traced=HARNESS, cjson-blackbox=COMMAND, or lua-traced=HARNESS,VALID-INPUTS.
"""
from __future__ import annotations

import argparse
import json
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HARRIER = ROOT / "build/harrier"
LANGUAGES, PARSERS = ROOT / "tests/targets/languages", ROOT / "tests/targets/mine"
PYTHON = {"json": "json_parser", "calculator": "calculator", "url": "url",
          "statements": "statements"}
SAMPLES, HELD_OUT = 30, 500


@dataclass
class Row:
    target: list[str | Path]
    valid: Path  # a grammar, or a folder
    has_samples: bool = False


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return done.stdout


def usual_rows() -> list[str]:
    in_c = [path.stem for path in sorted(PARSERS.glob("*.bnf"))]
    commands = [name for name in in_c if "int main(" in (PARSERS / f"{name}.c").read_text()]
    return [*(f"{name}-python" for name in [*PYTHON, "toml"]), *(f"{name}-traced" for name in in_c),
            *(f"{name}-blackbox" for name in commands)]


def make_row(word: str, folder: Path) -> Row:
    title, _, given = word.partition("=")
    name, _, how = title.rpartition("-")
    program, _, valid = given.partition(",")
    if title == "toml-python":
        return Row(["--python", "tomllib:loads"], LANGUAGES / "toml.bnf", True)
    if how == "python":
        parser = program or ROOT / f"examples/python/{PYTHON[name]}.py"
        return Row(["--python", parser], Path(valid or LANGUAGES / f"{name}.bnf"))
    if program:
        language = LANGUAGES / ("json.bnf" if name == "cjson" else f"{name}.bnf")
        return Row(["--", *program.split()], Path(valid or language), how == "blackbox")
    compiler = ["cc"] if how == "blackbox" else [str(HARRIER), "cc"]
    source = PARSERS / f"{name}.c"
    run(*compiler, "-O2", f"-I{ROOT}/include", source, "-o", folder / name)
    arguments = ["@@"] if "argv[1]" in source.read_text() else []
    return Row(["--", folder / name, *arguments], source.with_suffix(".bnf"), how == "blackbox")


def draw(grammar: Path, count: int, seed: int, folder: Path) -> Path:
    run(HARRIER, "gen", "-g", grammar, "-n", count, "--max-len", 200, "--seed", seed, "-o", folder)
    return folder


def measure(word: str, options: argparse.Namespace, folder: Path) -> None:
    row, grammar, seed = make_row(word, folder), folder / "learned.bnf", options.seed
    valid = row.valid if row.valid.is_dir() else draw(row.valid, HELD_OUT, 1000, folder / "valid")
    samples = ["-i", draw(row.valid, SAMPLES, seed, folder / "samples")] if row.has_samples else []
    limits = ["--time", 0, "--runs", options.runs] if options.runs else []

    started, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    mined = json.loads(run(HARRIER, "mine", *samples, *limits, "-o", grammar, "--seed", seed,
                           "--json", *row.target))
    seconds = time.monotonic() - started
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    result = json.loads(run(HARRIER, "eval", "-g", grammar, "-i", valid, "-n", options.n,
                            "--seed", seed, "--json", *row.target))
    print(f"{word.partition('=')[0]:24} {result['precision']:9.3f} {result['mean_length']:6.0f} "
          f"{result['recall']:6.3f} {mined['runs']:8} {cpu:6.1f} {seconds:6.1f}", flush=True)
    if options.show:
        print(grammar.read_text())


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("rows", nargs="*", help="default: " + " ".join(usual_rows()))
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("-n", type=int, default=1000, help="inputs for the precision")
    cli.add_argument("--runs", type=int, help="a budget of runs in place of the usual time")
    cli.add_argument("--show", action="store_true", help="print each grammar")
    options = cli.parse_args()
    print(f"{'':24} precision length recall     runs  CPU s wall s")
    for word in options.rows or usual_rows():
        with tempfile.TemporaryDirectory() as folder:
            measure(word, options, Path(folder))


if __name__ == "__main__":
    main()
