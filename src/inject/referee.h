/* The real parser's word on a query, allowing for a comment at its end. */
#pragma once

#include "syntax/parse.h"

struct referee {
    const harrier_grammar *grammar;
    harrier_parser *parser;
    struct bytes comment;
    struct buf query;
};

/* Borrows both. `comment` may be NULL. */
void referee_init(struct referee *referee, const harrier_grammar *grammar, const char *comment);
void referee_free(struct referee *referee);

/* Does a comment begin at `offset`, and run to the end of the text? */
bool referee_sees_comment(const struct referee *referee, struct bytes text, size_t offset);
/* Is it a sentence, perhaps with a comment after it? */
enum parse_result referee_text(struct referee *referee, struct bytes text);
/* The same, for the three put together. */
enum parse_result referee_query(struct referee *referee, struct bytes prefix, struct bytes input,
                                struct bytes suffix);
