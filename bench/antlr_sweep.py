#!/usr/bin/env python3
"""Parses the examples of a folder of ANTLR grammars, generates from each, and checks the result.

The folder has an index.tsv with the columns name, grammars (separated by ;) and start. Generated
inputs are parsed by Harrier, and with --judge by ANTLR as well.
"""
import argparse
import csv
import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HARRIER = Path(__file__).resolve().parents[1] / "build/harrier"
TIMED_OUT = 124  # the exit status of timeout(1)


def run(*command: object) -> tuple[subprocess.CompletedProcess[str], float]:
    """The finished command, and the CPU seconds that it took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace")
    return done, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def sweep(folder: Path, row: dict[str, str], options: argparse.Namespace, out: Path) -> bool:
    """Prints a line for one grammar, and says whether all went well."""
    files = [folder / name for name in row["grammars"].split(";")]
    grammar = [word for file in files for word in ("-g", file)] + ["--rule", row["start"], "-j1"]
    faults = []
    for name, wrong in (("examples", "rejected"), ("ok", "rejected"), ("bad", "accepted")):
        if (folder / name).is_dir():
            parsed = run(HARRIER, "parse", *grammar, "--json", folder / name)[0]
            if not parsed.stdout or json.loads(parsed.stdout)[wrong]:
                faults.append(f"{name} {wrong}")
    made, seconds = run(HARRIER, "gen", *grammar, "-n", options.n, "--seed", options.seed,
                        "-o", out)
    inputs = [path.read_bytes() for path in out.iterdir()]
    if made.returncode:
        faults.append("gen failed")
    elif run(HARRIER, "parse", *grammar, out)[0].returncode:
        faults.append("Harrier rejects")
    elif options.judge:
        verdict, judge_seconds = run("timeout", options.patience, options.judge, "-v", *files,
                                     row["start"], out)
        if verdict.returncode == TIMED_OUT:
            faults.append("ANTLR takes too long")
        elif verdict.returncode:
            faults.append("ANTLR rejects\n" + "\n".join(verdict.stdout.splitlines()[-3:]))
        print(f"{judge_seconds:5.1f} s to judge  ", end="")
    sizes = [len(text) for text in inputs] or [0]
    print(f"{row['name']:24} {seconds:5.2f} s  {len(set(inputs)):4} distinct  "
          f"median {statistics.median(sizes):5.0f}  longest {max(sizes):5} ", *faults, flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these grammars")
    parser.add_argument("-n", type=int, default=100, help="inputs for each grammar")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--judge", help="a program that takes [-v] GRAMMAR... START FOLDER")
    parser.add_argument("--patience", default="300", help="seconds for the judge, each grammar")
    options = parser.parse_args()
    with open(options.folder / "index.tsv", encoding="utf-8") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t")
                if row["name"] in options.names or not options.names]
    passed = 0
    for row in rows:
        with tempfile.TemporaryDirectory() as out:
            passed += sweep(options.folder / row["name"], row, options, Path(out))
    print(f"{passed} of {len(rows)} grammars passed")
    return 0 if passed == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
