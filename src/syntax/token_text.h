/* Random text that a lexer rule matches. Whether that rule then wins is for the caller to see. */
#pragma once

#include "base/rng.h"
#include "grammar/lexer_rules.h"

struct text_return {
    uint32_t node;
    size_t kept_back; /* characters that the callee may not use */
};

/* For one thread. */
struct token_texts {
    const struct lexer *lexer;
    struct bytes *plain; /* for each set, the members that people would type */
    char_set assigned;   /* every version of Unicode agrees on what these are */
    VEC(struct text_return) returns;
    struct arena arena;
};

/* Borrows the lexer. */
void token_texts_init(struct token_texts *texts, const struct lexer *lexer);
void token_texts_free(struct token_texts *texts);

/* Replaces `out` with a text of at most `spare` characters more than the rule's shortest. False if
 * it got lost in loops that take no characters. */
bool token_texts_sample(struct token_texts *texts, struct rng *rng, const struct lexer_rule *rule,
                        size_t spare, struct buf *out);
