/* Text is the truth; a tree is an index over it: a flat array of nodes in pre-order. */
#pragma once

#include "grammar/grammar.h"

struct node {
    /* An index into the grammar's rules. With a lexer each token is a leaf too, and has the number
     * of rules plus its type. A RULE_STAR or RULE_PLUS is one node over all of its items. */
    uint32_t rule;
    uint32_t start, end; /* bytes of the text */
    uint32_t size;       /* of its subtree, itself included: the next sibling is this far on */
};

/* Text that parses only in part has several roots, in order, with gaps between them. */
typedef VEC(struct node) node_vec;

/* A text with its tree, both borrowed. */
struct parsed {
    struct bytes text;
    const struct node *nodes;
    size_t node_count;
};

/* Of its rule or token type; NULL for a group or a repetition. */
const char *node_name(const harrier_grammar *grammar, const struct node *node);
/* Drops the nodes without a name. Their children take their places. */
void tree_keep_named(const harrier_grammar *grammar, node_vec *tree);

static inline size_t node_length(const struct node *node) { return node->end - node->start; }

/* The x of a node that is an x* or an x+; NULL for any other. */
const struct symbol *node_repeated(const harrier_grammar *grammar, const struct node *node);
/* The bytes in each such x if it is a literal or a class, which have no nodes; otherwise 0. */
size_t repeated_width(const harrier_grammar *grammar, struct symbol item);
