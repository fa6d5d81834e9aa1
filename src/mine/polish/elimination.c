#include "mine/polish/elimination.h"

/* Removing a state copies its edges, which can double their size each time. */
enum { LARGEST_COPIED = 12, ACCEPTING_COST = 8, DEEPEST = EXPRESSION_DEPTH_LIMIT / 4 };

static uint32_t *edge(const struct diagram *diagram, size_t from, size_t to) {
    return &diagram->edges[from * diagram->size + to];
}

struct diagram diagram_new(struct expressions *pool, size_t size) {
    return (struct diagram){pool, size, mem_new(size * size, sizeof(uint32_t))};
}

void diagram_add(struct diagram *diagram, size_t from, size_t to, uint32_t expression) {
    *edge(diagram, from, to) = expression_or(diagram->pool, *edge(diagram, from, to), expression);
}

static void clear_state(struct diagram *diagram, size_t state) {
    for (size_t other = 0; other < diagram->size; other++)
        *edge(diagram, state, other) = *edge(diagram, other, state) = NEVER;
}

/* Splits blocks of states by where their edges lead, until that changes nothing. */
static uint32_t *find_equal_states(struct diagram *diagram) {
    size_t size = diagram->size, blocks = 0;
    uint32_t *leaders = mem_new(size, sizeof *leaders), *next = mem_new(size, sizeof *next);
    uint32_t *row = mem_new(size + 1, sizeof *row);
    for (uint32_t state = 0; state < size; state++) leaders[state] = state < 2 ? state : 2;
    for (bool changed = true; changed;) {
        struct interner rows = {0};
        u32_vec firsts = {0};
        vec_reserve(&firsts, size);
        for (uint32_t state = 0; state < size; state++) {
            memset(row, 0, size * sizeof *row);
            row[size] = leaders[state];
            for (size_t to = 0; to < size; to++)
                if (*edge(diagram, state, to) != NEVER)
                    row[leaders[to]] =
                        expression_or(diagram->pool, row[leaders[to]], *edge(diagram, state, to));
            uint32_t block = intern(&rows, bytes_at(row, (size + 1) * sizeof *row));
            if (block == firsts.count) vec_push(&firsts, state);
            next[state] = firsts.items[block];
        }
        memcpy(leaders, next, size * sizeof *leaders);
        changed = firsts.count != blocks;
        blocks = firsts.count;
        interner_free(&rows);
        vec_free(&firsts);
    }
    free(row);
    free(next);
    return leaders;
}

static void merge_equal_states(struct diagram *diagram) {
    uint32_t *leaders = find_equal_states(diagram);
    for (size_t state = 0; state < diagram->size; state++) {
        if (leaders[state] == state) continue;
        for (size_t from = 0; from < diagram->size; from++)
            diagram_add(diagram, from, leaders[state], *edge(diagram, from, state));
        clear_state(diagram, state);
    }
    free(leaders);
}

/* How much longer the whole gets without the state; SIZE_MAX if it is gone already. */
static size_t cost_of_removing(const struct diagram *diagram, size_t state) {
    size_t ins = 0, outs = 0, in_size = 0, out_size = 0;
    for (size_t other = 0; other < diagram->size; other++) {
        uint32_t in = *edge(diagram, other, state), out = *edge(diagram, state, other);
        if (other == state) continue;
        if (in != NEVER) ins++, in_size += expression_at(diagram->pool, in).size;
        if (out != NEVER) outs++, out_size += expression_at(diagram->pool, out).size;
    }
    if (!ins || !outs) return ins || outs ? 0 : SIZE_MAX;
    size_t loop = expression_at(diagram->pool, *edge(diagram, state, state)).size;
    return in_size * (outs - 1) + out_size * (ins - 1) + loop * (ins * outs - 1);
}

static void remove_state(struct diagram *diagram, size_t state, expression_namer *name,
                         void *context) {
    struct expressions *pool = diagram->pool;
    bool copies = cost_of_removing(diagram, state) > 0;
    for (size_t i = 0; i < 2 * diagram->size; i++) {
        uint32_t *own = i % 2 ? edge(diagram, state, i / 2) : edge(diagram, i / 2, state);
        struct expression whole = expression_at(pool, *own);
        if ((copies && whole.size > LARGEST_COPIED) || whole.depth > DEEPEST)
            *own = name(context, *own);
    }
    uint32_t loop = expression_star(pool, *edge(diagram, state, state));
    for (size_t from = 0; from < diagram->size; from++) {
        if (from == state || *edge(diagram, from, state) == NEVER) continue;
        for (size_t to = 0; to < diagram->size; to++) {
            uint32_t parts[] = {*edge(diagram, from, state), loop, *edge(diagram, state, to)};
            if (to != state && parts[2] != NEVER)
                diagram_add(diagram, from, to, expression_sequence(pool, parts, COUNT_OF(parts)));
        }
    }
    clear_state(diagram, state);
}

/* With the accepting states left till last, a list reads as `item ("," item)*`. */
static size_t rank_of(const struct diagram *diagram, size_t state) {
    size_t cost = cost_of_removing(diagram, state);
    bool accepts = expression_at(diagram->pool, *edge(diagram, state, DIAGRAM_END)).nullable;
    return accepts && cost != SIZE_MAX ? cost * ACCEPTING_COST : cost;
}

uint32_t diagram_expression(struct diagram *diagram, expression_namer *name, void *context) {
    if (diagram->size > 2) merge_equal_states(diagram);
    size_t *costs = mem_new(diagram->size, sizeof *costs);
    bool *is_known = mem_new(diagram->size, sizeof *is_known);
    for (;;) {
        size_t best = 0, least = SIZE_MAX;
        for (size_t state = 2; state < diagram->size; state++) {
            if (!is_known[state]) costs[state] = rank_of(diagram, state);
            if (costs[state] != SIZE_MAX && costs[state] <= least)
                best = state, least = costs[state];
        }
        if (!best) break;
        for (size_t state = 2; state < diagram->size; state++)
            is_known[state] = state != best && *edge(diagram, state, best) == NEVER &&
                              *edge(diagram, best, state) == NEVER;
        remove_state(diagram, best, name, context);
    }
    free(costs);
    free(is_known);
    uint32_t whole = *edge(diagram, DIAGRAM_START, DIAGRAM_END);
    free(diagram->edges);
    return whole;
}
