/* A general parser: any grammar, and linear time on deterministic ones. */
#pragma once

#include "syntax/tree.h"

/* For one thread. It keeps its memory from one text to the next. */
struct harrier_parser;
typedef struct harrier_parser harrier_parser;

/* Borrows the grammar. */
harrier_parser *parser_new(const harrier_grammar *grammar);
void parser_free(harrier_parser *parser);

/* Bounds each later parse to about `steps` for each byte. 0 restores the usual limit. */
void parser_limit_effort(harrier_parser *parser, size_t steps);

enum parse_result { PARSE_ACCEPTED, PARSE_REJECTED, PARSE_TOO_HARD };

/* Is all of `text` a `rule`? If so, and `tree` is not NULL, one derivation replaces its content. */
enum parse_result parser_parse(harrier_parser *parser, uint32_t rule, struct bytes text,
                               node_vec *tree);
/* After a rejection: how far the text could be read, and in `expected` (which may be NULL) what
 * could have come there. */
size_t parser_failure(harrier_parser *parser, struct buf *expected);

/* Trees for whatever parts of `text` parse, within the effort limit. True if it is a sentence. */
bool parser_parse_parts(harrier_parser *parser, struct bytes text, node_vec *tree);
