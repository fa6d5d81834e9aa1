/* A small automaton whose edges are expressions, and its rewriting as one expression. */
#pragma once

#include "mine/polish/expression.h"

enum { DIAGRAM_START, DIAGRAM_END };

struct diagram {
    struct expressions *pool;
    size_t size;
    uint32_t *edges; /* `size` rows; NEVER where there is none */
};

struct diagram diagram_new(struct expressions *pool, size_t size);
void diagram_add(struct diagram *diagram, size_t from, size_t to, uint32_t expression);

/* Gives a large expression a rule of its own, and returns a mention of that. */
typedef uint32_t expression_namer(void *context, uint32_t expression);

/* Releases the diagram. */
uint32_t diagram_expression(struct diagram *diagram, expression_namer *name, void *context);
