/* One job's rounds of studying constructs and of nesting them; see constructs.h. */
#pragma once

#include "fuzz/constructs.h"

struct worker;

/* A zeroed one has done nothing. */
struct nesting {
    struct constructs constructs;
    size_t parents_offered;
    /* In the units of worker.work. */
    uint64_t study_due, nests_due, weighing_due;
};

/* Takes a round, if one is due. */
bool nesting_step(struct worker *worker);
