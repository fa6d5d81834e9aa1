#!/usr/bin/env python3
"""Plants bugs that need a valid program with nested constructs, and times Harrier to each.

Each target is built with ASan and fuzzed from nothing. A row is SUBJECT or SUBJECT-FORM, where FORM
is `silent` (a harness that never rejects) or `program` (a main, so a fork for each input). Prints
the CPU seconds to each bug, of Harrier and the target together, for each seed; `-` is a miss.
"""
from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent / "planted"
ROOT = HERE.parents[1]
WORK = ROOT / "build/planted"
HARRIER = Path(os.environ.get("HARRIER", ROOT / "build/harrier")).resolve()
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Subject:
    bugs: dict[str, str]  # what each needs, and its pattern (see planted/bugs.h)
    sources: str  # patterns of names, in the package or else in planted/
    package: str = ""  # Debian's source package
    accepts: str = ""  # C, which defines subject_accepts for the package
    patched: str = ""  # the file in which...
    letters: dict[str, str] = field(default_factory=dict)  # ...these functions open a construct


def by_node_type(node: str, **letters: str) -> str:
    table = ", ".join(f"[{kind}] = '{letter}'" for kind, letter in letters.items())
    return f"({{ static const char letters[256] = {{{table}}}; letters[{node}->type]; }})"


def quoted(**letters: str) -> dict[str, str]:
    return {function: f"'{letter}'" for function, letter in letters.items()}


SUBJECTS = {
    "lua": Subject(
        {"break in while in function in table": "*T*f*W*b",
         "return in if in for in repeat, directly": "*RFIr",
         "table in index in call in table in while": "*W*T*C*X*T",
         "if in function in call, three times over": "*C*f*I*C*f*I*C*f*I",
         "six loops, of three kinds in turn": "*W*F*R*W*F*R"},
        "src/l[!u]*.c src/lundump.c", "lua5.1",
        """#include "src/lauxlib.h"
        bool subject_accepts(const char *text, size_t size) {
            lua_State *lua = *text == *LUA_SIGNATURE ? NULL : luaL_newstate();
            if (!lua) return false;
            int problem = luaL_loadbuffer(lua, text, size, "planted");
            lua_close(lua);
            return !problem;
        }""",
        "src/lparser.c",
        quoted(whilestat="W", repeatstat="R", forstat="F", ifstat="I", body="f", constructor="T",
               funcargs="C", yindex="X", breakstat="b", retstat="r")),
    "mujs": Subject(
        {"continue in try in switch in do": "*D*S*T*c",
         "function in array in object in call, directly": "*COAf",
         "throw in with in for-in in function in object": "*O*f*N*H*t",
         "regular expression in new in conditional in while in function": "*f*W*Q*E*x"},
        "one.c", "mujs",
        """#include "mujs.h"
        bool subject_accepts(const char *text, size_t size) {
            static js_State *js;
            static int inputs;
            if (inputs++ % 200 == 0) {
                if (js) js_freestate(js);
                js = js_newstate(NULL, NULL, 0);
                js_setreport(js, NULL);
            }
            int problem = js_ploadstring(js, "planted", text);
            js_pop(js, 1);
            return !problem;
        }""",
        "jscompile.c",
        {"cstm": by_node_type("stm", STM_DO="D", STM_WHILE="W", STM_FOR_IN="N", STM_FOR_IN_VAR="N",
                              STM_SWITCH="S", STM_TRY="T", STM_WITH="H", STM_CONTINUE="c",
                              STM_THROW="t"),
         "cexp": by_node_type("exp", EXP_CALL="C", EXP_OBJECT="O", EXP_ARRAY="A", EXP_FUN="f",
                              EXP_COND="Q", EXP_NEW="E", EXP_REGEXP="x")}),
    "cjson": Subject(
        {"\\u escape in array in object in array, directly": "*AOAu",
         "eight levels, arrays and objects in turn": "*AOAOAOAO",
         "number below two objects, three arrays, two objects": "*OOAAAOOn"},
        "cJSON.c", "cjson",
        """#include "cJSON.h"
        bool subject_accepts(const char *text, size_t size) {
            cJSON *root = cJSON_ParseWithOpts(text, NULL, true);
            cJSON_Delete(root);
            return root;
        }""",
        "cJSON.c",
        quoted(parse_array="A", parse_object="O", utf16_literal_to_utf8="u", parse_number="n")),
    "curly": Subject(
        {"break in if in while in a called function": "*F*W*I*b",
         "throw in while in try in if, directly": "*ITWt",
         "print in call in list in catch": "*C*L*F*p",
         "five levels, if and while in turn": "*I*W*I*W*I"},
        "curly.c"),
}
ROWS = [*SUBJECTS, "lua-silent", "cjson-silent", "curly-silent", "cjson-program", "curly-program"]


