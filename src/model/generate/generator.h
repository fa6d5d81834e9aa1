/* An endless supply of checked traces, with an equal share for each goal that has been reached.
 * Work is measured in counts, so a seed gives the same traces whatever the jobs or the load. */
#pragma once

#include "model/generate/pool.h"

struct generation_options {
    uint64_t seed;
    uint32_t depth;
    unsigned jobs;
    struct deadline deadline;
    struct trace_format format; /* a zeroed one makes no text */
    /* Effort on new regions, as a percentage of that on sampling. A slow consumer affords more. */
    unsigned growth_percent;
    bool small_rounds;       /* sample only a little ahead, so that favouring soon tells */
    bool with_solutions;     /* also hand out the solver's own traces */
    bool only_solutions;     /* and nothing else */
    uint64_t most_solutions; /* end after so many, and a thousand samples for each; 0 for never */
    struct notices notices;
};

/* Valid until the next one. */
struct generated {
    const struct model_trace *trace; /* NULL at the end */
    struct bytes text;
    bool solution;
};

struct trace_generator;

/* If no goal is reached, pool_goals is empty and there are no traces. */
struct trace_generator *trace_generator_new(const struct model *model,
                                            struct generation_options options, harrier_error *err);
void trace_generator_free(struct trace_generator *generator);
bool trace_generator_next(struct trace_generator *generator, struct generated *next,
                          harrier_error *err);
struct region_pool *trace_generator_pool(struct trace_generator *generator);
