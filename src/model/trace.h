/* A run of a model: its inputs at each step, and whatever else the model leaves open. */
#pragma once

#include "base/json.h"
#include "model/model.h"

/* What a function returns for some arguments, or what a memory holds at the first step. Whatever
 * a trace does not choose has the plainest value of its type. */
struct choice {
    enum op kind; /* OP_CALL or OP_PRE */
    uint32_t index;
    const number *arguments;
    number value;
};

/* Its arrays and its numbers live in a number pool. */
struct model_trace {
    uint32_t goal; /* or NONE */
    uint32_t steps;
    number *inputs; /* all of the model's, a step after a step */
    struct choice *choices;
    size_t choice_count;
};

/* With every input zero. */
struct model_trace trace_new(const struct model *model, struct number_pool *pool, uint32_t goal,
                             uint32_t steps);
struct model_trace trace_copy(const struct model *model, struct number_pool *pool,
                              const struct model_trace *trace);

static inline number *trace_step(const struct model *model, const struct model_trace *trace,
                                 size_t step) {
    return trace->inputs + step * model->inputs.count;
}

/* Turns a trace into bytes, added to `out`. Threads may share one. */
struct trace_format {
    void (*add)(const void *context, const struct model_trace *trace, struct buf *out);
    const void *context;
};

/* Traces as lines of JSON: {"goal": NAME, "steps": [{INPUT: VALUE, ...}, ...]}. */
struct trace_json;

/* With `choices`, a line also says what the trace chose besides its inputs. */
struct trace_json *trace_json_new(const struct model *model, bool choices);
void trace_json_free(struct trace_json *json);
struct trace_format trace_json_format(const struct trace_json *json);
/* `place` names the line in errors. */
bool trace_json_read(const struct trace_json *json, const char *place, struct bytes line,
                     struct number_pool *pool, struct model_trace *trace, harrier_error *err);

/* true or false, an integer, or a real as "N/D". */
void json_add_value(struct buf *out, enum sort sort, number value);
