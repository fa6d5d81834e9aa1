/* Random texts that remember which alternative made each part, so that blame can be placed. */
#pragma once

#include "base/rng.h"
#include "syntax/generator/odds.h"

/* Long enough to reach from a statement to the last suffix of an expression inside it. */
enum { LONGEST_PATH = 8 };

/* Alternatives, each of which expands the symbol at `positions[i]` of the one before. */
struct path {
    uint32_t length;
    uint32_t alternatives[LONGEST_PATH], positions[LONGEST_PATH];
};

struct step {
    uint32_t alternative;
    uint32_t parent, position; /* NONE at the root */
    uint32_t start, end;       /* in the text */
};

typedef VEC(struct step) step_vec;

/* A grammar with the odds that a generator would give its alternatives. */
struct chances {
    const harrier_grammar *grammar;
    struct lengths lengths;
    struct odds odds;
    struct route *routes;
};

struct chances chances_of(const harrier_grammar *grammar);
void chances_free(struct chances *chances);

/* Adds to `text` a random text of `rule`, at most `spare` bytes longer than it need be, and to
 * `steps` its derivation in pre-order. It begins with `forced`, unless that is NULL. */
void derive(const struct chances *chances, uint32_t rule, const struct path *forced, size_t spare,
            struct rng *rng, struct buf *text, step_vec *steps);

/* The same from the start rule, by the shortest way to `alternative`. False if there is none. */
bool derive_towards(const struct chances *chances, uint32_t alternative, size_t spare,
                    struct rng *rng, struct buf *text, step_vec *steps);

/* The path of `length` that ends at a step. False if the step is not that deep. */
bool path_to(const step_vec *steps, uint32_t step, uint32_t length, struct path *path);
