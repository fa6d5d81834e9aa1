/* What a grammar's rules can begin with. ANTLR refuses a loop over what may be empty, and all but
 * the plainest left recursion, so a writer must know where those are. Dead alternatives are
 * ignored. */
#pragma once

#include "grammar/analysis.h"

struct corner_facts {
    bool may_be_empty, may_have_text;
    bool is_tangled; /* left-recursive in a way that ANTLR does not take */
    /* Rules that can begin with one another are a ring, through `next`, and have the same `ring`.
     */
    uint32_t ring, next;
};

/* One for each rule, for the caller to free. */
struct corner_facts *left_corners_find(const harrier_grammar *grammar,
                                       const struct mentions *mentions);

static inline bool may_be_empty(const struct corner_facts *facts, struct symbol symbol) {
    return symbol.kind == SYMBOL_RULE && facts[symbol.index].may_be_empty;
}
static inline bool may_have_text(const struct corner_facts *facts, struct symbol symbol) {
    return symbol.kind != SYMBOL_RULE || facts[symbol.index].may_have_text;
}

/* Of the symbols from `from` on, those before the result are the ones that can have the first text.
 */
uint32_t corners_end(const struct corner_facts *facts, const struct alternative *alternative,
                     uint32_t from);
bool rest_may_be_empty(const struct corner_facts *facts, const struct alternative *alternative,
                       uint32_t from);
