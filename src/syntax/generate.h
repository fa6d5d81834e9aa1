/* Random text in a grammar's language. */
#pragma once

#include "base/rng.h"
#include "grammar/grammar.h"

/* For one thread. What it makes depends on the grammar and on `rng` alone. */
struct harrier_generator;
typedef struct harrier_generator harrier_generator;

/* Borrows the grammar. */
harrier_generator *generator_new(const harrier_grammar *grammar);
void generator_free(harrier_generator *generator);

/* Adds to `out` a text of `rule` that has at most `max_length` bytes. False, with `out` as it was,
 * if it finds none. */
bool generator_add(harrier_generator *generator, struct rng *rng, uint32_t rule, size_t max_length,
                   struct buf *out);
