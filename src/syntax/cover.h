/* A small set of sentences that between them use every alternative of a grammar. */
#pragma once

#include "base/rng.h"
#include "grammar/grammar.h"

struct cover;

/* Borrows the grammar. */
struct cover *cover_new(const harrier_grammar *grammar, size_t max_length);
void cover_free(struct cover *cover);

/* Adds the next sentence to `out`. False when no other would use anything new. */
bool cover_next(struct cover *cover, struct rng *rng, struct buf *out);

/* Dead alternatives, those of weight 0 and those out of the start rule's reach are not counted. */
struct coverage {
    size_t used, total;
    uint32_t first_missed; /* an alternative, or NONE */
};

struct coverage cover_count(const struct cover *cover);
