#include "model/evaluate.h"

#include "base/hash.h"

typedef number lanes[EVALUATOR_LANES];

struct evaluator {
    const struct model *model;
    const u32_vec *cone;
    uint32_t *slots;  /* for each term of the cone: its place in it */
    lanes *values;    /* for each slot */
    lanes *memories;  /* for each memory: its value at the coming step */
    u32_vec read_memories;
    /* The longest comes first, so those that are still running are always the first few. */
    const struct model_trace *traces[EVALUATOR_LANES];
    size_t running;
    uint32_t step;
    struct table choices; /* from a lane and a call to the number of the trace's choice */
    number *arguments;
    struct number_pool numbers;
};

static number *values_of(const struct evaluator *evaluator, uint32_t term) {
    return evaluator->values[evaluator->slots[term]];
}

static void fill(number *values, number value) {
    for (size_t lane = 0; lane < EVALUATOR_LANES; lane++) values[lane] = value;
}

struct evaluator *evaluator_new(const struct model *model, const u32_vec *cone) {
    struct evaluator *evaluator = mem_new(1, sizeof *evaluator);
    *evaluator = (struct evaluator){model, cone,
                                    mem_new(graph_size(&model->graph), sizeof *evaluator->slots),
                                    mem_new(cone->count, sizeof(lanes)),
                                    .memories = mem_new(model->memories.count, sizeof(lanes))};
    size_t most_arguments = 0;
    for (uint32_t slot = 0; slot < cone->count; slot++) {
        uint32_t id = cone->items[slot];
        const struct term *term = graph_term(&model->graph, id);
        evaluator->slots[id] = slot;
        most_arguments = max_size(most_arguments, term->count);
        if (term->op == OP_CONSTANT) fill(evaluator->values[slot], graph_value(&model->graph, id));
        if (term->op == OP_PRE) vec_push(&evaluator->read_memories, term->index);
    }
    evaluator->arguments = mem_new(most_arguments, sizeof *evaluator->arguments);
    return evaluator;
}

void evaluator_free(struct evaluator *evaluator) {
    if (!evaluator) return;
    free(evaluator->slots);
    free(evaluator->values);
    free(evaluator->memories);
    vec_free(&evaluator->read_memories);
    table_free(&evaluator->choices);
    free(evaluator->arguments);
    number_pool_free(&evaluator->numbers);
    free(evaluator);
}

uint64_t call_key(uint32_t function, const number *arguments, size_t count) {
    uint64_t key = hash_mix(0, function);
    for (size_t i = 0; i < count; i++) key = hash_mix(key, number_hash(arguments[i]));
    return key;
}

static void start(struct evaluator *evaluator, size_t count) {
    const struct model *model = evaluator->model;
    evaluator->running = count;
    evaluator->step = 0;
    number_pool_reset(&evaluator->numbers);
    table_clear(&evaluator->choices);
    vec_each(index, &evaluator->read_memories)
        fill(evaluator->memories[*index], scalar_plainest(&model->memories.items[*index].scalar));
    for (size_t lane = 0; lane < count; lane++) {
        const struct model_trace *trace = evaluator->traces[lane];
        for (uint32_t i = 0; i < trace->choice_count; i++) {
            const struct choice *choice = &trace->choices[i];
            if (choice->kind == OP_PRE) {
                evaluator->memories[choice->index][lane] = choice->value;
                continue;
            }
            size_t arity = model->functions.items[choice->index].arity;
            table_put(&evaluator->choices, call_key(choice->index, choice->arguments, arity) + lane, i);
        }
    }
}

static void compute_call(struct evaluator *evaluator, const struct term *term, number *out) {
    for (size_t lane = 0; lane < evaluator->running; lane++) {
        for (size_t i = 0; i < term->count; i++)
            evaluator->arguments[i] = values_of(evaluator, term->operands[i])[lane];
        uint64_t key = call_key(term->index, evaluator->arguments, term->count);
        uint32_t choice = table_get(&evaluator->choices, key + lane);
        out[lane] = choice == NONE ? NUMBER_ZERO : evaluator->traces[lane]->choices[choice].value;
    }
}

/* Inlined with `op` a constant, so that each operator gets a loop of its own. */
static inline __attribute__((always_inline)) void
apply(struct evaluator *evaluator, enum op op, const struct term *term, number *restrict out) {
    const number *a = values_of(evaluator, term->operands[0]);
    const number *b = values_of(evaluator, term->operands[term->count - 1]);
    /* Logic is safe on the stale lanes too, and a fixed count lets the compiler use vectors. */
    size_t count = op == OP_NOT || op == OP_AND || op == OP_OR ? EVALUATOR_LANES : evaluator->running;
    for (size_t lane = 0; lane < count; lane++)
        out[lane] = op_apply(&evaluator->numbers, op, a[lane], b[lane]);
}

