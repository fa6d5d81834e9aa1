/* How to finish a text that stops in the middle: each accepted input shows, for the places that it
 * passes, what brings the calls then open to their end. */
#pragma once

#include "mine/traced/reading.h"

/* A zeroed one is empty. */
struct endings {
    struct table by_stack; /* from a hash of positions, innermost first, to an index into `texts` */
    VEC(struct bytes) texts;
};

/* Borrows the tree's text. */
void endings_learn(struct endings *endings, struct tree tree);
void endings_free(struct endings *endings);

/* The position in an open call from which nothing is known to go on, if all the calls inside that
 * one could end here; else 0. */
uint64_t endings_unknown(const struct endings *endings, struct tree tree);

enum ending_reach { FINISHES_NOTHING, FINISHES_SOME, FINISHES_ALL };

/* Adds to `out` what finishes the calls around the tree's last leaf, with `separator` before each
 * piece. Pieces that finish many calls at once are surer, but with `piecemeal` it takes one each,
 * and guesses that an unknown call is the last thing that its caller does. */
enum ending_reach endings_finish(const struct endings *endings, struct tree tree,
                                 struct bytes separator, bool piecemeal, struct buf *out);
