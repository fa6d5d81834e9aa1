/* The pieces that a walk makes texts of. Where there is a lexer, a text is grown byte by byte for
 * as long as that brings the lexer to a new state, so even one that is a table gives up its tokens.
 */
#pragma once

#include "mine/walk/footprint.h"

/* Its beginnings are tokens too, for a language in which no name may come twice. */
#define LONGEST_PLAIN_NAME "qqq"

struct walk_tokens {
    struct interner texts;
    struct interner keywords; /* words for which the lexer returns a kind of their own */
    size_t sure;            /* those after so many are the program's words, and mostly mere names */
    struct bytes separator; /* a space, if one may stand between tokens */
};

void walk_tokens_find(struct walk_tokens *tokens, struct footprint *footprint,
                      struct subject *subject);
