/* Coverage does not tell one keyword of a table from another, so the inputs may lack most. */
#pragma once

#include "mine/learn/alphabet.h"

/* Adds the accepted texts that the program's words and the usual operators make in the places of
 * the sentences' keywords, operators and operands. */
void guess_texts(struct net_alphabet *alphabet, const struct interner *sentences,
                 const struct interner *words, struct interner *texts);
