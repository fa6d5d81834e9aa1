#include "model/trace.h"

struct model_trace trace_new(const struct model *model, struct number_pool *pool, uint32_t goal,
                             uint32_t steps) {
    number *inputs = arena_new(&pool->arena, steps * model->inputs.count, sizeof *inputs);
    return (struct model_trace){goal, steps, .inputs = inputs};
}

static number *copy_numbers(struct number_pool *pool, const number *values, size_t count) {
    number *copy = arena_new(&pool->arena, count, sizeof *copy);
    for (size_t i = 0; i < count; i++) copy[i] = number_copy(pool, values[i]);
    return copy;
}

struct model_trace trace_copy(const struct model *model, struct number_pool *pool,
                              const struct model_trace *trace) {
    struct model_trace copy = *trace;
    copy.inputs = copy_numbers(pool, trace->inputs, trace->steps * model->inputs.count);
    copy.choices = arena_new(&pool->arena, trace->choice_count, sizeof *copy.choices);
    for (size_t i = 0; i < trace->choice_count; i++) {
        struct choice choice = trace->choices[i];
        if (choice.kind == OP_CALL)
            choice.arguments =
                copy_numbers(pool, choice.arguments, model->functions.items[choice.index].arity);
        choice.value = number_copy(pool, choice.value);
        copy.choices[i] = choice;
    }
    return copy;
}