def patched_tree(name: str) -> Path:
    subject, tree = SUBJECTS[name], WORK / name
    original = ROOT / "build/race/sources" / subject.package
    subprocess.run([ROOT / "scripts/fetch-source", subject.package, original], check=True)
    shutil.copytree(original, tree, dirs_exist_ok=True)
    text = (tree / subject.patched).read_text()
    for function, letter in subject.letters.items():
        text, count = re.subn(rf"(?m)^static .*\b{function} ?\(.*\)\s*{{",
                              rf"\g<0> PLANTED({letter});", text)
        if count != 1:
            raise SystemExit(f"{tree / subject.patched} does not define {function} as expected")
    (tree / subject.patched).write_text(text)
    (tree / "accepts.c").write_text(subject.accepts)
    return tree


def is_fresh(product: Path, *sources: Path) -> bool:
    return product.exists() and all(
        source.stat().st_mtime < product.stat().st_mtime for source in sources)


def compiler(sanitizer: str) -> list[str | Path]:
    return [HARRIER, "cc", "-O1", "-w", *([f"-fsanitize={sanitizer}"] * (sanitizer != "none"))]


def build_subject(name: str, sanitizer: str) -> Path:
    """A folder of objects, for all the forms."""
    subject, product = SUBJECTS[name], WORK / f"{name}.{sanitizer}.objects"
    if is_fresh(product, *HERE.glob(subject.sources), HERE / "bugs.h"):
        return product
    building = WORK / f"{name}.building"
    building.mkdir(parents=True, exist_ok=True)
    tree = patched_tree(name) if subject.package else HERE
    sources = [path for pattern in [*subject.sources.split(), "accepts.c"]
               for path in sorted(tree.glob(pattern))]
    subprocess.run([*compiler(sanitizer), "-include", HERE / "bugs.h", "-c", *sources],
                   cwd=building, check=True)
    shutil.rmtree(product, ignore_errors=True)
    return building.rename(product)


def build(row: str, sanitizer: str = "address") -> Path:
    name, _, form = row.partition("-")
    parser = build_subject(name, sanitizer)
    bugs, program = WORK / f"{row}.bugs.o", WORK / f"{row}.{sanitizer}.fuzz"
    if is_fresh(program, parser, HARRIER.parent / "lib/harrier/libharrier-rt.a", *HERE.iterdir()):
        return program
    patterns = ",".join(f'"{pattern}"' for pattern in SUBJECTS[name].bugs.values())
    subprocess.run(["clang", "-g", f"-DBUGS={patterns}", "-c", HERE / "bugs.c", "-o", bugs],
                   check=True)
    subprocess.run([*compiler(sanitizer), f"-D{form.upper() or 'HARNESS'}", HERE / "driver.c",
                    *sorted(parser.iterdir()), bugs, "-lm", "-o", program], check=True)
    return program


def children_of(pid: int) -> list[int]:
    try:
        return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children")
                for child in file.read_text().split()]
    except OSError:
        return []


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, ended ones included."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    except OSError:
        return 0
    own = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds, children_of(pid)))


def bugs_found(out: Path) -> set[int]:
    return {int(number) for file in out.glob("findings/*/finding.json")
            for number in re.findall(r"^bug_(\d)$", json.loads(file.read_text())["function"])}


def hunt(row: str, seed: int, seconds: float) -> dict[int, float]:
    """The CPU seconds to each bug that was found."""
    times: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [HARRIER, "fuzz", "-o", folder, "--seed", str(seed), "-t", "10", "--", build(row)],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as campaign:
        while len(times) < len(SUBJECTS[row.partition("-")[0]].bugs) and campaign.poll() is None:
            time.sleep(POLL_SECONDS)
            found, spent = bugs_found(Path(folder)), cpu_seconds(campaign.pid)
            if spent > seconds:
                break
            times = dict.fromkeys(found, spent) | times
        campaign.send_signal(signal.SIGINT)
    return times


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("rows", nargs="*", default=ROWS, help=", ".join(ROWS))
    cli.add_argument("--seconds", type=float, default=60)
    cli.add_argument("--seeds", type=int, default=3)
    arguments = cli.parse_args()
    print("| Target | The bug needs | CPU seconds |\n|---|---|---|")
    for row in arguments.rows:
        hunts = [hunt(row, seed, arguments.seconds) for seed in range(1, arguments.seeds + 1)]
        for number, needs in enumerate(SUBJECTS[row.partition("-")[0]].bugs):
            cells = (f"{times[number]:.1f}" if number in times else "-" for times in hunts)
            print(f"| {row} | {needs} | {', '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
