/* Decides which calls of a function are one rule, by swapping.
 *
 * Wherever a function is called, a text for each of its facts is put in the call's place. If all
 * are accepted, the place gets the function's general rule. If not, it gets a rule of its own with
 * the facts that held there: so a name may come before "=", where a sum may not. */
#pragma once

#include "mine/traced/outline.h"

struct merged_rule {
    uint32_t machine;
    bool is_general;
    bool *holds;       /* for each fact */
    u32_vec places;    /* for a token: phrases where it stands */
    uint32_t *callees; /* for each edge from a call that holds: the call's rule */
};

/* The first rule is the root's. */
struct merged {
    VEC(struct merged_rule) rules;
    uint32_t gap, comment; /* rules, or NONE */
    struct arena arena;
};

void outline_merge(const struct outline *outline, struct merged *merged);
void merged_free(struct merged *merged);

enum token_width { TOKENS_AS_SEEN, TOKENS_PRINTABLE, TOKENS_WIDEST };

/* The grammar, with the parser's names; not yet tidy. NULL on failure. */
harrier_grammar *merged_grammar(const struct outline *outline, const struct merged *merged,
                                enum token_width width, harrier_error *err);
