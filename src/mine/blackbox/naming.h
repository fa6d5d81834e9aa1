/* Where one word does not stand for its whole class: names that must differ, keywords that may be
 * names, and numbers of which only the plainest will do for a name. */
#pragma once

#include "mine/blackbox/vocabulary.h"

/* Marks the classes that are `unique`, as the keys of a table are. */
void naming_find_unique(struct vocabulary *vocabulary);

/* Puts a name in place of each keyword of an accepted sentence that stands there as a mere name.
 * Such a use needs no production, since the names' token has the keyword. True if it changed any.
 */
bool naming_demote_keywords(struct vocabulary *vocabulary, u32_vec *sentence);

/* False if an accepted sentence is rejected with the classes' least plain numbers, such as +1.5e3.
 */
bool naming_suits_all_numbers(struct vocabulary *vocabulary, const u32_vec *sentence);
