/* What the token generator knows of a grammar beforehand. Alternatives of weight 0 count as dead.
 */
#pragma once

#include "base/rng.h"
#include "grammar/analysis.h"

/* How much a text can grow: 0 for finitely many texts, more for each loop inside a loop. */
enum { GROWTH_RECURSIVE = UINT8_MAX };

/* Of a rule or an alternative. */
struct outlook {
    uint32_t cost; /* its shortest text, without EOF if it can do without; NEVER_ENDS if dead */
    uint8_t growth;
    bool needs_end; /* every text of it has EOF */
};

struct token_plan {
    const harrier_grammar *grammar;
    struct outlook *rules, *alternatives;
    uint32_t *token_costs; /* for each set of tokens */
    uint32_t *cheapest;    /* for each rule, an alternative of its cost; following these ends */
    bool *weighed;         /* for each rule: do its weights differ? */
    struct lengths least;  /* where EOF may come anywhere */
    struct lengths empty;  /* 0 for what can do without any token */
    size_t symbol_count;   /* of all the alternatives */
    struct mentions mentions;
    struct route *contexts; /* NULL until a route is asked for */
};

void token_plan_init(struct token_plan *plan, const harrier_grammar *grammar);
void token_plan_free(struct token_plan *plan);

static inline struct outlook token_plan_outlook(const struct token_plan *plan,
                                                struct symbol symbol) {
    if (symbol.kind == SYMBOL_RULE) return plan->rules[symbol.index];
    return (struct outlook){.cost = plan->token_costs[symbol.index]};
}

static inline bool rule_is_loop(const struct rule *rule) {
    return rule->form == RULE_STAR || rule->form == RULE_PLUS;
}

/* Replaces `route` with alternatives from `goal` up to the start rule, each of which mentions the
 * rule of the one before. The first `detours` are random. False if there is no way. */
bool token_plan_route(struct token_plan *plan, struct rng *rng, uint32_t goal, unsigned detours,
                      u32_vec *route);
