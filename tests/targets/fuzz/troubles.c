/* Each way in which a run can go wrong, behind a word. FUZZ_TROUBLES lists those that are on. */
#include <unistd.h>

#include "harness.h"

static const char *enabled;
static void *volatile kept;
static volatile int sink;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    enabled = getenv("FUZZ_TROUBLES");
    if (!enabled) enabled = "";
    if (strstr(enabled, "startup")) abort();
    return 0;
}

PLANTED void write_to_null(void) { *(volatile int *)kept = 1; }
PLANTED void spin(void) {
    for (;;) sink++;
}
PLANTED void give_up(void) { exit(3); }
PLANTED void go_off(void) { abort(); }

PLANTED void lose_memory(void) {
    for (int i = 0; i < 4; i++) kept = malloc(64);
    kept = NULL;
}

PLANTED void hoard(void) {
    enum { BLOCK = 1 << 20 };
    while ((kept = malloc(BLOCK))) memset(kept, 1, BLOCK);
}

PLANTED void read_uninitialised(void) {
    int *volatile fresh = malloc(sizeof *fresh);
    if (fresh && *fresh) sink++; // NOLINT(clang-analyzer-core.uninitialized.Branch)
    free(fresh);
}

PLANTED void overflow_integer(size_t size) { sink = (int)size + 0x7fffffff; }
PLANTED void read_past_end(const uint8_t *data, size_t size) { sink = data[size]; }

static bool asks(const uint8_t *data, size_t size, const char *trouble) {
    return strstr(enabled, trouble) && begins(data, size, trouble);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool armed;
    if (asks(data, size, "null")) write_to_null();
    if (asks(data, size, "hang")) spin();
    if (asks(data, size, "exit")) give_up();
    if (asks(data, size, "leak")) lose_memory();
    if (asks(data, size, "hoard")) hoard();
    if (asks(data, size, "uninit")) read_uninitialised();
    if (asks(data, size, "signed")) overflow_integer(size);
    if (asks(data, size, "overread")) read_past_end(data, size);
    if (asks(data, size, "arm")) armed = true;
    if (asks(data, size, "fire") && armed) go_off();
    if (asks(data, size, "fork") && fork() == 0)
        for (;;) pause();
    if (asks(data, size, "discard")) return -1;
    if (size % 2 && harrier_reject) harrier_reject();
    return 0;
}
