/* Grammars for property tests, and what every tree must obey. */
#pragma once

#include "unit.h"

#include "base/rng.h"
#include "syntax/parse.h"

enum { RANDOM_RULES = 4 };

static inline harrier_grammar *grammar_of(const char *text) {
    harrier_error err;
    harrier_grammar *grammar = grammar_from_bnf("g", bytes_of(text), (struct notices){0}, &err);
    if (!grammar) fail_msg("%s", err.message);
    return grammar;
}

/* A small grammar over a and b, rich in cycles, ambiguity and empty rules. `text` is its .bnf. */
static inline harrier_grammar *random_grammar(struct rng *rng, struct buf *text) {
    static const char *const symbols[] = {"'a'", "'b'", "'a'", "'b'", "'ab'", "[ab]",       "r0",
                                          "r1",  "r2",  "r3",  "r1",  "r2",   "(r3|'b' r0)"};
    harrier_grammar *grammar = NULL;
    for (harrier_error err; !grammar;) {
        text->size = 0;
        for (int rule = 0; rule < RANDOM_RULES; rule++) {
            buf_printf(text, "r%d ::=", rule);
            for (size_t left = rng_between(rng, 1, 3); left--;
                 buf_add_text(text, left ? " |" : ";\n"))
                for (size_t length = rng_below(rng, 4); length--;)
                    buf_printf(text, " %s%c", symbols[rng_below(rng, COUNT_OF(symbols))],
                               rng_one_in(rng, 8) ? "*+?"[rng_below(rng, 3)] : ' ');
        }
        grammar = grammar_from_bnf("g", bytes_of(buf_text(text)), (struct notices){0}, &err);
    }
    return grammar;
}

/* Its lists are written in each of the three ways. */
#define STATEMENTS_BNF                                                                             \
    "program ::= statement ';' program | ;\n"                                                      \
    "statement ::= name '=' sum | 'do ' program 'end' | name '(' arguments? ')';\n"                \
    "arguments ::= sum | sum ',' arguments;\n"                                                     \
    "sum ::= term | sum [+-] term;\n"                                                              \
    "term ::= name | [0-9]+ | '(' sum ')' | '[' (term ' ')* ']';\n"                                \
    "name ::= [x-z] [x-z0-9]*;\n"

static inline bool accepts(harrier_parser *parser, uint32_t rule, struct bytes text) {
    return parser_parse(parser, rule, text, NULL) == PARSE_ACCEPTED;
}

/* Siblings are in order and inside their parent, and each node's text is one of its rule. */
static inline void check_nodes(harrier_parser *parser, struct bytes text, const struct node *first,
                               size_t count, struct node parent) {
    uint32_t position = parent.start;
    for (const struct node *node = first; node < first + count; node += node->size) {
        assert_in_range(node->size, 1, (size_t)(first + count - node));
        assert_in_range(node->start, position, node->end);
        assert_in_range(node->end, node->start, parent.end);
        assert_true(accepts(parser, node->rule, bytes_slice(text, node->start, node->end)));
        check_nodes(parser, text, node + 1, node->size - 1, *node);
        position = node->end;
    }
}

static inline void check_tree(harrier_parser *parser, struct bytes text, const node_vec *tree) {
    if (tree->count)
        check_nodes(parser, text, tree->items, tree->count,
                    (struct node){.end = (uint32_t)text.size});
}