static void compute_if(const struct evaluator *evaluator, const struct term *term, number *out) {
    const number *condition = values_of(evaluator, term->operands[0]);
    const number *branches[] = {values_of(evaluator, term->operands[2]),
                                values_of(evaluator, term->operands[1])};
    for (size_t lane = 0; lane < evaluator->running; lane++)
        out[lane] = branches[number_is_true(condition[lane])][lane];
}

static void compute_input(const struct evaluator *evaluator, const struct term *term, number *out) {
    size_t at = evaluator->step * evaluator->model->inputs.count + term->index;
    for (size_t lane = 0; lane < evaluator->running; lane++)
        out[lane] = evaluator->traces[lane]->inputs[at];
}

static void compute(struct evaluator *evaluator, const struct term *term, number *out) {
    switch (term->op) {
    case OP_CONSTANT: break;
    case OP_INPUT: compute_input(evaluator, term, out); break;
    case OP_PRE: memcpy(out, evaluator->memories[term->index], sizeof(lanes)); break;
    case OP_FIRST: fill(out, number_of(evaluator->step == 0)); break;
    case OP_CALL: compute_call(evaluator, term, out); break;
    case OP_IF: compute_if(evaluator, term, out); break;
    case OP_NOT: apply(evaluator, OP_NOT, term, out); break;
    case OP_AND: apply(evaluator, OP_AND, term, out); break;
    case OP_OR: apply(evaluator, OP_OR, term, out); break;
    case OP_EQUAL: apply(evaluator, OP_EQUAL, term, out); break;
    case OP_LESS: apply(evaluator, OP_LESS, term, out); break;
    case OP_LESS_EQUAL: apply(evaluator, OP_LESS_EQUAL, term, out); break;
    case OP_ADD: apply(evaluator, OP_ADD, term, out); break;
    default: apply(evaluator, term->op, term, out); break;
    }
}

bool evaluator_step(struct evaluator *evaluator) {
    const struct model *model = evaluator->model;
    for (size_t slot = 0; slot < evaluator->cone->count; slot++)
        compute(evaluator, graph_term(&model->graph, evaluator->cone->items[slot]),
                evaluator->values[slot]);
    vec_each(index, &evaluator->read_memories)
        memcpy(evaluator->memories[*index], values_of(evaluator, model->memories.items[*index].next),
               sizeof(lanes));
    evaluator->step++;
    return !evaluator->numbers.too_large;
}

void evaluator_start(struct evaluator *evaluator, const struct model_trace *trace) {
    evaluator->traces[0] = trace;
    start(evaluator, 1);
}

number evaluator_value(const struct evaluator *evaluator, uint32_t term) {
    return values_of(evaluator, term)[0];
}

/* Gives each trace a lane, and says in `origins` which trace each lane has. */
static void sort_into_lanes(struct evaluator *evaluator, const struct model_trace *const *traces,
                            size_t count, size_t *origins) {
    for (size_t i = 0; i < count; i++) {
        size_t lane = i;
        for (; lane > 0 && traces[origins[lane - 1]]->steps < traces[i]->steps; lane--)
            origins[lane] = origins[lane - 1];
        origins[lane] = i;
    }
    for (size_t lane = 0; lane < count; lane++) evaluator->traces[lane] = traces[origins[lane]];
}

void evaluator_check(struct evaluator *evaluator, const struct model_trace *const *traces, size_t count,
                     bool *met) {
    const struct model *model = evaluator->model;
    size_t origins[EVALUATOR_LANES];
    sort_into_lanes(evaluator, traces, count, origins);
    start(evaluator, count);
    lanes allowed;
    fill(allowed, NUMBER_ONE);
    while (evaluator->running) {
        if (!evaluator_step(evaluator)) fill(allowed, NUMBER_ZERO);
        vec_each(assertion, &model->assertions) {
            const number *holds = values_of(evaluator, assertion->term);
            for (size_t lane = 0; lane < EVALUATOR_LANES; lane++) allowed[lane].word &= holds[lane].word;
        }
        while (evaluator->running &&
               evaluator->traces[evaluator->running - 1]->steps == evaluator->step) {
            size_t lane = --evaluator->running;
            uint32_t goal = model->goals.items[evaluator->traces[lane]->goal].term;
            met[origins[lane]] =
                number_is_true(allowed[lane]) && number_is_true(values_of(evaluator, goal)[lane]);
        }
    }
}
