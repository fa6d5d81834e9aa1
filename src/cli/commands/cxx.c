#include "cli/compile.h"

static int run(struct cli_call *call) { return cli_compile(call, CC_CXX); }

const struct cli_command cxx_command = {
    .name = "c++",
    .summary = "Compile and link C++ for fuzzing",
    .usage = "COMPILER-ARGS...",
    .description =
        "As `harrier cc`, for C++; it works as CXX. The compiler is clang++, or else g++; the\n"
        "variable HARRIER_CXX names another. harrier-c++ is the same command in one word.\n",
    .examples = "harrier c++ -O2 -fsanitize=address harness.cc parser.cc -o parser.fuzz\n"
                "cmake -B fuzz -DCMAKE_C_COMPILER=harrier-cc -DCMAKE_CXX_COMPILER=harrier-c++\n",
    .operand = "FILE",
    .least_operands = 1,
    .verbatim = true,
    .section = SECTION_FUZZ,
    .run = run,
};
