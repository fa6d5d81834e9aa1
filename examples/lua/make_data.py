"""Makes the two golden sets of the Lua kit, says what they cover, and packs them."""
from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

TOKEN_KINDS = """and break do else elseif end false for function if in local nil not or repeat
return then true until while + - * / % ^ # == ~= <= >= < > = ( ) { } [ ] ; : , . .. ...
<name> <number> <string> <eof>""".split()

MESSAGES = ["unfinished string", "escape sequence too large", "malformed number",
            "unfinished long string", "unfinished long comment", "invalid long string delimiter",
            "nesting of [[...]] is deprecated"]

# The lines of llex.c that have one branch which the lexer alone cannot take, and why.
OUT_OF_REACH = {
    55: "a token as long as half of the address space",
    58: "the same, in the check for a buffer's size",
    91: "an error near a name, which only the parser raises",
    106: "an error with no token, which only line 55 raises",
    135: "2,147,483,645 lines",
    150: "the first character is never in the buffer already",
    183: "localeconv never returns NULL",
    185: "a locale whose decimal point is not a full stop",
}

# Written, not found: coverage cannot tell these from their neighbours, so `cmin` may drop them.
# llvm-cov has no counter for one side of some branches, and an unknown escape takes the same
# branch as an escaped quote. Nothing leads to so many names that the collector runs, so that is
# found only by luck. Their names in the sets begin with "written-".
WRITTEN = {"tokens": {"bracket": b"[", "bad-delimiter": b"[=",
                      "many-names": b" ".join(b"n%d" % number for number in range(500))},
           "strings": {"unknown-escape": rb'"\q"'}}
SUITES = {"tokens": ("fuzz_llex", "lua-tokens"), "strings": ("fuzz_strings", "lua-string")}


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True,
                   env={**os.environ, "LLVM_PROFILE_FILE": os.devnull})


def minimise(harrier: Path, harness: Path, inputs: Path, smaller: Path) -> None:
    """Leaves each chosen input under its SHA-1, as fuzzing-lua does."""
    run(harrier, "cmin", "-i", inputs, "-o", smaller, "--", harness)
    for path in list(smaller.iterdir()):
        path.rename(smaller / hashlib.sha1(path.read_bytes()).hexdigest())


def cut_literals(kit: Path, inputs: Path, literals: Path) -> None:
    literals.mkdir()
    run(kit / "lua-literals", literals, *sorted(inputs.iterdir()))


def report_outputs(outputs: list[Path]) -> bool:
    lines = [path.read_bytes().decode("latin-1").partition("\n") for path in outputs]
    kinds = {kind for tokens, _, _ in lines for kind in tokens.split(" ")}
    errors = {error.split(": ", 1)[1].split(" near ")[0] for _, _, error in lines if error}
    complete = True
    for what, wanted, found in (("token kinds", TOKEN_KINDS, kinds), ("errors", MESSAGES, errors)):
        missing = [each for each in wanted if each not in found]
        print(f"{len(wanted) - len(missing)} of {len(wanted)} {what}", *missing,
              sep="\n  missing: ")
        complete &= not missing
    return complete


def branches_by_line(program: Path, corpus: Path, work: Path) -> list[tuple[int, int]]:
    """For each way of each branch in llex.c, those in macros too: its line, and its count."""
    subprocess.run([program, *corpus.iterdir()], check=True, capture_output=True,
                   env={"LLVM_PROFILE_FILE": f"{work}/profile.raw"})
    run("llvm-profdata", "merge", work / "profile.raw", "-o", work / "profile")
    exported = subprocess.check_output(["llvm-cov", "export", "-skip-functions", str(program),
                                        f"-instr-profile={work}/profile"])
    [lexer] = [file for file in json.loads(exported)["data"][0]["files"]
               if file["filename"].endswith("/llex.c")]
    placed = [(branch[0], branch) for branch in lexer["branches"]]
    placed += [(macro["source_region"][0], branch)
               for macro in lexer["expansions"] for branch in macro["branches"]]
    return sorted((line, count) for line, branch in placed for count in branch[4:6])


def report_branches(branches: list[tuple[int, int]]) -> bool:
    missed = [line for line, count in branches if not count]
    print(f"{len(branches) - len(missed)} of {len(branches)} branches of llex.c; the rest are:")
    complete = True
    for line in sorted(set(missed)):
        explained = line in OUT_OF_REACH and missed.count(line) == 1
        print(f"  line {line}:", OUT_OF_REACH[line] if explained else "NOT REACHED")
        complete &= explained
    return complete


def find_inputs(harrier: Path, kit: Path, work: Path, runs: int, seed: int) -> None:
    """Fills work/tokens and work/strings, from nothing."""
    fuzz = harrier, "fuzz", "--seed", seed, "--no-learning"
    run(*fuzz, "-o", work / "lexer", "--runs", runs, "--", kit / "lexer.fuzz")
    minimise(harrier, kit / "lexer.fuzz", work / "lexer/corpus", work / "tokens")
    # An escape is often first met in a string that never ends, so the literals are fuzzed too.
    cut_literals(kit, work / "tokens", work / "seeds")
    run(*fuzz, "-i", work / "seeds", "-o", work / "literal", "--runs", runs // 3,
        "--", kit / "literal.fuzz")
    cut_literals(kit, work / "literal/corpus", work / "literals")
    minimise(harrier, kit / "literal.fuzz", work / "literals", work / "strings")


def make_set(harrier: Path, kit: Path, runs: int, seed: int) -> bool:
    """Returns whether the set is complete."""
    data = kit / "data"
    work, tokens = data / "work", data / SUITES["tokens"][0]
    shutil.rmtree(data, ignore_errors=True)
    find_inputs(harrier, kit, work, runs, seed)
    found = [path.name for path in (work / "tokens").iterdir()]
    found_branches = branches_by_line(kit / "lexer.fuzz", work / "tokens", work)

    for inputs, (suite, tool) in SUITES.items():
        for name, text in WRITTEN[inputs].items():
            (work / inputs / f"written-{name}").write_bytes(text)
        run(harrier, "golden", "record", "-i", work / inputs, "-o", data / suite,
            "--", kit / tool, "@@")
    run(harrier, "golden", "pack", *(data / suite for suite, _ in SUITES.values()),
        "-o", kit / "lua-data.tar.gz")

    print("Found by fuzzing:")
    report_outputs([tokens / "output" / name for name in found])
    print(f"{sum(count > 0 for _, count in found_branches)} of {len(found_branches)} branches")
    print("With the written inputs:")
    complete = report_outputs(list((tokens / "output").iterdir()))
    complete &= report_branches(branches_by_line(kit / "lexer.fuzz", tokens / "corpus", work))
    if not complete:
        print("The set is packed, but is not complete; raise --runs.")
    return complete


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("harrier", type=Path)
    cli.add_argument("kit", type=Path, help="the folder that `make lua-kit` filled")
    cli.add_argument("--runs", type=int, default=200_000)
    cli.add_argument("--seed", type=int, default=1)
    arguments = cli.parse_args()
    return 0 if make_set(arguments.harrier, arguments.kit, arguments.runs, arguments.seed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
