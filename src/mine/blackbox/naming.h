/* What a grammar cannot say of names: that they must differ, and that a keyword may be one. */
#pragma once

#include "mine/blackbox/vocabulary.h"

/* Marks the classes that are `unique`, as the keys of a table are. */
void naming_find_unique(struct vocabulary *vocabulary);

/* Puts a name in place of each keyword of an accepted sentence that stands there as a mere name.
 * Such a use needs no production, since the names' token has the keyword. True if it changed any.
 */
bool naming_demote_keywords(struct vocabulary *vocabulary, u32_vec *sentence);
