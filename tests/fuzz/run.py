#!/usr/bin/env python3
"""Fuzzes Harrier's own readers with Harrier, under ASan and UBSan.

With no --time it makes the short seeded run that the sanitized tests include. Findings stay in
BUILD/fuzz-readers/READER, and a later run with --time goes on from the corpus there.
"""
import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROJECT, STORED = ROOT / "tests/stored/project", ROOT / "tests/stored/0.1.0"


def contents(folder, pattern):
    found = [path.read_bytes() for path in sorted(folder.glob(pattern))]
    assert found, f"there is no {folder / pattern}"
    return found


def split_grammar():
    parser, lexer = [(PROJECT / f"Sums{part}.g4").read_bytes() for part in ("Parser", "Lexer")]
    return (parser + lexer).replace(b"SumsLexer", b"L")


def bundle():
    record = json.dumps({"format": 1, "id": "0", "kind": "hang"})
    files = [{"name": "finding.json", "content": record},
             {"name": "input.min", "content_base64": "/w=="}, {"name": "sequence/1", "content": ""}]
    return json.dumps({"format": 1, "files": files}).encode()


def manifest():
    empty = "da39a3ee5e6b4b0d3255bfef95601890afd80709"
    case = {"name": "a", "status": 0, "accepted": True, "input_sha1": empty, "output_sha1": empty}
    return json.dumps({"format": 1, "unrepeatable": ["b"], "cases": [case]}).encode()


def compact(texts):
    return [json.dumps(json.loads(text), separators=(",", ":")).encode() for text in texts]


READ_JSON = ["json", "trace", "run-record", "finding", "bundle", "work", "manifest"]
# For each reader: its runs in the short test, and seeds besides those in seeds/READER.
READERS = {
    "bnf": (60, contents(PROJECT, "*.bnf")),
    "json": (500, compact(text for text in contents(PROJECT, "*.json") if b"+" in text)),
    "g4": (60, [split_grammar(), *contents(STORED, "converted/*.g4")]),
    "weights": (100, [*contents(PROJECT, "weights.*"), b"'+' 2\nNUMBER 0.5\nsum 1 2\n"]),
    "dictionary": (1000, contents(PROJECT, "words.dict")),
    "inject-dictionary": (100, [*contents(PROJECT, "texts.dict"), b"<NUMBER>=7\n<term>=(x)\n"]),
    "lustre": (400, contents(PROJECT, "*.lus")),
    "layout": (1000, [*contents(PROJECT, "*.layout"), b"f32le volume\ndecimal volume - 1\n"]),
    "trace": (1000, compact((STORED / "traces.jsonl").read_bytes().splitlines())),
    "run-record": (500, compact(contents(STORED, "*/harrier.json"))),
    "finding": (500, compact(contents(STORED, "fuzz/findings/*/finding.json"))),
    "journal": (500, [b"harrier triage format 1 target %016d\n%016d 1\n" % (0, 1)]),
    "bundle": (500, compact([bundle()])),
    "work": (500, [b'{"format":1,"subject":"0","done":"tidy"}']),
    "manifest": (500, compact([manifest(), b'{"format":1,"suites":{"":%s}}' % manifest()])),
    "archive": (300, [gzip.decompress(packed) for packed in contents(STORED, "*.tar.gz")]),
    "report": (2000, []),
    "events": (5000, [b"\x60(ab 12,\"c\")!\x01\0\0\1\0\1\x15\1\x10\1\0\0\x02\0\0\1\0\1"]),
}


def fuzz(build, reader, time):
    """Returns whether nothing was found."""
    runs, seeds = READERS[reader]
    out = build / "fuzz-readers" / reader
    grammar = HERE / "grammars" / f"{'values' if reader in READ_JSON else reader}.bnf"
    seeds = [*seeds, *[path.read_bytes() for path in sorted(HERE.glob(f"seeds/{reader}/*"))]]
    if not time:
        out = out.with_suffix(".short")
        shutil.rmtree(out, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        command = [build / "harrier", "fuzz", "-o", out, "-t", "120",
                   *(["--time", time] if time else ["--runs", str(runs), "--seed", "1"]),
                   *(["-g", grammar] if grammar.exists() else ["--no-learning"])]
        for number, seed in enumerate(seeds):
            Path(scratch, f"seed-{number}").write_bytes(seed)
            command += ["-i", Path(scratch, f"seed-{number}")]
        print(f"== {reader}", flush=True)
        return subprocess.run([*command, "--", build / "tests/fuzz/readers", f"--{reader}"],
                              env={**os.environ, "TMPDIR": scratch}).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    parser.add_argument("--build", type=Path, default=ROOT / "build-sanitize",
                        help="a build with clang, HARRIER_TESTS and HARRIER_SANITIZE")
    parser.add_argument("--time", help="for each reader, such as 10m")
    options = parser.parse_args()
    if not set(options.readers) <= set(READERS):
        parser.error("the readers are " + ", ".join(READERS))
    failed = [reader for reader in options.readers or READERS
              if not fuzz(options.build.resolve(), reader, options.time)]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
