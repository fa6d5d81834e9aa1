/* Random texts that remember which alternative made each part, so that blame can be placed. */
#pragma once

#include "base/rng.h"
#include "syntax/generator/odds.h"

struct step {
    uint32_t alternative;
    uint32_t start, end; /* in the text */
    uint32_t size;       /* it, and the steps within it */
};

struct derivation {
    struct buf text;
    VEC(struct step) steps; /* in pre-order */
};

void derivation_free(struct derivation *derivation);

/* A grammar with the odds that a generator would give its alternatives. */
struct chances {
    const harrier_grammar *grammar;
    struct lengths lengths;
    struct odds odds;
    struct route *routes;
};

struct chances chances_of(const harrier_grammar *grammar);
void chances_free(struct chances *chances);

/* Replaces `out` with a random text of the rule, at most `spare` bytes longer than it need be. */
void derive(const struct chances *chances, uint32_t rule, size_t spare, struct rng *rng,
            struct derivation *out);
/* The same for a sentence by the shortest way to `alternative`. If that goes on with a list, it
 * does so `repeats` more times, as a generator may. */
void derive_towards(const struct chances *chances, uint32_t alternative, size_t repeats,
                    size_t spare, struct rng *rng, struct derivation *out);
/* Replaces `out` with `host`, but for a step of that, which gives way to one of `donor`'s. */
void derivation_graft(const struct derivation *host, uint32_t at, const struct derivation *donor,
                      uint32_t from, struct derivation *out);
