"""Targets that were built for other engines."""
import os

import pytest
from locks import CRASH, HANG, KEY
from support import BUILD, TARGETS, harrier, harrier_json, run

SOURCES = TARGETS / "ecosystem"


def seeds(folder, *texts):
    (folder / "seeds").mkdir()
    for number, text in enumerate(texts):
        (folder / f"seeds/{number}").write_text(text)
    return folder / "seeds"


def fuzz(folder, texts, *target, runs=1, status=1):
    return harrier_json("fuzz", "-i", seeds(folder, *texts), "-o", folder / "out", "--seed", 1,
                        "--runs", runs, "-t", "250ms", "--", *target, status=status)


def corpus(folder):
    return {path.read_bytes() for path in (folder / "out/corpus").iterdir()}


def afl_cc(folder, source, *flags, compiler="afl-clang-fast"):
    run(compiler, "-O1", "-g", *flags, SOURCES / source, "-o", folder / "target")
    return folder / "target"


@pytest.mark.parametrize("compiler, flags, arguments", [
    ("afl-clang-fast", [], []),
    ("afl-clang-fast", [], ["@@"]),
    ("afl-clang-fast", ["-DPERSISTENT"], []),
    ("afl-gcc", [], []),
])
def test_program_gives_coverage_and_crashes(tmp_path, compiler, flags, arguments):
    target = afl_cc(tmp_path, "ladder.c", *flags, compiler=compiler)
    result = fuzz(tmp_path, ["....", "F...", "F,,,", "FU..", "FUZ.", "FUZZ"], target, *arguments)
    assert corpus(tmp_path) >= {b"FU..", b"FUZ."}
    assert len(corpus(tmp_path) & {b"F...", b"F,,,"}) == 1
    (finding,) = result["findings"]
    assert finding["function"] == "climb"


def test_harness_goes_on_after_crashes_and_hangs(tmp_path):
    target = afl_cc(tmp_path, "locks.c", "-fsanitize=fuzzer")
    result = fuzz(tmp_path, [CRASH[0], KEY[1], HANG, CRASH[1], KEY[2]], target, runs=3000)
    assert corpus(tmp_path) >= {KEY[1].encode(), KEY[2].encode()}
    assert {finding["function"] for finding in result["findings"]} >= {"bug_0", "bug_1"}
    assert "hang" in {finding["kind"] for finding in result["findings"]}


def test_newer_handshake(tmp_path):
    run("cc", SOURCES / "new_handshake.c", "-o", tmp_path / "target")
    result = fuzz(tmp_path, ["F", "F.", "FU", "FUZ", "FUZZ"], tmp_path / "target", runs=20)
    assert result["edges"] == 100000 and len(result["findings"]) == 1
    assert corpus(tmp_path) >= {b"F", b"FU", b"FUZ"} and b"F." not in corpus(tmp_path)


def test_unknown_handshake_is_named(tmp_path):
    run("cc", SOURCES / "new_handshake.c", "-o", tmp_path / "target")
    done = harrier("fuzz", "-o", tmp_path / "out", "--runs", 1, "--", tmp_path / "target", 9,
                   status=None)
    assert b"version 9 of AFL's fork server" in done.stderr


@pytest.mark.parametrize("compiler, flags", [
    ("afl-clang-fast", []), ("cc", []), ("cc", ["-static"]), (BUILD / "harrier-cc", [])])
def test_fix_up_in_a_library_serves_any_target(tmp_path, compiler, flags):
    (tmp_path / "fix.c").write_text("""
        #include <string.h>
        size_t harrier_fixup(char *data, size_t size, size_t most) {
            return memcpy(data, "FUZZ", 4), 4;
        }""")
    run("cc", "-shared", "-fPIC", "fix.c", "-o", "fix.so", cwd=tmp_path)
    target = afl_cc(tmp_path, "ladder.c", *flags, compiler=compiler)
    harrier("fuzz", "-i", seeds(tmp_path, "."), "-o", tmp_path / "out", "-d", tmp_path / "fix.so",
            "--seed", 1, "--runs", 20, "--", target, status=1)


@pytest.mark.parametrize("sanitizers", ["fuzzer-no-link", "fuzzer-no-link,address"])
def test_runtime_is_a_fuzzing_engine_for_a_build_script(tmp_path, sanitizers):
    script = ('$CC $CFLAGS -c "$SRC/locks.c" -o locks.o\n'
              '$CXX $CXXFLAGS locks.o $LIB_FUZZING_ENGINE -o "$OUT/target"')
    flags = f"-O1 -g -fsanitize={sanitizers}"
    run("sh", "-ec", script, cwd=tmp_path,
        env={**os.environ, "CC": "clang", "CXX": "clang++", "CFLAGS": flags, "CXXFLAGS": flags,
             "SRC": str(SOURCES), "OUT": str(tmp_path),
             "LIB_FUZZING_ENGINE": str(BUILD / "lib/harrier/libharrier-rt.a")})
    result = fuzz(tmp_path, [KEY[1], KEY[2], CRASH[2]], tmp_path / "target", runs=1000)
    assert corpus(tmp_path) >= {KEY[1].encode(), KEY[2].encode()}
    assert [finding["function"] for finding in result["findings"]] == ["bug_2"]
