"""What a campaign promises of its seeds, its stages and its exit status."""
import functools
import json
import struct
import zlib

import pytest
from fuzzing import corpus, fuzz, minimised, write_files
from support import TARGETS, harrier

LISTS = ("-g", TARGETS / "fuzz/lists.bnf")


def build(folder, source, *flags):
    harrier("cc", "-O1", *flags, "-xc", "-", "-o", folder / "target", input=f"""
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        {source}""".encode())
    return folder / "target"


def harness(body):
    return f"int LLVMFuzzerTestOneInput(const char *data, size_t size) {{ {body} return 0; }}"


@pytest.mark.parametrize("limit", [(), ("--max-len", 10)])
def test_a_seed_is_run_whole(tmp_path, limit):
    target = build(tmp_path, harness("if (size && data[size - 1] == '!') abort();"))
    seeds = write_files(tmp_path / "seeds", bytes(1 << 20) + b"!")
    result = fuzz(tmp_path / "out", "-i", seeds, *limit, "--runs", 1, "--", target, status=1)
    assert len(result["findings"]) == 1


def test_seeds_left_unrun_are_no_clean_result(tmp_path):
    target = build(tmp_path, harness("if (size == 4) usleep(400000);"))
    seeds = write_files(tmp_path / "seeds", *(b"%04d" % number for number in range(40)))
    done = harrier("fuzz", "-i", seeds, "-o", tmp_path / "out", "--time", 1.5, "-t", 30, "--",
                   target, status=4)
    assert b"of 40 seeds" in done.stderr and b"more --time" in done.stderr
    assert b"No findings" not in done.stdout


