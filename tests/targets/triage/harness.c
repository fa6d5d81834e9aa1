/* A harness with a few paths for `cmin`, and bugs that only a harness can have. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN
static volatile int sink, armed;

static void quit(void) { exit(3); }

static void fire(void) {
    if (armed) *(volatile int *)(size_t)(armed - 1) = 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    if (memchr(data, 'a', size)) sink = 1;
    if (memchr(data, 'b', size)) sink = 2;
    if (memchr(data, 'c', size)) sink = 3;
    if (data[0] == '!') abort();
    if (data[0] == 'Q') quit();
    if (data[0] == '+') armed = 1;
    if (data[0] == '*') fire();
    while (data[0] == '~') sink++;
    return data[0] == '-' ? -1 : 0;
}
// NOLINTEND
