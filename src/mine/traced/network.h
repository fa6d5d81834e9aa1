/* A small automaton whose edges are expressions, and its rewriting as one expression. */
#pragma once

#include "mine/polish/expression.h"

enum { NETWORK_START, NETWORK_END };

struct network {
    struct expressions *pool;
    size_t size;
    uint32_t *edges; /* `size` rows; NEVER where there is none */
};

struct network network_new(struct expressions *pool, size_t size);
void network_add(struct network *network, size_t from, size_t to, uint32_t expression);

/* Gives a large expression a rule of its own, and returns a mention of that. */
typedef uint32_t expression_namer(void *context, uint32_t expression);

/* Releases the network. */
uint32_t network_expression(struct network *network, expression_namer *name, void *context);
