/* A general parser: any grammar, and linear time on deterministic ones. */
#pragma once

#include <harrier/parse.h>

#include "syntax/tree.h"

/* For one thread. Borrows the grammar, and keeps its memory from one text to the next. */
harrier_parser *parser_new(const harrier_grammar *grammar);
void parser_free(harrier_parser *parser);

/* Bounds each later parse to about `steps` for each byte. 0 restores the usual limit. */
void parser_limit_effort(harrier_parser *parser, size_t steps);

enum parse_result {
    PARSE_ACCEPTED = HARRIER_ACCEPTED,
    PARSE_REJECTED = HARRIER_REJECTED,
    PARSE_TOO_HARD = HARRIER_UNDECIDED
};

/* Is all of `text` a `rule`? If so, and `tree` is not NULL, one derivation replaces its content. */
enum parse_result parser_parse(harrier_parser *parser, uint32_t rule, struct bytes text,
                               node_vec *tree);
/* After a rejection: how far the text could be read, and in `expected` (which may be NULL) what
 * could have come there, in place of its content. */
size_t parser_failure(harrier_parser *parser, struct buf *expected);

/* Trees for whatever parts of `text` parse, within the effort limit. True if it is a sentence. */
bool parser_parse_parts(harrier_parser *parser, struct bytes text, node_vec *tree);
