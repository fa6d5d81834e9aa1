"""`harrier fuzz` on each kind of target and each kind of failure."""
import pytest
from fuzzing import corpus, fuzz, minimised, write_files
from support import harrier, run

UNTIL_FOUND = ("--runs", 2_000_000, "--max-findings", 1)


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_operands_of_comparisons_open_magic_values(fuzz_target, tmp_path, compiler):
    target = fuzz_target("magic.c", compiler=compiler)
    [finding] = fuzz(tmp_path, *UNTIL_FOUND, "--", target, status=1)["findings"]
    assert b"open sesame" in minimised(tmp_path, finding)
    assert b"918273645" in minimised(tmp_path, finding)


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("arguments", [(), ("@@",)])
def test_a_program_with_its_own_main(fuzz_target, tmp_path, compiler, arguments):
    target = fuzz_target("program.c", compiler=compiler)
    result = fuzz(tmp_path, *UNTIL_FOUND, "--", target, *arguments, status=1)
    assert [minimised(tmp_path, each) for each in result["findings"]] == [b"begin trouble"]
    assert 0 < result["accepted"] < result["runs"]


@pytest.mark.parametrize("flags", [(), ("-DCUSTOM",)])
def test_a_fix_up_or_custom_mutator_mends_a_checksum(fuzz_target, tmp_path, flags):
    target = fuzz_target("checksum.c", *flags)
    [finding] = fuzz(tmp_path, *UNTIL_FOUND, "--", target, status=1)["findings"]
    assert minimised(tmp_path, finding).startswith(b"ok")


@pytest.mark.parametrize("sanitizer, compiler, trouble, function", [
    ("address", "clang", "overread", "read_past_end"),
    ("address", "gcc", "overread", "read_past_end"),
    ("address", "clang", "leak", "lose_memory"),
    ("undefined", "clang", "signed", "overflow_integer"),
    ("undefined", "gcc", "signed", "overflow_integer"),
    ("memory", "clang", "uninit", "read_uninitialised"),
])
def test_sanitizers(fuzz_target, tmp_path, sanitizer, compiler, trouble, function):
    target = fuzz_target("troubles.c", f"-fsanitize={sanitizer}", compiler=compiler)
    result = fuzz(tmp_path, *UNTIL_FOUND, "--", target, troubles=trouble, status=1)
    [finding] = result["findings"]
    assert finding["function"] == function
    assert minimised(tmp_path, finding) == trouble.encode()


def test_the_campaign_goes_on_after_every_kind_of_failure(fuzz_target, tmp_path):
    result = fuzz(tmp_path, "--runs", 10_000, "-t", "150ms", "-m", 20, "--",
                  fuzz_target("troubles.c"), troubles="null hang exit hoard", status=1)
    assert result["runs"] == 10_000
    assert sorted(each["class"] for each in result["findings"]) == [
        "crash", "exit", "hang", "out-of-memory"]


def test_a_crash_that_needs_earlier_inputs_gets_a_sequence(fuzz_target, tmp_path):
    target = fuzz_target("troubles.c")
    result = fuzz(tmp_path, *UNTIL_FOUND, "--", target, troubles="arm fire", status=1)
    [finding] = result["findings"]
    sequence = sorted((tmp_path / "findings" / finding["id"] / "sequence").iterdir())
    assert [path.read_bytes()[:3] for path in sequence] == [b"arm", b"fir"]
    run(target, *sequence, env={"FUZZ_TROUBLES": "arm fire"}, status=77)


def test_returning_minus_one_keeps_an_input_out_of_the_corpus(fuzz_target, tmp_path):
    seeds = write_files(tmp_path / "seeds", b"discard me")
    fuzz(tmp_path / "out", "-i", seeds, "--runs", 20_000, "--", fuzz_target("troubles.c"),
         troubles="discard")
    assert not any(text.startswith(b"discard") for text in corpus(tmp_path / "out").values())


def test_threads_started_by_initialisation_survive(fuzz_target, tmp_path):
    result = fuzz(tmp_path, "--runs", 1000, "-t", 0.5, "--", fuzz_target("threaded.c", "-pthread"))
    assert result["accepted"] > 990


def test_edges_past_65536_are_told_apart(tmp_path):
    # Each `if` is two edges, and the last ones guard the crash.
    filler = "".join(f"void f{i}(int x) {{" + "if (x) s++;" * 200 + "}\n" for i in range(170))
    (tmp_path / "large.c").write_text("#include <stdlib.h>\nint s;\n" + filler + """
        int LLVMFuzzerTestOneInput(const unsigned char *d, size_t n) {
            if (n > 2 && d[0] * 3 == 'a' * 3 && d[1] * 5 == 'b' * 5 && d[2] * 7 == 'c' * 7) abort();
            return 0;
        }""")
    # Plain clang, and so no twin: only coverage can lead the way.
    run("clang", "-c", "-fsanitize-coverage=inline-8bit-counters", "large.c", cwd=tmp_path)
    harrier("cc", "large.o", "-o", "large", cwd=tmp_path)
    result = fuzz(tmp_path / "out", *UNTIL_FOUND, "--", tmp_path / "large", status=1)
    assert result["edges"] > 65_536


def test_a_harness_alone_replays_files_and_standard_input(fuzz_target, tmp_path):
    target, environment = fuzz_target("troubles.c"), {"FUZZ_TROUBLES": "null"}
    files = write_files(tmp_path / "files", b"odd", b"null")
    run(target, files / "0", env=environment)
    run(target, files / "0", files / "1", env=environment, status=77)
    run(target, input=b"null", env=environment, status=-11)
