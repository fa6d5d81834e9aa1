/* Makes rare the alternatives that are valid only in some surroundings. A long input has many
 * chances to meet one, so they must be far rarer than short inputs would suggest. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

/* Changes weights alone, and makes none of them 0. */
void dampen_grammar(struct subject *subject, harrier_grammar *grammar, uint64_t seed);
