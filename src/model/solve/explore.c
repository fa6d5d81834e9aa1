/* A wish is that some condition in the model goes a random way at a random step, or that some
 * number lies near a random value. Wishes that stand in the way of the goal are dropped. */
#include "model/solve/explore.h"

#include "model/solve/unroll.h"

enum { MOST_WISHES = 12, MOST_QUESTIONS = 4, QUESTION_BUDGET = 1000 * 1000 };
/* Wishes leave terms behind that slow the solver down, so it is made anew after this many traces.
 */
enum { TRACES_PER_SOLVER = 300 };
/* Reading a value back costs about this much effort. */
enum { VALUE_EFFORT = 8 };

struct explorer {
    const struct model *model;
    struct deadline deadline;
    struct unrolling *unrolling;
    size_t traces;
    bool *asserted; /* for each term: it is a conjunct of an assertion, so wishing is no use */
    u32_vec cone, conditions, numbers, constants, divisors; /* of the current goal */
    ast_vec wishes; /* after the two conditions that are not wishes */
};

enum { REQUIRED = 2 };

struct explorer *explorer_new(const struct model *model, struct deadline deadline) {
    struct explorer *explorer = mem_new(1, sizeof *explorer);
    bool *asserted = mem_new(graph_size(&model->graph), sizeof *asserted);
    *explorer = (struct explorer){model, deadline, .asserted = asserted};
    vec_each (assertion, &model->assertions) asserted[assertion->term] = true;
    for (uint32_t id = graph_size(&model->graph); id-- > 0;) {
        const struct term *term = graph_term(&model->graph, id);
        if (asserted[id] && term->op == OP_AND)
            asserted[term->operands[0]] = asserted[term->operands[1]] = true;
    }
    return explorer;
}

void explorer_free(struct explorer *explorer) {
    if (!explorer) return;
    unrolling_free(explorer->unrolling);
    free(explorer->asserted);
    vec_free(&explorer->cone);
    vec_free(&explorer->conditions);
    vec_free(&explorer->numbers);
    vec_free(&explorer->constants);
    vec_free(&explorer->divisors);
    vec_free(&explorer->wishes);
    free(explorer);
}

static void list_subjects(struct explorer *explorer, uint32_t goal) {
    const struct graph *graph = &explorer->model->graph;
    explorer->cone.count = explorer->conditions.count = explorer->numbers.count = 0;
    explorer->constants.count = explorer->divisors.count = 0;
    model_cone(explorer->model, &explorer->model->goals.items[goal].term, 1, &explorer->cone);
    vec_each (id, &explorer->cone) {
        const struct term *term = graph_term(graph, *id);
        if (explorer->asserted[*id] || term->op == OP_CONSTANT || term->op == OP_FIRST) continue;
        if (term->sort == SORT_BOOL && term->op != OP_NOT) vec_push(&explorer->conditions, *id);
        if (op_divides(term->op) && !graph_is_constant(graph, term->operands[1]))
            vec_push(&explorer->divisors, term->operands[1]);
        for (size_t i = 0; i < term->count; i++) {
            const struct term *part = graph_term(graph, term->operands[i]);
            if (part->sort == SORT_BOOL) continue;
            if (part->op == OP_CONSTANT) vec_push(&explorer->constants, term->operands[i]);
            if (part->op == OP_INPUT || part->op == OP_CALL)
                vec_push(&explorer->numbers, term->operands[i]);
        }
    }
}

static uint32_t pick(const u32_vec *terms, struct rng *rng) {
    return terms->items[rng_below(rng, terms->count)];
}

/* Mostly small, and otherwise anywhere up to one of the model's constants. */
static number pick_value(const struct explorer *explorer, struct rng *rng) {
    size_t span = (size_t)2 << rng_below(rng, 9);
    if (explorer->constants.count && rng_one_in(rng, 2)) {
        number constant = graph_value(&explorer->model->graph, pick(&explorer->constants, rng));
        if (number_is_small(constant)) span = (size_t)llabs(number_value(constant)) / 2 * 2 + 1;
    }
    int64_t value = (int64_t)rng_below(rng, span);
    return number_of(rng_one_in(rng, 4) ? -value : value);
}

