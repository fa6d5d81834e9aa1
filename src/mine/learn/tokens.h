/* Learns the texts of each open letter and of each kind of comment, with a network over bytes. */
#pragma once

#include "mine/learn/network.h"

struct token_kind {
    struct net net;
    struct net_alphabet *outer;
    struct letter letter; /* borrows from the outer one */
    bytes_vec hosts;
    struct interner members; /* texts that the hosts may refuse only because they clash */
    struct buf trial;
};

struct token_kinds {
    struct net_alphabet bytes;
    struct token_kind *of_letter[MOST_LETTERS], *of_comment[MOST_LETTERS];
    uint8_t
        leaders[MOST_LETTERS]; /* of letters that are on the same arcs, the first has the kind */
};

void token_kinds_init(struct token_kinds *kinds, struct subject *subject, bool printable);
/* It may be called again, when the language's network has grown. */
void token_kinds_learn(struct token_kinds *kinds, struct net *net, uint64_t seed);
void token_kinds_free(struct token_kinds *kinds);
