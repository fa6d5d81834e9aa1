/* Goals that nobody wrote: both ways through a branch, and the near misses of its guard. */
#include "model/lustre/draft.h"

static void add_goal(struct model *model, struct table *seen, struct draft_guard guard,
                     uint32_t wanted, const char *suffix) {
    uint32_t term = graph_binary(&model->graph, OP_AND, guard.path, wanted);
    if (graph_is_constant(&model->graph, term) || !table_add(seen, term)) return;
    vec_push(&model->goals,
             (struct goal){arena_format(&model->arena, "%s:%s", guard.name, suffix), term});
}

/* From left to right, seeing through the variables that name parts of the conjunction. */
static void list_conjuncts(const struct graph *graph, uint32_t condition, u32_vec *conjuncts) {
    struct table seen = {0};
    u32_vec todo = {0};
    vec_push(&todo, condition);
    while (todo.count) {
        uint32_t id = vec_pop(&todo);
        if (!table_add(&seen, id)) continue;
        const struct term *term = graph_term(graph, id);
        if (term->op == OP_AND) {
            vec_push(&todo, term->operands[1]);
            vec_push(&todo, term->operands[0]);
        } else {
            vec_push(conjuncts, id);
        }
    }
    vec_free(&todo);
    table_free(&seen);
}

void derive_goals(struct model *model, struct draft_guard guard, struct table *seen) {
    struct graph *graph = &model->graph;
    if (guard.branches) {
        add_goal(model, seen, guard, guard.condition, "then");
        add_goal(model, seen, guard, graph_unary(graph, OP_NOT, guard.condition), "else");
    }
    u32_vec conjuncts = {0};
    list_conjuncts(graph, guard.condition, &conjuncts);
    size_t count = conjuncts.count > 1 ? conjuncts.count : 0;
    /* With the conjunctions of those before and of those after, each goal costs a few terms. */
    uint32_t before = graph_truth(graph, true), *after = mem_new(count + 1, sizeof *after);
    after[count] = before;
    for (size_t i = count; i-- > 0;)
        after[i] = graph_binary(graph, OP_AND, conjuncts.items[i], after[i + 1]);
    for (size_t i = 0; i < count; i++) {
        uint32_t others = graph_binary(graph, OP_AND, before, after[i + 1]);
        uint32_t failing = graph_unary(graph, OP_NOT, conjuncts.items[i]);
        add_goal(model, seen, guard, graph_binary(graph, OP_AND, others, failing),
                 arena_format(&model->arena, "fails-%zu", i + 1));
        before = graph_binary(graph, OP_AND, before, conjuncts.items[i]);
    }
    free(after);
    vec_free(&conjuncts);
}
