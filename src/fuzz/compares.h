/* Puts what the target compared an input with in the place where it looked. The operands come from
 * a run of the traced twin, so the fast build pays nothing for them. */
#pragma once

#include "fuzz/batch.h"
#include "fuzz/dictionary.h"

enum { TRIED_SLOTS = 1 << 16 };

struct patch {
    uint32_t start, end;
    struct bytes with;
};

/* For one job. A zeroed one is ready. */
struct compares {
    /* How often each pair of comparison and operand has been tried. The more often, the less likely
     * it is tried again: most comparisons are the same few in a lexer. */
    uint16_t tried[TRIED_SLOTS];
    VEC(struct patch) patches;
    struct arena arena;
};

void compares_free(struct compares *compares);

/* Adds patched copies of `input` to the batch, and the operands to the dictionary. */
void compares_fill(struct compares *compares, struct bytes input, struct bytes trace,
                   struct lineage lineage, size_t max_length, struct dictionary *dictionary,
                   struct rng *rng, struct batch *batch);
