/* With no grammar given, the first job now and then learns one from the target, and all jobs use
 * it.
 */
#pragma once

#include "mine/mine.h"

struct campaign;
struct worker;

/* A zeroed one has learned nothing. */
struct learning {
    /* The newest; any job may read it. Older ones stay, since a job may be using one. */
    _Atomic(const struct lesson *) newest;
    atomic_bool under_way;
    /* The rest is the first job's. */
    uint64_t next_at;     /* that job's count of runs */
    size_t samples_known; /* at the last attempt */
    bool advised, attempted;
};

struct lesson {
    harrier_grammar *grammar;
    struct interner words;
    const struct lesson *older;
};

/* Starts from OUT/grammar.bnf, if an earlier campaign left one. */
bool learning_resume(struct campaign *campaign, harrier_error *err);
void learning_free(struct learning *learning);
/* Learns if it is time to, and leaves inputs that show the new grammar in `examples`. */
bool learning_step(struct worker *worker, struct interner *examples);
