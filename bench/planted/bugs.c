/* Built by the plain compiler, so that no coverage tells a fuzzer that it is getting closer. ASan
 * sees the overflows all the same, in memset; without ASan the bugs abort. */
#include "bugs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUGS
#define BUGS "*F*W*I*b"
#endif

enum { DEEPEST = 255 };

static const char *const patterns[] = {BUGS, NULL};
static char path[DEEPEST + 1];
static volatile size_t too_many = 2;
static int open_count, matched = -1;

int planted_enter(char letter) {
    if (!letter || open_count == DEEPEST) return open_count;
    path[open_count++] = letter;
    path[open_count] = '\0';
    for (int i = 0; matched < 0 && patterns[i]; i++)
        if (strrchr(patterns[i], '\0')[-1] == letter && fnmatch(patterns[i], path, 0) == 0)
            matched = i;
    return open_count - 1;
}

void planted_leave(const int *depth) { open_count = *depth; }

/* A function for each, so that each is a finding of its own. */
#define BUG(number)                                                                                \
    __attribute__((noinline)) static void bug_##number(char *block) {                              \
        memset(block, number, too_many);                                                           \
        abort();                                                                                   \
    }

BUG(0)
BUG(1)
BUG(2)
BUG(3)
BUG(4)
BUG(5)

bool planted_finish(bool valid) {
    static void (*const bugs[])(char *) = {bug_0, bug_1, bug_2, bug_3, bug_4, bug_5};
    int bug = matched;
    matched = -1;
    open_count = 0;
    if (valid && bug >= 0) {
        char *block = malloc(1);
        bugs[bug](block);
        free(block);
    }
    return valid;
}
