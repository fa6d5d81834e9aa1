/* Code and bugs that only one input each reaches: sixteen hexadecimal digits, which scramble to the
 * lock's number. No fuzzer finds them, so one that has them was told. tests/cli/locks.py has them.
 */
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { DIGITS = 16, FIRST_KEY = 10, FIRST_BUG = 20, HANG = 30 };

static volatile int sink;

#define KEY(number)                                                                                \
    if (lock == FIRST_KEY + (number)) sink = (number)
#define BUG(number)                                                                                \
    __attribute__((noinline)) static void bug_##number(void) {                                     \
        sink = (number);                                                                           \
        abort();                                                                                   \
    }

BUG(0)
BUG(1)
BUG(2)
BUG(3)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size != DIGITS) return 0;
    uint64_t lock = 0;
    for (size_t i = 0; i < DIGITS; i++) lock = lock * 16 + data[i] % 16U + data[i] / 64U * 9;
    lock *= 0x9e3779b97f4a7c15U;
    lock ^= lock >> 32;
    lock *= 0x9e3779b97f4a7c15U;
    KEY(0);
    KEY(1);
    KEY(2);
    KEY(3);
    KEY(4);
    KEY(5);
    if (lock == FIRST_BUG) bug_0();
    if (lock == FIRST_BUG + 1) bug_1();
    if (lock == FIRST_BUG + 2) bug_2();
    if (lock == FIRST_BUG + 3) bug_3();
    if (lock == HANG)
        for (;;) sink = 0;
    return 0;
}
