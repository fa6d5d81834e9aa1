#include "exec/harness_edges.h"

#include "base/file.h"
#include "unit.h"

/* At -O0, a function has a counter for its entry and one for each arm of an `if`. */
static const char SOURCE[] =
    "int a(int x) { if (x) x++; else x--; return x; }\n"
    "int LLVMFuzzerTestOneInput(int x) { if (x) a(1); else a(2); return 0; }\n"
    "int b(int x) { if (x) x++; else x--; return x; }\n";

TEST(the_harness_has_its_own_counters_after_those_of_libraries) {
#ifndef __x86_64__
    skip();
#endif
    enum { OF_LIBRARIES = 100, EACH = 3 };
    harrier_error err;
    char *folder = folder_make_temporary(&err), *source = path_join(folder, "a.c");
    char *program = path_join(folder, "a.so");
    char *command =
        mem_format("clang -O0 -shared -fPIC -fsanitize-coverage=inline-8bit-counters '%s' -o '%s'",
                   source, program);
    assert_true(file_write(source, bytes_of(SOURCE), &err));
    assert_int_equal(system(command), 0); // NOLINT: the command is the test's own
    struct exec_facts facts = {
        .program = program, .edge_count = OF_LIBRARIES + 3 * EACH, .harness = true};
    struct range edges = harness_edges(&facts);
    assert_int_equal(edges.start, OF_LIBRARIES + EACH);
    assert_in_range(edges.end, OF_LIBRARIES + 2 * EACH, OF_LIBRARIES + 2 * EACH + 1);
    facts.edges_hashed = true;
    assert_int_equal(harness_edges(&facts).end, 0);
    assert_true(path_remove(folder, &err));
    free(command);
    free(program);
    free(source);
    free(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_harness_has_its_own_counters_after_those_of_libraries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