def test_a_seed_over_the_limit_is_no_clean_result(fuzz_target, tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(65 << 20)
    done = harrier("fuzz", "-i", tmp_path / "huge", "-o", tmp_path / "out", "--runs", 10, "--",
                   fuzz_target("lists.c"), status=4)
    assert b"over 64 MiB" in done.stderr


def test_code_beyond_the_limit_of_coverage_is_no_clean_result(tmp_path):
    target = build(tmp_path, """
        void __sanitizer_cov_8bit_counters_init(char *start, char *end);
        static char counters[5 << 20];
        __attribute__((constructor)) static void add_module(void) {
            __sanitizer_cov_8bit_counters_init(counters, counters + sizeof counters);
        }""" + harness(""))
    done = harrier("fuzz", "-o", tmp_path / "out", "--runs", 10, "--", target, status=4)
    assert b"gave no coverage" in done.stderr


def test_extra_counters_guide_the_campaign(tmp_path):
    target = build(tmp_path, """
        __attribute__((used, section("__libfuzzer_extra_counters"))) static char lengths[40];
        """ + harness("lengths[size % 40] = 1;"))
    fuzz(tmp_path / "out", "--runs", 20_000, "--", target)
    assert len({len(text) % 40 for text in corpus(tmp_path / "out").values()}) == 40


def test_an_edited_grammar_is_never_overwritten(fuzz_target, tmp_path):
    arguments = ("--runs", 60_000, "--", fuzz_target("lists.c"))
    fuzz(tmp_path, *arguments)
    grammar = tmp_path / "grammar.bnf"
    edited = grammar.read_bytes() + b'mine ::= "7" ;\n'
    grammar.write_bytes(edited)
    fuzz(tmp_path, *arguments)
    assert grammar.read_bytes() == edited


def test_each_stage_has_its_share_and_no_generation_only_mutates(fuzz_target, tmp_path):
    seeds = write_files(tmp_path / "seeds", b"[1,yes]")
    arguments = (*LISTS, "-i", seeds, "--runs", 20_000, "--", fuzz_target("lists.c"))
    usual = fuzz(tmp_path / "usual", *arguments)
    stages = usual["stages"]
    assert sum(stage["runs"] for stage in stages.values()) == usual["runs"]
    assert sum(stage["share"] for stage in stages.values()) == pytest.approx(1, abs=0.02)
    assert {"generate", "study"} <= set(stages)
    mutating = fuzz(tmp_path / "mutating", "--no-generation", *arguments)["stages"]
    assert "trees" in mutating and not {"generate", "study", "nests"} & set(mutating)


def polynomial_hash(data):
    return functools.reduce(lambda state, byte: (state * 31 + byte) % 2**32, data, 7)


@pytest.mark.parametrize("name, checksum",
                         [("crc", zlib.crc32), ("adler", zlib.adler32), ("hash", polynomial_hash)])
def test_sizes_counts_checksums_and_streams_are_kept_right(tmp_path, name, checksum):
    harrier("cc", "-O1", f"-DCHECKSUM={name}", TARGETS / "fuzz/container.c", "-lz", "-o",
            tmp_path / "target")
    chunks = [(b"NAME", b"a short name"), (b"PACK", zlib.compress(b"some ordinary text")),
              (b"NOTE", b"the last chunk")]
    body = b"".join(tag + struct.pack("<I", len(payload)) + payload +
                    struct.pack("<I", checksum(payload)) for tag, payload in chunks)
    seeds = write_files(tmp_path / "seeds", b"BOX\1" + struct.pack("<IH", 10 + len(body), 3) + body)
    result = fuzz(tmp_path / "out", "-i", seeds, "--runs", 400_000, "--max-findings", 4, "--",
                  tmp_path / "target", status=1)
    assert {each["function"] for each in result["findings"]} == {
        "long_name", "magic_name", "inside_stream", "third_name"}


def test_two_tables_are_matched_in_turn_with_no_edge_between(tmp_path):
    rows = ", ".join(f"{{{0x51a2b3c4 * n % 2**32}u, {0x9e3779b1 * n % 2**32}u}}"
                     for n in range(1, 41))
    target = build(tmp_path, f"static const unsigned rows[][2] = {{{rows}}};" + harness("""
        unsigned words[2];
        if (size != sizeof words) return 0;
        memcpy(words, data, size);
        volatile int found = 0;
        for (int i = 0; i < 40; i++) found += i * (words[0] == rows[i][0]);
        volatile int both = words[1] == rows[found][1];
        int row = both * found;
        if (row * 3 % 7 + row * 5 % 11 * 8 == 29 * 3 % 7 + 29 * 5 % 11 * 8) abort();
        """))
    seeds = write_files(tmp_path / "seeds", b"\1bcdefgh")
    fuzz(tmp_path / "out", "-i", seeds, "--runs", 200_000, "--max-findings", 1, "--", target,
         status=1)


def test_length_grows_when_the_target_asks_for_it(tmp_path):
    target = build(tmp_path, harness("if (size > 20000 && data[19000] == 'x') abort();"))
    fuzz(tmp_path / "out", "--runs", 50_000, "--max-findings", 1, "--", target, status=1)


SILENT_BUGS = {  # None of them changes a path, or crashes without the sanitizer.
    "value": "if (size) sink = block[(data[0] == 77) * 16];",
    "length": "sink = block[(size == 61) * 16];",
    "path": "if (size > 4 && !memcmp(data, \"gone\", 4)) free(block), sink = *block, block = 0;",
    "leak": "if (size > 4 && !memcmp(data, \"lose\", 4)) block = 0;",
}


@pytest.mark.parametrize("bug", SILENT_BUGS)
def test_exploring_without_the_sanitizer_loses_no_bug(tmp_path, bug):
    target = build(tmp_path, "volatile char sink;" + harness(
        f"char *volatile block = calloc(16, 1); {SILENT_BUGS[bug]} free(block);"),
        "-fsanitize=address")
    result = fuzz(tmp_path / "out", "--time", 100, "--max-findings", 1, "--", target, status=1)
    assert result["stages"]["sanitize"]["runs"]


def test_every_new_count_reaches_the_sanitizer_however_slow_the_runs(tmp_path):
    target = build(tmp_path, f"""
        #include <stdio.h>
        __attribute__((used, section("__libfuzzer_extra_counters"))) static char counts[64];
        static void note(const char *path, unsigned feature) {{
            FILE *file = fopen(path, "a");
            fprintf(file, "%u ", feature);
            fclose(file);
        }}
        #if __has_feature(address_sanitizer)
        #define NOTE(feature) note("{tmp_path}/sanitized", feature)
        #elif __OPTIMIZE__
        #define NOTE(feature) note("{tmp_path}/plain", feature)
        #else
        #define NOTE(feature)
        #endif
        """ + harness("""
        static const char buckets[] = {1, 2, 3, 4, 8, 16, 32, 128};
        unsigned feature = size ? (data[0] * 31u + data[size / 2] * 7u + size) % 512 : 0;
        counts[feature / 8] = buckets[feature % 8];
        NOTE(feature);
        usleep(250);"""), "-fsanitize=address")
    fuzz(tmp_path / "out", "--no-learning", "--runs", 2500, "--time", 100, "--", target)
    plain, sanitized = (set((tmp_path / name).read_text().split())
                        for name in ("plain", "sanitized"))
    assert len(plain) > 200 and plain <= sanitized


@pytest.mark.parametrize("change", ["rebuilt", "added"])
def test_a_stored_input_that_this_build_has_not_passed_gets_the_sanitizer(tmp_path, change):
    def build_with_room(room):
        return build(tmp_path, "volatile char sink;" + harness(f"""
            char *volatile block = calloc({room}, 1);
            unsigned hash = 7;
            for (size_t i = 0; i < size; i++) hash = hash * 31 + (unsigned char)data[i];
            sink = block[!(hash * 3 - {polynomial_hash(b"one too many") * 3 % 2**32}u) * 16];
            free(block);"""), "-fsanitize=address")

    arguments = ("--no-learning", "--runs", 200, "--time", 100, "--", tmp_path / "target")
    stored = tmp_path / "out/corpus"
    build_with_room(17 if change == "rebuilt" else 16)
    if change == "rebuilt":
        stored.parent.mkdir()
        write_files(stored, b"one too many")
    fuzz(tmp_path / "out", *arguments)
    if change == "rebuilt":
        build_with_room(16)
    else:
        (stored / "added").write_bytes(b"one too many")
    result = fuzz(tmp_path / "out", *arguments, status=1)
    assert [each["kind"] for each in result["findings"]] == ["heap-buffer-overflow"]


def test_stored_inputs_that_were_put_off_are_still_run(tmp_path):
    target = build(tmp_path, harness("""
        if (size == 2000 && data[1999] == 's') usleep(260000);
        if (size == 3000 && data[2999] == 'x') abort();"""))
    (tmp_path / "out").mkdir()
    write_files(tmp_path / "out/corpus", *(b"%1999ds" % number for number in range(16)),
                b"x" * 3000)
    result = fuzz(tmp_path / "out", "--time", 100, "-t", 30, "--max-findings", 1, "--", target,
                  status=1)
    assert result["stages"]["resume"]["runs"] == 1


def test_a_plain_build_that_behaves_otherwise_is_given_up(tmp_path):
    target = build(tmp_path, harness("""
        #if !__has_feature(address_sanitizer)
        if (size) abort();
        #endif
        if (size > 5 && data[0] == 'd' && data[2] == 'e' && data[4] == 'p') abort();
        """), "-fsanitize=address")
    done = harrier("fuzz", "-o", tmp_path / "out", "--seed", 1, "--time", 100, "--max-findings", 1,
                   "--", target, status=1)
    assert b"with the sanitized build alone" in done.stderr
    [found] = (tmp_path / "out").glob("findings/*/input")
    assert found.read_bytes()[:5:2] == b"dep"


def test_a_resumed_campaign_goes_on_from_its_state(fuzz_target, tmp_path):
    def picks():
        inputs = json.loads((tmp_path / "state.json").read_text())["inputs"]
        return sum(record[0] for record in inputs.values())

    arguments = ("--no-learning", "--", fuzz_target("lists.c"))
    fuzz(tmp_path, "--runs", 40_000, *arguments)
    before = picks()
    fuzz(tmp_path, "--runs", 1000, *arguments)
    assert picks() > before / 4 > 1000 / 16
    (tmp_path / "state.json").write_text("{")
    done = harrier("fuzz", "-o", tmp_path, "--runs", 1000, *arguments)
    assert b"without the saved state" in done.stderr


def test_a_slow_input_that_breaks_an_exit_handler_is_found(tmp_path):
    target = build(tmp_path, """
        static int broken;
        __attribute__((destructor)) static void finish(void) { if (broken) abort(); }
        """ + harness("usleep(200); if (size == 6 && !memcmp(data, \"poison\", 6)) broken = 1;"))
    result = fuzz(tmp_path / "out", "-i", write_files(tmp_path / "seeds", b"poison"), "--time", 120,
                  "--max-findings", 1, "--", target, status=1)
    assert minimised(tmp_path / "out", result["findings"][0]) == b"poison"
