"""What harnesses and the programs around them do besides defining LLVMFuzzerTestOneInput."""
import os
import random

import pytest
from fuzzing import fuzz, write_files
from support import harrier, run

PRELUDE = """
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#define HARNESS int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
#define PLANTED __attribute__((noinline))
"""
BUG = "PLANTED void parse(const uint8_t *data, size_t size) { if (size && *data == 33) abort(); }\n"
HARNESS = BUG + "HARNESS { parse(data, size); return 0; }"


@pytest.fixture
def cc(tmp_path, monkeypatch):
    """Writes the sources, and then calls `harrier cc`."""
    monkeypatch.chdir(tmp_path)

    def cc(words, **sources):
        for name, text in sources.items():
            (tmp_path / f"{name}.c").write_text(PRELUDE + text)
        harrier("cc", "-O1", *words.split())

    return cc


def culprits(tmp_path, *seeds, runs=1, status=1):
    result = fuzz(tmp_path / "out", "-i", write_files(tmp_path / "seeds", *seeds), "--runs", runs,
                  "--max-findings", 1, "--no-learning", "--", "./a.out", status=status)
    return [finding["function"] for finding in result["findings"]]


@pytest.mark.parametrize("other, flags", [
    ("-Dweakly=__attribute__((weak)) -c tool.c -o other", ""),
    ("-Dweakly= -shared -fPIC tool.c -o other", ""),
    ("-Dweakly= -c tool.c -o other", "-fsanitize=fuzzer"),
    ("archive", "-fsanitize=fuzzer"),
    ("archive", "-fsanitize=fuzzer -fuse-ld=lld"),
])
def test_the_harness_is_run_and_not_another_main(cc, tmp_path, other, flags):
    (tmp_path / "tool.c").write_text("weakly int main(void) { return 0; }")
    if other == "archive":
        run("clang", "-Dweakly=", "-c", "tool.c")
        run("ar", "rc", "other", "tool.o")
    else:
        run("clang", *other.split())
    cc(f"{flags} harness.c {tmp_path}/other", harness=HARNESS)
    assert culprits(tmp_path, b"!") == ["parse"]


def test_a_program_without_a_harness_keeps_its_main(cc):
    cc("-fsanitize=fuzzer tool.c", tool="int main(void) { return 5; }")
    run("./a.out", "-runs=1", status=5)


def test_a_harness_that_main_never_enters_is_no_pass(cc, tmp_path):
    cc("both.c", both=HARNESS + """
        int main(int argc, char **argv) {
            return argc > 1 ? LLVMFuzzerTestOneInput((const uint8_t *)"", 0) : 0;
        }""")
    write_files(tmp_path / "seeds", b"fine")
    for command in ["fuzz", "--runs", 20], ["triage"]:
        start = [*command, "-i", "seeds", "-o", command[0], "--", "./a.out"]
        assert b"never called its LLVMFuzzerTestOneInput" in harrier(*start, status=4).stderr
        harrier(*start, "@@")


def test_a_main_that_calls_the_driver(cc, tmp_path):
    cc("driver.c", driver=BUG + """
        int LLVMFuzzerRunDriver(int *, char ***, int (*)(const uint8_t *, size_t));
        static int ready;
        static int one(const uint8_t *data, size_t size) { if (ready) parse(data, size); return 0; }
        int main(int argc, char **argv) { ready = 1; LLVMFuzzerRunDriver(&argc, &argv, one); }""")
    assert culprits(tmp_path, b"!") == ["parse"]
    run("./a.out", "-runs=0", "seeds", status=77)


def test_what_initialisation_sets_up_does_not_hold_for_the_engine(cc, tmp_path):
    cc("harness.c", harness=HARNESS + """
        #include <signal.h>
        #include <sys/resource.h>
        #include <unistd.h>
        int LLVMFuzzerInitialize(int *argc, char ***argv) {
            struct rlimit limit;
            getrlimit(RLIMIT_FSIZE, &limit);
            limit.rlim_cur = 0;
            signal(SIGCHLD, SIG_IGN);
            return setrlimit(RLIMIT_FSIZE, &limit) | chdir("/");
        }""")
    write_files(tmp_path / "seeds", b"!")
    run("./a.out", "-runs=0", "-exact_artifact_path=bad", "seeds", status=77)
    assert (tmp_path / "bad").read_bytes() == b"!"


@pytest.mark.parametrize("size", [64, 100])
def test_a_write_to_the_input_is_traced_to_the_writer(cc, tmp_path, size):
    cc("harness.c", harness="""
        PLANTED void cut(char *text, size_t size) { if (size > 50) text[size - 1] = 0; }
        HARNESS { cut((char *)data, size); return 0; }""")
    assert culprits(tmp_path, b"x" * size) == ["cut"]
    assert b"libFuzzer: overwrites-const-input" in run("./a.out", "seeds/0", status=77).stderr


