/* Minimising while the bug stays the same. */
#pragma once

#include "base/shrinker.h"
#include "finding/replay.h"

struct reduce_budget {
    uint64_t runs; /* what is left. A run that reaches a limit counts as many. */
    struct deadline deadline;
    void (*progress)(void *context, size_t size); /* told of each smaller input; may be NULL */
    void *context;
    /* For a harness: most candidates do not fail, and a used process shows that with no fork. */
    bool reuse_process;
};

/* `evidence` is of `input`, and both are replaced by those of the smallest input found. A result
 * that fails a last replay is thrown away. */
bool reduce_input(struct replayer *replayer, struct shrinker shrinker, struct reduce_budget *budget,
                  struct buf *input, struct evidence *evidence, harrier_error *err);

typedef VEC(struct bytes) bytes_vec;

/* Drops what it can from the inputs that, in one process, lead to `evidence`. The last one stays.
 */
bool reduce_sequence(struct replayer *replayer, struct reduce_budget *budget, bytes_vec *inputs,
                     const struct evidence *evidence, harrier_error *err);
