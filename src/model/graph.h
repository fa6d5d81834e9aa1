/* Scalar terms that say what one step computes. Equal terms are one term, constants are folded,
 * and a term's operands come before it. A zeroed graph is empty. */
#pragma once

#include "base/table.h"
#include "model/number.h"

enum sort { SORT_BOOL, SORT_INT, SORT_REAL };

enum op {
    /* These have an index. */
    OP_CONSTANT,
    OP_INPUT,
    OP_PRE,      /* what a memory holds */
    OP_CALL,     /* of an uninterpreted function; the arguments are the operands */
    OP_VARIABLE, /* only while a model is being read */
    /* These have none. */
    OP_FIRST, /* true at the first step only */
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_IF,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_DIV,
    OP_MOD,
    OP_TO_REAL,
    OP_FLOOR
};

struct term {
    enum op op;
    enum sort sort;
    uint32_t index, count;
    uint32_t operands[];
};

struct graph {
    struct interner terms;
    struct table constant_ids; /* by hash, or the next free key */
    VEC(number) constants;
    struct number_pool numbers;
    struct buf scratch;
};

void graph_free(struct graph *graph);

static inline uint32_t graph_size(const struct graph *graph) {
    return (uint32_t)graph->terms.strings.count;
}
static inline const struct term *graph_term(const struct graph *graph, uint32_t id) {
    return (const void *)graph->terms.strings.items[id].data;
}
static inline bool graph_is_constant(const struct graph *graph, uint32_t id) {
    return graph_term(graph, id)->op == OP_CONSTANT;
}
/* Of a constant term. */
static inline number graph_value(const struct graph *graph, uint32_t id) {
    return graph->constants.items[graph_term(graph, id)->index];
}
static inline bool op_divides(enum op op) {
    return op == OP_DIVIDE || op == OP_DIV || op == OP_MOD;
}

uint32_t graph_constant(struct graph *graph, enum sort sort, number value);
uint32_t graph_truth(struct graph *graph, bool value);
/* OP_INPUT, OP_PRE, OP_VARIABLE or OP_FIRST. */
uint32_t graph_leaf(struct graph *graph, enum op op, enum sort sort, uint32_t index);
uint32_t graph_call(struct graph *graph, enum sort sort, uint32_t function,
                    const uint32_t *arguments, uint32_t count);
uint32_t graph_unary(struct graph *graph, enum op op, uint32_t a);
uint32_t graph_binary(struct graph *graph, enum op op, uint32_t a, uint32_t b);
uint32_t graph_if(struct graph *graph, uint32_t condition, uint32_t then, uint32_t otherwise);

/* What each operator of one or two operands means. One of a single operand ignores `b`. */
static inline number op_apply(struct number_pool *pool, enum op op, number a, number b) {
    switch (op) {
    case OP_NOT: return (number){a.word ^ NUMBER_ONE.word};
    case OP_AND: return (number){a.word & b.word};
    case OP_OR: return (number){a.word | b.word};
    case OP_EQUAL: return number_of(number_equal(a, b));
    case OP_LESS: return number_of(number_compare(a, b) < 0);
    case OP_LESS_EQUAL: return number_of(number_compare(a, b) <= 0);
    case OP_ADD: return number_add(pool, a, b);
    case OP_SUBTRACT: return number_subtract(pool, a, b);
    case OP_MULTIPLY: return number_multiply(pool, a, b);
    case OP_DIVIDE: return number_divide(pool, a, b);
    case OP_DIV: return number_div(pool, a, b);
    case OP_MOD: return number_mod(pool, a, b);
    case OP_FLOOR: return number_floor(pool, a);
    default: return a;
    }
}