static Z3_ast wish_for_number(struct explorer *explorer, struct rng *rng, uint32_t step) {
    struct unrolling *unrolling = explorer->unrolling;
    uint32_t term = pick(&explorer->numbers, rng);
    Z3_ast value =
        solver_constant(unrolling->solver, graph_term(&explorer->model->graph, term)->sort,
                        pick_value(explorer, rng));
    size_t relation = rng_below(rng, 3);
    return (relation == 0   ? Z3_mk_eq
            : relation == 1 ? Z3_mk_ge
                            : Z3_mk_le)(unrolling->z3, unrolled_term(unrolling, term, step), value);
}

/* A trace is worth more if it does not rest on what dividing by zero gives. */
static Z3_ast wish_for_divisors(struct explorer *explorer, uint32_t steps) {
    struct unrolling *unrolling = explorer->unrolling;
    Z3_ast all = Z3_mk_true(unrolling->z3);
    vec_each (divisor, &explorer->divisors) {
        enum sort sort = graph_term(&explorer->model->graph, *divisor)->sort;
        Z3_ast zero = solver_constant(unrolling->solver, sort, NUMBER_ZERO);
        for (uint32_t step = 0; step < steps; step++) {
            Z3_ast is_zero =
                Z3_mk_eq(unrolling->z3, unrolled_term(unrolling, *divisor, step), zero);
            all = Z3_mk_and(unrolling->z3, 2, (Z3_ast[]){all, Z3_mk_not(unrolling->z3, is_zero)});
        }
    }
    return all;
}

static void make_wishes(struct explorer *explorer, struct rng *rng, uint32_t steps) {
    struct unrolling *unrolling = explorer->unrolling;
    vec_push(&explorer->wishes, wish_for_divisors(explorer, steps));
    for (size_t count = rng_between(rng, 1, MOST_WISHES); count > 0; count--) {
        /* Most of a goal is about its last step. */
        uint32_t step = rng_one_in(rng, 3) ? steps - 1 : (uint32_t)rng_below(rng, steps);
        if (explorer->numbers.count && rng_one_in(rng, 3)) {
            vec_push(&explorer->wishes, wish_for_number(explorer, rng, step));
        } else if (explorer->conditions.count) {
            Z3_ast condition = unrolled_term(unrolling, pick(&explorer->conditions, rng), step);
            vec_push(&explorer->wishes,
                     rng_one_in(rng, 2) ? condition : Z3_mk_not(unrolling->z3, condition));
        }
    }
}

/* The wish for divisors, which is the first, goes last. False if no wish was in the way. */
static bool drop_wishes(struct explorer *explorer, bool all) {
    const struct solver *solver = explorer->unrolling->solver;
    ast_vec *wishes = &explorer->wishes;
    size_t count = wishes->count, kept = REQUIRED + 1;
    bool blamed = false;
    for (size_t i = kept; i < count; i++) {
        blamed |= solver_blames(solver, i);
        if (!all && !solver_blames(solver, i)) wishes->items[kept++] = wishes->items[i];
    }
    wishes->count = blamed ? kept : REQUIRED;
    return blamed || (count > REQUIRED && solver_blames(solver, REQUIRED));
}

bool explorer_find(struct explorer *explorer, struct rng *rng, struct number_pool *pool,
                   struct model_trace *trace, uint64_t *effort) {
    if (explorer->traces++ % TRACES_PER_SOLVER == 0) {
        unrolling_free(explorer->unrolling);
        struct solver_options solver = {explorer->deadline, .seed = (unsigned)rng_next(rng)};
        explorer->unrolling =
            unrolling_new(explorer->model, (struct unroll_options){solver, .total_division = true});
    }
    struct unrolling *unrolling = explorer->unrolling;
    if (trace->steps > unrolling_limit(unrolling)) return false;
    list_subjects(explorer, trace->goal);
    explorer->wishes.count = 0;
    vec_push(&explorer->wishes, unroll_steps(unrolling, trace->steps, effort));
    vec_push(
        &explorer->wishes,
        unrolled_term(unrolling, explorer->model->goals.items[trace->goal].term, trace->steps - 1));
    make_wishes(explorer, rng, trace->steps);
    for (size_t asked = 1;; asked++) {
        enum answer answer =
            solver_ask(unrolling->solver, &explorer->wishes, QUESTION_BUDGET, effort);
        if (answer == ANSWER_YES) break;
        if (answer == ANSWER_UNKNOWN || !drop_wishes(explorer, asked + 1 >= MOST_QUESTIONS))
            return false;
    }
    bool ok = unrolled_trace(unrolling, pool, trace);
    *effort += VALUE_EFFORT * (trace->steps * explorer->model->inputs.count + trace->choice_count);
    return ok;
}
