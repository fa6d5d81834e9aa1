/* A sentence in the making. Each step waits for the memory reads of the one before, so a processor
 * gets on faster with several sentences, each in a lane of its own, taking turns. */
#pragma once

#include "syntax/generator/openings.h"

struct lane {
    struct rng rng;
    int64_t slack; /* bytes to spare if all on the stack take their shortest text */
    /* The ends of `stack` and of `out`, which have room for `burst` more steps. */
    uint32_t *top;
    uint8_t *text;
    size_t burst;
    /* The next step is drawn a turn ahead, so that its slot has reached the cache by then. */
    uint64_t random;
    uint32_t slot;

    size_t steps_left; /* after the burst */
    u32_vec stack;     /* of tables, above the end mark */
    struct buf *out;
};

/* Set `rng` and `out` first. `opening` may be NULL; it, or else the rule, must fit. */
void lane_begin(struct lane *lane, struct tables *tables, uint32_t rule, size_t max_length,
                const struct opening *opening, const struct openings *openings);

/* Steps all the lanes until the sentence of one is complete in its `out`, and returns its index. */
size_t lanes_run(struct lane *lanes, size_t count, struct tables *tables);