@pytest.mark.parametrize("flags, allocator", [
    ("-Wl,--wrap=malloc", "void *__wrap_malloc(size_t size) { return NULL; }"),
    ("", """void *__libc_malloc(size_t);
            volatile int failing;
            int LLVMFuzzerInitialize(void) { return failing = 1; }
            void *malloc(size_t size) { return failing ? NULL : __libc_malloc(size); }"""),
], ids=["wrapped", "replaced"])
def test_the_runtime_does_not_need_the_targets_malloc(cc, tmp_path, flags, allocator):
    cc(f"{flags} harness.c", harness=HARNESS + allocator + """
        size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size) { return size / 2; }""")
    assert culprits(tmp_path, b"fine", b"!") == ["parse"]
    run("./a.out", "seeds/0")


def test_a_library_that_is_closed_after_each_input_guides_the_campaign(cc, tmp_path):
    cc("-shared -fPIC plugin.c -o plugin.so", plugin="""
        static int calls;
        PLANTED void deep(void) { abort(); }
        void parse(const uint8_t *data, size_t size) {
            if (calls++) abort(); /* it is really unloaded */
            for (size_t i = 0; i < size && data[i] % 16 == i + 3; i++) {
                if (i == 0) calls += 2;
                if (i == 3) deep();
            }
        }""")
    cc(f'-DPLUGIN="{tmp_path}/plugin.so" harness.c', harness="""
        HARNESS {
            void *plugin = dlopen(PLUGIN, RTLD_NOW);
            ((void (*)(const uint8_t *, size_t))dlsym(plugin, "parse"))(data, size);
            return dlclose(plugin);
        }""")
    assert culprits(tmp_path, b"\3\4\5x", runs=100_000) == ["deep"]
    assert len(list((tmp_path / "out/corpus").iterdir())) > 1


