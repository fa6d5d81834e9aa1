/* Makes rare the alternatives that are valid only in some surroundings. A long input has many
 * chances to meet one, so they must be far rarer than short inputs would suggest. */
#pragma once

#include "grammar/grammar.h"
#include "mine/subject.h"

/* Takes the grammar, and returns one of the same language with other weights. */
harrier_grammar *dampen_grammar(struct subject *subject, harrier_grammar *grammar, uint64_t seed);
