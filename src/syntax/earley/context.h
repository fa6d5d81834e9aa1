/* Contexts, for grammars so ambiguous that the usual chart is too slow.
 *
 * A rule's context is what goes on when it completes. An item may carry its context in place of its
 * origin, and then items that began in different places are one if their contexts are equal. A rule
 * at the end of an alternative takes over that alternative's context, so that lists which may start
 * anywhere settle on a few. The price is that no tree can be made. */
#pragma once

#include "base/table.h"
#include "syntax/earley/pair_set.h"

/* An item to go on with. In the context of the goal, the dot is NONE. */
struct sequel {
    uint32_t dot, context;
};

enum { GOAL_CONTEXT = 0 };

/* In a sequel: the context that holds it, as for a left-recursive rule. */
#define OWN_CONTEXT NONE

struct context {
    uint32_t first, count; /* in `sequels` */
};

/* What is known of a rule at the current position. */
struct awaited_rule {
    uint32_t position; /* plus one; the rest is stale unless this is current */
    uint32_t last_waiter, context;
    enum { RULE_UNSEEN, RULE_OPENED, RULE_SETTLED } state;
};

/* A zeroed one is empty. */
struct contexts {
    VEC(struct context) all;
    VEC(struct sequel) sequels;
    struct table by_hash;

    /* Scratch. */
    struct awaited_rule *rules;
    u32_vec todo;
    struct pair_set gathered;
    uint64_t hash;
};

struct chart;

void contexts_begin(struct chart *chart);
void contexts_free(struct contexts *contexts);
/* Call it once the position's waiters and prediction are known, and before contexts_of. */
void contexts_note_waiters(struct chart *chart);
/* The context of a rule that is predicted at the current position. */
uint32_t contexts_of(struct chart *chart, uint32_t rule);
