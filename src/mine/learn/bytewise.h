/* A language without layout, such as XML or HTTP, is read a byte at a time, but for its keywords
 * and the names that must match. */
#pragma once

#include "mine/learn/alphabet.h"

void bytewise_init(struct net_alphabet *alphabet, struct subject *subject, bool printable);
/* Adds to `sentence`. False if that is not accepted. */
bool bytewise_read(struct net_alphabet *alphabet, struct bytes text, struct buf *sentence);
/* In an accepted sentence that has been shrunk, makes a letter of each word that has to be so. */
void bytewise_find_keywords(struct net_alphabet *alphabet, struct buf *sentence);
/* Whether two letters are alike only because they stand for one name, as in `<a></a>`. */
bool bytewise_ties_by_chance(struct net_alphabet *alphabet, struct bytes sentence);
