/* The main of a harness. Under the engine it runs batches; alone it replays files. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
OPTIONAL int LLVMFuzzerInitialize(int *argc, char ***argv);
OPTIONAL void __msan_unpoison_param(size_t count);

const char harrier_harness_mark[] = MARK_PREFIX HARNESS_MARK;

static int argument_count;
static char **arguments;

static void initialize(void) {
    if (__msan_unpoison_param) __msan_unpoison_param(2);
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argument_count, &arguments);
}

/* A block of exactly the input's size, so that a sanitizer sees a read past its end. */
static uint8_t *exact_copy(const void *data, size_t size) {
    uint8_t *copy = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    if (!copy) abort();
    return memcpy(copy, data, size);
}

static int call_harness(const uint8_t *data, size_t size) {
    if (__msan_unpoison_param) __msan_unpoison_param(2);
    return LLVMFuzzerTestOneInput(data, size);
}

static void run_batch(const struct orders *orders, struct results *results) {
    bool room = true;
    for (uint32_t slot = 0; room && slot < orders->count; slot++) {
        struct span input = orders->inputs[slot];
        uint8_t *copy = exact_copy(orders->data + input.start, input.size);
        harrier_begin_run(slot, copy);
        if (call_harness(copy, input.size) == -1)
            harrier_run_flags |= RESULT_REJECTED | RESULT_DISCARDED;
        room = harrier_end_run();
        free(copy);
        results->done = slot + 1;
    }
    fflush(stdout);
    results->inline_edges = harrier_inline_edges();
}

static int serve(void) {
    const struct orders *orders = harrier_orders;
    if (orders->late_initialize)
        harrier_initialise_worker = initialize;
    else
        initialize();
    harrier_prepare_runs();
    harrier_serve(HAS_HARNESS);
    for (;; harrier_next_run()) {
        /* Earlier orders may have left counts, if they asked for no coverage. */
        if (orders->coverage != WANT_NO_COVERAGE) harrier_clear_coverage();
        run_batch(orders, harrier_results);
        if (orders->one_run) break;
    }
    if (!orders->run_exit_hooks) _Exit(0);
    return 0;
}

static bool replay_stream(FILE *stream) {
    char *data = NULL;
    size_t size = 0;
    for (size_t capacity = 1 << 16; !feof(stream) && !ferror(stream); capacity *= 2) {
        char *larger = realloc(data, capacity);
        if (!larger) abort();
        data = larger;
        size += fread(data + size, 1, capacity - size, stream);
    }
    uint8_t *copy = exact_copy(data ? data : "", size);
    free(data);
    if (!ferror(stream)) call_harness(copy, size);
    free(copy);
    return !ferror(stream);
}

static bool replay_file(const char *path) {
    FILE *file = fopen(path, "rb");
    bool ok = file && replay_stream(file);
    if (!ok) fprintf(stderr, "cannot read %s: %s\n", path, strerror(errno));
    if (file) fclose(file);
    return ok;
}

static int is_visible_file(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

/* A folder stands for its files, in the order of their names. */
static bool replay_path(const char *path) {
    static struct dirent **entries;
    static char *file;
    int count = scandir(path, &entries, is_visible_file, alphasort);
    if (count < 0) return replay_file(path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (asprintf(&file, "%s/%s", path, entries[i]->d_name) < 0) abort();
        ok &= replay_file(file);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static int replay(void) {
    initialize();
    bool ok = true, named = false;
    for (int i = 1; i < argument_count; i++) {
        /* Flags are the harness's own, or were meant for libFuzzer. */
        if (arguments[i][0] == '-') continue;
        named = true;
        ok &= replay_path(arguments[i]);
    }
    if (!named) ok = replay_stream(stdin);
    return ok ? 0 : 2;
}

EXPORTED int main(int argc, char **argv) {
    argument_count = argc;
    arguments = argv;
    return harrier_attach() && *(const volatile char *)harrier_harness_mark ? serve() : replay();
}
