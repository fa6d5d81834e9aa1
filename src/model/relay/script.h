/* The traces that lead to a bug, mostly just one, and how they are made smaller. */
#pragma once

#include "base/shrinker.h"
#include "model/trace.h"

/* A zeroed one is empty. */
struct script {
    VEC(struct model_trace) traces;
    struct number_pool numbers;
};

/* Adds a copy. */
void script_add(struct script *script, const struct model *model, const struct model_trace *trace);
void script_clear(struct script *script);
void script_free(struct script *script);
/* Replaces the content of `out`. */
void script_write(const struct script *script, struct trace_format format, struct buf *out);

struct script_test {
    enum shrink_answer (*ask)(void *context, const struct script *candidate);
    void *context;
};

/* Drops traces, then steps, then sets inputs to zero, as far as the test allows. What is left has
 * no goal, and may break the model's assertions. */
void script_minimise(struct script *script, const struct model *model, struct script_test test);
