#include "cli/compile.h"

static int run(struct cli_call *call) { return cli_compile(call, CC_C); }

const struct cli_command cc_command = {
    .name = "cc",
    .summary = "Compile and link C for fuzzing",
    .usage = "COMPILER-ARGS...",
    .description =
        "Takes a compiler's arguments, and works as CC. It adds coverage counters and Harrier's\n"
        "runtime, and hides a second, traced build inside the result. A program may have a main\n"
        "function, or LLVMFuzzerTestOneInput. Choose sanitizers with the usual flags.\n"
        "\n"
        "The compiler is clang, or else gcc; the variable HARRIER_CC names another. The exit\n"
        "status is the compiler's. harrier-cc is the same command in one word.\n",
    .examples = "harrier cc -O2 -fsanitize=address harness.c parser.c -o parser.fuzz\n"
                "./configure CC=harrier-cc && make\n",
    .operand = "FILE",
    .least_operands = 1,
    .verbatim = true,
    .section = SECTION_FUZZ,
    .run = run,
};
