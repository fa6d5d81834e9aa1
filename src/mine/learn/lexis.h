/* The rules of a language's tokens, and of the layout between them. */
#pragma once

#include "mine/learn/draft.h"
#include "mine/learn/tokens.h"

enum gap { GAP_OPTIONAL, GAP_ADVISED, GAP_REQUIRED, GAP_KINDS };

/* What may come just before something. */
struct precedents {
    struct byte_class letters;
    bool may_be_first;
};

struct lexis {
    struct draft *draft;
    const struct net_alphabet *alphabet;
    const struct token_kinds *kinds;
    struct precedents before[MOST_LETTERS]; /* for the caller to fill in */
    /* These are expressions. */
    uint32_t letters[MOST_LETTERS]; /* NEVER until it is first asked for */
    uint32_t gaps[GAP_KINDS], line_comment;
    uint32_t trailer; /* what may follow the last token */
};

void lexis_init(struct lexis *lexis, struct draft *draft, const struct net_alphabet *alphabet,
                const struct token_kinds *kinds);
/* Any one of the letters, with the gap that it needs. */
uint32_t lexis_letters(struct lexis *lexis, struct byte_class letters);
