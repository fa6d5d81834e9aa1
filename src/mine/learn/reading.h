/* From an accepted text to an accepted sentence. The alphabet grows by the letters that it takes.
 */
#pragma once

#include "mine/learn/pieces.h"

/* Replaces the content of `sentence`. False if the text cannot be put in letters. */
bool reading_of(struct net_alphabet *alphabet, struct bytes text, struct buf *sentence);
/* Whether some of its letters are within free text, which marks among them open and close. */
bool reading_is_doubtful(struct net_alphabet *alphabet, struct bytes sentence);

/* Adds an open letter that is spelt as the piece is, and that is what the hosts take. */
uint32_t reading_add_kind(struct net_alphabet *alphabet, const struct piece *piece,
                          const struct bytes *hosts, size_t host_count);
void reading_add_mark(struct net_alphabet *alphabet, struct bytes mark);
/* `host` is where it stands. NONE if there is no room. */
uint32_t reading_add_word(struct net_alphabet *alphabet, struct bytes word, struct bytes host);
/* Returns the tied name's letter, which it adds if need be. NONE if there is no room. */
uint32_t reading_add_tied(struct net_alphabet *alphabet);
/* Adds a letter for a word, if it is no name. */
void reading_try_keyword(struct net_alphabet *alphabet, struct bytes word);
