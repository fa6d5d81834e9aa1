#include "mine/traced/network.h"

/* Removing a state copies its edges, which can double their size each time. */
enum { LARGEST_COPIED = 40, DEEPEST = EXPRESSION_DEPTH_LIMIT / 4 };

static uint32_t *edge(const struct network *network, size_t from, size_t to) {
    return &network->edges[from * network->size + to];
}

struct network network_new(struct expressions *pool, size_t size) {
    return (struct network){pool, size, mem_new(size * size, sizeof(uint32_t))};
}

void network_add(struct network *network, size_t from, size_t to, uint32_t expression) {
    *edge(network, from, to) = expression_or(network->pool, *edge(network, from, to), expression);
}

static void clear_state(struct network *network, size_t state) {
    for (size_t other = 0; other < network->size; other++)
        *edge(network, state, other) = *edge(network, other, state) = NEVER;
}

/* Splits blocks of states by where their edges lead, until that changes nothing. */
static uint32_t *find_equal_states(struct network *network) {
    size_t size = network->size, blocks = 0;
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
                if (*edge(network, state, to) != NEVER)
                    row[leaders[to]] =
                        expression_or(network->pool, row[leaders[to]], *edge(network, state, to));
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

static void merge_equal_states(struct network *network) {
    uint32_t *leaders = find_equal_states(network);
    for (size_t state = 0; state < network->size; state++) {
        if (leaders[state] == state) continue;
        for (size_t from = 0; from < network->size; from++)
            network_add(network, from, leaders[state], *edge(network, from, state));
        clear_state(network, state);
    }
    free(leaders);
}

/* How much longer the whole gets without the state; SIZE_MAX if it is gone already. */
static size_t cost_of_removing(const struct network *network, size_t state) {
    size_t ins = 0, outs = 0, in_size = 0, out_size = 0;
    for (size_t other = 0; other < network->size; other++) {
        uint32_t in = *edge(network, other, state), out = *edge(network, state, other);
        if (other == state) continue;
        if (in != NEVER) ins++, in_size += expression_at(network->pool, in).size;
        if (out != NEVER) outs++, out_size += expression_at(network->pool, out).size;
    }
    if (!ins || !outs) return ins || outs ? 0 : SIZE_MAX;
    size_t loop = expression_at(network->pool, *edge(network, state, state)).size;
    return in_size * (outs - 1) + out_size * (ins - 1) + loop * (ins * outs - 1);
}

static void remove_state(struct network *network, size_t state, expression_namer *name,
                         void *context) {
    struct expressions *pool = network->pool;
    bool copies = cost_of_removing(network, state) > 0;
    for (size_t i = 0; i < 2 * network->size; i++) {
        uint32_t *own = i % 2 ? edge(network, state, i / 2) : edge(network, i / 2, state);
        struct expression whole = expression_at(pool, *own);
        if ((copies && whole.size > LARGEST_COPIED) || whole.depth > DEEPEST)
            *own = name(context, *own);
    }
    uint32_t loop = expression_star(pool, *edge(network, state, state));
    for (size_t from = 0; from < network->size; from++) {
        if (from == state || *edge(network, from, state) == NEVER) continue;
        for (size_t to = 0; to < network->size; to++) {
            uint32_t parts[] = {*edge(network, from, state), loop, *edge(network, state, to)};
            if (to != state && parts[2] != NEVER)
                network_add(network, from, to, expression_sequence(pool, parts, COUNT_OF(parts)));
        }
    }
    clear_state(network, state);
}

uint32_t network_expression(struct network *network, expression_namer *name, void *context) {
    if (network->size > 2) merge_equal_states(network);
    for (;;) {
        size_t best = 0, least = SIZE_MAX;
        for (size_t state = 2; state < network->size; state++) {
            size_t cost = cost_of_removing(network, state);
            if (cost != SIZE_MAX && cost <= least) best = state, least = cost;
        }
        if (!best) break;
        remove_state(network, best, name, context);
    }
    uint32_t whole = *edge(network, NETWORK_START, NETWORK_END);
    free(network->edges);
    return whole;
}
