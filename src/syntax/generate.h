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

/* Sentences end to end, each followed by one byte that is not part of it. */
struct sentences {
    struct buf text;
    VEC(size_t) ends;
    uint8_t terminator;
};

/* Ends the sentence that has been added to `text`. */
void sentences_end(struct sentences *sentences);
struct bytes sentences_at(const struct sentences *sentences, size_t index);
void sentences_free(struct sentences *sentences);

/* Some of the numbered sentences of a seed. */
struct series {
    uint64_t seed, first;
    size_t count, max_length;
};

/* Replaces the content of `out`. It is faster than generator_add. Failure says why none fits. */
bool generator_make_series(harrier_generator *generator, struct series series,
                           struct sentences *out, harrier_error *err);
/* Fails, saying why, if the start rule's shortest text is too long. */
bool generator_check_room(const harrier_grammar *grammar, size_t max_length, harrier_error *err);
