/* Cuts a text into what are likely to be tokens. Conventions suggest where free text is, and the
 * subject confirms each stretch by taking nonsense there. */
#pragma once

#include "mine/learn/alphabet.h"

/* Nonsense as tokens, with nothing in it that closes a string or a comment. */
#define NONSENSE ", = @ ; : ="

struct piece {
    struct bytes text;
    struct quoting quoting; /* if it begins with free text */
    bool is_joined;         /* nothing stood between it and the one before */
    uint32_t letter;        /* NONE at first */
};

typedef VEC(struct piece) piece_vec;

/* Replaces `pieces` with parts of `text`, which is accepted. Blanks and comments are left out, but
 * line ends are not. With `munch`, an operator that the alphabet has is one piece. */
void pieces_cut(struct net_alphabet *alphabet, struct bytes text, bool munch, piece_vec *pieces);

/* Of the word or number that `text` begins with; 0 if it begins with neither. */
size_t word_length(struct bytes text);
/* Punctuation that may join its like in an operator. */
bool is_operator_byte(uint8_t byte);
bool is_double_bracket(struct bytes mark);
/* A copy of `text` with a hole in place of `part` of it. */
struct bytes host_around(struct arena *arena, struct bytes text, struct bytes part);
