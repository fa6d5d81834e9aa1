/* Checking text against a grammar, and finding its tree. */
#ifndef HARRIER_PARSE_H
#define HARRIER_PARSE_H

#include <stdbool.h>

#include <harrier/grammar.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. It holds the result of its last parse. */
typedef struct harrier_parser harrier_parser;

/* Borrows the grammar, which must outlive the parser. */
HARRIER_API harrier_parser *harrier_parser_new(const harrier_grammar *grammar);
/* NULL is allowed. */
HARRIER_API void harrier_parser_free(harrier_parser *parser);

typedef enum harrier_verdict {
    HARRIER_ACCEPTED,
    HARRIER_REJECTED,
    HARRIER_UNDECIDED /* the text is past the parser's limit of size or work */
} harrier_verdict;

/* Is all of the text a sentence? Keeping its tree takes more time and memory. */
HARRIER_API harrier_verdict harrier_parse(harrier_parser *parser, const void *text, size_t size,
                                          bool keep_tree);

/* After any verdict but HARRIER_ACCEPTED: how many bytes could be read, and what could have come
 * next, in words. The string lasts until the next parse. */
HARRIER_API size_t harrier_parse_offset(const harrier_parser *parser);
HARRIER_API const char *harrier_parse_expected(const harrier_parser *parser);

/* A rule or token, and the bytes from `start` up to `end` that it matched. */
typedef struct harrier_node {
    const char *name; /* lasts as long as the grammar */
    size_t start, end;
    size_t descendants; /* they are the nodes that follow this one */
} harrier_node;

/* The nodes of the kept tree are numbered in pre-order, from 0 for the root. Returns false if there
 * is no such node. */
HARRIER_API bool harrier_parse_node(const harrier_parser *parser, size_t index, harrier_node *node);

#ifdef __cplusplus
}
#endif

#endif
