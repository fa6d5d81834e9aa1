/* A short campaign that is run only for the valid inputs that it finds. It makes only
 * printable ASCII and white space: other bytes are cheaper to try one by one afterwards. */
#pragma once

#include "base/table.h"
#include "exec/exec.h"

/* A zeroed one is empty. */
struct explored {
    struct interner valid;   /* as the target says, or else as is inferred */
    struct interner failing; /* one for each finding */
    uint64_t runs;
};

struct explore_request {
    const struct target *target;
    char *const *seeds; /* files and folders; NULL, or ending in NULL */
    uint64_t seed;
    size_t enough;           /* valid inputs; 0 for no limit */
    double stop_probability; /* that a valid input is left without those that go on from it */
    uint64_t most_runs;      /* 0 for no limit */
    struct deadline deadline;
};

/* It ends early once valid inputs have long reached no new code. */
bool fuzz_explore(const struct explore_request *request, struct explored *explored,
                  harrier_error *err);
void explored_free(struct explored *explored);
