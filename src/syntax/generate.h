/* Random text in a grammar's language. */
#pragma once

#include <harrier/generate.h>

#include "base/rng.h"
#include "grammar/grammar.h"

/* For one thread. Borrows the grammar. What it makes depends on the grammar and on `rng` alone. */
harrier_generator *generator_new(const harrier_grammar *grammar);
void generator_free(harrier_generator *generator);

/* Adds to `out` a text of `rule` that has at most `max_length` bytes. False, with `out` as it was,
 * if it finds none. */
bool generator_add(harrier_generator *generator, struct rng *rng, uint32_t rule, size_t max_length,
                   struct buf *out);
/* Adds sentence number `index` of a seed. Failure says why none fits. */
bool generator_add_numbered(harrier_generator *generator, uint64_t seed, uint64_t index,
                            size_t max_length, struct buf *out, harrier_error *err);
/* Fails, saying why, if the start rule's shortest text is too long. */
bool generator_check_room(const harrier_grammar *grammar, size_t max_length, harrier_error *err);
