/* Choosing few sets that together hold all that any of them does. */
#pragma once

#include "base/vec.h"

struct cover_set {
    u32_vec members; /* distinct */
    size_t cost;     /* of two that add as much, the cheaper is chosen, and then the earlier */
    bool chosen;
};

/* Greedy, and then without any set that the later choices made needless. The fewest possible would
 * take exponential time. Returns the number of distinct members. */
size_t cover_choose(struct cover_set *sets, size_t count);
