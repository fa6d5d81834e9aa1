"""The parsers that are raced, and how to build each for each fuzzer."""
from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build/race"
HARRIER = Path(os.environ.get("HARRIER", ROOT / "build/harrier")).resolve()


@dataclass(frozen=True)
class Subject:
    kind: str
    harness: str
    package: str = ""  # Debian's source package
    counted: str = ""  # the sources whose branches count
    others: str = ""  # the rest of the sources
    include: str = "."
    defines: str = ""
    amalgam: str = ""  # one source that includes all the others


def within(folder: str, names: str) -> str:
    return " ".join(f"{folder}/{name}.c" for name in names.split())


SUBJECTS = {
    "cjson": Subject("recursive descent", "cjson.c", "cjson", "cJSON.c"),
    "lua": Subject(
        "separate lexer", "lua.c", "lua5.1", within("src", "lcode llex lparser"),
        within("src", "lapi lauxlib ldebug ldo ldump lfunc lgc lmem lobject lopcodes lstate "
                      "lstring ltable ltm lundump lvm lzio"), "src"),
    "mujs": Subject("separate lexer", "mujs.c", "mujs", "jscompile.c jslex.c jsparse.c",
                    amalgam="one.c"),
    "yaml": Subject(
        "indentation", "yaml.c", "libyaml", within("src", "loader parser reader scanner"),
        "src/api.c", "include",
        'YAML_VERSION_STRING="" YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0'),
    "libconfig": Subject("flex and bison", "libconfig.c", "libconfig",
                         within("lib", "grammar libconfig scanner"),
                         within("lib", "scanctx strbuf"), "lib"),
    "http": Subject("state machine", "http.c", "http-parser", "http_parser.c"),
    "tinyxml2": Subject("C++", "tinyxml2.cc", "tinyxml2", "tinyxml2.cpp"),
    "yxml": Subject("state machine", "yxml.c", "ncdc", "deps/yxml.c", include="deps"),
    "gif": Subject("binary format", "gif.c", "giflib", "dgif_lib.c gifalloc.c",
                   "openbsd-reallocarray.c"),
    "empty": Subject("nothing", "empty.c"),
}


def source_tree(subject: Subject) -> Path:
    if not subject.package:
        return HERE
    tree = WORK / "sources" / subject.package
    subprocess.run([ROOT / "scripts/fetch-source", subject.package, tree], check=True)
    return tree


def flags(subject: Subject) -> list[str]:
    return [f"-I{source_tree(subject) / subject.include}",
            *(f"-D{define}" for define in subject.defines.split())]


def build(name: str, variant: str) -> Path:
    """`variant` is a fuzzer, "cmplog" for AFL++'s second build, or "branches" for counting."""
    subject, program = SUBJECTS[name], WORK / "programs" / f"{name}.{variant}"
    harness = HERE / subject.harness
    newest = max(path.stat().st_mtime for path in
                 [harness, HERE / "subject.h", *([HARRIER] if variant == "harrier" else [])])
    if program.exists() and program.stat().st_mtime > newest:
        return program
    plus = "++" if harness.suffix == ".cc" else ""
    afl = [f"afl-clang-fast{plus}", "-O2", "-fsanitize=fuzzer"]
    compiler = {
        "harrier": [str(HARRIER), "c++" if plus else "cc", "-O2"],
        "libfuzzer": [f"clang{plus}", "-O2", "-fsanitize=fuzzer"],
        "afl": afl,
        "cmplog": ["env", "AFL_LLVM_CMPLOG=1", *afl],
        "branches": [f"clang{plus}", "-fprofile-instr-generate", "-fcoverage-mapping",
                     "-xc", str(HERE / "replay.c"), "-xnone"],
    }[variant]
    sources = (subject.amalgam or f"{subject.counted} {subject.others}").split()
    program.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([*compiler, "-w", *flags(subject), str(harness), *sources, "-lm",
                    "-o", str(program)],
                   cwd=source_tree(subject), env={**os.environ, "AFL_QUIET": "1"}, check=True)
    return program


if __name__ == "__main__":
    for each in SUBJECTS.values():
        if each.harness == Path(sys.argv[1]).name:
            print(*(flag.replace("-I", "-isystem", 1) for flag in flags(each) if flag[1] == "I"))
