/* Accepted inputs and their trees. One is kept only if its tree has a step that no other has. */
#pragma once

#include "mine/traced/reading.h"

/* It may come only at the very start, which no automaton of a function can say. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* One thing that a tree shows: that a function may go from one position to another, or that a
 * literal may stand at one. */
struct tree_step {
    uint64_t key;
    uint32_t end; /* of the leaf that shows it */
};

typedef VEC(struct tree_step) tree_step_vec;

/* Replaces the content of `steps`. Unless `is_whole`, the calls around the last leaf go on. */
void tree_steps(struct tree tree, bool is_whole, tree_step_vec *steps);

struct example {
    struct tree tree;
    const uint32_t *news; /* the ends of the leaves that showed something new */
    size_t news_count;
};

/* A byte of an example, and what it and the next were compared with. */
struct spot {
    uint32_t example, offset;
    const struct bytes *wanted;
    size_t wanted_count;
};

struct examples {
    struct subject *subject;
    struct lexicon lexicon;
    VEC(struct example) all;
    VEC(struct spot) spots; /* one for each position inside tokens */
    struct table steps, spot_positions, tried;
    struct table blocks; /* that they run */
    struct reading reading;
    tree_step_vec scratch;
    struct arena arena;
};

void examples_free(struct examples *examples);
/* Keeps only the lexicon. */
void examples_forget(struct examples *examples);

/* `examples->reading` is of an accepted input. True if it was kept. */
bool examples_keep(struct examples *examples, bool even_if_old);
/* Traces those not tried before, and keeps what is accepted and new. */
void examples_try(struct examples *examples, const struct bytes *texts, size_t count);
/* The same, for texts that are mostly rejected: it asks for verdicts first. */
void examples_sift(struct examples *examples, const struct bytes *texts, size_t count);
/* The same, but it keeps all that are accepted. */
void examples_add(struct examples *examples, const struct bytes *texts, size_t count);

/* Is some function called within itself? */
bool examples_nest(const struct examples *examples);
/* They have brackets, and yet do not nest: the parser keeps its own stack. */
bool examples_look_flat(const struct examples *examples);

static inline bool examples_have(const struct examples *examples, uint64_t step) {
    return table_get(&examples->steps, step) != NONE;
}

/* Tries other bytes at the spots from `*next` on, and at those that this finds. */
void examples_vary(struct examples *examples, size_t *next);
