/* Whether two replies differ, and where they first do. */
#pragma once

#include "base/arena.h"
#include "golden/implementation.h"

enum comparison { COMPARE_BYTES, COMPARE_FIRST_LINE, COMPARE_VERDICT };

#define COMPARISON_NAMES "bytes|first-line|verdict"

enum comparison comparison_named(const char *name);

enum difference_kind {
    DIFFERENCE_NONE,
    DIFFERENCE_FAILURE,
    DIFFERENCE_VERDICT,
    DIFFERENCE_OUTPUT,
    DIFFERENCE_STATUS
};

/* The texts are for people, and have lost their numbers and quotations, so that cases with one
 * cause have the same. */
struct difference {
    enum difference_kind kind;
    const char *title; /* all of it, in a line */
    /* For DIFFERENCE_OUTPUT: the word on each side, and the expected byte, where they part. */
    const char *expected_word, *actual_word, *expected_byte;
};

struct difference difference_between(const struct reply *expected, const struct reply *actual,
                                     enum comparison comparison, struct arena *arena);

/* Lines that show both replies about where they part, beginning "- " and "+ ". They are safe for a
 * terminal. */
void difference_add_diff(const struct reply *expected, const struct reply *actual, struct buf *out);
