/* Addresses, dates and their like have no nesting, but each of their parts has its own alphabet.
 * One production at a time learns that badly, and an automaton over the classes exactly. */
#pragma once

#include "mine/blackbox/draft.h"

/* Whether the language has no spaces and no brackets, and few enough classes to try. */
bool regular_is_likely(const struct vocabulary *vocabulary);

/* Puts an automaton in the draft's place, if a small one has all of the draft and more. */
void regular_improve(struct draft *draft, uint64_t seed);
