#!/usr/bin/env python3
"""Measures `harrier gen` and `harrier parse` in CPU seconds.

  grammars.py gen [--baseline SCRIPT] GRAMMAR...
      MB a second at --max-len 256, read through a pipe, and how many of 3,000 inputs differ.
      SCRIPT GRAMMAR COUNT prints a peer's MB a second.
  grammars.py parse [--json GRAMMAR] [--xml GRAMMAR] [--size BYTES]
      Time and memory for an input, and for one ten times as long.
"""
from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

HARRIER = os.environ.get("HARRIER", str(Path(__file__).resolve().parents[1] / "build/harrier"))
REPEATS = 5
INPUTS = 500_000
JSON_BNF = r"""
text ::= blank value blank ;
value ::= "{" (member ("," member)* | blank) "}" | "[" (text ("," text)* | blank) "]"
        | string | number | "true" | "false" | "null" ;
member ::= blank string blank ":" text ;
string ::= '"' ([^"\\\x00-\x1f] | "\\" ["\\/bfnrt])* '"' ;
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+-]? [0-9]+)? ;
blank ::= [ \t\r\n]* ;
"""
# One byte of lookahead cannot tell where this list ends.
LIST_BNF = "text ::= list ',end' ; list ::= item | item ',' list ; item ::= [a-z]+ ;"
JSON_TEXT = ("[", '{"id": 1234, "tags": ["a b", -1.5e3, null]},\n', "0]")
XML_TEXT = ("<all>", '<item id="12"><name>a b</name><empty/></item>\n', "</all>")
LIST_TEXT = ("", "easy,", "last,end")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output_bytes: int


def run_once(*arguments: object) -> Cost:
    with subprocess.Popen([HARRIER, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        size = 0
        while chunk := os.read(process.stdout.fileno(), 1 << 20):
            size += len(chunk)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"harrier {arguments[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, size)


def best_run(*arguments: object) -> Cost:
    return min(run_once(*arguments) for _ in range(REPEATS))


def measure_gen(grammar: str, baseline: str | None) -> None:
    command = ["gen", "-g", grammar, "-j1", "--max-len", "256", "-0", "--seed", "1", "-n"]
    sample = subprocess.check_output([HARRIER, *command, "3000"]).split(b"\0")[:-1]
    costs, peer = [], 0.0
    for _ in range(REPEATS):  # in turns, so that both meet the same load
        costs.append(run_once(*command, INPUTS))
        if baseline:
            peer = max(peer, float(subprocess.check_output([baseline, grammar, str(INPUTS)])))
    cost = min(costs)
    size = cost.output_bytes - INPUTS
    line = (f"{Path(grammar).name}: {size / 1e6 / cost.seconds:.0f} MB/s, "
            f"{size / INPUTS:.0f} bytes an input, {len(set(sample))} of 3000 distinct")
    if baseline:
        line += f"; baseline {peer:.0f} MB/s"
    print(line)


def measure_parse(grammar: Path, text: tuple[str, str, str], size: int, scratch: Path) -> None:
    start, item, end = text
    costs = []
    for length in (size, 10 * size):
        with open(scratch / "input", "w") as file:
            file.write(start)
            file.writelines(item for _ in range(length // len(item)))
            file.write(end)
        costs.append(best_run("parse", "-j1", "-g", grammar, scratch / "input"))
    small, large = costs
    print(f"{grammar.name}: {small.seconds:.3f} s and {small.megabytes:.0f} MB, "
          f"then {large.seconds:.3f} s and {large.megabytes:.0f} MB")


def measure_parsers(options: argparse.Namespace, scratch: Path) -> None:
    (scratch / "json.bnf").write_text(JSON_BNF)
    (scratch / "list.bnf").write_text(LIST_BNF)
    for grammar, text in [(scratch / "json.bnf", JSON_TEXT), (scratch / "list.bnf", LIST_TEXT),
                          (options.json, JSON_TEXT), (options.xml, XML_TEXT)]:
        if grammar:
            measure_parse(grammar, text, options.size, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    gen = commands.add_parser("gen")
    gen.add_argument("--baseline")
    gen.add_argument("grammars", nargs="+")
    parse = commands.add_parser("parse")
    parse.add_argument("--json", type=Path)
    parse.add_argument("--xml", type=Path)
    parse.add_argument("--size", type=int, default=2_000_000)
    options = parser.parse_args()
    if options.command == "gen":
        for grammar in options.grammars:
            measure_gen(grammar, options.baseline)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            measure_parsers(options, Path(scratch))


if __name__ == "__main__":
    main()
