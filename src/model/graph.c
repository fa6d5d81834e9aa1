#include "model/graph.h"

void graph_free(struct graph *graph) {
    interner_free(&graph->terms);
    table_free(&graph->constant_ids);
    vec_free(&graph->constants);
    number_pool_free(&graph->numbers);
    buf_free(&graph->scratch);
}

static uint32_t add(struct graph *graph, enum op op, enum sort sort, uint32_t index,
                    const uint32_t *operands, uint32_t count) {
    struct term head = {op, sort, index, count};
    buf_set(&graph->scratch, bytes_at(&head, sizeof head));
    buf_add(&graph->scratch, bytes_at(operands, count * sizeof *operands));
    return intern(&graph->terms, buf_bytes(&graph->scratch));
}

uint32_t graph_constant(struct graph *graph, enum sort sort, number value) {
    uint64_t key = number_hash(value);
    uint32_t index;
    while ((index = table_get(&graph->constant_ids, key)) != NONE &&
           !number_equal(graph->constants.items[index], value))
        key++;
    if (index == NONE) {
        table_put(&graph->constant_ids, key, index = (uint32_t)graph->constants.count);
        vec_push(&graph->constants, number_copy(&graph->numbers, value));
    }
    return add(graph, OP_CONSTANT, sort, index, NULL, 0);
}

uint32_t graph_truth(struct graph *graph, bool value) {
    return graph_constant(graph, SORT_BOOL, number_of(value));
}

uint32_t graph_leaf(struct graph *graph, enum op op, enum sort sort, uint32_t index) {
    return add(graph, op, sort, index, NULL, 0);
}

uint32_t graph_call(struct graph *graph, enum sort sort, uint32_t function,
                    const uint32_t *arguments, uint32_t count) {
    return add(graph, OP_CALL, sort, function, arguments, count);
}

uint32_t graph_unary(struct graph *graph, enum op op, uint32_t a) {
    enum sort sort = op == OP_NOT ? SORT_BOOL : op == OP_FLOOR ? SORT_INT : SORT_REAL;
    const struct term *operand = graph_term(graph, a);
    if (operand->op == OP_CONSTANT)
        return graph_constant(graph, sort,
                              op_apply(&graph->numbers, op, graph_value(graph, a), NUMBER_ZERO));
    if (op == OP_NOT && operand->op == OP_NOT) return operand->operands[0];
    return add(graph, op, sort, 0, &a, 1);
}

/* A Boolean operator with one constant operand. */
static uint32_t fold_logic(struct graph *graph, enum op op, uint32_t constant, uint32_t other) {
    bool value = number_is_true(graph_value(graph, constant));
    if (op == OP_EQUAL) return value ? other : graph_unary(graph, OP_NOT, other);
    return value == (op == OP_AND) ? other : constant;
}

uint32_t graph_binary(struct graph *graph, enum op op, uint32_t a, uint32_t b) {
    enum sort operands = graph_term(graph, a)->sort;
    bool compares = op == OP_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL;
    enum sort sort = compares ? SORT_BOOL : operands;
    bool a_known = graph_is_constant(graph, a), b_known = graph_is_constant(graph, b);
    /* What a division by zero gives is for the solver to choose. */
    if (a_known && b_known && !(op_divides(op) && number_is_zero(graph_value(graph, b)))) {
        number value = op_apply(&graph->numbers, op, graph_value(graph, a), graph_value(graph, b));
        return graph_constant(graph, sort, value);
    }
    if (a == b && compares) return graph_truth(graph, op != OP_LESS);
    if (operands == SORT_BOOL) {
        if (a == b) return a;
        if (a_known) return fold_logic(graph, op, a, b);
        if (b_known) return fold_logic(graph, op, b, a);
    }
    return add(graph, op, sort, 0, (uint32_t[]){a, b}, 2);
}

uint32_t graph_if(struct graph *graph, uint32_t condition, uint32_t then, uint32_t otherwise) {
    if (then == otherwise) return then;
    if (graph_is_constant(graph, condition))
        return number_is_true(graph_value(graph, condition)) ? then : otherwise;
    return add(graph, OP_IF, graph_term(graph, then)->sort, 0,
               (uint32_t[]){condition, then, otherwise}, 3);
}