def test_a_parser_that_is_chosen_by_the_extension(cc, tmp_path):
    cc("tool.c", tool=BUG + """
        #include <stdio.h>
        int main(int argc, char **argv) {
            const char *dot = strrchr(argv[1], '.');
            if (!dot || strcmp(dot, ".ini") != 0) return 1;
            uint8_t first = (uint8_t)getc(fopen(argv[1], "rb"));
            parse(&first, 1);
        }""")
    (tmp_path / "seeds").mkdir()
    for name, text in ("a.ini", "a"), ("b.ini", "!"), ("README.md", "c"), ("plain", "d"):
        (tmp_path / "seeds" / name).write_text(text)
    ending = ["--runs", 10, "--", "./a.out", "@@"]
    [finding] = fuzz(tmp_path / "out", "-i", "seeds", *ending, status=1)["findings"]
    run("sh", "-c", finding["command"], status=134, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert fuzz(tmp_path / "out", *ending, status=1)["accepted"]
    harrier("triage", "-i", "seeds/b.ini", "-o", "sorted", "--", "./a.out", "@@", status=1)
    harrier("triage", "-i", "seeds", "-o", "other", "--extension", ".x", "--", "./a.out", "@@")
    for name in "a.md", "b.md":
        (tmp_path / "seeds" / name).write_text("text")
    for command in ["triage"], ["fuzz", "--runs", 10]:
        done = harrier(*command, "-i", "seeds", "-o", command[0], "--", "./a.out", "@@", status=4)
        assert b"the target goes by the extension" in done.stderr


def test_a_thread_that_a_constructor_starts_serves_every_input(cc, tmp_path):
    cc("harness.c", harness=BUG + """
        #include <pthread.h>
        #include <unistd.h>
        static int requests[2], replies[2];
        static void *serve(void *unused) {
            for (uint8_t byte; read(requests[0], &byte, 1) == 1; write(replies[1], "", 1))
                parse(&byte, 1);
            return unused;
        }
        __attribute__((constructor)) static void start(void) {
            pthread_t thread;
            if (!pipe(requests) && !pipe(replies)) pthread_create(&thread, NULL, serve, NULL);
        }
        HARNESS {
            char reply;
            return size && write(requests[1], data, 1) == 1 && read(replies[0], &reply, 1) != 1;
        }""")
    assert culprits(tmp_path, b"a", b"b", b"!!") == ["parse"]


def test_the_harnesss_own_sanitizer_options_hold_and_one_block_has_a_limit(cc, tmp_path):
    cc("-fsanitize=address harness.c", harness="""
        const char *__asan_default_options(void) { return "detect_leaks=0"; }
        static void *volatile block;
        PLANTED void reserve(size_t size) { block = malloc(size); block = NULL; }
        HARNESS { reserve(size == 5 ? 150 << 20 : 9); return 0; }""")
    result = fuzz(tmp_path / "out", "-i", write_files(tmp_path / "seeds", b"leak", b"large"),
                  "--runs", 1, "-m", 120, "--", "./a.out", status=1)
    assert [finding["class"] for finding in result["findings"]] == ["out-of-memory"]


def test_unsigned_overflow_that_is_recoverable_is_no_finding(cc, tmp_path):
    cc("-fsanitize=unsigned-integer-overflow,shift -fno-sanitize-recover=shift h.c", h="""
        static volatile unsigned sum = -1, mask;
        PLANTED void wrap(size_t size) { sum = sum + 2; }
        PLANTED void widen(size_t size) { mask = 1U << size; }
        HARNESS { wrap(size), widen(size); return 0; }""")
    assert culprits(tmp_path, b"short", b"long" * 10) == ["widen"]


def test_tsan_sees_the_programs_races_and_none_on_the_counters(cc, tmp_path):
    cc("-fsanitize=thread harness.c", harness="""
        #include <pthread.h>
        static volatile int shared;
        PLANTED void *work(void *racy) { if (racy) shared++; return NULL; }
        HARNESS {
            pthread_t threads[2];
            void *racy = size == 1 && *data == 33 ? threads : NULL;
            for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, racy);
            for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
            return 0;
        }""")
    inputs = write_files(tmp_path / "in", b"calm", b"!")
    assert b"data race" not in run("setarch", "-R", "./a.out", inputs / "0").stderr
    assert b"data race" in run("setarch", "-R", "./a.out", inputs / "1", status=66).stderr


def test_a_static_program_has_a_twin(cc, tmp_path):
    cc("-static harness.c -lm", harness="""
        PLANTED void open_sesame(void) { abort(); }
        HARNESS {
            uint64_t magic;
            if (size >= 8 && (memcpy(&magic, data, 8), magic == 0x91c2e5a7b3f40d68)) open_sesame();
            return 0;
        }""")
    assert culprits(tmp_path, b"12345678", runs=20_000) == ["open_sesame"]


PROVIDER = r"""
#include <cstdio>
#include <fuzzer/FuzzedDataProvider.h>
enum class Colour { red, green, blue, kMaxValue = blue };
template <typename T> void show(const T &bytes) {
    for (auto byte : bytes) std::printf("%02x", byte & 0xff);
    std::puts("");
}
int main() {
    for (uint8_t size, data[256]; std::fread(&size, 1, 1, stdin);) {
        FuzzedDataProvider in(data, std::fread(data, 1, size, stdin));
        const int primes[] = {2, 3, 5, 7, 11};
        long long numbers[] = {in.ConsumeIntegral<int8_t>(), in.ConsumeIntegral<int64_t>(),
            in.ConsumeIntegralInRange(-300, 70000), in.ConsumeIntegralInRange(4, 4),
            in.ConsumeBool(), (int)in.ConsumeEnum<Colour>(), in.PickValueInArray(primes),
            in.PickValueInArray({8, 9})};
        for (long long number : numbers) std::printf("%lld ", number);
        double reals[] = {in.ConsumeFloatingPoint<float>(), in.ConsumeFloatingPoint<double>(),
            in.ConsumeFloatingPointInRange(-1.5, 9.0), in.ConsumeProbability<float>()};
        for (double real : reals) std::printf("%a ", real);
        show(in.ConsumeRandomLengthString(5)), show(in.ConsumeBytes<char>(3));
        show(in.ConsumeBytesWithTerminator<uint8_t>(2, 9)), show(in.ConsumeBytesAsString(2));
        show(in.ConsumeRandomLengthString()), show(in.ConsumeRemainingBytesAsString());
    }
}"""


def test_gccs_data_provider_splits_inputs_as_llvms_does(tmp_path):
    source = tmp_path / "split.cc"
    source.write_text(PROVIDER)
    text = harrier("c++", "-std=c++11", "-E", source,
                   env={**os.environ, "HARRIER_CXX": "g++"}).stdout
    run("g++", "-std=c++11", "-xc++-cpp-output", "-", "-o", tmp_path / "ours", input=text)
    run("clang++", source, "-o", tmp_path / "llvms")
    chance = random.Random(1)
    often_backslash = [*range(256), *b"\\" * 100]
    inputs = b"".join(bytes([size, *chance.choices(often_backslash, k=size)])
                      for size in [*range(100)] * 3)
    ours, llvms = (run(tmp_path / name, input=inputs).stdout for name in ("ours", "llvms"))
    assert ours == llvms and ours.count(b"\n") == 300 * 6
