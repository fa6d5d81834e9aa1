/* Grows programs that run without an error. Each of a few walks starts from a small clean program,
 * and takes one tree mutation after another, with names that fit (names.h). A step stands if the
 * program is still clean and takes no fewer edges, so a program comes to do many different things
 * with the same few values. The caller runs the inputs. */
#pragma once

#include "base/rng.h"
#include "exec/exec.h"
#include "grammar/grammar.h"

struct grower_options {
    const harrier_grammar *grammar; /* borrowed */
    struct executor *executor;      /* its target's strings may be built-ins */
    size_t max_length;
    /* Walks are long, and may shrink or start from earlier programs. That finds more, and short
     * ones make more programs that differ. */
    bool explores;
    /* Gets the last program of each walk, which is a sentence. May be NULL. */
    void (*on_grown)(void *context, struct bytes program);
    void *context;
};

/* How many bytes a grammar may add to a program in one step. */
size_t pick_growth(struct rng *rng);

/* For one thread. */
struct grower;

struct grower *grower_new(const struct grower_options *options);
void grower_free(struct grower *grower);

/* Makes up to `most` inputs, and no more than BATCH_LIMIT. They last until the next call. */
size_t grower_propose(struct grower *grower, struct rng *rng, struct bytes *inputs, size_t most);
/* What became of them, with all of their coverage if there is any. */
void grower_learn(struct grower *grower, struct rng *rng, const struct outcome *outcomes,
                  struct validity validity);
/* A program to take pieces of. One that fails may have a piece that works with other names. */
void grower_offer(struct grower *grower, struct rng *rng, struct bytes program);
/* See names_matter. */
bool grower_needs_names(const struct grower *grower);
