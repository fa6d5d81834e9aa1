/* Tree mutation for an engine that knows only bytes. Trees are parsed on demand and remembered by
 * content, so a mutant depends on nothing but the arguments. */
#pragma once

#include "base/rng.h"
#include "grammar/grammar.h"

struct mutator;

/* Takes over the grammar. */
NEVER_NULL struct mutator *mutator_new(harrier_grammar *grammar);
void mutator_free(struct mutator *mutator);

/* How long a mutant may be: seldom much longer than its parent, since short inputs run faster. */
size_t mutant_limit(struct rng *rng, size_t parent_size, size_t max_size);

/* Replaces the content of `out` with at most `max_size` bytes. `donor` may be empty. False if no
 * mutant fits. */
bool mutator_mutate(struct mutator *mutator, struct rng *rng, struct bytes input,
                    struct bytes donor, size_t max_size, struct buf *out);

/* Whether all of the text is in the grammar's language. */
bool mutator_is_sentence(struct mutator *mutator, struct bytes text);
