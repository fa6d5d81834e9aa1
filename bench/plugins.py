#!/usr/bin/env python3
"""Branches that libFuzzer and AFL++ cover from nothing, with and without the plug-in.

The two sides of a race run at once. ../shared/tools/subjects.py builds and counts.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
LIBRARIES = ROOT / "build/lib"
AFL_SETTINGS = {"AFL_NO_UI": "1", "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1",
                "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}

sys.path.insert(0, str(SHARED / "tools"))
import subjects  # type: ignore[import]  # noqa: E402


def libfuzzer(options: argparse.Namespace, plugged: bool, out: Path) -> list[str]:
    kind = "libfuzzer-plugged" if plugged else "libfuzzer"
    if plugged:
        subjects.COMPILERS[kind] = [*subjects.COMPILERS["libfuzzer"],
                                    str(LIBRARIES / "libharrier-libfuzzer.a")]
        (subjects.CACHE / "bin" / f"{options.subject}.{kind}").unlink(missing_ok=True)
    (out / "queue").mkdir()
    return [subjects.build(options.subject, kind), f"-seed={options.seed}", "-print_final_stats=1",
            f"-max_total_time={options.seconds}", f"-artifact_prefix={out}/", str(out / "queue")]


def afl(options: argparse.Namespace, plugged: bool, out: Path) -> list[str]:
    (out / "seeds").mkdir()
    (out / "seeds/newline").write_text("\n")
    plugin = [f"AFL_CUSTOM_MUTATOR_LIBRARY={LIBRARIES}/libharrier-afl.so"] if plugged else []
    return ["env", *plugin, "afl-fuzz", "-s", str(options.seed), "-V", str(options.seconds),
            "-i", str(out / "seeds"), "-o", str(out), "--", subjects.build(options.subject, "afl")]


def race(engine: str, options: argparse.Namespace, scratch: Path) -> None:
    folders = {plugged: scratch / f"{engine}-{plugged}" for plugged in (False, True)}
    commands = {}
    for plugged, out in folders.items():
        out.mkdir()
        commands[plugged] = (afl if engine == "afl" else libfuzzer)(options, plugged, out)
    environment = {**os.environ, **AFL_SETTINGS, "HARRIER_GRAMMAR": options.grammar}
    racers = []
    for plugged, command in commands.items():
        with open(folders[plugged] / "log", "wb") as log:
            racers.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
    if any([racer.wait() for racer in racers]):
        sys.exit("\n".join((out / "log").read_text(errors="replace")[-1500:]
                           for out in folders.values()))
    for plugged, out in folders.items():
        home = out / "default" if engine == "afl" else out
        figures = (home / ("fuzzer_stats" if engine == "afl" else "log")).read_text("latin-1")
        runs = re.findall(r"(?:execs_done|executed_units) *: (\d+)", figures)[0]
        print(engine, "with" if plugged else "without", f"runs={runs}",
              subjects.cover(options.subject, home / "queue"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["libfuzzer", "afl"], action="append")
    parser.add_argument("--subject", default="lua")
    parser.add_argument("--grammar", default=str(SHARED / "data/json-grammars/lua51.json"))
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for engine in options.engine or ["libfuzzer", "afl"]:
            race(engine, options, Path(scratch))


if __name__ == "__main__":
    main()
