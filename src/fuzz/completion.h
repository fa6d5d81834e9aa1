/* Trimming leaves an invalid input ending where the parser gave up: `while x`. Trying each token of
 * the language after it leads, a token at a time, to a valid input with the same construct. Random
 * mutation gets there too, but takes many times the runs. */
#pragma once

#include "base/table.h"

struct worker;

struct unfinished {
    uint32_t parent, endings_tried;
};

/* For one job. A zeroed one has done nothing. */
struct completion {
    struct interner endings;  /* tokens, and the last few of valid inputs */
    struct interner keywords; /* the words that the target treats unlike others */
    VEC(struct unfinished) waiting;
    size_t parents_seen, words_seen;
    uint64_t due; /* in the units of worker.work */
};

/* Takes a round, if one is due. */
bool completion_step(struct worker *worker);
void completion_free(struct completion *completion);
