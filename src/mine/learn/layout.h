/* Layout is what may stand between any two tokens: blanks and comments. */
#pragma once

#include "mine/learn/alphabet.h"

/* Makes an alphabet of tokens, with its layout and its names and no other letters yet. False, with
 * nothing to release, if the accepted inputs show no such language. */
bool layout_find(struct net_alphabet *alphabet, struct subject *subject, const bytes_vec *inputs,
                 bool printable);
/* Tries the neighbours in the sentences with nothing between them, and with a line end. */
void layout_find_exceptions(struct net_alphabet *alphabet, const bytes_vec *sentences);
/* Whether two letters could be taken for one token, or for other ones, with nothing between. */
bool letters_may_fuse(const struct letter *first, const struct letter *second);
